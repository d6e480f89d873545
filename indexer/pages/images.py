"""One image element: the addresses that it offers, and the size that it declares."""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode

from indexer.pages.boxes import Box

ICON_SIDE = 32

Attributes = dict[str, str | None]

# Among addresses of unknown width, the higher rank is likely the larger picture.
_SRC, _LAZY, _FULL, _SET = 1, 2, 3, 4
_FULL_NAME = re.compile(r"data-.*(?:zoom|large|full|big|hi-?res|orig-?file)")
_LAZY_NAME = re.compile(
    r".+src$|data-(?:src-\w+|original|lazy|lazyload|echo|url|img|image|bg|background(?:-image)?)$|file$"
)
_MINOR_NAME = re.compile(r"placeholder|fallback|error|low|thumb|blur|lqip|preview")
_LOOKS_LIKE_ADDRESS = re.compile(r"[^{<]*(?:/|\.[a-zA-Z]{3})")
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?:\s|$)|\s+(?:(\d{1,6}(?:\.\d+)?)([wx]))?[^,]*|$)")
_BACKGROUND = re.compile(r"""background[-a-z]*\s*:[^;(]*url\(\s*["']?([^"')]+)""", re.IGNORECASE)
_PIXELS = re.compile(r"\s*(\d{1,6})(?:\.\d*)?\s*(?:px)?\s*;?$")
_STYLED_SIDE = re.compile(r"(?<![-\w])(width|height)\s*:\s*(\d{1,6})(?:\.\d*)?px")
_PLACEHOLDER = re.compile(
    r"(?:^|/)(?:blank|spacer|pixel|transparent|trans|clear|empty|loading|1x1|[^/]*placeholder[^/]*|lazy[^/]*)"
    r"\.(?:gif|png|svg)(?:$|\?)"
)
_PICTURE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|tiff?|bmp|svg|jp2|heic)$", re.IGNORECASE)
_SIZE_SUFFIX = re.compile(r"[-_]\d+x\d+$|-scaled$")


class Image:
    """An `<img>`, `<amp-img>` or element with a background picture. Addresses are as written."""

    __slots__ = ("address", "alt", "attributes", "box", "height", "node", "order", "twins", "width")

    box: Box

    def __init__(self, node: LexborNode, order: int) -> None:
        self.node = node
        self.order = order
        self.attributes = attributes = node.attributes
        self.alt = attributes.get("alt") or attributes.get("aria-label") or ""
        self.width, self.height = _declared_size(attributes)
        self.twins: list[Image] = []  # the same picture again: for <noscript>, or for another screen size
        self.address = attributes.get("src") or ""
        if "data-src" in attributes or not _is_usable(self.address) or node.tag != "img":
            self.address = next((address for _, _, address in self._offers()), "")

    @property
    def is_icon(self) -> bool:
        """Small numbers may also be a placeholder's size or an aspect ratio, if a larger picture is on offer."""
        if not (0 < self.width <= ICON_SIDE or 0 < self.height <= ICON_SIDE):
            return False
        if self.width == self.height > 1:
            return True
        return not any(width >= 300 or (rank > _SRC and self.width <= 1) for width, rank, _ in self._offers())

    def addresses(self) -> list[tuple[float, str]]:
        """Each with its width, 0 if unknown; the largest first."""
        offers = [offer for image in (self, *self.twins) for offer in image._offers()]
        offers.sort(key=lambda offer: (offer[1] == _FULL, offer[0], offer[1]), reverse=True)
        return [(width, address) for width, _, address in offers]

    def _offers(self) -> Iterator[tuple[float, int, str]]:
        for name, value in self.attributes.items():
            if not value or not (rank := _rank_of(name)):
                continue
            if rank == _SET:
                yield from self._set_offers(value)
            elif rank > _SRC and _is_usable(value) and _LOOKS_LIKE_ADDRESS.match(value):
                yield self.width, rank, value
        if self.node.tag not in ("img", "amp-img"):
            if (found := _BACKGROUND.search(self.attributes.get("style") or "")) and _is_usable(found[1]):
                yield 0, _SRC, found[1]
            return
        if (source := self.attributes.get("src")) and _is_usable(source):
            yield self.width, _SRC, source
        picture = self.node.parent
        if picture is not None and picture.tag == "picture":
            for child in picture.iter():
                if child.tag == "source":
                    attributes = child.attributes
                    yield from self._set_offers(attributes.get("data-srcset") or attributes.get("srcset") or "")

    def _set_offers(self, srcset: str) -> Iterator[tuple[float, int, str]]:
        for address, number, unit in _CANDIDATE.findall(srcset):
            if _is_usable(address):
                scale = 1 if unit == "w" else self.width or 1
                yield float(number) * scale if number else self.width, _SET if number else 0, address


def is_picture_file(address: str) -> bool:
    return _PICTURE_FILE.search(address.partition("?")[0].partition("#")[0]) is not None


def picture_name(address: str) -> str:
    """The part of an address that its other sizes are likely to share: the longest of its last segments."""
    segments = address.partition("?")[0].split("/")[3 if "//" in address[:8] else 0 :]
    names = [_SIZE_SUFFIX.sub("", segment.partition(".")[0]) for segment in segments[-3:] if "," not in segment]
    return max(reversed(names), key=len, default="")


@lru_cache(maxsize=4096)
def _rank_of(attribute: str) -> int:
    if _MINOR_NAME.search(attribute):
        return 0
    if attribute.endswith(("srcset", "src-set", "bgset")):
        return _SET
    if _FULL_NAME.match(attribute):
        return _FULL
    return _LAZY if _LAZY_NAME.match(attribute) else 0


def _is_usable(address: str) -> bool:
    if not address or address.startswith(("data:", "#", "about:", "blob:")) or "{" in address:
        return False
    return not (address.endswith((".gif", ".png", ".svg")) and _PLACEHOLDER.search(address))


def _declared_size(attributes: Attributes) -> tuple[int, int]:
    width, height = attributes.get("width"), attributes.get("height")
    if not width and not height and (style := attributes.get("style")):
        sides = dict(_STYLED_SIDE.findall(style))
        width, height = sides.get("width"), sides.get("height")
    return _pixels(width), _pixels(height)


@lru_cache(maxsize=4096)
def _pixels(value: str | None) -> int:
    found = _PIXELS.match(value or "")
    return max(1, int(found[1])) if found else 0
