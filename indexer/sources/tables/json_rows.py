"""Rows of JSON Lines and of JSON documents, whichever the file's name promises."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, TextIO

import msgspec
from pydantic_core import from_json

from indexer.record import LeftOut, Place, Reject
from indexer.sources.base.files import Share, SourceFile
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.tables.columns import find_layout, name_score
from indexer.sources.tables.dialects.coco import coco_rows, is_coco
from indexer.sources.tables.dialects.iiif import iiif_rows, is_iiif
from indexer.sources.tables.grids import EMPTY_ROW, NO_DATA_ROW, TOO_LONG, Found, bounded_lines
from indexer.sources.tables.json_stream import DECODER, BadJson, JsonStream, Route

_SURVEYED_BYTES = 1 << 20
_NOT_AN_OBJECT = 'not a JSON object such as {"id": ..., "title": ...}'
_REMARK = re.compile(r"\s*(?://|#|```)")
_LEADING_REMARKS = re.compile(r"(?:\s*(?://|#|```).*\n)*\s*")
_TWO_OBJECT_LINES = re.compile(r"^\{.*\}\n\{.*\}$", re.MULTILINE)
# Decimals keep the id 1.10 apart from 1.1.
_decode_line = msgspec.json.Decoder(float_hook=Decimal).decode


def read_json(file: SourceFile, options: ReadOptions, share: Share) -> Iterator[Found]:
    start = file.head(_SURVEYED_BYTES)
    encoding = json.detect_encoding(start)
    whole_head = io.TextIOWrapper(io.BytesIO(start), encoding, errors="replace").read()
    head = _LEADING_REMARKS.sub("", whole_head, count=1)
    one_a_line = _is_one_a_line(head, file.name)
    top = _top_object(head)
    route = _route_to_rows(top, options.columns, one_a_line)
    with file.open() as stream:
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        if one_a_line and route == Route() and not is_iiif(top):
            yield from _lines(text, file.name, share)
        else:
            remarks = text.read(len(whole_head) - len(head))
            document = JsonStream(text, remarks.count("\n") + 1)
            yield from _document(_rows_of(document, top, route, one_a_line), file.name, share)


def _rows_of(document: JsonStream, top: dict[str, Any], route: Route, one_a_line: bool) -> Iterator[Any]:
    if is_iiif(top):
        return (row for manifest in document.rows(Route()) for row in iiif_rows(manifest))
    return coco_rows(document.list_members()) if is_coco(top) and not one_a_line else document.rows(route)


def _is_one_a_line(head: str, name: str) -> bool:
    first_line, _, rest = (part.strip() for part in head.partition("\n"))
    if first_line in ("{", "[") or first_line.startswith(("[{", "[ ")):
        return False
    if re.search(r"\.(?:jsonl|ndjson)\b", name.lower()):
        return True
    is_whole_row = isinstance(_odd_line(first_line, Place(name)), tuple)
    return bool((is_whole_row and rest) or _TWO_OBJECT_LINES.search(head))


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
        reason = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        return Reject(place, reason, unread=not line.endswith("\n"))  # the file ends in the middle of it
    except (ValueError, RecursionError, ArithmeticError):
        return Reject(place, "not valid JSON: nested too deep, or a number too long")
    return (place, row) if isinstance(row, dict) else Reject(place, _NOT_AN_OBJECT)


def _document(rows: Iterator[Any], file: str, share: Share) -> Iterator[Found]:
    try:
        for number, row in enumerate(rows, 1):
            if share.owns(number):
                place = Place(file, number, "record")
                if isinstance(row, BadJson):
                    yield Reject(place, str(row))
                elif isinstance(row, LeftOut):
                    yield row
                else:
                    yield (place, row) if isinstance(row, dict) else Reject(place, _NOT_AN_OBJECT)
    except BadJson as error:
        if share.is_first:
            yield Reject(Place(file, error.line, "line"), f"{error}; the rest of the file was not read", unread=True)


def _top_object(head: str) -> dict[str, Any]:
    """As much of the first object as the start of the file holds; empty if the file starts with anything else."""
    try:
        return dict(from_json(head, allow_partial=True)) if head.startswith("{") else {}
    except ValueError:
        return {}


def _route_to_rows(top: dict[str, Any], chosen: Mapping[str, str], one_a_line: bool) -> Route:
    """Finds the rows inside a wrapper such as {"count": 2, "results": [...]}, from the start of the file."""
    candidates = {route: _likeness(row, chosen, route.keyed) for route, row in _routes(top, ())}
    if not candidates:
        return Route()
    best = max(candidates, key=candidates.__getitem__)
    identifies, score = candidates[best]
    inside = {route.keys[0] for route in candidates if route.keys}
    own_identifies, own_score = _likeness({key: None for key in top if key not in inside}, chosen, keyed=False)
    # An object that looks like a row is one, unless it stands alone and holds a list of fuller ones.
    if one_a_line:
        return best if identifies and score and not own_score else Route()
    return best if not own_identifies or (identifies and score > own_score + 1) else Route()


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
    return keyed or layout.identifies, name_score(row, chosen) + 2 * ("image_url" in layout.names)
