"""Where the link around an image leads."""

import re
from enum import Enum, auto

from indexer.pages.images import Image, is_picture_file
from indexer.sources.addresses import MAX_ADDRESS_LENGTH, absolute_url

_ABOUT_PICTURE = re.compile(
    r"\.(?:jpe?g|png|gif|webp|svg|tiff?)\b|attachment|[/?&](?:photos?|fotos?|images?|pictures?)[/.=]", re.IGNORECASE
)
_WIKI_FILE_PAGE = re.compile(r"/[^/:=,]+(?::|%3A)[^/]+$")
_HOST = re.compile(r"(?:https?:)?//([^/?#:]+)")
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+)?/?(?:index\.\w+)?$")


class Leads(Enum):
    NOWHERE = auto()
    TO_PICTURE = auto()
    TO_PICTURE_PAGE = auto()
    TO_PAGE = auto()
    OFF_SITE = auto()
    HOME = auto()


def link_of(image: Image, page_url: str) -> tuple[Leads, str]:
    link = image.box.link
    href = ((link and link.attrs.get("href")) or "").strip()
    if not 0 < len(href) <= MAX_ADDRESS_LENGTH or href.startswith(("#", "javascript:")):
        return Leads.NOWHERE, ""
    if is_picture_file(href):
        is_page = _WIKI_FILE_PAGE.search(href.partition("?")[0])
        return (Leads.TO_PICTURE_PAGE if is_page else Leads.TO_PICTURE), href
    if _HOME.match(href):
        return Leads.HOME, href
    path = href.partition("#")[0].partition("?")[0]
    if "?" in href and path == image.address.partition("?")[0]:  # one script serves both sizes
        return Leads.TO_PICTURE, href
    if path[-12:] in page_url and absolute_url(href, page_url).partition("?")[0] == page_url.partition("?")[0]:
        is_same_page = "?" not in href or "?" not in page_url or href.partition("?")[2] in page_url
        if is_same_page:
            return Leads.NOWHERE, ""
    if _ABOUT_PICTURE.search(href):
        return Leads.TO_PICTURE_PAGE, href
    host = _HOST.match(href)
    is_off_site = host and page_url.startswith("http") and ".".join(host[1].split(".")[-2:]) not in page_url
    return (Leads.OFF_SITE if is_off_site else Leads.TO_PAGE), href
