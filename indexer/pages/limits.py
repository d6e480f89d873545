"""What a page may bring. Each limit is far above what real pages need."""

import re
from collections import Counter

import numpy as np

from annotator.errors import PicdexError

MAX_PAGE_BYTES = 32 << 20
MAX_TAGS = 1_000_000
MAX_NESTING = 5_000
MAX_OPEN_FORMATTING = 500
MAX_IMAGES = 20_000

# The parser's time grows with the square of the nesting, so only pages that could be deep are examined.
_FEW_TAGS = 8_000
_FEW_UNCLOSED = 1_000
_TAG = re.compile(rb"<(/?)([a-zA-Z][a-zA-Z0-9:-]*)([^<>]*)")
# These have no content, end by themselves or, as tables do, stop the parser's search for open elements.
_HARMLESS = frozenset(
    b"a area base br col dd dt embed hr img input li link meta option p param source table tbody td th tr track "
    b"wbr path circle rect line polygon use stop".split()
)
_FORMATTING = frozenset(b"b big code em font i nobr s small strike strong tt u".split())


def check_size(data: bytes) -> None:
    if len(data) > MAX_PAGE_BYTES:
        raise PicdexError(f"the page is over the limit of {MAX_PAGE_BYTES >> 20} MB")


def check_markup(markup: bytes) -> None:
    """Raises PicdexError for a page that would take the parser too much time or memory."""
    codes = np.frombuffer(markup, np.uint8)
    after_brackets = codes[1:][np.flatnonzero(codes[:-1] == ord("<"))]
    tags, end_tags = len(after_brackets), np.count_nonzero(after_brackets == ord("/"))
    if tags > MAX_TAGS:
        raise PicdexError(f"the page has over {MAX_TAGS:,} tags")
    if tags > _FEW_TAGS or tags - 2 * end_tags > _FEW_UNCLOSED:
        _check_nesting(markup)


def _check_nesting(markup: bytes) -> None:
    unclosed: Counter[bytes] = Counter()
    depth = 0
    formatting: list[bytes] = []  # the parser opens each distinct one again in every later paragraph
    for tag in _TAG.finditer(markup):
        name = tag[2].lower()
        if name in _HARMLESS:
            if name == b"td":
                formatting.clear()
        elif not tag[1]:
            unclosed[name] += 1
            depth += 1
            if name in _FORMATTING and tag[0] not in formatting:
                formatting.append(tag[0])
            if depth > MAX_NESTING or len(formatting) > MAX_OPEN_FORMATTING:
                raise PicdexError(f"the page's elements are nested too deeply (the limit is {MAX_NESTING:,})")
        elif unclosed[name]:
            unclosed[name] -= 1
            depth -= 1
            if name in _FORMATTING:
                del formatting[-1:]
