"""CSV and TSV as people save them: in any encoding, with any usual separator, and with titles above the header."""

import csv
import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from frostwork.encoding import autodetect_encoding, codec_name

HEADER_WITHIN_ROWS = 50
MAX_CELL_LENGTH = 1 << 20

_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_DETECTED_BYTES = 1 << 16
_FEW_LETTERS = 4
_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_LETTERS, _DIGITS = re.compile(r"[^\W\d]+"), re.compile(r"\d+")
_SHAPE_LENGTH = 4


@dataclass(frozen=True)
class Table:
    header: list[str]
    score: int  # 0 if no row looked like a header; the first row then stands in
    delimiter: str
    skipped: int  # lines above the header
    rows: Iterator[tuple[int, list[str] | None]]  # by first line; None where the quotes do not pair up


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data), errors="replace")


def encoding_of(data: bytes) -> str:
    """As Firefox would guess it, from the first letters outside ASCII."""
    if (marked := json.detect_encoding(data)) != "utf-8" or data.isascii():
        return marked
    start = max(0, next(_BEYOND_ASCII.finditer(data)).start() - 100)
    sample = (data[start : start + _DETECTED_BYTES] + b"\n")[:_DETECTED_BYTES]  # an open end may hold half a letter
    # A few different signs are a pound or the accents of borrowed words, and tell of no other language.
    is_western = len(set(_BEYOND_ASCII.findall(sample))) <= _FEW_LETTERS
    guess = codec_name(autodetect_encoding(sample)) or "utf-8"
    return "cp1252" if is_western and guess != "utf-8" else guess


def column_key(name: str) -> str:
    """The same for `Image URL`, `image_url` and `imageUrl`."""
    return "".join(filter(str.isalnum, name.casefold()))


def split_table(lines: Iterable[str], header_score: Callable[[list[str]], int]) -> Table:
    """Takes as the header the early row, split at the separator, that scores highest."""
    csv.field_size_limit(MAX_CELL_LENGTH)  # csv has no limit for one reader
    lines = iter(lines)
    head = list(islice(lines, HEADER_WITHIN_ROWS)) or [""]
    head[0] = head[0].removeprefix("\ufeff")
    declared = _SEPARATOR_LINE.fullmatch(head[0])
    best, delimiter, skipped = (-1, 0, 0), ",", 0
    for separator in declared[1] if declared else _SEPARATORS:
        for line, cells in _split(head, separator, 0):
            score = header_score(cells) if cells else 0
            filled = sum(1 for cell in cells or () if cell.strip())
            rank = (score, filled, -line)
            if rank > best and (score or line == 1):
                best, delimiter, skipped = rank, separator, line - 1
    rows = _split(chain(head[skipped:], lines), delimiter, skipped)
    header = [cell.strip() for cell in next(rows)[1] or ()]
    return Table(header, best[0], delimiter, skipped, rows)


def _split(lines: Iterable[str], separator: str, lines_before: int) -> Iterator[tuple[int, list[str] | None]]:
    """A quote that never closes, or only at a stray one further down, costs its own line: the next are read again."""
    source, again = iter(lines), deque[str]()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(source, None)) is not None:
            taken.append(line)
            yield line

    number = lines_before + 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield number, _split_leniently(taken[0], separator)
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def may_be_several_rows(row: list[str], separator: str) -> bool:
    """Whether the lines of one row each look like a whole row: all its separators, and a first cell of one shape.

    In prose, a space follows a comma.
    """
    lines, columns = separator.join(row).splitlines(), len(row)
    between_cells = re.compile(re.escape(separator) + "(?! )")
    rows = [between_cells.split(line) for line in lines if line.strip()]
    shapes = {_DIGITS.sub("0", _LETTERS.sub("a", cells[0].strip('"')))[:_SHAPE_LENGTH] for cells in rows}
    return columns > 1 and len(rows) > 1 and len(shapes) == 1 and all(len(cells) >= columns for cells in rows)


def _split_leniently(line: str, separator: str) -> list[str] | None:
    """For quotes that were typed as part of the text, as in `"Old" mill`."""
    try:
        return None if line.count('"') % 2 else next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return None
