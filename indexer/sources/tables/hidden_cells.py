"""Which rows and columns of a workbook's sheets are hidden. The libraries that read the cells do not tell."""

import io
import re
from dataclasses import dataclass, field
from typing import IO
from xml.etree.ElementTree import iterparse

import xlrd

_HIDDEN_TAG = re.compile(rb"""<(?:\w+:)?(row|col)(\s[^<>]*?\bhidden=["'](?:1|true)["'][^<>]*)>""")
_NUMBER = re.compile(rb"""\s(r|min|max)=["'](\d+)""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MOST_ROWS, _MOST_COLUMNS = 1 << 20, 1 << 14
_BLOCK = 1 << 20


@dataclass
class Hidden:
    """Numbers from 1."""

    rows: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)
    sheet: bool = False  # all of it


def hidden_in_xlsx(sheet: IO[bytes]) -> Hidden:
    """From one sheet's XML. Searching it takes a small part of the time that parsing it again would."""
    hidden, rest = Hidden(), b""
    while block := sheet.read(_BLOCK):
        text = rest + block
        for tag, attributes in _HIDDEN_TAG.findall(text) if b"hidden=" in text else ():
            numbers = {name: int(number) for name, number in _NUMBER.findall(attributes)}
            if tag == b"row":
                hidden.rows.add(numbers.get(b"r", 0))
            else:
                hidden.columns.update(range(numbers.get(b"min", 1), min(numbers.get(b"max", 0), _MOST_COLUMNS) + 1))
        rest = text[text.rfind(b"<") :][:_BLOCK]
    return hidden


def hidden_in_ods(content: IO[bytes]) -> dict[str, Hidden]:
    """By sheet, from `content.xml`."""
    sheets, hidden, passed = {}, Hidden(), {"row": 0, "column": 0}
    for _, element in iterparse(content):
        kind = element.tag.removeprefix(f"{_TABLE}table-")
        if kind in passed:
            first = passed[kind] + 1
            passed[kind] += int(element.get(f"{_TABLE}number-{kind}s-repeated", 1))
            if element.get(f"{_TABLE}visibility", "visible") != "visible":
                numbers = hidden.rows if kind == "row" else hidden.columns
                numbers.update(range(first, min(passed[kind], _MOST_ROWS) + 1))
            element.clear()
        elif element.tag == f"{_TABLE}table":
            sheets[element.get(f"{_TABLE}name", "")] = hidden
            hidden, passed = Hidden(), dict.fromkeys(passed, 0)
    return sheets


def hidden_in_xls(data: bytes) -> dict[str, Hidden]:
    """By sheet."""
    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    return {
        sheet.name: Hidden(
            {number + 1 for number, row in sheet.rowinfo_map.items() if row.hidden},
            {number + 1 for number, column in sheet.colinfo_map.items() if column.hidden},
        )
        for sheet in book.sheets()
    }
