"""The cells of picdex's own exports: how they are written, and how they are known and read again."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import json
from xxhash import xxh32_hexdigest

from indexer.sources.base.cells import as_plain
from indexer.sources.base.read_options import FIELDS
from taxonomy.recipe import fold

RESULTS = ("keywords", "suggested", "categories")  # what picdex worked out, which `index` never reads
CORRECTABLE = ("keywords", "categories")
STAMP = "picdex_stamp"  # a table's last column, by which edits of its keywords and classes are told from later changes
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
    cells = ((name, value) for name, value in row.items() if name not in (*RESULTS, STAMP))
    return {undefused(name): undefused(value) for name, value in cells} if is_defused else dict(cells)


def mark_of(column: str, item: str) -> str:
    """Stands in a stamp for one keyword or class. As a hash, it is safe from a spreadsheet's "replace all"."""
    return column[0] + xxh32_hexdigest(fold(item.replace(">", " > ")).encode())[:6]


def stamp_of(row: Mapping[str, Any]) -> str:
    """Of an exported row's keywords and classes, as they stand."""
    marks = (mark_of(column, item) for column in CORRECTABLE for item in items_in(row.get(column)))
    return " ".join(["v1", *sorted(set(marks))])


def items_in(cell: object) -> list[str]:
    """The keywords, or the classes as paths, in a cell of a table or in an exported line."""
    if isinstance(cell, list):
        texts = (" > ".join(map(str, each)) if isinstance(each, list) else each for each in cell)
        return [item for each in texts for item in items_in(each.get("term") if isinstance(each, dict) else each)]
    text = str(undefused(flat(as_plain(cell))))
    return list(filter(None, (" ".join(item.split()) for item in re.split(r"[;\r\n]", text))))


def own_name(column: str) -> str:
    """The name that a column had before `export` moved it out of the way of a field."""
    name = column.removeprefix("source_")
    return name if name in _OWN_NAMES else column


def comparable(value: object) -> str:
    """The same for a value and for its cell in any format."""
    text = str(flat(as_plain(value)))[:CELL_CHARACTERS].lstrip("'")
    return " ".join(NOT_XML.sub(" ", text).split()).removesuffix(".0")


def undefused(value: Any) -> Any:
    return value[1:] if isinstance(value, str) and value.startswith("'") and _FORMULA.match(value) else value
