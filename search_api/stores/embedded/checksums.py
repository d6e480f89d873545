"""Checks a generation's files. tantivy ends each with a checksum, but never looks at it when it reads."""

import struct
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from isal.isal_zlib import crc32
from msgspec import DecodeError, Struct, json

META = "meta.json"
_PARTS = ("term", "idx", "pos", "fast", "fieldnorm", "store")
_TRAILER = struct.Struct("<II")  # the length of the footer before it, and a magic number
_MAGIC = 1337
_BLOCK = 1 << 20


class _Deletes(Struct):
    num_deleted_docs: int
    opstamp: int


class Segment(Struct):
    segment_id: str
    max_doc: int
    deletes: _Deletes | None = None

    def file(self, part: str) -> str:
        return f"{self.segment_id.replace('-', '')}.{part}"

    @property
    def deletions(self) -> str:
        """The name of the file that says which documents are alive, if any was deleted."""
        return self.file(f"{self.deletes.opstamp}.del") if self.deletes and self.deletes.num_deleted_docs else ""

    @property
    def alive(self) -> int:
        return self.max_doc - (self.deletes.num_deleted_docs if self.deletes else 0)


class _Meta(Struct):
    segments: list[Segment]


class _Footer(Struct):
    crc: int


def segments_of(folder: Path) -> list[Segment] | None:
    """None if their list is missing or damaged."""
    try:
        return json.decode((folder / META).read_bytes(), type=_Meta).segments
    except (FileNotFoundError, DecodeError, UnicodeDecodeError):
        return None


def damaged_files(folder: Path, most_bytes: float = float("inf")) -> list[str]:
    """The names of the files that are missing or wrong. Contents are read only if there are `most_bytes` at most."""
    while (segments := segments_of(folder)) is not None:
        paths = [folder / name for segment in segments for name in _files_of(segment)]
        states = {path: _state(path) for path in paths}
        is_small = sum(state[0] for state in states.values() if state) <= most_bytes
        damaged = [
            path.name for path, state in states.items() if not state or (is_small and not _is_whole(path, state))
        ]
        if not damaged or segments_of(folder) == segments:  # else a writer has merged them meanwhile
            return damaged
    return [META]


def _files_of(segment: Segment) -> Iterator[str]:
    yield from map(segment.file, _PARTS)
    if segment.deletions:
        yield segment.deletions


def _state(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    return found.st_size, found.st_ctime_ns


@lru_cache(4096)
def _is_whole(path: Path, state: tuple[int, int]) -> bool:
    left = state[0] - _TRAILER.size
    try:
        with path.open("rb") as file:
            file.seek(max(0, left))
            length, magic = _TRAILER.unpack(file.read())
            if magic != _MAGIC or length > left:
                return False
            left = file.seek(left - length)
            stated, found = json.decode(file.read(length), type=_Footer).crc, 0
            file.seek(0)
            while left and (block := file.read(min(left, _BLOCK))):
                left, found = left - len(block), crc32(block, found)
    except (FileNotFoundError, struct.error, DecodeError, UnicodeDecodeError):
        return False
    return found == stated
