"""Sorts the lines of an image's block into caption, credit, heading and other text."""

from bisect import bisect
from dataclasses import dataclass, field

from indexer.pages import hints
from indexer.pages.blocks import BLOCK_CHARACTERS, Ring
from indexer.pages.boxes import Box
from indexer.pages.credits import split_credit
from indexer.pages.images import Image
from indexer.pages.lines import Line, Role, shorten, text_of
from indexer.pages.outline import Outline

CAPTION_CHARACTERS = 1000
HEADING_CHARACTERS = 300
COMMENT_CHARACTERS = 1000

_UNMARKED_CAPTION = 400
_CAPTION_IN_FLOW = 120
_HEADINGS_TRIED = 12
_SENTENCE_ENDS = tuple('.!?:。”"')


@dataclass(slots=True)
class Description:
    caption: str = ""
    credit: str = ""
    license: str = ""
    heading: str = ""
    text: str = ""
    comments: str = ""
    tags: list[str] = field(default_factory=list)


def describe(image: Image, rings: list[Ring], outline: Outline) -> Description:
    caption_lines = _marked_caption(rings) or _figure_caption(image.box) or _unmarked_caption(image, rings, outline)
    by_role: dict[Role, list[str]] = {role: [] for role in Role}
    for ring in rings:
        for line in (*ring.before, *ring.after):
            if line not in caption_lines and not (line.linked and line.role is Role.TEXT and ring.box.on_spine):
                by_role[line.role].append(line.text)
    captions, credits = [], by_role[Role.CREDIT]
    for text in dict.fromkeys(line.text for line in caption_lines):
        caption, credit = split_credit(text)
        captions.append(caption)
        credits.append(credit)
    return Description(
        caption=_joined(captions, CAPTION_CHARACTERS),
        credit=_joined(credits, HEADING_CHARACTERS),
        license=_joined(by_role[Role.LICENSE][:1], HEADING_CHARACTERS),
        heading=_joined(by_role[Role.HEADING][:1], HEADING_CHARACTERS) or _heading_above(image, outline),
        text=_joined(by_role[Role.TEXT], BLOCK_CHARACTERS),
        comments=_joined(by_role[Role.COMMENT], COMMENT_CHARACTERS),
        tags=by_role[Role.TAG],
    )


def page_comments(outline: Outline) -> str:
    """Readers' comments, which are about the image if the page has only one."""
    section = outline.tree.css_first("#comments,.comments,.comment-list,.commentlist")
    paragraphs = (section.css("p") or [section]) if section else []
    said = (p for p in paragraphs[:20] if (p.parent is None or p.parent.tag != "form"))
    return _joined([text_of(paragraph, COMMENT_CHARACTERS // 4) for paragraph in said], COMMENT_CHARACTERS)


def _joined(texts: list[str], length: int) -> str:
    return shorten(" ".join(dict.fromkeys(filter(None, texts))), length) if texts else ""


def _marked_caption(rings: list[Ring]) -> list[Line]:
    for ring in rings:
        lines = [*ring.before, *ring.after]
        if (
            ring.box.on_spine and ring.box.tag != "figure"
        ):  # further on in the flow, a caption is that of a table or a video
            lines = ring.after if ring.after and ring.after[0].role in (Role.CAPTION, Role.CREDIT) else ring.before[-1:]
        if marked := [line for line in lines if line.role is Role.CAPTION]:
            return marked
    return []


def _figure_caption(box: Box | None) -> list[Line]:
    """The one caption of a figure of several images."""
    while box is not None and box.context & hints.FIGURE and box.tag != "figure":
        box = box.parent
    if box is None or box.tag != "figure" or not 1 < box.images <= 6:
        return []
    captions = [node for node in box.node.iter() if node.tag == "figcaption"]
    return (
        [Line(text_of(captions[0], CAPTION_CHARACTERS), Role.CAPTION, "", False, False)] if len(captions) == 1 else []
    )


def _unmarked_caption(image: Image, rings: list[Ring], outline: Outline) -> list[Line]:
    for ring in rings:
        if named := [line for line in ring.after[:2] if line.role is Role.TEXT and line.text == image.alt]:
            return named
        is_card = ring.box.images == 1 and not ring.box.on_spine
        after = [line for line in ring.after if line.role is Role.TEXT]
        before = [line for line in ring.before if line.role is Role.TEXT]
        lines = after or before
        headings = [line for line in ring.after[:1] if line.role is Role.HEADING]
        if headings and all(not split_credit(line.text)[0] for line in lines):
            return headings + lines
        if not lines:
            continue
        if is_card and sum(len(line.text) for line in (*before, *after)) <= _UNMARKED_CAPTION:
            return lines
        nearest = after[0] if after else before[-1]
        if nearest.set_off and len(nearest.text) <= _UNMARKED_CAPTION:
            return [nearest]
        if not outline.story.is_article:
            return [nearest] if len(nearest.text) <= _UNMARKED_CAPTION // 2 else []
        is_label = len(nearest.text) <= _CAPTION_IN_FLOW and not nearest.text.endswith(_SENTENCE_ENDS)
        return [nearest] if after and is_label and not nearest.linked else []
    return []


def _heading_above(image: Image, outline: Outline) -> str:
    """The nearest earlier heading that is neither in another image's block nor in the page's frame."""
    end = bisect(outline.headings, image.order, key=lambda heading: heading[0])
    above = set()
    box: Box | None = image.box
    for _ in range(40):
        if box is not None:
            above.add(box)
            box = box.parent
    for _, node in reversed(outline.headings[max(0, end - _HEADINGS_TRIED) : end]):
        holder = outline.boxes.of(node.parent)
        while holder not in above and not holder.images and not holder.hints & hints.NOT_PROSE and holder.parent:
            holder = holder.parent
        if holder in above and (text := text_of(node, HEADING_CHARACTERS)):
            return text
    return ""
