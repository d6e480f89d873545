"""One image element: the addresses that it offers, the size that it declares, and where its link leads."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal

from indexer.record import Record
from indexer.sources.base.addresses import MAX_ADDRESS_LENGTH, absolute_url
from indexer.sources.base.kinds import PICTURE_ENDING
from indexer.sources.pages import hints
from indexer.sources.pages.boxes import Box
from indexer.sources.pages.settings import PAGE

ICON_SIDE = 32
_MOST_SOURCES = 40
_KINDS_OF_STAR = 3  # full, half and empty

Attributes = dict[str, str | None]

# Among addresses of unknown width, the higher rank is likely the larger picture.
_SRC, _LAZY, _FULL, _SET = 1, 2, 3, 4
_FULL_NAME = re.compile(r"data-.*(?:zoom|large|full|big|hi-?res|orig-?file)")
_LAZY_NAME = re.compile(
    r".+src$|data-(?:src-\w+|original|lazy|lazyload|echo|img|image|bg|background(?:-image)?)$|file$"
)
_MINOR_NAME = re.compile(r"placeholder|fallback|error|low|thumb|blur|lqip|preview")
_LOOKS_LIKE_ADDRESS = re.compile(r"[^{<]*(?:/|\.[a-zA-Z]{3})")
_CANDIDATE = re.compile(r"([^\s,](?:\S*[^\s,])?)(?:,+(?:\s|$)|\s+(?:(\d{1,6}(?:\.\d+)?)([wx]))?[^,]*|$)")
_BACKGROUND = re.compile(r"""background[-a-z]*\s*:[^;(]*url\(\s*["']?([^"')]+)""", re.IGNORECASE)
_CSS_ESCAPE = re.compile(r"\\(?:00)?([2-7][\da-fA-F]) ?")
_PIXELS = re.compile(r"\s*(\d{1,6})(?:\.\d*)?\s*(?:px)?\s*;?$")
_STYLED_SIDE = re.compile(r"(?<![-\w])(width|height)\s*:\s*(\d{1,6})(?:\.\d*)?px")
_AS_HIGH_AS_TEXT = re.compile(r"(?<![-\w])height\s*:\s*(?:[0-2](?:\.\d+)?r?em|\d(?:\.\d+)?ex)")
_PLACEHOLDER = re.compile(
    r"(?:^|/)(?:blank|spacer|pixel|transparent|trans|clear|empty|loading|1x1|0|[^/]*placeholder[^/]*|lazy[^/]*)"
    r"\.(?:gif|png|svg)(?:$|\?)"
)
_PICTURE_FILE = re.compile(f"{PICTURE_ENDING}$", re.IGNORECASE)
_THEME_FOLDER = re.compile(r"/(?:themes?|skins?|templates?|plugins|avatars?)/")
_SIZE_SUFFIX = re.compile(r"[-_]\d+x\d+$|-scaled$")
_ABOUT_PICTURE = re.compile(
    f"{PICTURE_ENDING}|attachment|[/?&](?:photos?|fotos?|images?|pictures?)[/.=]", re.IGNORECASE
)
_WIKI_FILE_PAGE = re.compile(r"/[^/:=,]+(?::|%3A)[^/]+$")
_SCORE = r"\d\d?(?:[.,]\d+)?(?: ?(?:/|out of|of|von|sur|de|su|van) ?\d\d?)?"
_RATING = re.compile(
    rf"(?:rated|rating):? {_SCORE}(?: stars?)?|{_SCORE}[ -](?:stars?|sternen?|étoiles?|estrellas?|stelle|sterren)",
    re.IGNORECASE,
)
_HOST = re.compile(r"(?:https?:)?//([^/?#:]+)")
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+)?/?(?:index\.\w+)?$")


Leads = Literal["nowhere", "to_picture", "to_picture_page", "to_page", "off_site", "home"]


class Image:
    """An `<img>`, `<amp-img>` or element with a background picture. Addresses are as written."""

    __slots__ = ("_sources", "address", "alt", "attributes", "box", "height", "order", "twins", "width")

    def __init__(self, box: Box, order: int) -> None:
        self.box = box
        self.order = order
        self.attributes = attributes = box.node.attributes
        self.alt = attributes.get("alt") or attributes.get("aria-label") or ""
        self.width, self.height = _declared_size(attributes)
        self.twins: list[Image] = []  # the same picture again: for <noscript>, or for another screen size
        self._sources = _source_attributes(tuple(attributes))
        self.address = self._plain_address()

    def _plain_address(self) -> str:
        """One address that stands for the image, found without reading every size on offer."""
        for name, rank in self._sources:
            if rank == _LAZY and _is_address(value := self.attributes[name] or ""):
                return value
        source = self.attributes.get("src") or ""
        if is_usable(source) and self.box.tag in ("img", "amp-img") and "data-srcset" not in self.attributes:
            return source
        return next((address for _, _, address in self._offers()), "")

    @property
    def has_other_sizes(self) -> bool:
        return bool(self._sources) or (self.box.parent is not None and self.box.parent.tag == "picture")

    @property
    def is_fallback(self) -> bool:
        return self.box.parent is not None and self.box.parent.tag == "noscript"

    @property
    def is_icon(self) -> bool:
        """Small numbers may also be a placeholder's size or an aspect ratio, if a larger picture is on offer."""
        if not (0 < self.width <= ICON_SIDE or 0 < self.height <= ICON_SIDE):
            return False
        if self.box.tag == "amp-img" and self.attributes.get("layout") == "responsive":
            return False
        if self.width == self.height > 1:
            return not self._is_captioned_figure
        if self.width <= 1 and self.height <= 1:
            return not self.has_other_sizes
        return not self.has_other_sizes or not any(width >= PAGE.picture_width for width, _, _ in self._offers())

    @property
    def is_rating(self) -> bool:
        """Whether its alt text is a score in stars, or it stands in a row of symbols that repeat."""
        if self._sources or is_photograph(self.address):
            return False
        if _RATING.fullmatch(self.alt):
            return True
        row = [self.address]
        for side in ("prev", "next"):
            node = getattr(self.box.node, side)
            while node is not None and len(row) <= PAGE.most_rating_symbols:
                if node.tag == "img":
                    row.append(node.attrs.get("src") or "")
                elif not node.is_empty_text_node:
                    break
                node = getattr(node, side)
        is_repeating = len(set(row)) < len(row) and len(set(row)) <= _KINDS_OF_STAR
        return PAGE.least_rating_symbols <= len(row) <= PAGE.most_rating_symbols and is_repeating

    @property
    def _is_captioned_figure(self) -> bool:
        """Whether it stands in a figure with a caption, as a sprite in a gallery of pixel art does."""
        figure = next((box for box in self.box.upwards(3) if box.tag == "figure"), None)
        if figure is None:
            return False
        parts = [part.tag for part in islice(figure.node.iter(), 3)]
        return len(parts) == 2 and parts.count("figcaption") == 1 and not self.box.context & hints.CAPTION

    def add_twin(self, twin: "Image") -> None:
        self.twins.append(twin)
        self.alt = self.alt or twin.alt
        if twin.is_fallback and self.box.tag == "img" and not self.has_other_sizes:
            # A script would have replaced its own address.
            self.attributes["src"], self.address = None, twin.address

    def addresses(self) -> list[tuple[float, str]]:
        """Each with its width, 0 if unknown; the largest first."""
        offers = [offer for image in (self, *self.twins) for offer in image._offers()]
        offers.sort(key=lambda offer: (offer[1] == _FULL, offer[0], offer[1]), reverse=True)
        return [(width, address) for width, _, address in offers]

    def _offers(self) -> Iterator[tuple[float, int, str]]:
        for name, rank in self._sources:
            value = self.attributes[name] or ""
            if rank == _SET:
                yield from self._set_offers(value)
            elif _is_address(value):
                yield self.width, rank, value
        if self.box.tag not in ("img", "amp-img"):
            if is_usable(address := _background(self.attributes.get("style") or "")):
                yield 0, _SRC, address
            return
        source = self.attributes.get("src") or ""
        if is_usable(source) and not self._is_stand_in(source):
            yield self.width, _SRC, source
        picture = self.box.parent
        if picture is not None and picture.tag == "picture":
            for child in islice(picture.node.iter(), _MOST_SOURCES):
                if child.tag == "source":
                    attributes = child.attributes
                    yield from self._set_offers(attributes.get("data-srcset") or attributes.get("srcset") or "")

    def _is_stand_in(self, source: str) -> bool:
        """Whether `src` only holds the place of a picture that a script would load."""
        lazy = (self.attributes[name] for name, rank in self._sources if rank != _FULL and name != "srcset")
        return any(value and _is_address(value) and picture_name(source) not in value for value in lazy)

    def _set_offers(self, srcset: str) -> Iterator[tuple[float, int, str]]:
        for address, number, unit in _CANDIDATE.findall(srcset):
            if is_usable(address):
                scale = 1 if unit == "w" else self.width or 1
                yield float(number) * scale if number else self.width, _SET if number else 0, address


def is_speck(record: Record) -> bool:
    """Whether a page's image has no words and, by its bytes, the size of a tracking pixel or a bullet."""
    picture, texts = record.picture, record.texts
    if not record.segmented or picture is None or texts.alt or texts.caption:
        return False
    return 0 < min(picture.width, picture.height) <= ICON_SIDE


def is_picture_file(address: str) -> bool:
    return _PICTURE_FILE.search(address.partition("?")[0].partition("#")[0]) is not None


def picture_name(address: str) -> str:
    """The part of an address that its other sizes are likely to share: the longest of its last segments."""
    segments = address.partition("?")[0].split("/")[3 if "//" in address[:8] else 0 :]
    names = [_SIZE_SUFFIX.sub("", segment.partition(".")[0]) for segment in segments[-3:] if "," not in segment]
    return max(reversed(names), key=len, default="")


def is_named_as_furniture(address: str) -> bool:
    path = address.partition("?")[0].lower()
    name = "/".join(path.rsplit("/", 2)[-2:])
    return hints.names_furniture(name, is_photograph(path)) or _THEME_FOLDER.search(path) is not None


def is_photograph(address: str) -> bool:
    return address.partition("?")[0].lower().endswith((".jpg", ".jpeg"))


def is_same_file(one: str, other: str) -> bool:
    """Whether two addresses end in one distinctive file name, as the sizes of a picture do."""
    name = _file_name(one)
    return len(name) >= 16 and name == _file_name(other) and is_picture_file(name) and not name[:-5].isalpha()


def _file_name(address: str) -> str:
    return address.partition("?")[0].rpartition("/")[2]


@lru_cache(maxsize=4096)
def _source_attributes(names: tuple[str, ...]) -> list[tuple[str, int]]:
    return [(name, rank) for name in names if (rank := _rank_of(name))]


@lru_cache(maxsize=4096)
def _rank_of(attribute: str) -> int:
    if _MINOR_NAME.search(attribute):
        return 0
    if attribute.endswith(("srcset", "src-set", "bgset")):
        return _SET
    if _FULL_NAME.match(attribute):
        return _FULL
    return _LAZY if _LAZY_NAME.match(attribute) else 0


def _background(style: str) -> str:
    found = _BACKGROUND.search(style[:MAX_ADDRESS_LENGTH])
    return _CSS_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), found[1]) if found else ""


def _is_address(value: str) -> bool:
    return is_usable(value) and _LOOKS_LIKE_ADDRESS.match(value) is not None


def is_usable(address: str) -> bool:
    if (
        not 0 < len(address) <= MAX_ADDRESS_LENGTH
        or address.startswith(("data:", "#", "about:", "blob:"))
        or "{" in address
    ):
        return False
    return not (address.endswith((".gif", ".png", ".svg")) and _PLACEHOLDER.search(address))


def _declared_size(attributes: Attributes) -> tuple[int, int]:
    width, height = attributes.get("width"), attributes.get("height")
    if not width and not height and (style := attributes.get("style")):
        sides = dict(_STYLED_SIDE.findall(style))
        width, height = sides.get("width"), sides.get("height")
        if _AS_HIGH_AS_TEXT.search(style):
            return ICON_SIDE, ICON_SIDE
    return _pixels(width), _pixels(height)


@lru_cache(maxsize=4096)
def _pixels(value: str | None) -> int:
    found = _PIXELS.match(value or "")
    return max(1, int(found[1])) if found else 0


def link_of(image: Image, page_url: str) -> tuple[Leads, str]:
    link = image.box.link
    href = ((link and link.attrs.get("href")) or "").strip()
    if not 0 < len(href) <= MAX_ADDRESS_LENGTH or href.startswith(("#", "javascript:")):
        return "nowhere", ""
    if is_picture_file(href):
        is_page = _WIKI_FILE_PAGE.search(href.partition("?")[0])
        return ("to_picture_page" if is_page else "to_picture"), href
    if _HOME.match(href):
        return "home", href
    path = href.partition("#")[0].partition("?")[0]
    if "?" in href and path == image.address.partition("?")[0]:  # one script serves both sizes
        return "to_picture", href
    if path[-12:] in page_url and absolute_url(href, page_url).partition("?")[0] == page_url.partition("?")[0]:
        is_same_page = "?" not in href or "?" not in page_url or href.partition("?")[2] in page_url
        if is_same_page:
            return "nowhere", ""
    if _ABOUT_PICTURE.search(href):
        return "to_picture_page", href
    host = _HOST.match(href)
    is_off_site = host and page_url.startswith("http") and ".".join(host[1].split(".")[-2:]) not in page_url
    return ("off_site" if is_off_site else "to_page"), href
