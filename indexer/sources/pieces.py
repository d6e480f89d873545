"""Shares of the input that take about a second or two each, and how each kind of file in them is read."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import msgspec
from xxhash import xxh3_128

from indexer.record import Item, LeftOut, Piece, Reject
from indexer.sources.base.files import WHOLE, Share, SourceFile, guarded
from indexer.sources.base.kinds import TABLE_KINDS
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.pictures.lookup import PictureIndex
from indexer.sources.pictures.metadata import read_picture_file
from indexer.sources.tables.reader import Table

PIECE_SIZE = 8 << 20
MAX_SHARES = 8

_DIVISIBLE = ("delimited", "json", "parquet", "archive")


@dataclass(frozen=True)
class FilePiece:
    """Several whole files, or one share of a large one."""

    files: tuple[SourceFile, ...]
    size: int
    options: ReadOptions
    pictures: PictureIndex | None = None
    share: Share = WHOLE

    @property
    def fingerprint(self) -> str:
        options = self.options
        digest = xxh3_128(msgspec.json.encode([self.share, msgspec.structs.replace(options, skip=())], order="sorted"))
        for file in (*self.files, *(self.pictures.files if self.pictures else ())):
            digest.update(f"{file.url} {file.stamp}\n".encode())
        return digest.hexdigest()

    def read(self) -> Iterator[Item]:
        for file in self.files:
            if file.kind in TABLE_KINDS:
                yield from Table(file, self.options, self.pictures).read(self.share)
            else:
                yield from guarded(_read_file(file, self.share), file, self.share)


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


def cut_into_pieces(
    work: Iterable[tuple[SourceFile, int]], options: ReadOptions, pictures: PictureIndex | None, workers: int
) -> Iterator[Piece]:
    """Groups small files and divides large ones, in order. Each file comes with the size of its work."""

    def piece(files: Sequence[SourceFile], size: int, share: Share = WHOLE) -> Piece:
        has_rows = any(file.kind in TABLE_KINDS for file in files)
        return FilePiece(tuple(files), size, options, pictures if has_rows else None, share)

    group: list[SourceFile] = []
    total = 0
    for file, size in work:
        if group and total + size > PIECE_SIZE:
            yield piece(group, total)
            group, total = [], 0
        # Every share of a workbook parses all of it, which pays only if pictures are the larger work.
        divisible = file.kind in _DIVISIBLE or (file.kind == "workbook" and size > 100 * file.size)
        shares = min(math.ceil(size / PIECE_SIZE), workers, MAX_SHARES) if divisible else 1
        if shares > 1:
            yield from (piece([file], size // shares, Share(number, shares)) for number in range(shares))
        else:
            group.append(file)
            total += size
    if group:
        yield piece(group, total)


def _read_file(file: SourceFile, share: Share) -> Iterator[Item]:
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
        yield read_picture_file(file)
