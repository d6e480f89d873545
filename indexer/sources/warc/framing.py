"""Cuts a WARC or ARC file into records, and finds the next whole record after damage.

warcio reads the headers. Its own iterator is not used: it stops at the first fault, takes a record
that was cut short for a whole one, and refuses a file that was gzipped in one piece.
"""

import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple, cast

from isal import igzip_lib
from warcio.exceptions import ArchiveLoadFailed
from warcio.limitreader import LimitReader
from warcio.recordloader import ArcWarcRecordLoader

MAX_HEADER_BYTES = 1 << 20
MAX_RECORD_BYTES = 128 << 20

_CHUNK = 1 << 16
_FIRST_MEMBER_BYTES = 1 << 20
_GZIP_MAGIC = b"\x1f\x8b\x08"
_FIRST_LINE = re.compile(rb"WARC/[01]\.\d+\r?\n|^[a-z]+:.+ \S+ \d{14} \S+ \d+\r?\n")
_LOADER = ArcWarcRecordLoader(arc2warc=True)
_UNPACKING_ERRORS = (EOFError, cast(type[Exception], igzip_lib.IsalError))  # its stub calls the class an instance
_CUT_SHORT = "the record is cut short"
_NO_RECORD = "no WARC or ARC record starts here"


class RawRecord(NamedTuple):
    offset: int  # in a file gzipped in one piece, of the unpacked bytes
    headers: dict[str, str]  # by lower-case name; an ARC record's are given their WARC names
    block: bytes  # only its start, if the length is over MAX_RECORD_BYTES
    length: int


class Damage(NamedTuple):
    offset: int
    reason: str


class _RecordError(Exception):
    """This record is lost, but the bytes after it can be read."""


class _Member(io.RawIOBase):
    """The unpacked bytes of one gzip member."""

    def __init__(self, stream: IO[bytes], read_ahead: bytes) -> None:
        self._stream = stream
        self._read_ahead = read_ahead
        self._position = 0
        self.inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data and not self.inflater.eof:
            packed = b""
            if self.inflater.needs_input:
                packed, self._read_ahead = self._read_ahead or self._stream.read(_CHUNK), b""
                if not packed:
                    raise EOFError
            data = self.inflater.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def read_records(stream: IO[bytes]) -> Iterator[RawRecord | Damage]:
    """Every record of a seekable stream, gzipped or not, with a Damage for each stretch that is lost."""
    start = stream.read(_CHUNK)
    stream.seek(0)
    if not start:
        yield Damage(0, "the archive is empty")
    elif _GZIP_MAGIC in start and not _FIRST_LINE.search(start.partition(_GZIP_MAGIC)[0]):
        yield from _gzipped_records(stream)
    else:
        yield from _records(stream, 0)


def is_gzipped_by_record(stream: IO[bytes]) -> bool:
    """Whether its first gzip member is a short one with a record in it, as crawlers write them."""
    head = stream.read(_FIRST_MEMBER_BYTES)
    stream.seek(0)
    inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
    with suppress(*_UNPACKING_ERRORS):
        return bool(_FIRST_LINE.match(inflater.decompress(head, 8 * _FIRST_MEMBER_BYTES)) and inflater.eof)
    return False


def read_stretch(stream: IO[bytes], share: int, shares: int) -> Iterator[RawRecord | Damage]:
    """The gzip members that start in one of `shares` stretches of the file, so that none is unpacked twice."""
    size = stream.seek(0, io.SEEK_END)
    return _gzipped_records(stream, size * share // shares, size * (share + 1) // shares)


def _gzipped_records(stream: IO[bytes], start: int = 0, stop: float = math.inf) -> Iterator[RawRecord | Damage]:
    searching = start > 0  # as after damage, three bytes may look like a member's start by chance
    stream.seek(0)
    read_ahead = _next_member(stream, start) if searching else stream.read(_CHUNK)
    while read_ahead:
        offset = stream.tell() - len(read_ahead)
        member = _Member(stream, read_ahead)
        unpacked = io.BufferedReader(member)
        try:
            if (searching or offset >= stop) and _FIRST_LINE.match(unpacked.peek()):
                if offset >= stop:  # damage up to here is this stretch's to report, since the next cannot see it
                    return
                searching = False
            if not searching:
                yield from _records(unpacked, offset)
                if member.inflater.eof:
                    read_ahead = member.inflater.unused_data or stream.read(_CHUNK)
                    continue
        except _UNPACKING_ERRORS as error:
            if not searching:
                yield Damage(offset, _unpacking_fault(error))
        searching = True
        read_ahead = _next_member(stream, offset + 1)


def _unpacking_fault(error: Exception) -> str:
    return _CUT_SHORT if isinstance(error, EOFError) else "the record's gzip data is damaged"


def _next_member(stream: IO[bytes], position: int) -> bytes:
    """The bytes read so far from the next gzip signature on; none if there is no other."""
    stream.seek(position)
    tail = b""
    while chunk := stream.read(_CHUNK):
        window = tail + chunk
        if (found := window.find(_GZIP_MAGIC)) >= 0:
            return window[found:]
        tail = window[-2:]
    return b""


def _records(reader: IO[bytes], base: int) -> Iterator[RawRecord | Damage]:
    line = _skip_blank_lines(reader, reader.readline(_CHUNK))
    while line:
        first_line, start = line, reader.tell() - len(line)
        try:
            record = _read_record(reader, line, base + start)
            line = reader.readline(_CHUNK)
            if line.strip() and not _FIRST_LINE.match(line):
                raise _RecordError("the record does not end where its length says")
            line = _skip_blank_lines(reader, line)  # at a gzip member's end, this verifies its checksum
        except _RecordError as error:
            yield Damage(base + start, str(error))
            if reader.seekable():
                reader.seek(start + len(first_line))  # a wrong length may have swallowed whole records
            line = _next_first_line(reader, b"" if _FIRST_LINE.match(first_line) else first_line)
        except _UNPACKING_ERRORS as error:
            yield Damage(base + start, _unpacking_fault(error))
            return
        else:
            yield record


def _read_record(reader: IO[bytes], first_line: bytes, offset: int) -> RawRecord:
    if not _FIRST_LINE.match(first_line):
        raise _RecordError(_NO_RECORD if first_line.endswith(b"\n") or offset == 0 else _CUT_SHORT)
    start = reader.tell()
    try:
        record = _LOADER.parse_record_stream(LimitReader(reader, MAX_HEADER_BYTES), first_line, no_record_parse=True)
    except (ArchiveLoadFailed, ValueError) as error:
        raise _RecordError(_NO_RECORD) from error
    if reader.tell() - start >= MAX_HEADER_BYTES:
        raise _RecordError(f"the record's header is over the limit of {MAX_HEADER_BYTES >> 20} MB")
    headers = {name.lower(): value for name, value in record.rec_headers.headers}
    if not headers.get("content-length", "").isdecimal():
        raise _RecordError("the record's header is cut short or gives no length")
    block = reader.read(record.length if record.length <= MAX_RECORD_BYTES else _CHUNK)
    missing = record.length - len(block)
    while missing and (skipped := len(reader.read(min(missing, _CHUNK)))):
        missing -= skipped
    if missing:
        raise _RecordError(_CUT_SHORT)
    return RawRecord(offset, headers, block, record.length)


def _skip_blank_lines(reader: IO[bytes], line: bytes) -> bytes:
    while line.isspace():
        line = reader.readline(_CHUNK)
    return line


def _next_first_line(reader: IO[bytes], line: bytes) -> bytes:
    while not (found := _FIRST_LINE.search(line)):
        if not (line := reader.readline(_CHUNK)):
            return b""
    return found[0]
