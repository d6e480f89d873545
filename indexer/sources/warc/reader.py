"""Pages and pictures from WARC, ARC and WACZ files."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import IO, NamedTuple

from urllib3 import HTTPResponse
from urllib3.exceptions import HTTPError
from warcio.bufferedreaders import ChunkedDataReader
from warcio.statusandheaders import StatusAndHeadersParser

from annotator.errors import PicdexError
from indexer.record import Capture, Item, LeftOut, Place, Redirect, Reject
from indexer.sources.base.addresses import absolute_url, normal_url
from indexer.sources.base.kinds import PICTURE_START
from indexer.sources.pages.parsing import MAX_PAGE_BYTES
from indexer.sources.pages.reader import read_page
from indexer.sources.pictures.decoding import read_picture
from indexer.sources.warc import framing
from indexer.sources.warc.framing import MAX_RECORD_BYTES, Damage, RawRecord

_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_VAGUE_TYPES = ("", "application/octet-stream", "binary/octet-stream", "unknown/unknown", "application/unknown")
_PAGE_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body)", re.IGNORECASE)
_ARCHIVE_ENDINGS = (".warc", ".warc.gz", ".arc", ".arc.gz")
_PARSER = StatusAndHeadersParser([], verify=False)
_NO_ENCODING = ("", "identity", "none")
_PLAIN_STARTS = (b"<", b"\xef\xbb\xbf", b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"RIFF")


class Response(NamedTuple):
    status: str
    headers: dict[str, str]  # by lower-case name
    stored: bytes  # the body, perhaps chunked and compressed

    @classmethod
    def parse(cls, block: bytes) -> "Response":
        stream = io.BytesIO(block)
        head = _PARSER.parse(stream)
        return cls(head.get_statuscode(), {name.lower(): value for name, value in head.headers}, stream.read())

    def body(self, limit: int) -> bytes:
        """The body as a browser would have got it, or its first `limit` bytes."""
        data = self.stored
        if "chunked" in self.headers.get("transfer-encoding", "").lower():
            data = ChunkedDataReader(io.BytesIO(data)).read()
        named = (name.strip() for name in self.headers.get("content-encoding", "").lower().split(","))
        encodings = [name for name in named if name not in _NO_ENCODING]
        # Crawlers that drive a browser store the unpacked body under the header that it came with.
        if not encodings or data[:256].lstrip().startswith(_PLAIN_STARTS):
            return data[:limit]
        # urllib3 would hand back the packed bytes.
        if unknown := next((name for name in encodings if name not in HTTPResponse.CONTENT_DECODERS), ""):
            raise PicdexError(f"the response has the Content-Encoding {unknown[:40]}, which picdex cannot unpack")
        encoding = ", ".join(encodings)
        try:
            return HTTPResponse(io.BytesIO(data), {"content-encoding": encoding}, preload_content=False).read(limit)
        except HTTPError as error:
            raise PicdexError(f"the response's {encoding} data is damaged") from error


def read_archive(stream: IO[bytes], file: str, share: int = 0, shares: int = 1) -> Iterator[Item]:
    """One share of a seekable stream: a stretch of it or, where it cannot be cut, every `shares`-th response."""
    if shares > 1 and framing.is_gzipped_by_record(stream):
        return _items(framing.read_stretch(stream, share, shares), file, 0, 1)
    is_zip = stream.read(4) == b"PK\x03\x04"
    stream.seek(0)
    return (
        _read_wacz(stream, file, share, shares) if is_zip else _items(framing.read_records(stream), file, share, shares)
    )


def _read_wacz(stream: IO[bytes], file: str, share: int, shares: int) -> Iterator[Item]:
    try:
        package = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        # A WACZ stores its archives as they are, so one that lost its end still has whole records.
        if share == 0:
            yield Reject(Place(file), "the WACZ file is cut short or damaged; the records that remain were read")
        stream.seek(0)
        yield from _items(framing.read_records(stream), file, share, shares)
        return
    with package:
        names = sorted(name for name in package.namelist() if name.lower().endswith(_ARCHIVE_ENDINGS))
        if not names and share == 0:
            yield Reject(Place(file), "the WACZ file holds no WARC file")
        for name in names:
            try:
                with package.open(name) as entry:
                    yield from _items(framing.read_records(entry), f"{file}/{name}", share, shares)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                if share == 0:
                    yield Reject(Place(f"{file}/{name}"), f"it cannot be unpacked: {error}")


def _items(records: Iterator[RawRecord | Damage], file: str, share: int, shares: int) -> Iterator[Item]:
    """Damage to the file itself is reported by share 0."""
    left_out: Counter[str] = Counter()
    responses = 0
    for record in records:
        place = Place(file, record.offset, "offset")
        if isinstance(record, Damage):
            if share == 0:
                yield Reject(place, record.reason, unread=True)
        elif record.headers.get("warc-type", "").lower() in ("response", "resource", "revisit"):
            responses += 1
            if responses % shares != share:
                continue
            try:
                for item in _read_response(record, place):
                    if isinstance(item, LeftOut):
                        left_out[item.what] += item.count
                    else:
                        yield item
            except PicdexError as error:
                yield Reject(place, f"{record.headers.get('warc-target-uri')}: {error}")
    yield from (LeftOut(what, count) for what, count in sorted(left_out.items()))


def _read_response(record: RawRecord, place: Place) -> Iterator[Item]:
    url = record.headers.get("warc-target-uri", "")
    if not url.lower().startswith(("http://", "https://")):
        return  # the crawler's own notes: name look-ups, logs, screenshots
    url = normal_url(url)
    if not url:
        raise PicdexError("the address is malformed")
    captured = record.headers.get("warc-date", "")
    digest = record.headers.get("warc-payload-digest", "")
    response = _response(record)
    content_type = response.headers.get("content-type", "")
    media_type = content_type.partition(";")[0].strip().lower()

    if record.headers["warc-type"].lower() == "revisit":
        might_be_picture = media_type.startswith("image/") or media_type in _VAGUE_TYPES
        if digest and might_be_picture and response.status in ("200", "304"):
            yield Capture(url, digest, captured, None)
        else:
            yield LeftOut("revisits of pages and other files")
    elif response.status not in ("200", "203"):
        yield LeftOut("unsuccessful responses")
        if response.status.startswith("3") and (target := absolute_url(response.headers.get("location", ""), url)):
            yield Redirect(url, target)
    elif not response.stored:
        yield LeftOut("empty responses")
    elif media_type.startswith("image/") or PICTURE_START.match(response.stored):
        picture = read_picture(_whole_body(record, response, MAX_RECORD_BYTES))
        yield Capture(url, digest or picture.digest, captured, picture)
    elif media_type in _PAGE_TYPES or (media_type in _VAGUE_TYPES and _PAGE_START.match(response.body(1024))):
        yield from read_page(_whole_body(record, response, MAX_PAGE_BYTES), url, place, content_type, captured)
        if "warc-truncated" in record.headers or "warc-segment-number" in record.headers:
            raise PicdexError("the crawler kept only the start of the page, which was read")
    else:
        yield LeftOut("responses that are neither page nor picture")


def _response(record: RawRecord) -> Response:
    if record.block.startswith(b"HTTP/"):
        return Response.parse(record.block)
    content_type = record.headers.get("content-type", "")
    return Response("200", {"content-type": "" if "application/http" in content_type else content_type}, record.block)


def _whole_body(record: RawRecord, response: Response, limit: int) -> bytes:
    if record.length > MAX_RECORD_BYTES or len(body := response.body(limit + 1)) > limit:
        raise PicdexError(f"it is over the limit of {limit >> 20} MB")
    return body
