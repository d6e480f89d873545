"""Decides what to read of the sources that the user named, and cuts that into pieces."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from itertools import starmap
from pathlib import Path

from annotator.errors import PicdexError
from indexer.record import LeftOut, Piece, Place, Reject
from indexer.sources.base.files import SourceFile
from indexer.sources.base.kinds import TABLE_KINDS
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.listing import list_source
from indexer.sources.pictures.lookup import PictureIndex
from indexer.sources.pieces import PlanningNotes, cut_into_pieces
from indexer.sources.saved_sites import is_inside, site_folders
from indexer.sources.tables.reader import SURVEYED_ROWS, Table
from indexer.sources.tables.survey import Survey, check_choices

_WORK_A_PICTURE = 30_000
_PICTURE_BYTES_A_UNIT = 16
_WORK_A_FILE = 1_000
_TYPICAL_ROW_BYTES = 200
_UNPACKS_TO = 4


def plan(sources: Sequence[str], options: ReadOptions, workers: int, spool: str) -> list[Piece]:
    """The pieces in which to read `sources`. Raises PicdexError for a missing source or an unusable named table."""
    skip = [Path(path).absolute().as_posix() for path in options.skip]
    listed = {file.url + file.stamp: file for source in sources for file in list_source(source, spool, skip)}
    left_out: Counter[str] = Counter()
    files = _readable(list(listed.values()), left_out)
    own_pictures = [file for file in files if file.kind == "picture"]
    given_pictures = _pictures_in(options.images, spool) if options.images else []
    pictures = None
    if (given_pictures or own_pictures) and any(file.kind in TABLE_KINDS for file in files):
        pictures = PictureIndex({file.url: file for file in own_pictures + given_pictures}.values())
    tables = [Table(file, options, pictures) for file in files if file.kind in TABLE_KINDS]
    rejects: list[Reject] = []
    surveys = _usable(tables, rejects, left_out)
    taken = set()
    if pictures:
        taken = pictures.assign(claim for table in tables if table.file.name in surveys for claim in table.claims())
    standing_alone = {file.url for file in own_pictures} - taken
    unmatched = (file for file in given_pictures if file.url not in taken and file.url not in standing_alone)
    rejects += (Reject(Place(file.name), "no row has this picture's name or id") for file in unmatched)

    work = [
        (file, _work(file, surveys.get(file.name)))
        for file in files
        if (file.name in surveys if file.kind in TABLE_KINDS else file.kind != "picture" or file.url in standing_alone)
    ]
    if not work:
        raise PicdexError(_why_nothing(sources, files, rejects))
    pieces = list(cut_into_pieces(work, options, pictures, workers))
    notes: list[Reject | LeftOut] = [*rejects, *starmap(LeftOut, left_out.items())]
    return [*pieces, PlanningNotes(tuple(notes))] if notes else pieces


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
    pictures = [file for file in list_source(folder, spool) if file.kind == "picture"]
    if not pictures:
        raise PicdexError("the folder given with --images holds no pictures")
    return pictures


def _usable(tables: Sequence[Table], rejects: list[Reject], left_out: Counter[str]) -> dict[str, Survey]:
    """The surveys of the tables that can be used, by name. A table that was merely found stops nothing."""
    surveys = {table.file.name: table.survey() for table in tables}
    if tables:
        check_choices(tables[0].options, [survey for survey in surveys.values() if survey.rows])
    usable = {}
    for table in tables:
        file, survey = table.file, surveys[table.file.name]
        fault = survey.fault(table.options, table.pictures is not None) if survey.rows else ""
        if not survey.rows and not survey.damage:
            left_out["tables with no rows"] += 1
        elif survey.damage:
            rejects.append(survey.damage)
        elif not fault:
            usable[file.name] = survey
        elif file.named:
            raise PicdexError(f"{file.name} has {fault}")
        else:
            rejects.append(Reject(Place(file.name), fault))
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
