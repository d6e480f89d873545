"""Sorts the lines of an image's block into caption, credit, heading and other text."""

import re
from bisect import bisect
from collections import defaultdict

from msgspec import Struct

from indexer.sources.pages import hints
from indexer.sources.pages.blocks import BLOCK_CHARACTERS, Blocks, Ring
from indexer.sources.pages.boxes import Box
from indexer.sources.pages.images import Image
from indexer.sources.pages.lines import Line, LineReader, Role, shorten, text_of
from indexer.sources.pages.outline import Outline
from indexer.sources.pages.settings import PAGE

CAPTION_CHARACTERS = 1000
HEADING_CHARACTERS = 300
COMMENT_CHARACTERS = 1000

_HEADINGS_TRIED = 12
_HEADING_DEPTH = 40
_FIGURE_DEPTH = 8
_SENTENCE_ENDS = tuple('.!?:。”"')
# "Photo", "picture", "source" and "credit" in the web's larger languages; model-labelled.
_LABELS = (
    r"(?:(?:file|stock|featured|archiv|symbol|arkiv)[ -]?)?"
    r"(?:photos?|photographs?|photography|photographer|pictures?|pic|images?|illustration|credits?|crédits?|créditos?|"
    r"source|copyright|fotos?|fotografía|fotografia|fotografie|fotograf|fotoğraf|bild|bilder|bildquelle|bildrechte|"
    r"quelle|grafik|fuente|fonte|imagen|imagem|immagine|beeld|bron|kuva|zdroj|źródło|kaynak|sumber|ảnh|фото|источник|"
    r"φωτογραφία|사진|写真|撮影|摄影|攝影|图片来源|圖片來源|来源|صورة|צילום|फोटो)"
    r"(?: (?:credits?|source|photo))?"
)
_LABELLED = re.compile(
    rf"©|\(c\) (?=[A-Z\d])|(?<!\w)(?:{_LABELS} ?[:：]|fot\. |"
    r"(?:photos?|photograph|photographed|photography|image|picture|illustration)(?: courtesy| by| via| credit)\b|"
    r"courtesy of )",
    re.IGNORECASE,
)
_AGENCY = re.compile(
    r"\b(?:Getty|Reuters|REUTERS|AFP|AP|EPA|EFE|dpa|Shutterstock|iStock|Alamy|Unsplash|Pixabay|Pexels|Wikimedia|"
    r"Flickr|Adobe Stock|Imago|IMAGO|CC[ -]BY|[Pp]hoto|[Ff]oto)\b"
)
_SLASHED = re.compile(r"\w ?/ ?[A-Z]")
_BRACKETED_END = re.compile(r"[(\[（]([^()\[\]（）]{2,100})[)\]）]\.?$")
_SENTENCE_END = re.compile(r"[.!?。»”\"] +(?=[^.!?]{2,70}$)")
_JOINERS = " |/-–—•·,;([（"


class Description(Struct):
    caption: str = ""
    credit: str = ""
    license: str = ""
    heading: str = ""
    text: str = ""
    comments: str = ""
    tags: tuple[str, ...] = ()


def describe(image: Image, blocks: Blocks, outline: Outline, for_lightbox: str = "") -> Description:
    rings = blocks.around(image)
    caption_lines = _marked_caption(rings) or _figure_caption(image.box)
    if for_lightbox and not caption_lines:
        lines = (line for ring in rings for line in (*ring.before, *ring.after))
        repeated = [line for line in lines if line.text == for_lightbox]
        caption_lines = repeated or [Line(for_lightbox, "caption", "", False, False)]
    caption_lines = caption_lines or _unmarked_caption(image, rings, outline)
    by_role: dict[Role, list[str]] = defaultdict(list)
    for ring in rings:
        for line in (*ring.before, *ring.after):
            is_the_pages = line.role == "comment" or (line.linked and line.role == "text")
            if line not in caption_lines and not (is_the_pages and ring.box.on_spine):
                by_role[line.role].append(line.text)
    captions, credits = [], by_role["credit"]
    for text in dict.fromkeys(line.text for line in caption_lines):
        caption, credit = split_credit(text)
        captions.append(caption)
        credits.append(credit)
    return Description(
        caption=_joined(captions, CAPTION_CHARACTERS),
        credit=_joined(credits, HEADING_CHARACTERS),
        license=_joined(by_role["license"][:1], HEADING_CHARACTERS),
        heading=_joined(by_role["heading"][:1], HEADING_CHARACTERS) or _heading_above(image, blocks, outline),
        text=_joined(by_role["text"], BLOCK_CHARACTERS),
        comments=_joined(by_role["comment"], COMMENT_CHARACTERS),
        tags=tuple(by_role["tag"]),
    )


def page_comments(outline: Outline) -> str:
    """Readers' comments, which are about the image if the page has only one."""
    section = outline.tree.css_first("#comments,.comments,.comment-list,.commentlist,.comment")
    if section is None:
        return ""
    reader = LineReader(COMMENT_CHARACTERS)
    is_one_comment = "comment" in (section.attrs.get("class") or "").split()
    while section is not None and reader.budget > 0:
        reader.read(section)
        section = section.next if is_one_comment else None
    said = [line for line in reader.lines() if line.role == "comment" and not line.linked]
    paragraphs = [line for line in said if line.block == "p"]
    return _joined([line.text for line in paragraphs or said], COMMENT_CHARACTERS)


def _joined(texts: list[str], length: int) -> str:
    return shorten(" ".join(dict.fromkeys(filter(None, texts))), length) if texts else ""


def _marked_caption(rings: list[Ring]) -> list[Line]:
    for ring in rings:
        lines = [*ring.before, *ring.after]
        # Further on in the flow, a caption is that of a table or a video.
        if ring.box.on_spine and ring.box.tag != "figure":
            lines = ring.after if ring.after and ring.after[0].role in ("caption", "credit") else ring.before[-1:]
        if marked := [line for line in lines if line.role == "caption"]:
            return marked
    return []


def _figure_caption(box: Box) -> list[Line]:
    """The one caption of a figure of several images."""
    if not box.context & hints.FIGURE:
        return []
    figure = next((each for each in box.upwards(_FIGURE_DEPTH) if each.tag == "figure"), None)
    if figure is None or not 1 < figure.images <= PAGE.figure_images:
        return []
    captions = [node for node in figure.node.iter() if node.tag == "figcaption"]
    return [Line(text_of(captions[0], CAPTION_CHARACTERS), "caption", "", False, False)] if len(captions) == 1 else []


def _unmarked_caption(image: Image, rings: list[Ring], outline: Outline) -> list[Line]:
    for ring in rings:
        if named := [line for line in ring.after[:2] if line.role == "text" and line.text == image.alt]:
            return named
        is_card = ring.box.images == 1 and not ring.box.on_spine
        after = [line for line in ring.after if line.role == "text"]
        before = [line for line in ring.before if line.role == "text"]
        lines = after or before
        headings = [line for line in ring.after[:1] if line.role == "heading"]
        if headings and all(line.linked or not split_credit(line.text)[0] for line in lines):
            return headings + [line for line in lines if not split_credit(line.text)[0]]
        if not lines:
            continue
        if is_card and sum(len(line.text) for line in (*before, *after)) <= PAGE.unmarked_caption:
            return lines
        nearest = after[0] if after else before[-1]
        if after and nearest.set_off and len(nearest.text) <= PAGE.unmarked_caption:
            return [nearest]
        if not outline.story.is_article:
            return [nearest] if len(nearest.text) <= PAGE.unmarked_caption // 2 else []
        is_label = len(nearest.text) <= PAGE.caption_in_flow and not nearest.text.endswith(_SENTENCE_ENDS)
        return [nearest] if after and is_label and not nearest.linked else []
    return []


def _heading_above(image: Image, blocks: Blocks, outline: Outline) -> str:
    """The nearest earlier heading that is neither in another image's block nor in the page's frame."""
    end = bisect(outline.headings, image.order, key=lambda heading: heading[0])
    above = set(image.box.upwards(_HEADING_DEPTH)) if end else set()
    for order, node in reversed(outline.headings[max(0, end - _HEADINGS_TRIED) : end]):
        if order < outline.story.headline_order < image.order:
            break  # what stands above the headline heads nothing below it
        holders = outline.boxes.of(node.parent).upwards(_HEADING_DEPTH)
        holder = next((box for box in holders if box.images or box.hints & hints.NOT_PROSE), None)
        if (
            holder
            and holder in above
            and node.tag != blocks.trailing_heading(holder)
            and (text := text_of(node, HEADING_CHARACTERS))
        ):
            return text
    return ""


def split_credit(text: str) -> tuple[str, str]:
    """The caption and the credit. Either may be empty."""
    for label in _LABELLED.finditer(text, max(0, len(text) - PAGE.longest_credit)):
        caption, credit = text[: label.start()], text[label.start() :]
        if _opens_a_credit(caption, credit):
            if caption.rstrip().endswith(("(", "[", "（")):
                credit = credit.rstrip(".").rstrip(")]）")
            return caption.rstrip(_JOINERS), credit
    if (bracketed := _BRACKETED_END.search(text[-110:])) and _is_names(bracketed[1]):
        return text.removesuffix(bracketed[0]).rstrip(), bracketed[1]
    if (end := _SENTENCE_END.search(text, max(0, len(text) - 80))) and _ends_in_names(text, end):
        return text[: end.end()].rstrip(), text[end.end() :]
    if "/" in text and text.count(" ") < 6 and _AGENCY.search(text) and _is_names(text):
        return "", text
    return text, ""


def _opens_a_credit(before: str, rest: str) -> bool:
    """ "Photo: a heron in the reeds" is a caption, and so is "a photo by the lake"."""
    if rest.startswith("©"):
        return True
    if not before:
        return _share_of_lower_case(rest.partition(":")[2] or rest.split(" ", 2)[-1]) <= PAGE.labelled_lower_case
    return not rest[0].islower() or not before.rstrip()[-1:].isalnum()


def _ends_in_names(text: str, stop: re.Match[str]) -> bool:
    """In a catalogue's "Songs, op. 2 / Ann Lee" the stop ends no sentence, and the slash precedes an author."""
    rest = text[stop.end() :]
    is_abbreviated = len(text[: stop.start()].rpartition(" ")[2]) <= PAGE.longest_abbreviation
    is_title = not rest[:1].isalpha() or (is_abbreviated and " / " in rest)
    return _is_names(rest) and (not is_title or bool(_AGENCY.search(rest)))


def _is_names(text: str) -> bool:
    return (
        bool(_AGENCY.search(text) or _SLASHED.search(text)) and _share_of_lower_case(text) <= PAGE.unlabelled_lower_case
    )


def _share_of_lower_case(text: str) -> float:
    words = text.split()
    return sum(word.islower() for word in words) / len(words) if len(words) > 2 else 0.0
