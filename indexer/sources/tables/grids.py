"""What the table readers share: lines of bounded length, and rows of cells under a header."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, TextIO

from indexer.record import LeftOut, Place, Reject
from indexer.sources.base.files import Share

MAX_ROW_LENGTH = 16 << 20
TOO_LONG = f"the row is longer than {MAX_ROW_LENGTH >> 20} MB"
UNDECODED = re.compile("[\udc80-\udcff]")  # what the error handler "surrogateescape" leaves for a bad byte
Row = tuple[Place, dict[str, Any]]
Found = Row | Reject | LeftOut

EMPTY_ROW = LeftOut("empty rows")
NO_DATA_ROW = LeftOut("rows of titles, totals or repeated headers")
HIDDEN = " (hidden)"  # ends the name of a hidden column, so that it is no field's usual name

_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum:?|summe:?|gesamt:?|итого:?|[合总]计|合計|```\w*", re.IGNORECASE)
_UNIT = re.compile(r"[(\[][^()\[\]]{0,20}[)\]]")


def bounded_lines(text: TextIO, stand_in: str) -> Iterator[str]:
    """The lines of `text`, with `stand_in` for any so long that it could fill the memory."""
    read = text.readline
    while line := read(MAX_ROW_LENGTH):
        if len(line) < MAX_ROW_LENGTH or line.endswith("\n"):
            yield line
            continue
        while line and not line.endswith("\n"):
            line = read(MAX_ROW_LENGTH)
        yield stand_in


def column_names(header: Sequence[object]) -> list[str]:
    """A distinct name for each cell of the header, so that no column is lost."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = " ".join(str("" if cell is None else cell).split()).encode(errors="replace").decode()
        names[f"{name or 'column'} {number}" if not name or name in names else name] = None
    return list(names)


def grid_rows(
    header: Sequence[object],
    rows: Iterable[tuple[int, Sequence[Any] | str | LeftOut]],
    file: str,
    unit: str,
    share: Share,
) -> Iterator[Found]:
    """Names each row's cells by the header. A row comes as its position and its cells, or why it has none."""
    names = column_names(header)
    labels = [str(cell).strip() for cell in header if cell]
    for count, (position, cells) in enumerate(rows):
        if not share.owns(count):
            continue
        place = Place(file, position, unit)
        if isinstance(cells, str):
            yield Reject(place, cells)
            continue
        if isinstance(cells, LeftOut):
            yield cells
            continue
        filled = [cell for cell in cells if cell is not None and cell != ""]
        first = str(filled[0]).strip() if filled else ""
        if not first and not "".join(map(str, filled)).strip():
            yield EMPTY_ROW
        elif _is_no_data(first, filled, labels, count):
            yield NO_DATA_ROW
        elif len(cells) > len(names) and unit == "line" and "".join(cells[len(names) :]).strip():
            yield Reject(
                place, f"{len(cells)} cells under {len(names)} columns; put quotes around text with separators"
            )
        elif len(cells) == 1 and len(names) > 2 and unit == "line":
            yield Reject(place, f"one cell under {len(names)} columns")
        else:
            wide = names if len(cells) <= len(names) else column_names([*header, *[""] * (len(cells) - len(names))])
            yield place, dict(zip_longest(wide, cells, fillvalue=""))


def _is_no_data(first: str, filled: list[Any], labels: list[str], count: int) -> bool:
    if _TOTAL.fullmatch(first):
        return not any(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in filled[1:])
    if first.lstrip("\ufeff") == labels[0]:
        return [str(cell).strip() for cell in filled[1:]] == labels[1:]
    return count == 0 and all(_UNIT.fullmatch(str(cell).strip()) for cell in filled)
