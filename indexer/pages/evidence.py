"""Whether an image is content: general signs, and their weighted sum.

A plain image with no sign at all is content. The signs about position apply only to a page with an
article; on any other page, and in a grid that the page is about, a linked thumbnail is content too.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files

from indexer.pages import hints
from indexer.pages.blocks import Blocks
from indexer.pages.images import Image, picture_name
from indexer.pages.lines import Role
from indexer.pages.links import Leads, link_of
from indexer.pages.outline import OUTSIDE, STORY, Outline

PLAIN_IMAGE = 2.0
WEIGHTS: dict[str, float] = json.loads(files("indexer.pages").joinpath("weights.json").read_bytes())

_HOPELESS = -3.5  # below this, nothing in an image's block could save it, so the block is not read
_SMALL_SIDE = 120
_LARGE_SIDE = 500
_GRID_SIZE = 4
_SIZE_IN_ADDRESS = re.compile(r"[-_/=](\d{2,4})x(\d{2,4})(?!\d)|[?&;/,](?:w|width)[=_](\d{2,4})(?!\d)")
_CONTEXT_SIGNS = (
    (hints.FRAME, "in_frame"),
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
_FURNITURE = hints.ORNAMENT | hints.PERSON | hints.ADVERT


def score(signs: list[str], weights: dict[str, float] = WEIGHTS) -> float:
    """Above 0 for content."""
    return PLAIN_IMAGE + sum(map(weights.__getitem__, signs))


class Evidence:
    def __init__(self, outline: Outline, blocks: Blocks, url: str) -> None:
        self._outline = outline
        self._blocks = blocks
        self.links = {image.order: link_of(image, url) for image in outline.images}
        self._uses = Counter(image.address for image in outline.images)
        names = {picture_name(declared.address) for declared in outline.metadata.images[:20]}
        self._declared_names = [name for name in names if len(name) >= 6]
        self._listed = self._listed_images()

    def signs(self, image: Image, thorough: bool = False) -> list[str]:
        leads = self.links[image.order][0]
        is_listed = image.order in self._listed
        signs = [*self._of_context(image), *self._of_file(image)]
        if leads is Leads.HOME:
            signs.append("links_home")
        elif leads is Leads.TO_PICTURE:
            signs.append("links_to_picture")
        elif leads is Leads.TO_PICTURE_PAGE:
            signs.append("links_to_picture_page")
        if is_listed:
            signs.append("listed")
        beside_article = self._outline.has_article and not is_listed
        if beside_article:
            signs.extend(self._of_position(image))
            if leads is Leads.TO_PAGE:
                signs.append("links_to_page")
        if thorough or score(signs) > _HOPELESS:
            signs.extend(self._of_block(image, beside_article))
        return signs

    def _of_context(self, image: Image) -> Iterator[str]:
        if context := image.box.context:
            for hint, sign in _CONTEXT_SIGNS:
                if context & hint and not (
                    hint == hints.HEADER and image.box.region and self._outline.headline_order >= 0
                ):
                    yield sign
        if image.box.tag not in ("img", "amp-img"):
            yield "background"

    def _of_file(self, image: Image) -> Iterator[str]:
        address = image.address
        path = address.partition("?")[0]
        width, height = image.width, image.height
        if (
            not width
            and not height
            and (found := _SIZE_IN_ADDRESS.search(address))
            and "srcset" not in image.attributes
        ):
            width, height = int(found[1] or found[3]), int(found[2] or 0)
        if 32 < max(width, height) <= _SMALL_SIDE:
            yield "small"
        elif width >= _LARGE_SIDE:
            yield "large"
        if width and height and not 0.25 < width / height < 3.5:
            yield "strip"
        if path.endswith((".svg", ".gif")):
            yield "drawing"
        if hints.of_words(" ".join(path.rsplit("/", 2)[-2:])) & _FURNITURE:
            yield "named_as_furniture"
        if self._uses[address] > 1:
            yield "repeated"
        if any(name in address for name in self._declared_names):
            yield "declared"
        if image.alt.count(" ") >= 3:
            yield "described"
        elif hints.of_words(image.alt) & _FURNITURE:
            yield "called_furniture"

    def _of_position(self, image: Image) -> Iterator[str]:
        outline, box = self._outline, image.box
        if box.region == OUTSIDE:
            yield "outside_story"
        elif box.region == STORY:
            yield "outside_text"
        if image.order < outline.headline_order:
            yield "before_headline"
        elif image.order > outline.text[-1].order:
            yield "after_text"
        elif image.order < outline.text[0].order and outline.headline_order >= 0:
            yield "under_headline"
        if box.context & hints.ITEM:
            yield "in_list"
        if box.context & hints.ARTICLE and box.region != OUTSIDE:
            yield "in_other_article"

    def _of_block(self, image: Image, beside_article: bool) -> Iterator[str]:
        own = [ring for ring in self._blocks.around(image) if ring.box.images == 1 and not ring.box.on_spine]
        lines = [line for ring in own for line in (*ring.before, *ring.after)]
        if any(line.role in (Role.CAPTION, Role.CREDIT) and not line.linked for line in lines):
            yield "captioned"
        elif beside_article and lines:
            link = image.box.link
            if any(line.linked and len(line.text) > 12 for line in lines) or (link and link is own[0].box.link):
                yield "beside_link"
            if any(line.role is Role.HEADING for line in lines):
                yield "beside_heading"

    def _listed_images(self) -> set[int]:
        """The images of a grid that is the page's subject: it comes before most of the prose, or stands for it."""
        outline = self._outline
        grids: dict[tuple[int, str], list[Image]] = {}
        for image in outline.images:
            if not image.box.context & hints.NOT_PROSE:
                grids.setdefault((image.box.depth, image.box.parent.tag if image.box.parent else ""), []).append(image)
        listed: set[int] = set()
        for grid in grids.values():
            if len(grid) >= _GRID_SIZE and not outline.has_article:
                listed.update(image.order for image in grid)
        return listed
