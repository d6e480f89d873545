"""Whether an image is content: general signs, and their weighted sum.

A plain image with no sign at all is content. The signs about position apply only beside an article;
on any other page, and in a grid that the page is about, a linked thumbnail is content too.
The weights are fitted by fitting/page_weights.py.
"""

import json
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from importlib.resources import files
from operator import attrgetter

from indexer.sources.pages import hints, images
from indexer.sources.pages.blocks import Blocks
from indexer.sources.pages.boxes import STORY, TEXT, Box
from indexer.sources.pages.images import Image, Leads, link_of, picture_name
from indexer.sources.pages.lines import PRICE
from indexer.sources.pages.outline import Outline
from indexer.sources.pages.settings import PAGE
from indexer.sources.pages.story import NEAR

PLAIN_IMAGE = 2.0
WEIGHTS: dict[str, float] = json.loads(files("indexer.sources.pages").joinpath("weights.json").read_bytes())

_CARD_DEPTH = 8
_LINKED_HEADING = ':is(h2,h3,h4) a[href]:not([href*="#"])'
_SIZE_IN_ADDRESS = re.compile(r"[-_/=](\d{2,4})x(\d{2,4})(?![\da-z])")
_LINKS = 'a[href]:not([href^="#"],[href^="javascript"],[href$=".jpg"])'
_HIDDEN = re.compile(r"display: ?none|visibility: ?hidden")
_CONTEXT_SIGNS = (
    (hints.HEADER, "in_header"),
    (hints.ASIDE, "in_aside"),
    (hints.TEASER, "in_teaser"),
    (hints.ADVERT, "in_advert"),
    (hints.PERSON, "in_profile"),
    (hints.ORNAMENT, "in_ornament"),
    (hints.COMMENT, "in_comment"),
    (hints.VIDEO, "in_player"),
    (hints.FIGURE, "in_figure"),
    (hints.GALLERY, "in_gallery"),
)
_LINK_SIGNS = {
    "home": "links_home",
    "to_picture": "links_to_picture",
    "to_picture_page": "links_to_picture_page",
}
_TEASER_SIGNS = {"to_page": "links_to_page", "off_site": "links_off_site"}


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
        return grid if len(grid) >= PAGE.least_grid else []

    def is_in_strip(self, image: Image) -> bool:
        """Whether like images follow each other with hardly any text between, as teasers do."""
        grid = self.alike(image)
        at = bisect_left(grid, image.order, key=attrgetter("order"))
        return any(0 < abs(each.order - image.order) <= PAGE.strip_gap for each in grid[max(0, at - 1) : at + 2])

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
            return not story.is_article and len(grid) >= PAGE.least_leading_grid and self._has_only_teasers
        if not story.is_article:
            return True
        cards = [card_of(image.box) for image in grid]
        if all(PRICE.search(card.node.text()[:2000]) for card in cards[: PAGE.least_grid]):
            return True
        if story.is_marked and not first.region:
            return False
        other_prose = story.main.prose - sum(card.prose for card in cards if card.parent and card.parent.region)
        if other_prose < min(PAGE.prose_per_thumbnail * len(grid), PAGE.longest_introduction):
            return True
        is_leading = story.headline_order >= 0 and grid[-1].order < story.text[len(story.text) // 2].order
        return is_leading and len(grid) >= PAGE.least_leading_grid and bool(first.region)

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


class Evidence:
    def __init__(self, outline: Outline, blocks: Blocks, url: str) -> None:
        self._outline = outline
        self._blocks = blocks
        self._url = url
        self._grids = Grids(outline)
        self._links: dict[int, tuple[Leads, str]] = {}
        self._uses = Counter(image.address for image in outline.images)
        addresses = " ".join(self._uses)
        names = {picture_name(address) for address in {each.address for each in outline.metadata.images[:20]}}
        self._declared_names = [
            name
            for name in names
            if len(name) >= PAGE.least_declared_name and 0 < addresses.count(name) <= PAGE.most_declared_uses
        ]

    def link(self, image: Image) -> tuple[Leads, str]:
        if image.order not in self._links:
            self._links[image.order] = link_of(image, self._url)
        return self._links[image.order]

    def is_content(self, image: Image) -> bool:
        """Gathers the cheap signs first, and stops when the rest could hardly save the image."""
        total = PLAIN_IMAGE
        for signs, hopeless in zip(self.stages(image), (PAGE.hopeless_score, -WEIGHTS["captioned"], 0.0), strict=True):
            total += sum(map(WEIGHTS.__getitem__, signs))
            if total <= hopeless:
                return False
        return True

    def stages(self, image: Image) -> Iterator[list[str]]:
        is_listed = self._grids.is_listed(image)
        beside_article = (self._outline.story.is_article or self._outline.metadata.has_subject) and not is_listed
        yield self._of_place(image, is_listed, beside_article)
        yield self._of_file(image)
        yield self._of_card(image, beside_article)

    def _of_place(self, image: Image, is_listed: bool, beside_article: bool) -> list[str]:
        box = image.box
        context = box.context & ~self._harmless_hints(image, is_listed)
        signs = [*_context_signs(context)]
        if box.hints & (hints.ORNAMENT | hints.PERSON):
            signs.append("marked_as_furniture")
        if any(name in image.address for name in self._declared_names):
            signs.append("declared")
        if self._outline.image_count == 1:
            signs.append("only_image")
        if is_listed:
            signs.append("listed")
        leads = self.link(image)[0] if box.link else "nowhere"
        if leads in _LINK_SIGNS:
            signs.append(_LINK_SIGNS[leads])
        if leads in _TEASER_SIGNS and (beside_article or context & hints.NOT_PROSE):
            signs.append(_TEASER_SIGNS[leads])
        if beside_article:
            leads_away = leads in _TEASER_SIGNS or leads == "to_picture_page"
            if leads_away and not context & hints.GALLERY and self._grids.is_in_strip(image):
                signs.append("among_links")
            signs += self._of_position(image, context)
        return signs

    def _harmless_hints(self, image: Image, is_listed: bool) -> int:
        """The header of an article or a card is not the site's; nor is a post of a thread a teaser."""
        story, box = self._outline.story, image.box
        harmless = story.post_hints if box.region == TEXT else 0
        if (box.region and 0 <= story.headline_order < image.order) or box.context & hints.ARTICLE:
            harmless |= hints.HEADER
        if is_listed and (holder := card_of(box).parent):
            harmless |= hints.TEASER | (hints.HEADER & ~holder.context)
        return harmless

    def _of_position(self, image: Image, context: int) -> list[str]:
        story, region = self._outline.story, image.box.region
        before_headline = story.headline_order - image.order
        if not story.is_article:
            return ["before_headline"] if before_headline > NEAR else []
        signs = [] if region == TEXT else ["outside_text" if region == STORY else "outside_story"]
        if before_headline > 0:
            signs.append("before_headline" if before_headline > NEAR else "over_headline")
        elif image.order > story.text[-1].order:
            signs.append("ends_text" if region == TEXT else "after_text")
        elif story.headline_order >= 0 and image.order < story.text[0].order:
            signs.append("under_headline")
        if context & hints.ITEM:
            signs.append("in_list")
        if context & hints.ARTICLE:
            signs.append("in_other_article")
            article = next((box for box in image.box.upwards(_CARD_DEPTH) if box.hints & hints.ARTICLE), None)
            if article and article.images <= PAGE.card_images and article.node.css_first(_LINKED_HEADING):
                signs.append("in_linked_article")
        return signs

    def _of_file(self, image: Image) -> list[str]:
        address, attributes = image.address, image.attributes
        path = address.partition("?")[0].lower()
        width, height = image.width, image.height
        if not width and not height and not image.has_other_sizes and (found := _SIZE_IN_ADDRESS.search(address)):
            width, height = int(found[1]), int(found[2])
        signs = []
        if images.ICON_SIDE < max(width, height) <= PAGE.small_side:
            signs.append("small")
        elif width >= PAGE.large_side:
            signs.append("large")
        if width and height and not PAGE.least_aspect < width / height < PAGE.most_aspect:
            signs.append("strip")
        if path.endswith((".svg", ".gif")):
            signs.append("drawing")
        if images.is_named_as_furniture(address):
            signs.append("named_as_furniture")
        if image.box.tag not in ("img", "amp-img"):
            signs += ["background", "backdrop"] if image.box.images > 1 or image.box.prose else ["background"]
        elif not image.alt and not width and not image.has_other_sizes and not images.is_picture_file(path):
            signs.append("beacon")
        if not image.has_other_sizes and _HIDDEN.search(attributes.get("style") or ""):
            signs.append("hidden")
        if self._uses[address] > PAGE.most_uses:
            signs.append("repeated")
        if image.alt.count(" ") >= PAGE.described_spaces:
            signs.append("described")
        elif hints.names_furniture(image.alt.lower(), images.is_photograph(address)):
            signs.append("called_furniture")
        return signs

    def _of_card(self, image: Image, beside_article: bool) -> list[str]:
        card = card_of(image.box)
        if card is image.box:
            return []
        rings = [ring for ring in self._blocks.around(image) if ring.box.depth >= card.depth]
        lines = [line for ring in rings for line in (*ring.before, *ring.after)]
        if any(line.role == "caption" and not line.linked for line in lines) and not (
            image.box.link and any(ring.box.link for ring in rings) and self.link(image)[0] == "to_page"
        ):
            return ["captioned"]
        signs = []
        is_card = card.tag != "p" and card.prose < PAGE.card_prose
        if beside_article and is_card and self.link(image)[0] in ("nowhere", "to_page"):
            links = card.node.css(_LINKS)
            if len(links) > bool(image.box.link) or (links and any(ring.box.link for ring in rings)):
                signs.append("beside_link")
            if any(line.role == "heading" for line in lines):
                signs.append("beside_heading")
        return signs


@lru_cache(maxsize=4096)
def _context_signs(context: int) -> tuple[str, ...]:
    return tuple(sign for hint, sign in _CONTEXT_SIGNS if context & hint)
