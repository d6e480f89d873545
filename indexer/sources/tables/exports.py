"""The cells of picdex's own exports: how they are written, and how they are known and read again."""

import re
from collections.abc import Collection
from typing import Any

from msgspec import json

from indexer.sources.base.cells import as_plain
from indexer.sources.base.read_options import FIELDS

RESULTS = ("keywords", "suggested", "categories")  # what picdex worked out, which is never input
PAGE_FIELDS = ("comments", "heading", "page_title", "page_tags")
CELL_CHARACTERS = 32_767
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_OWN_NAMES = frozenset((*FIELDS, *RESULTS, *PAGE_FIELDS, "file_type", "captured", "pages"))
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_PLAIN_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")
_EXACT_IN_A_CELL = 10**15


def is_export(columns: Collection[str]) -> bool:
    """Whether picdex wrote a table with these columns. Two of its three are enough, but for the commonest pair."""
    return "suggested" in columns and ("keywords" in columns or "categories" in columns)


def flat(value: object) -> object:
    """The value as one cell can hold it."""
    if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
        return "; ".join(value)
    if isinstance(value, list | tuple | dict) or (isinstance(value, int) and abs(value) >= _EXACT_IN_A_CELL):
        return json.encode(value).decode()
    return "" if value is None else value


def defused(value: object) -> object:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    if isinstance(value, str) and _FORMULA.match(value) and not _PLAIN_NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def as_written(row: dict[str, Any], is_defused: bool) -> dict[str, Any]:
    """An exported row without picdex's results, and without the apostrophes of `defused`."""
    cells = ((name, value) for name, value in row.items() if name not in RESULTS)
    return {_undefused(name): _undefused(value) for name, value in cells} if is_defused else dict(cells)


def own_name(column: str) -> str:
    """The name that a column had before `export` moved it out of the way of a field."""
    name = column.removeprefix("source_")
    return name if name in _OWN_NAMES else column


def comparable(value: object) -> str:
    """The same for a value and for its cell in any format."""
    text = str(flat(as_plain(value)))[:CELL_CHARACTERS].lstrip("'")
    return " ".join(NOT_XML.sub(" ", text).split()).removesuffix(".0")


def _undefused(value: Any) -> Any:
    return value[1:] if isinstance(value, str) and value.startswith("'") and _FORMULA.match(value) else value
