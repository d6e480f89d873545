"""Walks a JSON document of any size, holding one row of it at a time."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TextIO

from msgspec import Struct

from indexer.sources.tables.grids import MAX_ROW_LENGTH, TOO_LONG, UNDECODED

DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)

_BLOCK = 1 << 18
_GAP = re.compile(r"[\s,:`]*")


class Route(Struct, frozen=True):
    """The keys that lead to the rows. These are a list, or an object whose keys are their ids."""

    keys: tuple[str, ...] = ()
    keyed: bool = False


class BadJson(Exception):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


class JsonStream:
    def __init__(self, text: TextIO, first_line: int = 1) -> None:
        self._text, self._first_line = text, first_line
        self._buffer, self._position, self._start = "", 0, 0

    def rows(self, route: Route) -> Iterator[Any]:
        """Raises BadJson where it cannot go on, and yields one in the place of a row that it could pass."""
        while self._next():  # exports in pages put one document after another
            yield from self._descend(route.keys, route.keyed)

    def list_members(self) -> Iterator[tuple[str, Any]]:
        """For a document that is an object: each member of each of its lists, with that list's key."""
        self._next()
        for _ in self._members("}"):
            key = self._value()
            if self._next() == "[":
                yield from ((key, self._strict_row()) for _ in self._members("]"))
            else:
                self._value()

    def _strict_row(self) -> Any:
        if isinstance(row := self._row(), BadJson):
            raise row
        return row

    def _descend(self, keys: tuple[str, ...], keyed: bool) -> Iterator[Any]:
        opening = self._next()
        if opening == "[" and not keys:
            for _ in self._members("]"):
                yield self._row()
        elif opening == "{" and (keys or keyed):
            for _ in self._members("}"):
                key = self._value()
                if not keys:
                    row = self._row()
                    yield {"id": key, **row} if isinstance(row, dict) else row
                elif key == keys[0]:
                    yield from self._descend(keys[1:], keyed)
                else:
                    self._pass()
        else:
            yield self._row()

    def _pass(self) -> None:
        """Member by member, since what stands beside the rows may be as large as they are."""
        if self._next() == "[":
            for _ in self._members("]"):
                self._value()
        else:
            self._value()

    def _members(self, closing: str) -> Iterator[None]:
        self._position += 1
        while (following := self._next()) != closing:
            if not following:
                raise self._bad("the JSON is cut short", self._position)
            yield
        self._position += 1

    def _row(self) -> Any:
        row = self._value()
        if not self._buffer.isascii() and UNDECODED.search(self._buffer, self._start, self._position):
            return self._bad("not UTF-8 text, as JSON must be", self._start)
        return row

    def _value(self) -> Any:
        self._next()
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if may_be_cut and len(self._buffer) - self._position > MAX_ROW_LENGTH:
                    raise self._bad(TOO_LONG, self._position) from None
                if not (may_be_cut and self._fill()):
                    raise self._bad(f"not valid JSON: {error.msg.removesuffix(' at')}", error.pos) from None
            except (ValueError, RecursionError, ArithmeticError):
                raise self._bad("not valid JSON: nested too deep, or a number too long", self._position) from None
            else:
                # A number at the end of the buffer may go on in the next block.
                if end < len(self._buffer) - 2 or not self._fill():
                    self._start, self._position = self._position, end
                    return value

    def _next(self) -> str:
        """The next character that starts or ends a value, or nothing at the end of the file."""
        while True:
            self._position = _GAP.match(self._buffer, self._position).end()  # type: ignore[union-attr]
            if self._position < len(self._buffer) or not self._fill():
                return self._buffer[self._position : self._position + 1]

    def _fill(self) -> bool:
        block = self._text.read(max(_BLOCK, len(self._buffer) - self._position))
        if block:
            self._first_line += self._buffer.count("\n", 0, self._position)
            self._buffer, self._position = self._buffer[self._position :] + block, 0
        return bool(block)

    def _bad(self, reason: str, position: int) -> BadJson:
        return BadJson(reason, self._first_line + self._buffer.count("\n", 0, position))
