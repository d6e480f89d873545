"""Rows of JSON Lines and of JSON documents, whichever the file's name promises."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, TextIO

import msgspec
from pydantic_core import from_json

from indexer.record import Place, Reject
from indexer.sources.columns import find_layout, header_score
from indexer.sources.files import Share, SourceFile
from indexer.sources.grids import EMPTY_ROW, NO_DATA_ROW, Found
from indexer.sources.json_stream import DECODER, BadJson, JsonStream, Route
from indexer.sources.lines import TOO_LONG, bounded_lines
from indexer.sources.options import ReadOptions

_SURVEYED_LENGTH = 1 << 20
_NOT_AN_OBJECT = 'not a JSON object such as {"id": ..., "title": ...}'
_REMARK = re.compile(r"\s*(?://|#|```)")
_LEADING_REMARKS = re.compile(r"(?:\s*(?://|#|```).*\n)*\s*")
_TWO_OBJECT_LINES = re.compile(r"\{.*\}[ \t,]*\n\s*\{.*\}[ \t,]*$", re.MULTILINE)
# Decimals keep the id 1.10 apart from 1.1.
_decode_line = msgspec.json.Decoder(float_hook=Decimal).decode


def read_json(file: SourceFile, options: ReadOptions, share: Share) -> Iterator[Found]:
    with file.open() as stream:
        encoding = json.detect_encoding(stream.read(4))
        stream.seek(0)
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        head = text.read(_SURVEYED_LENGTH)
        text.seek(0)
        start = _LEADING_REMARKS.match(head).end()  # type: ignore[union-attr]
        route = _route_to_rows(head[start:], options.columns)
        if route == Route() and _is_one_a_line(head[start:], file.name):
            yield from _lines(text, file.name, share)
        else:
            text.read(start)
            yield from _document(JsonStream(text, head.count("\n", 0, start) + 1), route, file.name, share)


def _is_one_a_line(head: str, name: str) -> bool:
    first_line = head.partition("\n")[0].strip()
    if first_line == "{" or first_line.startswith(("[{", "[ ")) or first_line == "[":
        return False
    return bool(re.search(r"\.(?:jsonl|ndjson)\b", name.lower()) or _TWO_OBJECT_LINES.match(head))


def _lines(text: TextIO, file: str, share: Share) -> Iterator[Found]:
    for number, line in enumerate(bounded_lines(text, stand_in=""), 1):
        if share.of > 1 and not share.owns(number):
            continue
        place = Place(file, number, "line")
        try:
            row = _decode_line(line)
        except (ValueError, RecursionError, ArithmeticError):
            yield _odd_line(line, place)
        else:
            yield (place, row) if type(row) is dict else Reject(place, _NOT_AN_OBJECT)


def _odd_line(line: str, place: Place) -> Found:
    """What the strict parser refuses may yet be clear: Python writes NaN, and hands leave commas."""
    if not line:
        return Reject(place, TOO_LONG)
    if line.isspace():
        return EMPTY_ROW
    if _REMARK.match(line):
        return NO_DATA_ROW
    try:
        line.encode()
        row = DECODER.decode(re.sub(r",\s*\}$", "}", line.strip("\ufeff \t\n,")))
    except UnicodeError:
        return Reject(place, "not UTF-8 text, as JSON must be")
    except json.JSONDecodeError as error:
        return Reject(place, f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}")
    except (ValueError, RecursionError, ArithmeticError):
        return Reject(place, "not valid JSON: nested too deep, or a number too long")
    return (place, row) if isinstance(row, dict) else Reject(place, _NOT_AN_OBJECT)


def _document(stream: JsonStream, route: Route, file: str, share: Share) -> Iterator[Found]:
    try:
        for number, row in enumerate(stream.rows(route), 1):
            if share.owns(number):
                place = Place(file, number, "record")
                if isinstance(row, BadJson):
                    yield Reject(place, str(row))
                else:
                    yield (place, row) if isinstance(row, dict) else Reject(place, _NOT_AN_OBJECT)
    except BadJson as error:
        if share.is_first:
            yield Reject(Place(file, error.line, "line"), f"{error}; the rest of the file was not read")


def _route_to_rows(head: str, chosen: Mapping[str, str]) -> Route:
    """Finds the rows inside a wrapper such as {"count": 2, "results": [...]}, from the start of the file."""
    if not head.startswith("{"):
        return Route()
    try:
        top = from_json(head.encode(errors="replace"), allow_partial=True)
    except ValueError:
        return Route()
    candidates = [(_likeness(row, chosen, route.keyed), route) for route, row in _routes(top, ())]
    own = _likeness(top, chosen, keyed=False)
    # An object with an id or an address is a row, unless it also holds a list of fuller ones.
    best, route = max(candidates, key=lambda candidate: candidate[0], default=((False, 0), Route()))
    return route if candidates and (not own[0] or (best[0] and best[1] > own[1] + 1)) else Route()


def _routes(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[Route, dict[str, Any]]]:
    """Each place where rows may stand, with the first of them."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield Route(keys), value[0]
    elif isinstance(value, dict) and len(keys) < 4:
        members = list(value.values())
        if len(members) > 1 and all(isinstance(member, dict) for member in members) and members[0].keys() & members[1]:
            yield Route(keys, keyed=True), members[0]
        else:
            for key, member in value.items():
                yield from _routes(member, (*keys, key))


def _likeness(row: dict[str, Any], chosen: Mapping[str, str], keyed: bool) -> tuple[bool, int]:
    layout = find_layout(row, chosen)
    return keyed or layout.identifies, header_score(row, chosen) + 2 * ("image_url" in layout.names)
