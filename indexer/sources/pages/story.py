"""Finds a page's main text and its headline."""

import math
from collections import defaultdict
from itertools import islice

from msgspec import Struct
from selectolax.lexbor import LexborNode

from indexer.sources.pages import hints
from indexer.sources.pages.boxes import STORY, TEXT, Box, Boxes
from indexer.sources.pages.metadata import Metadata
from indexer.sources.pages.settings import PAGE

# Lengths of text are in UTF-8 bytes, which evens out scripts that say more with a character.
PARAGRAPH_BYTES = 80
ARTICLE_BYTES = 400
NEAR = 3  # to the headline, counted in paragraphs, headings and images

_LEVELS_WITHOUT_HEADLINE = 2
_HEADLINES_TRIED = 8

Heading = tuple[int, LexborNode]  # its order in the page, and its element


class Paragraph(Struct):
    order: int
    box: Box  # its parent's
    length: int


class Story:
    """Sets the boxes' prose, regions and spine. Boxes made later inherit them."""

    def __init__(self, boxes: Boxes, paragraphs: list[Paragraph], headings: list[Heading], metadata: Metadata) -> None:
        self._boxes = boxes
        titled = _titled_heading(headings, metadata)
        for box in _upwards(boxes.of(titled[1].parent) if titled else None):
            box.on_spine = True
        trust = self._weigh(paragraphs)
        self.main, core = self._main_blocks()
        self.main.region = TEXT
        self._propagate_to_children()
        self.text = _most_trusted([paragraph for paragraph in paragraphs if paragraph.box.region], trust)
        self.post_hints = self._post_hints()
        self.is_marked = metadata.has_subject or any(box.tag == "article" for box in _upwards(self.main))
        self.is_article = self.main.prose >= (PARAGRAPH_BYTES if self.is_marked else ARTICLE_BYTES)
        headline = self._headline(headings, titled)
        self.headline_order = headline[0] if headline else -1
        self._mark_spine(core, boxes.of(headline[1].parent) if headline else None)

    def _weigh(self, paragraphs: list[Paragraph]) -> dict[Box, float]:
        trust: dict[Box, float] = {}
        for box in self._boxes.by_id.values():
            above = trust[box.parent] if box.parent else 1.0
            is_doubtful = (box.hints & hints.NOT_PROSE or box.tag == "a") and not box.on_spine
            trust[box] = above * PAGE.side_prose_weight if is_doubtful else above
        for paragraph in paragraphs:
            paragraph.box.prose += paragraph.length * trust[paragraph.box]
        for box in reversed(trust):
            if box.parent:
                box.parent.prose += box.prose
        return trust

    def _main_blocks(self) -> tuple[Box, Box]:
        """The least box with most of the prose, twice: first not taking one post of a thread for the whole."""
        core, thread = self._boxes.root, None
        with_prose = [box for box in self._boxes.by_id.values() if box.prose]
        children = defaultdict(list)
        for box in with_prose:
            children[box.parent].append(box)
        for box in with_prose:
            if box.parent is core and box.prose >= PAGE.main_share * core.prose:
                if thread is None and _has_similar_sibling(box, children[core]):
                    thread = core
                core = box
        return thread or core, core

    def _post_hints(self) -> int:
        """What marks the posts, if the main text is a thread of them."""
        posts = [box for box in self._boxes.by_id.values() if box.parent is self.main and box.prose]
        shared = hints.ITEM | hints.ARTICLE | hints.COMMENT if len(posts) > 1 else 0
        for post in posts:
            shared &= post.hints
        return shared

    def _headline(self, headings: list[Heading], titled: Heading | None) -> Heading | None:
        """The heading that the page's title repeats, or else the `<h1>` nearest before the text."""
        end = self.text[len(self.text) // 2].order if self.is_article else math.inf
        if titled and titled[0] < end:
            return titled
        firsts = [heading for heading in headings if heading[0] < end and heading[1].tag == "h1"]
        before_text = [heading for heading in firsts if self.is_article and heading[0] < self.text[0].order]
        return before_text[-1] if before_text else next(iter(firsts), None)

    def _mark_spine(self, core: Box, headline: Box | None) -> None:
        """Hints on a box that holds the main text are about the layout, and must not reach the images in it."""
        if self.is_article:
            spine = _upwards(core)
            shared = set(_upwards(self.main))
            with_headline = (box for box in _upwards(headline) if box in shared)
            story = next(with_headline, None) or list(self.main.upwards(_LEVELS_WITHOUT_HEADLINE))[-1]
            story.region = story.region or STORY
        else:
            spine = _upwards(headline.parent if headline and headline.hints & hints.HEADER else headline)
        for box in spine:
            box.on_spine = True
        self._propagate_to_children()

    def _propagate_to_children(self) -> None:
        for box in self._boxes.by_id.values():
            if (parent := box.parent) is not None:
                box.region = box.region or parent.region
                box.context = 0 if box.on_spine else parent.context | box.hints


def _titled_heading(headings: list[Heading], metadata: Metadata) -> Heading | None:
    title = f"{metadata.named.get('og:title', '')} {metadata.title}"
    for tag in ("h1", "h2"):
        for heading in islice((heading for heading in headings if heading[1].tag == tag), _HEADLINES_TRIED):
            if len(text := heading[1].text().strip()) >= PAGE.distinct_title and text in title:
                return heading
    return None


def _upwards(box: Box | None) -> list[Box]:
    return list(box.upwards()) if box else []


def _most_trusted(paragraphs: list[Paragraph], trust: dict[Box, float]) -> list[Paragraph]:
    """Leaves out the paragraphs of sidebars and comments."""
    prose_by_trust: defaultdict[float, float] = defaultdict(float)
    for paragraph in paragraphs:
        prose_by_trust[trust[paragraph.box]] += paragraph.length * trust[paragraph.box]
    usual = max(prose_by_trust, key=prose_by_trust.__getitem__, default=0)
    return [paragraph for paragraph in paragraphs if trust[paragraph.box] >= usual]


def _has_similar_sibling(box: Box, siblings: list[Box]) -> bool:
    return len(siblings) > 1 and any(kind := _kind(box)) and [_kind(each) for each in siblings].count(kind) > 1


def _kind(box: Box) -> tuple[int, str]:
    first_class = (box.node.attrs.get("class") or "").strip().partition(" ")[0]
    return box.hints & (hints.ITEM | hints.ARTICLE), first_class
