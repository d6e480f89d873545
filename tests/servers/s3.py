"""moto's S3 server on loopback, behind a gate that can refuse requests."""

import logging
import os
import re
import uuid
from contextlib import contextmanager
from threading import Thread

import pytest
from moto.moto_server.werkzeug_app import create_backend_app
from s3fs import S3FileSystem
from werkzeug.serving import make_server

CODES = {403: "AccessDenied", 503: "ServiceUnavailable"}


class S3:
    def __init__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._moto = create_backend_app("s3")
        self.server = make_server("127.0.0.1", 0, self._gate, threaded=True)
        self.faults = []
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.server.port}",
            "FSSPEC_S3_ENDPOINT_URL": f"http://127.0.0.1:{self.server.port}",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_MAX_ATTEMPTS": "1",
        }
        self.files = S3FileSystem(
            endpoint_url=self.environment["AWS_ENDPOINT_URL"], key="dummy", secret="dummy", use_listings_cache=False
        )

    def refuse(self, pattern, status=503, times=10**6):
        """`pattern` is searched for in "METHOD /bucket/key?query"."""
        self.faults.append([pattern, status, times])

    def bucket(self, files=()):
        """Makes one with these files, and gives its address."""
        name = f"b{uuid.uuid4().hex[:12]}"
        self.files.mkdir(name)
        for key, data in dict(files).items():
            self.files.pipe_file(f"{name}/{key}", data)
        return f"s3://{name}"

    def _gate(self, request, respond):
        line = f"{request['REQUEST_METHOD']} {request['PATH_INFO']}?{request['QUERY_STRING']}"
        for fault in self.faults:
            pattern, status, times = fault
            if times and re.search(pattern, line):
                fault[2] -= 1
                respond(f"{status} Refused", [("Content-Type", "application/xml")])
                return [f"<Error><Code>{CODES[status]}</Code><Message>{CODES[status]}</Message></Error>".encode()]
        return self._moto(request, respond)


@contextmanager
def running_s3():
    """Meanwhile every S3 client of this process and its children goes to it, with dummy keys."""
    s3 = S3()
    Thread(target=s3.server.serve_forever, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in s3.environment.items():
            patch.setenv(name, value)
        patch.setattr(S3FileSystem, "retries", 1)
        try:
            yield s3
        finally:
            S3FileSystem.clear_instance_cache()
            s3.server.shutdown()
