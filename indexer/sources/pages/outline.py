"""One pass over a page for its metadata, headings, prose and images."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from annotator.errors import PicdexError
from indexer.sources.pages import hints
from indexer.sources.pages.boxes import OUTSIDE, Box, Boxes
from indexer.sources.pages.images import Image, is_picture_file, is_same_file
from indexer.sources.pages.lines import HEADINGS
from indexer.sources.pages.metadata import MAX_PAGE_TAGS, Metadata
from indexer.sources.pages.parsing import MAX_IMAGES
from indexer.sources.pages.story import NEAR, PARAGRAPH_BYTES, Heading, Paragraph, Story

_SELECTOR = (
    'img,p,br,h1,h2,h3,h4,meta,title,base,amp-img,a[rel~=tag],script[type="application/ld+json"],[style*="url("]'
)
_BACKDROP_TAGS = frozenset(("html", "body", "table", "tr", "td"))
_MOST_PROSE = 5_000_000  # tables let paragraphs nest, and each would read all those inside it again
_NEVER_CONTENT = hints.FRAME | hints.NOTICE
_NOT_CONTENT_OUTSIDE = _NEVER_CONTENT | hints.TEASER | hints.ADVERT | hints.PERSON | hints.ASIDE


class Outline:
    """`images` are those that may be content: most of a page's furniture is known by its place alone."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        self.boxes = Boxes(tree.root or tree.create_node("html"))
        self.metadata = Metadata()
        self.headings: list[Heading] = []
        self.images: list[Image] = []
        self._paragraphs: list[Paragraph] = []
        self._tag_links: list[LexborNode] = []
        self._unread_prose = _MOST_PROSE
        elements = self._scan()
        if len(elements) > MAX_IMAGES:
            raise PicdexError(f"the page has over {MAX_IMAGES:,} images")
        self.image_count = len(elements)
        self.without_address = 0
        self.story = Story(self.boxes, self._paragraphs, self.headings, self.metadata)
        self._has_subject = self.metadata.has_subject
        for order, node in elements:
            self._add_image(order, node)
        for box in reversed(self.boxes.by_id.values()):
            if box.images and box.parent:
                box.parent.images += box.images
        for link in self._tag_links[:MAX_PAGE_TAGS]:
            holder = self.boxes.nearest(link)[0]
            if holder.on_spine and holder.region:  # not those of one post among several
                self.metadata.tag_lists.append(link.text())

    def _scan(self) -> list[tuple[int, LexborNode]]:
        metadata = self.metadata
        images = []
        broken_lines: set[int] = set()
        for order, node in enumerate(self.tree.css(_SELECTOR)):
            tag = node.tag
            if tag == "p":
                if self._unread_prose > 0 and len(text := node.text()) * 3 >= PARAGRAPH_BYTES:
                    self._unread_prose -= len(text)
                    self._add_prose(text, node.parent, order)
            elif tag == "meta":
                metadata.add_meta(node.attributes)
            elif tag == "img":
                images.append((order, node))
            elif tag in HEADINGS:
                self.headings.append((order, node))
            elif tag == "br":  # older pages and forums have no paragraphs
                parent = node.parent
                if parent is not None and parent.mem_id not in broken_lines and parent.tag != "p":
                    broken_lines.add(parent.mem_id)
                    self._add_prose(parent.text(deep=False, strip=True), parent, order)
            elif tag == "script":
                metadata.add_json_ld(node.text())
            elif tag == "title":
                if not metadata.title and (node.parent is None or node.parent.tag != "svg"):
                    metadata.title = node.text()
            elif tag == "base":
                metadata.base = metadata.base or node.attributes.get("href") or ""
            elif tag == "a" and "tag" in (node.attrs.get("rel") or "").split():
                self._tag_links.append(node)
            elif tag not in _BACKDROP_TAGS:
                images.append((order, node))
        return images

    def _add_prose(self, text: str, parent: LexborNode | None, order: int) -> None:
        if (length := len(text.strip().encode())) >= PARAGRAPH_BYTES:
            box = self.boxes.of(parent, hints.LANDMARK)
            if not box.context & hints.LANDMARK:
                self._paragraphs.append(Paragraph(order, box, length))

    def _add_image(self, order: int, node: LexborNode) -> None:
        known, way = self.boxes.nearest(node)
        is_outside = known.region == OUTSIDE and self.story.is_article
        furniture = _NOT_CONTENT_OUTSIDE if is_outside else _NEVER_CONTENT
        may_lead = 0 < self.story.headline_order - order <= NEAR
        is_teaser = is_outside and self._has_subject and not may_lead and _is_linked(way)
        box = self.boxes.below(known, way[-1:] if is_teaser else way, furniture)
        if is_teaser or box.context & furniture:
            box.images += 1  # its text is no other image's
            return
        image = Image(box, order)
        if not image.address or image.is_icon or image.is_rating:
            self.without_address += not image.address
            return
        if self.images and _are_twins(self.images[-1], image):
            self.image_count -= 1
            self.images[-1].add_twin(image)
        else:
            box.images += 1
            self.images.append(image)


def _is_linked(way: list[LexborNode]) -> bool:
    for node in way:
        if node.tag == "a":
            return not is_picture_file(node.attrs.get("href") or "")
    return False


def _are_twins(one: Image, other: Image) -> bool:
    """Whether two neighbouring elements show one picture."""
    between = other.order - one.order - len(one.twins) - 1
    if between > 1 or (one.alt and other.alt and one.alt != other.alt):
        return False
    if between:  # a preview, an element that a script would fill, and the picture itself
        return other.is_fallback and is_same_file(one.address, other.address)
    if _holder(other) is one.box and one.box.tag == "amp-img":
        return True
    if one.is_fallback != other.is_fallback and _holder(one) is _holder(other):
        scripted = other if one.is_fallback else one
        if one.alt == other.alt != "" or scripted.has_other_sizes:
            return True
    return one.address == other.address or is_same_file(one.address, other.address)


def _holder(image: Image) -> Box | None:
    parent = image.box.parent
    return parent.parent if parent and image.is_fallback else parent
