"""Parses a page's bytes, within limits that are far above what real pages need."""

import re
from collections import Counter

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_encoding, html_to_unicode

from annotator.errors import PicdexError

MAX_PAGE_BYTES = 32 << 20
MAX_TAGS = 1_000_000
MAX_NESTING = 5_000
MAX_TABLE_NESTING = 10_000
MAX_OPEN_FORMATTING = 500
MAX_IMAGES = 20_000

# The parser's time grows with the square of the nesting, and it opens each unclosed formatting element again
# in every later paragraph. Only pages with enough tags for either to hurt are examined.
_HARMLESS_TAGS = 4_000
_FEW_TAGS = 20_000
_FEW_REOPENINGS = 5_000_000
_TAG = re.compile(rb"<(/?)([a-zA-Z][a-zA-Z0-9:-]*)([^<>]*)")
# These have no content, or end by themselves.
_HARMLESS = frozenset(
    b"a area base br col dd dt embed hr img input li link meta option p param source tbody tr track "
    b"wbr path circle rect line polygon use stop".split()
)
_FORMATTING = frozenset(b"b big code em font i nobr s small strike strong tt u".split())
# By a tag's first two bytes, each with the bit set that makes a letter lower case.
_MAY_BE_FORMATTING = np.zeros((256, 256), bool)
for _name in _FORMATTING:
    _MAY_BE_FORMATTING[_name[0], [code | 32 for code in _name[1:2] or b" \t\n\f\r/"]] = True


def check_size(data: bytes) -> None:
    if len(data) > MAX_PAGE_BYTES:
        raise PicdexError(f"the page is over the limit of {MAX_PAGE_BYTES >> 20} MB")


def check_markup(markup: bytes) -> None:
    """Raises PicdexError for a page that would take the parser too much time or memory."""
    codes = np.frombuffer(markup, np.uint8)
    is_start = codes[:-2] == ord("<")
    if np.count_nonzero(is_start) <= _HARMLESS_TAGS:
        return
    starts = np.flatnonzero(is_start)
    if len(starts) > MAX_TAGS:
        raise PicdexError(f"the page has over {MAX_TAGS:,} tags")
    formatting = np.count_nonzero(_MAY_BE_FORMATTING[codes[starts + 1] | 32, codes[starts + 2] | 32])
    if len(starts) > _FEW_TAGS or formatting * len(starts) > _FEW_REOPENINGS:
        _check_nesting(markup)


def _check_nesting(markup: bytes) -> None:
    unclosed: Counter[bytes] = Counter()
    depth = 0
    tables: list[int] = []  # the depth at each, to which a new cell returns
    formatting: list[bytes] = []  # unclosed and distinct
    for tag in _TAG.finditer(markup):
        name = tag[2].lower()
        if name == b"table" and not tag[1]:
            tables.append(depth)
            if len(tables) > MAX_TABLE_NESTING:
                raise PicdexError(f"the page's tables are nested over {MAX_TABLE_NESTING:,} deep")
        elif name in (b"table", b"td", b"th"):
            if tables:
                depth = tables.pop() if name == b"table" else tables[-1]
                formatting.clear()
        elif name in _HARMLESS:
            continue
        elif not tag[1]:
            unclosed[name] += 1
            depth += 1
            if name in _FORMATTING and tag[0] not in formatting:
                formatting.append(tag[0])
            if depth > MAX_NESTING:
                raise PicdexError(f"the page's elements are nested over {MAX_NESTING:,} deep")
            if len(formatting) > MAX_OPEN_FORMATTING:
                raise PicdexError(f"the page leaves over {MAX_OPEN_FORMATTING} different formatting tags unclosed")
        elif unclosed[name]:
            unclosed[name] -= 1
            depth = max(0, depth - 1)
            if name in _FORMATTING:
                del formatting[-1:]


def parse(data: bytes, content_type: str) -> LexborHTMLParser:
    """The page's tree, decoded as a browser does. Raises PicdexError if the page is over a limit."""
    check_size(data)
    # The parser reads UTF-8 itself, which spares most pages a round trip through str.
    if html_encoding(content_type, data) != "utf-8":
        data = html_to_unicode(content_type, data)[1].encode()
    check_markup(data)
    return LexborHTMLParser(data.removeprefix(b"\xef\xbb\xbf"), options=LexborDocumentOptions.WO_EVENTS)
