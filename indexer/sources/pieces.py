"""Shares of the input that take about a second or two each, and how each kind of file in them is read."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_128

from indexer.record import Item, LeftOut, Reject
from indexer.sources.base.files import WHOLE, Share, SourceFile, guarded
from indexer.sources.pictures.reader import read_alone
from indexer.sources.tables.reader import Table

PIECE_SIZE = 8 << 20
MAX_SHARES = 8

_DIVISIBLE = ("delimited", "json", "parquet", "archive")
_OF_ONE_THING = ("html", "picture", "sidecar")


@dataclass(frozen=True)
class FilePiece:
    """Several whole files, or one share of a large one."""

    inputs: tuple[SourceFile | Table, ...]
    size: int
    share: Share = WHOLE
    include: tuple[str, ...] = ()  # as in ReadOptions

    @property
    def files(self) -> list[SourceFile]:
        return list(map(_file_of, self.inputs))

    @property
    def fingerprint(self) -> str:
        tables = [each for each in self.inputs if isinstance(each, Table)]
        options = [replace(table.options, skip=()) for table in tables]
        digest = xxh3_128(msgspec.json.encode([self.share, self.include, options], order="sorted"))
        indexes = dict.fromkeys(table.pictures for table in tables if table.pictures)
        for file in (*self.files, *(file for index in indexes for file in index.files)):
            digest.update(f"{file.url} {file.stamp} {file.sidecar and file.sidecar.stamp}\n".encode())
        return digest.hexdigest()

    def read(self) -> Iterator[Item]:
        for each in self.inputs:
            file = _file_of(each)
            items = (
                each.read(self.share)
                if isinstance(each, Table)
                else guarded(_read_file(file, self.share, self.include), file, self.share)
            )
            for item in items:
                is_of_all_rows = type(item) is Reject and not item.place.unit and file.kind not in _OF_ONE_THING
                yield replace(item, unread=True) if is_of_all_rows else item


@dataclass(frozen=True)
class PlanningNotes:
    """What planning left out, so that it is counted and listed with everything else."""

    items: tuple[Reject | LeftOut, ...]
    size: int = 0

    @property
    def fingerprint(self) -> str:
        return xxh3_128(msgspec.json.encode(self.items)).hexdigest()

    def read(self) -> Iterator[Item]:
        return iter(self.items)


def cut_into_pieces(work: Iterable[tuple[SourceFile | Table, int]], workers: int) -> Iterator[FilePiece]:
    """Groups small files and divides large ones, in order. Each file comes with the size of its work."""
    group: list[SourceFile | Table] = []
    total = 0
    for each, size in work:
        if group and total + size > PIECE_SIZE:
            yield FilePiece(tuple(group), total)
            group, total = [], 0
        file = _file_of(each)
        # Every share of a workbook parses all of it, which pays only if pictures are the larger work.
        divisible = file.kind in _DIVISIBLE or (file.kind == "workbook" and size > 100 * file.size)
        shares = min(math.ceil(size / PIECE_SIZE), workers, MAX_SHARES) if divisible else 1
        if shares > 1:
            yield from (FilePiece((each,), size // shares, Share(number, shares)) for number in range(shares))
        else:
            group.append(each)
            total += size
    if group:
        yield FilePiece(tuple(group), total)


def _file_of(each: SourceFile | Table) -> SourceFile:
    return each.file if isinstance(each, Table) else each


def _read_file(file: SourceFile, share: Share, include: tuple[str, ...]) -> Iterator[Item]:
    # Runs of tables alone need not load the page readers.
    if file.kind == "archive":
        from indexer.sources.warc.reader import read_archive

        with file.open_raw() as stream:
            yield from read_archive(stream, file.name, share.number, share.of)
    elif file.kind == "html":
        from indexer.sources.pages.parsing import MAX_PAGE_BYTES
        from indexer.sources.pages.saved_pages import read_html

        with file.open() as stream:
            data = stream.read(MAX_PAGE_BYTES + 1)  # enough for the reader to see that it is too large
        yield from read_html(data, file.name, file.url, file.folder if file.is_local and not file.copied else "")
    else:
        yield from read_alone(file, include)
