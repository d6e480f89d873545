"""A loopback proxy that lets the official Elasticsearch client talk to OpenSearch, and injects faults."""

import http.client
import json
import re
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.servers.rules import Rules

ANY_BULK = r"/_bulk"
ENTRY_BULK = r"-picdex-\w+\.write/_bulk"  # of images, not of blobs
_VENDOR_TYPE = re.compile(r"vnd\.elasticsearch\+([\w-]+)[^,]*")


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes


@dataclass
class _Fault:
    pattern: str
    skip: int
    times: float
    answer: object  # from a Request to a status and a body, or to None for no answer


class Proxy:
    """A fault applies to the next `times` requests whose "METHOD /path" matches `path`, after `skip` of them."""

    def __init__(self, server, tls=None, strict=True):
        self.requests = []
        self.objections = []
        self.is_elasticsearch = True  # whether it says so
        self._upstream = urlsplit(server.url).netloc
        self._translates = server.is_opensearch
        self._rules = Rules() if strict else None
        self._faults = []
        self._choosing = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def inject(self, answer, times=1, path=ANY_BULK, skip=0):
        self._faults.append(_Fault(path, skip, times, answer))

    def heal(self):
        self._faults = []

    def fail(self, status=503, kind="injected_fault", reason="injected", **when):
        """Answers with an error, and passes nothing on."""
        self.inject(lambda _: (status, _error(status, kind, reason)), **when)

    def lose_reply(self, delay=0.0, **when):
        """The server does the work, and the client is cut off after `delay` seconds."""

        def answer(request):
            self.forward(request)
            time.sleep(delay)

        self.inject(answer, **when)

    def reject_items(self, count=2, status=429, kind="es_rejected_execution_exception", **when):
        """The first `count` items of a bulk request fail, and the rest are written."""

        def answer(request):
            actions = _split_actions(request.body)
            items = []
            for lines in actions[:count]:
                ((verb, head),) = json.loads(lines[0]).items()
                items.append({verb: {"_id": head["_id"], **_error(status, kind, "injected")}})
            if rest := b"".join(line for lines in actions[count:] for line in lines):
                items += json.loads(self.forward(Request(request.method, request.path, request.headers, rest))[1])[
                    "items"
                ]
            return 200, {"errors": True, "items": items}

        self.inject(answer, **when)

    def on_bulk(self, nth, hook, path=ANY_BULK):
        """Calls `hook` when the nth bulk request from now has been written, and before it is answered."""

        def answer(request):
            reply = self.forward(request)
            hook()
            return reply

        self.inject(answer, path=path, skip=nth - 1)

    def forward(self, request):
        headers = {name: value for name, value in request.headers.items() if name in ("accept", "content-type")}
        if self._translates:
            headers = {name: _VENDOR_TYPE.sub(r"\1", value) for name, value in headers.items()}
        with closing(http.client.HTTPConnection(self._upstream, timeout=120)) as connection:
            connection.request(request.method, request.path, request.body or None, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def answer(self, request):
        self.requests.append(request)
        if self._rules and (objection := self._rules.objection(request.method, request.path, request.body)):
            self.objections.append(objection)
            return 400, _error(400, "illegal_argument_exception", objection)
        try:
            return self._choose(request)(request)
        except (OSError, http.client.HTTPException):  # the server is down, so the client hears nothing either
            return None

    def _choose(self, request):
        with self._choosing:
            for fault in self._faults:
                if fault.times > 0 and re.search(fault.pattern, f"{request.method} {request.path}"):
                    if fault.skip:
                        fault.skip -= 1
                    else:
                        fault.times -= 1
                        return fault.answer
        return self.forward


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # tests kill clients
            super().handle()

    def relay(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = (
            self.server.proxy.answer(Request(self.command, self.path, headers, body)) if len(body) == length else None
        )
        if reply is None:
            self.close_connection = True
            return
        status, content = reply
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if self.server.proxy.is_elasticsearch:
            self.send_header("X-Elastic-Product", "Elasticsearch")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


def _error(status, kind, reason):
    return {"status": status, "error": {"type": kind, "reason": reason}}


def _split_actions(body):
    lines = iter(body.splitlines(keepends=True))
    return [[head] if "delete" in json.loads(head) else [head, next(lines)] for head in lines]
