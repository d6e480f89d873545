"""What a page says of itself, in `<meta>` tags and JSON-LD."""

import html
import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

MAX_PAGE_TAGS = 30

_TAG_NAMES = ("keywords", "news_keywords", "article:tag", "article:section")
_IMAGE_NAMES = ("og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src")
_DATE_NAMES = ("article:published_time", "datepublished", "date", "dc.date", "dcterms.date")
_TAG_SEPARATOR = re.compile(r"[,;|，、]")
# Their images are logos and portraits.
_IGNORED_TYPES = re.compile(r"Organization|Person|WebSite|Business|Breadcrumb|SiteNavigation")
_SUBJECTS = re.compile(r"Article|Posting|Recipe")
_MOST_OBJECTS = 2_000


class Declared(Struct):
    """An image that the page names as its own."""

    address: str
    caption: str = ""
    credit: str = ""
    license: str = ""


class Metadata:
    def __init__(self) -> None:
        self.title = ""
        self.base = ""
        self.named: dict[str, str] = {}
        self.images: list[Declared] = []
        self.tag_lists: list[str] = []
        self._has_subject = False
        self._products: set[str] = set()

    def add_meta(self, attributes: dict[str, str | None]) -> None:
        name, content = attributes.get("property") or attributes.get("name"), attributes.get("content")
        if not name or not content:
            return
        name = name.lower()
        self.named.setdefault(name, content)
        if name in _TAG_NAMES:
            self.tag_lists.append(content)
        elif name in _IMAGE_NAMES:
            self.images.append(Declared(content))

    def add_json_ld(self, source: str) -> None:
        try:
            waiting = [msgspec.json.decode(source)]
        except (msgspec.DecodeError, RecursionError):
            return  # browsers and search engines pass over it too
        for _ in range(_MOST_OBJECTS):
            if not waiting:
                return
            thing = waiting.pop()
            if isinstance(thing, list):
                waiting.extend(reversed(thing))
            elif isinstance(thing, dict) and not _IGNORED_TYPES.search(kind := str(thing.get("@type"))):
                self._add_thing(thing, kind)
                waiting.extend(thing[key] for key in ("@graph", "mainEntity", "associatedMedia") if key in thing)

    def _add_thing(self, thing: dict[str, Any], kind: str) -> None:
        self._has_subject |= _SUBJECTS.search(kind) is not None
        if kind == "Product" and "AggregateOffer" not in str(thing.get("offers")):  # as a whole category may have
            self._products.add(_first_text(thing.get("name")))
        if date := _first_text(thing.get("datePublished")):
            self.named.setdefault("datepublished", date)
        for key in ("keywords", "articleSection", "category"):
            self.tag_lists.extend(text for value in _listed(thing.get(key)) if (text := _first_text(value)))
        for image in [thing] if "ImageObject" in kind else _listed(thing.get("image")):
            if isinstance(image, str):
                self.images.append(Declared(image))
            elif isinstance(image, dict) and (address := _first_text(image.get("contentUrl") or image.get("url"))):
                makers = (image.get(key) for key in ("creditText", "copyrightHolder", "creator", "author"))
                credit = next(filter(None, map(_first_text, makers)), "")
                caption = _first_text(image.get("caption") or image.get("description"))
                self.images.append(Declared(address, caption, credit, _first_text(image.get("license"))))

    @property
    def page_title(self) -> str:
        """Without the site's name, where the page tells it."""
        title = " ".join((self.named.get("og:title") or self.title).split())
        site = self.named.get("og:site_name", "").strip()
        if site and title.endswith(site) and (rest := title.removesuffix(site).rstrip())[-1:] in tuple("|-–—·:•»"):
            return rest[:-1].rstrip()
        return title

    @property
    def has_subject(self) -> bool:
        """Whether the page says that it is about one thing, rather than a list."""
        kind = self.named.get("og:type")
        is_product = kind == "product" or len(self._products) == 1
        return self._has_subject or is_product or (kind == "article" and bool(self.date))

    @property
    def date(self) -> str:
        return next((self.named[name] for name in _DATE_NAMES if name in self.named), "")

    @property
    def tags(self) -> tuple[str, ...]:
        tags = (" ".join(tag.split()) for tag in _TAG_SEPARATOR.split(",".join(self.tag_lists)[:5000]))
        return tuple({tag.casefold(): tag for tag in tags if 0 < len(tag) <= 80}.values())[:MAX_PAGE_TAGS]


def _listed(value: object) -> Iterable[object]:
    return value if isinstance(value, list) else (value,)


def _first_text(value: object) -> str:
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("name") or value.get("url")
    return html.unescape(value).strip() if isinstance(value, str) else ""
