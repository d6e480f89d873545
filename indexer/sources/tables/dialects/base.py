"""What describes a program's table, and what its adapters share."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from indexer.record import LeftOut
from indexer.sources.base.cells import as_text
from indexer.sources.base.files import SourceFile
from taxonomy.io.delimited import column_key

Cells = dict[str, Any]
Adapter = Callable[[Cells], Iterator[Cells | LeftOut]]

NO_PICTURE = LeftOut("rows of a shop's or collection's export that name no picture, or none of their own")
UNPUBLISHED_PRODUCT = LeftOut("rows of products that are not published (--include unpublished reads them)")


@dataclass(frozen=True)
class Dialect:
    recognises: Callable[[Collection[str]], bool]  # by the names of a table's columns
    usual_names: Mapping[str, str]  # by field: these take the place of the usual ones
    # From all rows, the table's file and whether unpublished rows are wanted: what turns one row into plain ones.
    adapter: Callable[[Iterable[Cells], SourceFile, bool], Adapter]


def has_columns(names: Collection[str], *wanted: str) -> bool:
    """Whether there is a column for each of `wanted`, which holds the keys that it may have."""
    keys = set(map(column_key, names))
    return all(not keys.isdisjoint(each.split()) for each in wanted)


def column(row: Cells, keys: str) -> str:
    """The name of the first column with one of these keys; empty if there is none."""
    return _column(tuple(row), keys)


def cell(row: Cells, keys: str) -> str:
    value = row.get(column(row, keys), "")
    return str(value).lower() if isinstance(value, bool) else as_text(value)


def filled_from(row: Cells, parent: Cells) -> Cells:
    """The row with the parent's cells in place of its empty ones."""
    return row | {name: value for name, value in parent.items() if row.get(name) in (None, "")}


def some_cells(row: Cells, keys: str) -> Cells:
    return {name: row[name] for key in keys.split() if (name := column(row, key))}


def objects_in(value: object) -> list[Cells]:
    """The objects of a JSON list, or the object that stands in place of one."""
    return [member for member in (value if isinstance(value, list) else [value]) if isinstance(member, dict)]


@lru_cache(maxsize=256)
def _column(names: tuple[str, ...], keys: str) -> str:
    return next((name for key in keys.split() for name in names if column_key(name) == key), "")
