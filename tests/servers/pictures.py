"""A web server of pictures on this machine, which notes what it is asked."""

import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.times.append(time.monotonic())
        answer = self.server.answers.get(self.path, (404, {}, b""))
        status, headers, body = (200, {}, answer) if isinstance(answer, bytes) else answer
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):  # the client has had enough
            for block in [body] if isinstance(body, bytes) else body:
                self.wfile.write(block)

    def log_message(self, *_):
        pass


class PictureServer(ThreadingHTTPServer):
    """`answers` has, by path, a body or else a status, headers and a body, which may be an iterator of blocks."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers, self.asked, self.times = {}, [], []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.options = ("--fetch-pictures", "--fetch-rate", "1000", "--allow-private", self.host)


@contextmanager
def picture_server():
    with PictureServer() as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
