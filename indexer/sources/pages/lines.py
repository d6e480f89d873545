"""The visible text of a stretch of the tree, line by line, each line with its role."""

import re
from typing import Literal

from msgspec import Struct
from selectolax.lexbor import LexborNode

from indexer.sources.pages import hints
from indexer.sources.pages.boxes import element_hints

Role = Literal["text", "heading", "caption", "credit", "comment", "price", "tag", "license"]


class Line(Struct, gc=False):
    text: str
    role: Role
    block: str  # the tag of the block that holds it; empty if it stands loose beside the image
    linked: bool  # all of it is inside links
    set_off: bool  # all of it is in italics or small print


_INLINE = hints.word_set(
    "a abbr b bdi bdo big cite code del em font i ins label mark nobr q s small span strong sub sup time tt u wbr"
)
_SET_OFF = frozenset(("em", "i", "small", "cite", "center", "sub"))
_SILENT = hints.word_set(
    "-comment script style noscript template svg math iframe object button form select textarea input img picture "
    "source video audio nav rt rp meta link"
)
HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_NOT_ABOUT_IMAGES = hints.FRAME | hints.TEASER | hints.ADVERT | hints.ORNAMENT | hints.UNSEEN | hints.PERSON
_FOOTNOTE = re.compile(r"\[\d{1,3}\]")
_DEEPEST = 40
_LONGEST_PRICE = 24

PRICE = re.compile(r"[$€£¥₹] ?\d[\d.,]*|\d[\d.,]{0,12}\s?(?:[€£円元₽]|EUR|USD|CHF|zł|kr)")


class LineReader:
    """Reads nodes in the order given, until it has spent its budget of characters."""

    def __init__(self, budget: int, in_figure: bool = False) -> None:
        self.budget = budget
        self._unwanted = hints.ORNAMENT if in_figure else _NOT_ABOUT_IMAGES
        self._lines: list[Line] = []
        self._parts: list[str] = []
        self._role: Role = "text"
        self._block = ""
        self._linked = self._set_off = True

    def lines(self) -> list[Line]:
        self._end_line()
        return self._lines

    def read(
        self,
        node: LexborNode,
        role: Role = "text",
        block: str = "",
        linked: bool = False,
        set_off: bool = False,
        depth: int = 0,
    ) -> None:
        tag = node.tag
        self.budget -= 1
        if tag == "-text":
            self._add_text(node.text_content or "", role, block, linked, set_off)
            return
        if tag is None or tag in _SILENT or depth > _DEEPEST:
            return
        child = node.first_child
        is_block = tag not in _INLINE
        if is_block:
            self._end_line()
            block = tag
        if child is None or (inner_role := self._role_of(node, tag, role)) is None:
            return
        linked, set_off = linked or tag == "a", set_off or tag in _SET_OFF
        while child is not None and self.budget > 0:
            self.read(child, inner_role, block, linked, set_off, depth + 1)
            child = child.next
        if is_block:
            self._end_line()
        elif tag in ("span", "a") and (following := node.next) is not None and following.tag in ("span", "a"):
            self._parts.append(" ")  # style sheets set such neighbours apart

    def _role_of(self, node: LexborNode, tag: str, outer: Role) -> Role | None:
        """None for an element whose text says nothing of an image."""
        found = element_hints(node, tag)
        if tag == "a" and (relation := node.attrs.get("rel")):
            if "license" in relation:
                self._end_line()
                self._lines.append(Line(node.attrs.get("href") or "", "license", "", True, False))
                return None
            if "tag" in relation.split():
                self._end_line()
                return "tag"
        if outer == "comment" and tag in HEADINGS:
            return None
        if not found:
            return "heading" if tag in HEADINGS and outer == "text" else outer
        if found & hints.UNSEEN:
            return None
        if found & hints.CREDIT and not found & hints.BY_TAG.get(tag, 0):
            return "credit"
        if found & hints.BYLINE and (outer == "caption" or found & hints.CAPTION) and tag != "figcaption":
            return "credit"
        if found & hints.CAPTION:
            return "caption"
        if found & self._unwanted:
            return None
        if found & hints.COMMENT:
            return "comment"
        if found & hints.PRICE:
            return "price"
        return "heading" if tag in HEADINGS and outer == "text" else outer

    def _add_text(self, text: str, role: Role, block: str, linked: bool, set_off: bool) -> None:
        if text.isspace():
            if self._parts:
                self._parts.append(" ")
            return
        if not self._parts and len(text) < _LONGEST_PRICE and PRICE.fullmatch(text.strip()):
            role = "price"
        if role != self._role:
            self._end_line()
        self._parts.append(text[:20_000])
        self._role, self._block = role, block
        self._linked &= linked
        self._set_off &= set_off
        self.budget -= len(text.strip())

    def _end_line(self) -> None:
        if self._parts:
            if text := tidy("".join(self._parts)):
                role: Role = "price" if len(text) < _LONGEST_PRICE and PRICE.fullmatch(text) else self._role
                self._lines.append(Line(text, role, self._block, self._linked, self._set_off))
            self._parts.clear()
            self._linked = self._set_off = True


def text_of(node: LexborNode, budget: int) -> str:
    """The text inside an element, whatever its class says."""
    reader = LineReader(budget)
    for child in node.iter(include_text=True):
        if reader.budget <= 0:
            break
        reader.read(child)
    return shorten(" ".join(line.text for line in reader.lines()), budget)


def tidy(text: str) -> str:
    """Without soft hyphens, footnote marks and runs of spaces."""
    if "[" in text:
        text = _FOOTNOTE.sub("", text)
    text = text.strip()
    if text.isprintable() and "  " not in text:
        return text
    return " ".join(text.replace("\xad", "").split())


def shorten(text: str, length: int) -> str:
    """Cuts between words where there are any."""
    if len(text) <= length:
        return text
    cut = text.rfind(" ", length // 2, length + 1)
    return text[: cut if cut > 0 else length]
