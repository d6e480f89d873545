"""Small pages, pictures and archives for the tests."""

import gzip
import io

from PIL import Image

from indexer.record import Place, Record
from indexer.sources.pages.reader import read_page
from indexer.sources.warc.reader import read_archive

SITE = "https://birds.example"
PAGE = f"{SITE}/notes/today.html"
PARAGRAPH = "<p>" + "The marsh was quiet at dawn and the tide had only begun to turn. " * 4 + "</p>"


def records(body, head="", content_type="text/html; charset=utf-8"):
    data = body if isinstance(body, bytes) else f"<!doctype html><head>{head}</head><body>{body}</body>".encode()
    return of_kind(Record, read_page(data, PAGE, Place("test"), content_type))


def of_kind(kind, items):
    return [item for item in items if isinstance(item, kind)]


def name_of(record):
    return record.image_url.rpartition("/")[2]


def names(body, head=""):
    return [name_of(record) for record in records(body, head)]


def captions(body):
    return {name_of(record): record.texts.caption for record in records(body)}


def article(inside="", after="", before=""):
    return (
        f"{before}<main><article><h1>A morning on the marsh</h1>{PARAGRAPH}{inside}{PARAGRAPH}</article>{after}</main>"
    )


def picture(size=(120, 80), colour="teal", kind="PNG"):
    output = io.BytesIO()
    Image.new("RGB", size, colour).save(output, kind)
    return output.getvalue()


def http(body, content_type="text/html", status="200 OK", headers=b""):
    return f"HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\n".encode() + headers + b"\r\n" + body


def warc_record(url, block, kind="response", headers=b""):
    start = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2020-05-17T10:00:00Z\r\n"
    return start.encode() + headers + b"Content-Length: %d\r\n\r\n" % len(block) + block + b"\r\n\r\n"


def bird_page(bird):
    return f'<h1>{bird}</h1><img src="{bird}.jpg" alt="A {bird}">{PARAGRAPH}'.encode()


def bird_record(bird):
    return warc_record(f"{SITE}/{bird}", http(bird_page(bird)))


def zipped(record):
    return gzip.compress(record, mtime=0)


def archive_items(data, share=0, shares=1):
    return list(read_archive(io.BytesIO(data), "crawl.warc", share, shares))
