"""The caption that a lightbox script would show, from the attributes of an image, its link or its wrapper."""

import html
import re

from selectolax.lexbor import LexborHTMLParser

from indexer.sources.pages.images import Attributes, Image
from indexer.sources.pages.lines import text_of, tidy

_WRAPPERS = 3
_LONGEST = 4000
_CAPTION = re.compile(r"data-(?:[\w-]+-)?(?:caption|sub-html)|data-[\w-]*lightbox-(?:title|description)")
# Elsewhere these are as likely to be for a tooltip, a share button or a counter of clicks.
_ON_PICTURE_LINK = ("data-title", "data-description")
_SETTING = re.compile(r"(?:^|;)\s*(?:title|description)\s*:(.*?)(?=;\s*\w+\s*:|;?\s*$)", re.DOTALL)
_SELECTOR = re.compile(r"[#.][a-zA-Z][\w-]*")
_MARKUP = re.compile(r"</?[a-z][^<>]*>")


def lightbox_caption(image: Image, links_to_picture: bool, tree: LexborHTMLParser) -> str:
    """Empty if there is none. An attribute may hold text, HTML or the selector of an element."""
    for box in image.box.upwards(_WRAPPERS + 1):
        if box.images > 1 or box.on_spine:
            break
        texts = []
        for value in _values(box.node.attributes, links_to_picture and box.tag == "a"):
            if not _SELECTOR.fullmatch(value):
                texts.append(html.unescape(_MARKUP.sub(" ", value)))
            elif node := (tree if value[0] == "#" else box.node).css_first(value):
                texts.append(text_of(node, _LONGEST))
        if caption := tidy(" ".join(dict.fromkeys(texts))):
            return caption
    return ""


def _values(attributes: Attributes, is_picture_link: bool) -> list[str]:
    values = []
    for name, value in attributes.items():
        if value and name.startswith("data-"):
            if name == "data-glightbox":
                values += _SETTING.findall(value[:_LONGEST])
            elif _CAPTION.fullmatch(name) or (is_picture_link and name in _ON_PICTURE_LINK):
                values.append(value[:_LONGEST])
    return [value.strip() for value in values if value not in ("true", "false")]
