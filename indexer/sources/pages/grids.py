"""Groups of like images: the thumbnails that a page is about, or the teasers beside its article."""

from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from operator import attrgetter

from indexer.sources.pages import hints
from indexer.sources.pages.boxes import Box
from indexer.sources.pages.images import Image
from indexer.sources.pages.lines import PRICE
from indexer.sources.pages.outline import Outline

_LEAST_GRID = 3
_LEAST_LEADING_GRID = 6
_CARD_ELEMENTS = 4
_PROSE_A_THUMBNAIL = 200
_LONGEST_INTRODUCTION = 1200


class Grids:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._alike: defaultdict[tuple[int, int, str], list[Image]] = defaultdict(list)
        self._is_subject: dict[tuple[int, int, str], bool] = {}
        for image in outline.images:
            self._alike[_kind(image.box)].append(image)

    def alike(self, image: Image) -> list[Image]:
        """The images that stand as this one does, itself included; none if they are too few for a grid."""
        grid = self._alike[_kind(image.box)]
        return grid if len(grid) >= _LEAST_GRID else []

    def is_in_strip(self, image: Image) -> bool:
        """Whether like images follow each other with hardly any text between, as teasers do."""
        grid = self.alike(image)
        at = bisect_left(grid, image.order, key=attrgetter("order"))
        return any(0 < abs(each.order - image.order) <= _CARD_ELEMENTS for each in grid[max(0, at - 1) : at + 2])

    def is_listed(self, image: Image) -> bool:
        """Whether the image is in a grid that is the page's subject, as in a gallery or a shop."""
        kind = _kind(image.box)
        if kind not in self._is_subject:
            grid = self.alike(image)
            self._is_subject[kind] = bool(grid) and self._is_main(grid)
        return self._is_subject[kind]

    def _is_main(self, grid: list[Image]) -> bool:
        story, first = self._outline.story, grid[0].box
        if grid[-1].order < story.headline_order or first.context & hints.NOT_PROSE & ~hints.TEASER:
            return False
        if self._outline.metadata.has_subject:
            return not story.is_article and not first.context & hints.TEASER and _is_a_gallery(first)
        if first.context & hints.TEASER:  # a page of nothing but teasers is a catalogue
            return not story.is_article and len(grid) >= _LEAST_LEADING_GRID and self._has_only_teasers
        if not story.is_article:
            return True
        cards = [card_of(image.box) for image in grid]
        if all(PRICE.search(card.node.text()[:2000]) for card in cards[:_LEAST_GRID]):
            return True
        if story.is_marked and not first.region:
            return False
        other_prose = story.main.prose - sum(card.prose for card in cards if card.parent and card.parent.region)
        if other_prose < min(_PROSE_A_THUMBNAIL * len(grid), _LONGEST_INTRODUCTION):
            return True
        is_leading = story.headline_order >= 0 and grid[-1].order < story.text[len(story.text) // 2].order
        return is_leading and len(grid) >= _LEAST_LEADING_GRID and bool(first.region)

    @cached_property
    def _has_only_teasers(self) -> bool:
        return all(image.box.context & (hints.NOT_PROSE | hints.HEADER) for image in self._outline.images)


def _is_a_gallery(box: Box) -> bool:
    return not box.link or bool(box.context & hints.GALLERY)


def card_of(box: Box) -> Box:
    """The largest box that holds this image and no other, short of the main text."""
    while (parent := box.parent) is not None and parent.images == 1 and not parent.on_spine and parent.tag != "body":
        box = parent
    return box


def _kind(box: Box) -> tuple[int, int, str]:
    return box.depth, box.context, box.parent.tag if box.parent else ""
