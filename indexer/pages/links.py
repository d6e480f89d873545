"""Where the link around an image leads."""

import re
from typing import Literal

from indexer.pages.images import Image, is_picture_file
from indexer.sources.addresses import MAX_ADDRESS_LENGTH, absolute_url
from indexer.sources.kinds import PICTURE_ENDING

_ABOUT_PICTURE = re.compile(
    f"{PICTURE_ENDING}|attachment|[/?&](?:photos?|fotos?|images?|pictures?)[/.=]", re.IGNORECASE
)
_WIKI_FILE_PAGE = re.compile(r"/[^/:=,]+(?::|%3A)[^/]+$")
_HOST = re.compile(r"(?:https?:)?//([^/?#:]+)")
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+)?/?(?:index\.\w+)?$")


Leads = Literal["nowhere", "to_picture", "to_picture_page", "to_page", "off_site", "home"]


def link_of(image: Image, page_url: str) -> tuple[Leads, str]:
    link = image.box.link
    href = ((link and link.attrs.get("href")) or "").strip()
    if not 0 < len(href) <= MAX_ADDRESS_LENGTH or href.startswith(("#", "javascript:")):
        return "nowhere", ""
    if is_picture_file(href):
        is_page = _WIKI_FILE_PAGE.search(href.partition("?")[0])
        return ("to_picture_page" if is_page else "to_picture"), href
    if _HOME.match(href):
        return "home", href
    path = href.partition("#")[0].partition("?")[0]
    if "?" in href and path == image.address.partition("?")[0]:  # one script serves both sizes
        return "to_picture", href
    if path[-12:] in page_url and absolute_url(href, page_url).partition("?")[0] == page_url.partition("?")[0]:
        is_same_page = "?" not in href or "?" not in page_url or href.partition("?")[2] in page_url
        if is_same_page:
            return "nowhere", ""
    if _ABOUT_PICTURE.search(href):
        return "to_picture_page", href
    host = _HOST.match(href)
    is_off_site = host and page_url.startswith("http") and ".".join(host[1].split(".")[-2:]) not in page_url
    return ("off_site" if is_off_site else "to_page"), href
