"""One cell's value, whatever type its file gave it, as text, an id, tags or a number of pixels."""

import ast
import html
import math
import re
import unicodedata
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from typing import Any

from annotator.errors import PicdexError
from search_api.schema.document import NO_VALUE, TEXT_KEYS

MAX_ID_BYTES = 512
MAX_NESTING = 32

_LINK_KEYS = ("url", "src", "contentUrl", "href", "uri", "path")
_UNPRINTED = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff\ud800-\udfff]")
_ODD_SPACE = re.compile(r"[^\S\n ]")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,6}|#x[\da-fA-F]{2,5});")
_FORMATTING = re.compile(r"</(?:p|a|div|span|li|em|strong|b|i|h[1-6]|td)>|<br ?/?>", re.IGNORECASE)
_BREAKING_TAG = re.compile(r"</?(?:p|div|li|br|h[1-6]|t[dhr])\b[^<>]*>", re.IGNORECASE)
_ANY_TAG = re.compile(r"</?[a-zA-Z][^<>]*>|<!--[^<>]*-->")
_STRONG_SEPARATOR = re.compile(r"[;|；\n\t]")
_WEAK_SEPARATOR = re.compile(r"[,，、،]")
_MAIL_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+")
_HASHTAGS = re.compile(r"(?:#[^\s#,]+[\s,]*)+")
_EXPONENT = re.compile(r"\d(?:\.\d+)?[eE]\+?\d\d?")
_PIXELS = re.compile(r"(\d{1,3}(?:[,. ]\d{3})|\d{1,6})(?:[.,]0{1,2})? ?(?:px)?", re.IGNORECASE)


def as_text(value: object) -> str:
    """The words as typed, less stray spaces and what does not print."""
    if type(value) is not str:
        return "\n".join(filter(None, map(as_text, _strings_in(value))))
    if "&" in value:
        value = _ENTITY.sub(lambda entity: html.unescape(entity[0]), value)
    if not value.isprintable():
        value = _ODD_SPACE.sub(" ", _UNPRINTED.sub("", value.replace("\r\n", "\n")))
    value = unicodedata.normalize("NFC", value).strip()
    return "" if value in NO_VALUE else value


def without_markup(text: str) -> str:
    """The words of a description that an editor saved as HTML. Other text, `a < b` included, is left alone."""
    if "<" not in text or not _FORMATTING.search(text):
        return text
    lines = _ANY_TAG.sub("", _BREAKING_TAG.sub("\n", text)).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())


def as_id(value: object) -> str:
    """An id as typed: `007` keeps its zeros, and a whole number gains no `.0`."""
    if type(value) is not str:
        if isinstance(value, dict) and len(value) == 1:  # {"$oid": "..."}
            return as_id(next(iter(value.values())))
        if isinstance(value, list | dict):
            raise PicdexError("the id is a list or an object; name another column with --column id=NAME")
        value = value.hex() if isinstance(value, bytes) else "".join(_strings_in(value))
    text = value.strip()
    if text.startswith('="') and text.endswith('"'):  # how exports keep a spreadsheet from dropping zeros
        text = text[2:-1]
    if not text.isprintable():
        text = _UNPRINTED.sub("", text)
    if len(text) * 4 > MAX_ID_BYTES and len(text.encode()) > MAX_ID_BYTES:
        raise PicdexError(f"the id is longer than {MAX_ID_BYTES} bytes")
    return "" if text in ("NULL", "\\N") else text


def as_link(value: object) -> str:
    """An address or a path; of several, the first."""
    if type(value) is str:
        link = value.strip()
        return "" if link in NO_VALUE else link
    if isinstance(value, list):
        return next(filter(None, map(as_link, value)), "")
    if isinstance(value, dict):
        return as_link([value.get(key) for key in _LINK_KEYS])
    return as_text(value)


def as_tags(value: object) -> tuple[str, ...]:
    if type(value) is list:
        try:
            joined = "".join(value)
        except TypeError:
            pass
        else:
            if len(value) > 1 and joined.isascii() and joined.isprintable() and "&" not in joined:
                return tuple(filter(None, map(str.strip, value)))
        if len(value) == 1 and isinstance(value[0], str) and _STRONG_SEPARATOR.search(value[0]):
            value = value[0]
    if isinstance(value, str):
        value = _split_tags(value.strip())
    elif (
        isinstance(value, dict) and value and all(isinstance(score, int | float | Decimal) for score in value.values())
    ):
        value = list(value)
    return tuple(filter(None, map(as_text, _strings_in(value))))


def as_pixels(value: object) -> int:
    """A whole number of pixels, or else zero: a catalogue's width may well be `12.5 cm`."""
    if type(value) is int:
        return value if 0 < value < 1_000_000 else 0
    text = as_text(value)
    found = _PIXELS.fullmatch(f"{float(text):g}" if _EXPONENT.fullmatch(text) else text)
    return int("".join(filter(str.isdigit, found[1]))) if found else 0


def as_plain(value: object, depth: int = 0) -> Any:
    """The value in the types that JSON and MessagePack both hold."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or isinstance(value, int):
        return value if value is None or -(2**63) <= value < 2**63 else str(value)
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if depth >= MAX_NESTING:
        raise PicdexError(f"a value is nested more than {MAX_NESTING} deep")
    if isinstance(value, dict):
        return {as_plain(str(key)): as_plain(member, depth + 1) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(member, depth + 1) for member in value]
    if isinstance(value, bytes):
        return value.hex() if len(value) <= 64 else f"({len(value)} bytes)"
    return value.isoformat().removesuffix("T00:00:00") if isinstance(value, date | time) else str(value)


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for member in value:
            yield from _strings_in(member)
    elif isinstance(value, dict):
        yield from _strings_in(next((value[key] for key in TEXT_KEYS if value.get(key)), _only_words(value)))
    elif isinstance(value, bytes):
        yield value.decode(errors="replace")
    elif isinstance(value, float | Decimal):
        if math.isfinite(value):
            yield str(value).removesuffix(".0")
    elif value is not None and not isinstance(value, bool):
        yield as_plain(value) if isinstance(value, date) else str(value)


def _only_words(value: dict[Any, Any]) -> list[object]:
    """An object of no known shape gives its words, not its numbers, nor an e-mail address beside a name."""
    words = (member for member in value.values() if isinstance(member, str | list | dict))
    return [member for member in words if not (isinstance(member, str) and _MAIL_ADDRESS.fullmatch(member))]


def _split_tags(text: str) -> object:
    if text[:1] + text[-1:] in ("[]", "{}", "()"):
        try:
            return list(ast.literal_eval(f"[{text[1:-1]}]"))  # a list, as JSON or Python print it
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            if text[0] != "(":
                return [tag.strip("\"' ") for tag in text[1:-1].split(",")]
    if text in NO_VALUE:
        return None
    if _HASHTAGS.fullmatch(text):
        return text.replace(",", "").split("#")
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).strip(";| ")
    return (_STRONG_SEPARATOR if _STRONG_SEPARATOR.search(text) else _WEAK_SEPARATOR).split(text)
