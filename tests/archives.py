"""Writes small web archives."""

import hashlib
from base64 import b32encode
from io import BytesIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter


def archive(path, responses, revisits=(), redirects=(), date="2021-01-01T00:00:00Z"):
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for url, body in responses.items():
            kind = "text/html" if body.startswith(b"<") else "image/png"
            headers = StatusAndHeaders("200 OK", [("Content-Type", kind)], "HTTP/1.1")
            record = writer.create_warc_record(url, "response", BytesIO(body), http_headers=headers)
            record.rec_headers.replace_header("WARC-Date", date)
            writer.write_record(record)
        for url, target in redirects:
            headers = StatusAndHeaders("302 Found", [("Location", target)], "HTTP/1.1")
            writer.write_record(writer.create_warc_record(url, "response", BytesIO(), http_headers=headers))
        for url, body in revisits:
            digest = "sha1:" + b32encode(hashlib.sha1(body).digest()).decode()
            headers = StatusAndHeaders("200 OK", [("Content-Type", "image/png")], "HTTP/1.1")
            writer.write_record(writer.create_revisit_record(url, digest, url, "2020-01-01T00:00:00Z", headers))
    return path
