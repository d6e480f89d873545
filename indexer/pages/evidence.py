"""Whether an image is content: general signs, and their weighted sum.

A plain image with no sign at all is content. The signs about position apply only beside an article;
on any other page, and in a grid that the page is about, a linked thumbnail is content too.
The weights are fitted by benchmarks/fit_pages.py.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files

from indexer.pages import hints
from indexer.pages.blocks import Blocks
from indexer.pages.boxes import OUTSIDE, STORY
from indexer.pages.grids import Grids, card_of
from indexer.pages.images import ICON_SIDE, Image, is_picture_file, picture_name
from indexer.pages.lines import Role
from indexer.pages.links import Leads, link_of
from indexer.pages.outline import Outline

PLAIN_IMAGE = 2.0
WEIGHTS: dict[str, float] = json.loads(files("indexer.pages").joinpath("weights.json").read_bytes())

_SMALL_SIDE = 120
_LARGE_SIDE = 500
_CARD_PROSE = 400
_NEAR = 3  # counted in paragraphs, headings and images
_SIZE_IN_ADDRESS = re.compile(r"[-_/=](\d{2,4})x(\d{2,4})(?![\da-z])")
_THEME_FOLDER = re.compile(r"/(?:themes?|skins?|templates?|plugins)/")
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
    Leads.HOME: "links_home",
    Leads.TO_PICTURE: "links_to_picture",
    Leads.TO_PICTURE_PAGE: "links_to_picture_page",
}


def score(signs: list[str], weights: dict[str, float] = WEIGHTS) -> float:
    """Above 0 for content."""
    return PLAIN_IMAGE + sum(map(weights.__getitem__, signs))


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
        # A name that many addresses share is a folder's.
        self._declared_names = [name for name in names if len(name) >= 6 and 0 < addresses.count(name) <= 4]

    def link(self, image: Image) -> tuple[Leads, str]:
        if image.order not in self._links:
            self._links[image.order] = link_of(image, self._url)
        return self._links[image.order]

    def is_content(self, image: Image) -> bool:
        """Gathers the cheap signs first, and stops when the rest could hardly save the image."""
        total = PLAIN_IMAGE
        for signs, hopeless in zip(self.stages(image), (-6.0, -WEIGHTS["captioned"], 0.0), strict=True):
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
        story, box = self._outline.story, image.box
        after_headline = 0 <= story.headline_order < image.order
        signs = [*_context_signs(box.context & ~hints.HEADER if after_headline and box.region else box.context)]
        if box.hints & (hints.ORNAMENT | hints.PERSON):
            signs.append("marked_as_furniture")
        if any(name in image.address for name in self._declared_names):
            signs.append("declared")
        leads = self.link(image)[0] if box.link else Leads.NOWHERE
        if leads in _LINK_SIGNS:
            signs.append(_LINK_SIGNS[leads])
        if is_listed:
            signs.append("listed")
        if not beside_article:
            return signs
        if leads is Leads.TO_PAGE:
            signs.append("links_to_page")
        is_linked = leads in (Leads.TO_PAGE, Leads.TO_PICTURE_PAGE, Leads.OFF_SITE)
        if is_linked and not box.context & hints.GALLERY and self._grids.is_in_strip(image):
            signs.append("among_links")
        if leads is Leads.OFF_SITE:
            signs.append("links_off_site")
        if not story.is_article:
            return [*signs, "before_headline"] if story.headline_order - image.order > _NEAR else signs
        if box.region == OUTSIDE:
            signs.append("outside_story")
        elif box.region == STORY:
            signs.append("outside_text")
        if image.order < story.headline_order:
            signs.append("before_headline" if story.headline_order - image.order > _NEAR else "over_headline")
        elif image.order > story.text[-1].order:
            signs.append("after_text")
        elif after_headline and image.order < story.text[0].order:
            signs.append("under_headline")
        if box.context & hints.ITEM:
            signs.append("in_list")
        if box.context & hints.ARTICLE:
            signs.append("in_other_article")
        return signs

    def _of_file(self, image: Image) -> list[str]:
        address, attributes = image.address, image.attributes
        path = address.partition("?")[0].lower()
        width, height = image.width, image.height
        if not width and not height and not image.has_other_sizes and (found := _SIZE_IN_ADDRESS.search(address)):
            width, height = int(found[1]), int(found[2])
        signs = []
        if ICON_SIDE < max(width, height) <= _SMALL_SIDE:
            signs.append("small")
        elif width >= _LARGE_SIDE:
            signs.append("large")
        if width and height and not 0.25 < width / height < 3.5:
            signs.append("strip")
        if path.endswith((".svg", ".gif")):
            signs.append("drawing")
        if hints.names_furniture("/".join(path.rsplit("/", 2)[-2:])) or _THEME_FOLDER.search(path):
            signs.append("named_as_furniture")
        if image.box.tag not in ("img", "amp-img"):
            signs.append("background")
        elif not image.alt and not width and not image.has_other_sizes and not is_picture_file(path):
            signs.append("beacon")
        if not image.has_other_sizes and _HIDDEN.search(attributes.get("style") or ""):
            signs.append("hidden")
        if self._uses[address] > 2:
            signs.append("repeated")
        if image.alt.count(" ") >= 3:
            signs.append("described")
        elif hints.names_furniture(image.alt.lower()):
            signs.append("called_furniture")
        return signs

    def _of_card(self, image: Image, beside_article: bool) -> list[str]:
        card = card_of(image.box)
        if card is image.box:
            return []
        rings = [ring for ring in self._blocks.around(image) if ring.box.depth >= card.depth]
        lines = [line for ring in rings for line in (*ring.before, *ring.after)]
        if any(line.role is Role.CAPTION and not line.linked for line in lines) and not (
            image.box.link and any(ring.box.link for ring in rings) and self.link(image)[0] is Leads.TO_PAGE
        ):
            return ["captioned"]
        signs = []
        if beside_article and card.prose < _CARD_PROSE and self.link(image)[0] in (Leads.NOWHERE, Leads.TO_PAGE):
            links = card.node.css("a[href]")
            if len(links) > bool(image.box.link) or (links and any(ring.box.link for ring in rings)):
                signs.append("beside_link")
            if any(line.role is Role.HEADING for line in lines):
                signs.append("beside_heading")
        return signs


@lru_cache(maxsize=4096)
def _context_signs(context: int) -> tuple[str, ...]:
    return tuple(sign for hint, sign in _CONTEXT_SIGNS if context & hint)
