"""Writes exported images as JSON Lines, or as a table in which no cell is a formula."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count, islice
from typing import Any, BinaryIO

from msgspec import json

from annotator.errors import PicdexError

Line = dict[str, Any]
Lines = Callable[[], Iterable[Line]]  # a table reads them twice: first for its columns
Headings = Mapping[str, str]  # the owner's names for fields

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_575, 16_384, 32_767

_RESULTS = ("keywords", "suggested", "categories")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_PLAIN_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_EXACT_IN_A_CELL = 10**15


def write_jsonl(lines: Lines, file: BinaryIO, headings: Headings) -> int:
    """Writes JSON Lines under the fields' fixed names. Returns 0, the number of cells shortened."""
    file.writelines(json.encode(line) + b"\n" for line in lines())
    return 0


def write_csv(lines: Lines, file: BinaryIO, headings: Headings) -> int:
    """Writes CSV with a byte order mark, without which Excel misreads UTF-8. Returns 0."""
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    # Quoting every cell keeps it whole where the local separator is a semicolon.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_defused, row) for row in _table(lines, headings))
    text.detach()
    return 0


def write_xlsx(lines: Lines, file: BinaryIO, headings: Headings) -> int:
    """Writes a workbook, in several sheets if one is too small. Returns how many cells it had to shorten."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook, rows, shortened = Workbook(write_only=True), _table(lines, headings), 0
    header = next(rows)
    if len(header) > SHEET_COLUMNS:
        raise PicdexError(f"{len(header):,} columns are more than a workbook holds: use --format csv")

    def cell(value: object) -> object:
        nonlocal shortened
        if not isinstance(value, str) or not value:
            return value if value != "" else None
        shortened += len(value) > CELL_CHARACTERS
        text = WriteOnlyCell(sheet, _NOT_XML.sub(" ", value))
        text.data_type = "s"
        return text

    for number in count(1):
        if (first := next(rows, None)) is None and number > 1:
            break
        sheet = workbook.create_sheet(f"Images {number}" if number > 1 else "Images")
        for part in ([header, first or []], islice(rows, SHEET_ROWS - 1)):
            for row in part:
                sheet.append(list(map(cell, row)))
    workbook.save(file)
    return shortened


WRITERS = {"jsonl": write_jsonl, "csv": write_csv, "xlsx": write_xlsx}


def _table(lines: Lines, headings: Headings) -> Iterator[list[object]]:
    """A header of the columns that hold anything, picdex's own last; then the rows."""
    is_used = {"id": True}
    for line in lines():
        for column, value in line.items():
            is_used[column] = is_used.get(column) or value not in ("", [], None)
    columns = [*(column for column, used in is_used.items() if used and column not in _RESULTS), *_RESULTS]
    yield _header(columns, headings)
    for line in lines():
        line["categories"] = [" > ".join(path) for path in line["categories"]]
        line["keywords"], line["suggested"] = ([each["term"] for each in line[name]] for name in _RESULTS[:2])
        yield [_flat(line.get(column)) for column in columns]


def _header(columns: list[str], headings: Headings) -> list[object]:
    """A field goes by its owner's name for it, unless another column does: their `Keywords` are not picdex's."""
    names = [headings.get(column, column) for column in columns]
    uses = Counter(
        name for column, own in zip(columns, names, strict=True) for name in {column.casefold(), own.casefold()}
    )
    return [name if uses[name.casefold()] == 1 else column for column, name in zip(columns, names, strict=True)]


def _flat(value: object) -> object:
    if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
        return "; ".join(value)
    if isinstance(value, list | tuple | dict) or (isinstance(value, int) and abs(value) >= _EXACT_IN_A_CELL):
        return json.encode(value).decode()
    return "" if value is None else value


def _defused(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value) and not _PLAIN_NUMBER.fullmatch(value):
        return f"'{value}"
    return value
