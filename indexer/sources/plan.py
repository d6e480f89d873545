"""Decides what to read of the sources that the user named, and cuts that into pieces."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace as with_fields
from functools import cache, partial
from itertools import starmap
from pathlib import Path

from msgspec.structs import replace

from annotator.errors import PicdexError
from indexer.fetching import Unreadable
from indexer.record import LeftOut, Piece, Place, Reject
from indexer.sources.base.files import SourceFile
from indexer.sources.base.kinds import TABLE_KINDS
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.listing import list_source
from indexer.sources.pictures.lookup import PictureIndex
from indexer.sources.pictures.sidecars.pairing import paired
from indexer.sources.pieces import PlanningNotes, cut_into_pieces
from indexer.sources.recall import Memory, recalled
from indexer.sources.saved_sites import is_inside, site_folders
from indexer.sources.strays import Surveyed, pointed_at
from indexer.sources.tables.reader import SURVEYED_ROWS, Table
from indexer.sources.tables.rows import table_address
from indexer.sources.tables.survey import Survey, check_choices

_WORK_A_PICTURE = 30_000
_PICTURE_BYTES_A_UNIT = 16
_WORK_A_FILE = 1_000
_TYPICAL_ROW_BYTES = 200
_UNPACKS_TO = 4


def plan(
    sources: Sequence[str], options: ReadOptions, workers: int, spool: str, memory: Memory | None = None
) -> list[Piece]:
    """The pieces in which to read `sources`. Raises PicdexError for a missing source or an unusable named table."""
    skip = [Path(path).absolute().as_posix() for path in options.skip]
    listed = {file.url + file.stamp: file for source in sources for file in list_source(source, spool, skip)}
    left_out: Counter[str] = Counter()
    rejects: list[Reject] = []
    files = _readable(paired(list(listed.values()), left_out), left_out)
    own_pictures = [file for file in files if file.kind == "picture"]
    given_pictures = _pictures_in(options.images, spool) if options.images else []

    @cache
    def pictures_with(folder: str) -> PictureIndex | None:
        try:
            more = given_pictures if folder == options.images else _pictures_in(folder, spool)
        except Unreadable:
            raise
        except PicdexError:
            more = []
            rejects.append(
                Reject(Place(folder), "the pictures are no longer here: name their folder with --images", unread=True)
            )
        return PictureIndex({file.url: file for file in own_pictures + more}.values()) if own_pictures or more else None

    def table_with(file: SourceFile, chosen: ReadOptions) -> Table:
        return Table(file, chosen, pictures_with(chosen.images))

    surveyed = [
        recalled(table_address(file), options, memory or Memory(), partial(table_with, file))
        for file in files
        if file.kind in TABLE_KINDS
    ]
    check_choices(options, [survey for _, survey in surveyed if survey.rows])
    usable = _usable(pointed_at(surveyed, files, left_out), rejects, left_out)
    taken = _taken_pictures([table for table, _ in usable.values()])
    standing_alone = {file.url for file in own_pictures} - taken
    unmatched = (file for file in given_pictures if file.url not in taken and file.url not in standing_alone)
    rejects += (Reject(Place(file.name), "no row has this picture's name or id") for file in unmatched)

    work: list[tuple[SourceFile | Table, int]] = []
    for file in files:
        if file.name in usable:
            work.append((usable[file.name][0], _work(file, usable[file.name][1])))
        elif file.kind not in TABLE_KINDS and (file.kind != "picture" or file.url in standing_alone):
            work.append((file, _work(file, None)))
    if not work:
        raise PicdexError(_why_nothing(sources, files, rejects))
    pieces: list[Piece] = [with_fields(piece, include=options.include) for piece in cut_into_pieces(work, workers)]
    notes: list[Reject | LeftOut] = [*rejects, *starmap(LeftOut, left_out.items())]
    return [*pieces, PlanningNotes(tuple(notes))] if notes else pieces


def _taken_pictures(tables: Sequence[Table]) -> set[str]:
    taken: set[str] = set()
    for pictures in {table.pictures for table in tables}:
        if pictures:
            taken |= pictures.assign(
                claim for table in tables if table.pictures is pictures for claim in table.claims()
            )
    return taken


def _readable(files: list[SourceFile], left_out: Counter[str]) -> list[SourceFile]:
    sites = site_folders(files)
    picture_names = {
        name for file in files if file.kind == "picture" for name in (file.path, posixpath.splitext(file.path)[0])
    }
    kept = []
    for file in files:
        if file.kind == "bundle" and file.named:
            raise PicdexError(f"{file.name} is a bundle of files; unpack it and give the folder")
        is_json = file.path.lower().endswith(".json")
        if file.named:
            kept.append(file)
        elif file.kind == "picture" and is_inside(file, sites):
            left_out["picture files of saved sites, which count only where a page shows them as content"] += 1
        elif file.kind in ("other", "bundle") or (is_json and is_inside(file, sites)):
            left_out["files of other kinds"] += 1
        elif is_json and file.path[: -len(".json")] in picture_names and file.size < 100_000:
            left_out["JSON files that accompany one picture"] += 1
        else:
            kept.append(file)
    return kept


def _pictures_in(folder: str, spool: str) -> list[SourceFile]:
    pictures = [file for file in paired(list_source(folder, spool), Counter()) if file.kind == "picture"]
    if not pictures:
        raise PicdexError("the folder given with --images holds no pictures")
    return pictures


def _usable(tables: Sequence[Surveyed], rejects: list[Reject], left_out: Counter[str]) -> dict[str, Surveyed]:
    """The tables that can be used, by name. A table that was merely found stops nothing."""
    usable = {}
    for table, survey in tables:
        file = table.file
        fault = survey.fault(table.options, table.pictures is not None) if survey.rows else ""
        was_read_before = bool(table.options.remembered.addresses)
        if was_read_before and not file.size:
            rejects.append(Reject(Place(file.name), "the file is empty now", unread=True))
        elif not survey.rows and not survey.damage:
            left_out["tables with no rows"] += 1
        elif survey.damage:
            rejects.append(replace(survey.damage, unread=True))
        elif not fault:
            usable[file.name] = table, survey
        elif file.named:
            raise PicdexError(f"{file.name} has {fault}")
        else:
            rejects.append(Reject(Place(file.name), fault, unread=was_read_before))
    return usable


def _work(file: SourceFile, survey: Survey | None) -> int:
    """In bytes of plain JSON Lines that take as long."""
    if file.kind == "picture":
        return _WORK_A_PICTURE + file.size // _PICTURE_BYTES_A_UNIT
    packed = file.kind in ("workbook", "parquet") or file.name.lower().endswith((".gz", ".bz2", ".xz", ".zst", ".wacz"))
    size = _WORK_A_FILE + file.size * (_UNPACKS_TO if packed else 1)
    if survey and survey.picture_files:
        rows = max(size // _TYPICAL_ROW_BYTES, survey.rows) if survey.rows >= SURVEYED_ROWS else survey.rows
        surveyed = survey.picture_files * _WORK_A_PICTURE + survey.picture_bytes // _PICTURE_BYTES_A_UNIT
        size += surveyed * rows // min(rows, SURVEYED_ROWS)
    return size


def _why_nothing(sources: Sequence[str], files: Sequence[SourceFile], rejects: Sequence[Reject]) -> str:
    if rejects:
        return f"{rejects[0].place}: {rejects[0].reason}"
    if files:
        return f"{files[0].name} has no rows"
    return f"no tables, pages, web archives or pictures in the {'source' if len(sources) == 1 else 'sources'} given"
