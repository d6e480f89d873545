"""Leaves out the tables that merely lie in a source folder: lists of other things, and picdex's own exports."""

from collections import Counter
from collections.abc import Sequence

from indexer.sources.base.files import SourceFile
from indexer.sources.base.kinds import TABLE_KINDS
from indexer.sources.tables.columns import IMAGE_FIELDS, TEXT_FIELDS, find_layout
from indexer.sources.tables.reader import SURVEYED_ROWS, Table
from indexer.sources.tables.survey import Survey
from taxonomy.io.delimited import column_key

Surveyed = tuple[Table, Survey]

_NAMED = 10  # so many are listed by name


def pointed_at(tables: Sequence[Surveyed], files: Sequence[SourceFile], left_out: Counter[str]) -> list[Surveyed]:
    """The tables that the owner named, or that belong with the rest of their folder. Counts the others."""
    pictures = Counter(file.folder for file in files if file.kind == "picture")
    showing = {file.folder for file in files if file.kind not in TABLE_KINDS}
    with_sources = showing | {
        table.file.folder for table, survey in tables if survey.rows and not table.options.is_export
    }
    with_pictures = [(table, survey) for table, survey in tables if survey.pictured and not table.options.is_export]
    showing |= {table.file.folder for table, _ in with_pictures}
    kept: list[Surveyed] = []
    for number, (table, survey) in enumerate(tables):
        file, why = table.file, ""
        if table.options.is_export:
            why = "an export of picdex's" if file.folder in with_sources else ""
        elif file.folder in showing and not _shows(table, survey, pictures[file.folder]):
            beside = (other for each, other in with_pictures if each.file.folder == file.folder)
            why = "" if any(_corrects(table, survey, other) for other in beside) else "a table that names no picture"
        if why and not file.named:
            name = f"{file.name}, " if number - len(kept) < _NAMED else ""
            left_out[f"{name}{why} (give it by name to index it)"] += 1
        else:
            kept.append((table, survey))
    return kept


def _shows(table: Table, survey: Survey, pictures: int) -> bool:
    """An id may be a picture's name by chance, so that counts only for half of the rows or of the pictures."""
    if table.options.remembered.addresses or not survey.rows or (survey.pictured and survey.has_picture_column):
        return True
    if "id" not in survey.fields and IMAGE_FIELDS.isdisjoint(survey.fields):
        return True  # it cannot be read at all, which is reported with the cure
    if survey.rows >= SURVEYED_ROWS and table.pictures and not survey.has_picture_column:
        found = sum(1 for _ in table.claims())
    else:
        found = survey.pictured + survey.linked * (not pictures)
    is_long = survey.rows >= SURVEYED_ROWS and survey.has_picture_column
    return is_long or (found > 0 and 2 * found >= min(survey.rows, pictures or survey.rows))


def _corrects(table: Table, survey: Survey, other: Survey) -> bool:
    """Whether it holds a few of the other table's columns, or tags, for that table's ids."""
    tags = find_layout(survey.columns, table.options.columns).columns.get("tags", ())
    has_its_columns = set(map(column_key, survey.columns)) <= set(map(column_key, (*other.columns, *tags)))
    has_its_ids = table.options.is_update or not set(survey.ids).isdisjoint(other.ids)
    return has_its_columns and has_its_ids and len(survey.fields & TEXT_FIELDS - {"tags"}) < 2
