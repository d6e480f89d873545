"""Writes exported images as JSON Lines, or as a table in which no cell is a formula."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count, islice
from typing import Any, BinaryIO

from msgspec import json

from annotator.errors import PicdexError
from indexer.sources.tables.exports import CELL_CHARACTERS, NOT_XML, RESULTS, STAMP, defused, flat, stamp_of

Line = dict[str, Any]
Lines = Callable[[], Iterable[Line]]  # a table reads them twice: first for its columns
Headings = Mapping[str, str]  # the owner's names for fields

SHEET_ROWS, SHEET_COLUMNS = 1_048_575, 16_384


def write_jsonl(lines: Lines, file: BinaryIO, headings: Headings) -> int:
    """Writes JSON Lines under the fields' fixed names. Returns 0, the number of cells shortened."""
    file.writelines(json.encode(line) + b"\n" for line in lines())
    return 0


def write_csv(lines: Lines, file: BinaryIO, headings: Headings) -> int:
    """Writes CSV with a byte order mark, without which Excel misreads UTF-8. Returns 0."""
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    # Quoting every cell keeps it whole where the local separator is a semicolon.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(defused, row) for row in _table(lines, headings))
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
        # Reading takes an apostrophe away here too, since a workbook may have been saved from the CSV.
        text = WriteOnlyCell(sheet, NOT_XML.sub(" ", str(defused(value)) if value.startswith("'") else value))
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
    own = (*RESULTS, STAMP)
    columns = [*(column for column, used in is_used.items() if used and column not in own), *own]
    yield _header(columns, headings)
    for line in lines():
        line[STAMP] = stamp_of(line)
        line["categories"] = [" > ".join(path) for path in line["categories"]]
        line["keywords"], line["suggested"] = ([each["term"] for each in line[name]] for name in RESULTS[:2])
        yield [flat(line.get(column)) for column in columns]


def _header(columns: list[str], headings: Headings) -> list[object]:
    """A field goes by its owner's name for it, unless another column does: their `Keywords` are not picdex's."""
    names = [headings.get(column, column) for column in columns]
    uses = Counter(
        name for column, own in zip(columns, names, strict=True) for name in {column.casefold(), own.casefold()}
    )
    return [name if uses[name.casefold()] == 1 else column for column, name in zip(columns, names, strict=True)]
