"""What the libraries that read a workbook's cells do not tell: which are hidden, and where linked ones lead."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import unescape
from typing import IO
from xml.etree.ElementTree import Element, iterparse

import xlrd
from openpyxl.utils import column_index_from_string

_HIDDEN_TAG = re.compile(rb"""<(?:\w+:)?(row|col)(\s[^<>]*?\bhidden=["'](?:1|true)["'][^<>]*)>""")
_NUMBER = re.compile(rb"""\s(r|min|max)=["'](\d+)""")
_LINK_TAG = re.compile(rb"<(?:\w+:)?hyperlink(\s[^<>]*)>")
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([^"']*)""")
_CELLS = re.compile(rb"([A-Z]{1,3})(\d{1,7})(?::[A-Z]{1,3}(\d{1,7}))?")
_FORMULA_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br="(\w+)"[^<>]*>\s*<(?:\w+:)?f\b[^<>]*>([^<>]+)<""")
_LINK_FORMULA = re.compile(r'(?:of:=|_xlfn\.)?(?:HYPERLINK|IMAGE)\("([^"#][^"]*)"\s*[,;)].*', re.DOTALL)
_HREF = "{http://www.w3.org/1999/xlink}href"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MOST_ROWS, _MOST_COLUMNS = 1 << 20, 1 << 14
_BLOCK = 1 << 20
_LONGEST_CELL = 1 << 14  # so much of a block is searched again with the next


@dataclass
class Marks:
    """Numbers from 1."""

    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    is_hidden: bool = False  # all of the sheet
    links: dict[tuple[int, int], str] = field(default_factory=dict)  # by row and column


def marks_in_xlsx(sheet: IO[bytes], targets: Mapping[str, str]) -> Marks:
    """From a sheet's XML and its relationships' `targets` by id. Searching is much faster than parsing it again."""
    marks, rest = Marks(), b""
    while block := sheet.read(_BLOCK):
        text = rest + block
        for tag, attributes in _HIDDEN_TAG.findall(text) if b"hidden=" in text else ():
            numbers = {name: int(number) for name, number in _NUMBER.findall(attributes)}
            if tag == b"row":
                marks.hidden_rows.add(numbers.get(b"r", 0))
            else:
                marks.hidden_columns.update(
                    range(numbers.get(b"min", 1), min(numbers.get(b"max", 0), _MOST_COLUMNS) + 1)
                )
        if any(sign in text for sign in (b"hyperlink ", b"HYPERLINK(", b"IMAGE(")):
            marks.links |= _links_in_xlsx(text, targets)
        rest = text[-_LONGEST_CELL:]
    return marks


def _links_in_xlsx(xml: bytes, targets: Mapping[str, str]) -> Iterator[tuple[tuple[int, int], str]]:
    found = [(place, _formula_link(unescape(formula.decode()))) for place, formula in _FORMULA_CELL.findall(xml)]
    for tag in _LINK_TAG.findall(xml):
        attributes = dict(_ATTRIBUTE.findall(tag))
        found.append((attributes.get(b"ref", b""), targets.get(attributes.get(b"id", b"").decode(), "")))
    for place, address in found:
        if address and (cells := _CELLS.fullmatch(place)):
            column, rows = column_index_from_string(cells[1].decode()), (int(cells[2]), int(cells[3] or cells[2]))
            yield from (((row, column), address) for row in range(rows[0], min(rows[1], _MOST_ROWS) + 1))


def _formula_link(formula: str) -> str:
    """The address in `HYPERLINK("…")` or `IMAGE("…")`, unless the formula puts it together."""
    found = _LINK_FORMULA.fullmatch(formula)
    return found[1] if found else ""


def _links_in_ods(row: Element) -> Iterator[tuple[int, str]]:
    column = 1
    for cell in row:
        anchors = (each.get(_HREF, "") for each in cell.iter() if each.tag.endswith("}a"))
        address = _formula_link(cell.get(f"{_TABLE}formula", "")) or next(anchors, "")
        if address and not address.startswith("#"):
            # The package counts as a folder, so a file beside it is one level up.
            yield column, address.removeprefix("../")
        column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))


def marks_in_ods(content: IO[bytes]) -> dict[str, Marks]:
    """By sheet, from `content.xml`."""
    sheets, marks, passed = {}, Marks(), {"row": 0, "column": 0}
    for _, element in iterparse(content):
        kind = element.tag.removeprefix(f"{_TABLE}table-")
        if kind in passed:
            first = passed[kind] + 1
            passed[kind] += int(element.get(f"{_TABLE}number-{kind}s-repeated", 1))
            if element.get(f"{_TABLE}visibility", "visible") != "visible":
                numbers = marks.hidden_rows if kind == "row" else marks.hidden_columns
                numbers.update(range(first, min(passed[kind], _MOST_ROWS) + 1))
            marks.links |= {(first, column): address for column, address in _links_in_ods(element)}
            element.clear()
        elif element.tag == f"{_TABLE}table":
            sheets[element.get(f"{_TABLE}name", "")] = marks
            marks, passed = Marks(), dict.fromkeys(passed, 0)
    return sheets


def marks_in_xls(data: bytes) -> dict[str, Marks]:
    """By sheet."""
    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    return {
        sheet.name: Marks(
            {number + 1 for number, row in sheet.rowinfo_map.items() if row.hidden},
            {number + 1 for number, column in sheet.colinfo_map.items() if column.hidden},
            links={
                (row + 1, column + 1): os.fsdecode(link.url_or_path)
                for (row, column), link in sheet.hyperlink_map.items()
                if link.url_or_path
            },
        )
        for sheet in book.sheets()
    }
