"""One pass over a page: its images, headings and prose, and where its main text lies."""

from bisect import bisect
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from annotator.errors import PicdexError
from indexer.pages.boxes import Box, Boxes
from indexer.pages.images import Image, picture_name
from indexer.pages.limits import MAX_IMAGES
from indexer.pages.metadata import Metadata

# Lengths of text are in UTF-8 bytes, which evens out scripts that say more with a character.
PARAGRAPH_BYTES = 80
ARTICLE_BYTES = 400

OUTSIDE, STORY, TEXT = 0, 1, 2  # a box's region; the story is the least box with both headline and main text

_SELECTOR = 'img,p,br,h1,h2,h3,h4,h5,h6,meta,title,base,main,amp-img,script[type="application/ld+json"],[style*="url("]'
_HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_MAIN_SHARE = 0.65


class Paragraph(NamedTuple):
    order: int
    box: Box  # its parent's
    length: int


class Outline:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        self.boxes = Boxes(tree.root or tree.create_node("html"))
        self.metadata = Metadata()
        self.images: list[Image] = []
        self.image_elements = 0
        self.headings: list[tuple[int, LexborNode]] = []
        self._paragraphs: list[Paragraph] = []
        self._headlines: list[tuple[int, LexborNode]] = []
        self._mains: list[LexborNode] = []
        self._scan()
        self.boxes.add_up()

        self.main = self._main_block()
        self.main.region = TEXT
        for box in self.boxes.by_id.values():
            if box.parent is not None and box.parent.region:
                box.region = TEXT
        least_trust = self.main.trust / 2
        self.text = [each for each in self._paragraphs if each.box.region and each.box.trust > least_trust]
        self.has_article = sum(paragraph.length for paragraph in self.text) >= ARTICLE_BYTES
        self.headline_order = -1
        self._mark_spine()

    def _scan(self) -> None:
        metadata, boxes = self.metadata, self.boxes
        broken_lines: set[int] = set()
        for order, node in enumerate(self.tree.css(_SELECTOR)):
            tag = node.tag
            if tag == "p":
                self._add_prose(node.text(), node.parent, order)
            elif tag == "meta":
                metadata.add_meta(node.attributes)
            elif tag == "br":  # older pages and forums have no paragraphs
                parent = node.parent
                if parent is not None and parent.mem_id not in broken_lines and parent.tag != "p":
                    broken_lines.add(parent.mem_id)
                    self._add_prose(parent.text(deep=False, strip=True), parent, order)
            elif tag in _HEADINGS:
                self.headings.append((order, node))
                if tag == "h1":
                    self._headlines.append((order, node))
            elif tag == "script":
                metadata.add_json_ld(node.text())
            elif tag == "title":
                if not metadata.title and (node.parent is None or node.parent.tag != "svg"):
                    metadata.title = node.text()
            elif tag == "base":
                metadata.base = metadata.base or node.attributes.get("href") or ""
            elif tag == "main":
                self._mains.append(node)
            elif tag not in ("body", "html", "table", "td"):  # their backgrounds are wallpaper
                image = Image(node, order)
                self.image_elements += 1
                if image.address and not image.is_icon:
                    image.box = boxes.of(node)
                    self._add_image(image)

    def _add_prose(self, text: str, parent: LexborNode | None, order: int) -> None:
        if len(text) * 3 >= PARAGRAPH_BYTES and (length := len(text.strip().encode())) >= PARAGRAPH_BYTES:
            box = self.boxes.of(parent)
            box.prose += length * box.trust
            self._paragraphs.append(Paragraph(order, box, length))

    def _add_image(self, image: Image) -> None:
        if self.images and _are_twins(last := self.images[-1], image):
            self.image_elements -= 1
            last.twins.append(image)
            last.alt = last.alt or image.alt
            return
        if len(self.images) == MAX_IMAGES:
            raise PicdexError(f"the page has over {MAX_IMAGES:,} images")
        image.box.images += 1
        self.images.append(image)

    def _main_block(self) -> Box:
        """The least box with most of the prose. One post of a thread does not count as the whole."""
        box = self.boxes.root
        while box.prose and box.children:
            child = max(box.children, key=lambda child: child.prose)
            if child.prose < _MAIN_SHARE * box.prose or _has_a_like(child, box.children):
                break
            box = child
        return box

    def _mark_spine(self) -> None:
        """Hints on a box that holds the main text are about the layout, and must not reach the images in it."""
        for node in self._mains[:1]:
            _mark_upwards(self.boxes.of(node))
        story = self.main
        if self.has_article and self._headlines:
            middle = self.text[len(self.text) // 2].order
            before = bisect(self._headlines, middle, key=lambda headline: headline[0])
            if before:
                self.headline_order, node = self._headlines[before - 1]
                story = _common_ancestor(self.boxes.of(node), self.main)
        if self.has_article:
            _mark_upwards(self.main)
        else:
            for _, node in self._headlines[-1:]:
                _mark_upwards(self.boxes.of(node.parent))
        story.region = story.region or STORY
        for box in self.boxes.by_id.values():
            if (parent := box.parent) is not None:
                box.region = box.region or parent.region
                if not box.on_spine and box.tag != "body":
                    box.context = parent.context | box.hints


def _mark_upwards(box: Box | None) -> None:
    while box is not None:
        box.on_spine = True
        box = box.parent


def _common_ancestor(one: Box, other: Box) -> Box:
    above = {one}
    while one.parent is not None:
        above.add(one := one.parent)
    while other not in above and other.parent is not None:
        other = other.parent
    return other


def _has_a_like(box: Box, siblings: list[Box]) -> bool:
    if len(siblings) == 1 or not (names := box.node.attrs.get("class")):
        return False
    return any(each.prose and each is not box and each.node.attrs.get("class") == names for each in siblings)


def _are_twins(one: Image, other: Image) -> bool:
    """Whether two neighbouring elements show one picture."""
    if other.order - one.order > 1:
        return False
    if one.address == other.address:
        return True
    parent = other.box.parent
    if parent is None or (one.alt and other.alt and one.alt != other.alt):
        return False
    is_fallback = parent.tag == "noscript"
    if one.box.tag == "amp-img" and one.box is (parent.parent if is_fallback else parent):
        return True
    return is_fallback and (parent.parent is one.box.parent or picture_name(one.address) == picture_name(other.address))
