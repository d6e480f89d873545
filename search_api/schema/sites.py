"""Which sites an address belongs to."""

import re
from contextlib import suppress
from functools import lru_cache

from search_api.schema.document import Document

_HOST = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:[^/?#]*@)?(\[[^\]/]*\]|[^/?#:]*)", re.IGNORECASE)


def site_name(site: str) -> str:
    """The host of an address, or a site as a person typed it, in one spelling. Empty if there is none."""
    found = _HOST.match(site.strip())
    host = found[1].lower().strip(".") if found else ""
    if not host.isascii():
        with suppress(UnicodeError):
            return host.encode("idna").decode()
    return host


def sites_of_address(address: str) -> tuple[str, ...]:
    """Its host and the domains above that: www.art.example is on art.example too."""
    return _domains("/".join(address.split("/", 3)[:3])) if "://" in address[:16] else ()


@lru_cache(maxsize=4096)
def _domains(origin: str) -> tuple[str, ...]:
    host = site_name(origin)
    if not host or len(host) > 253:
        return ()
    names = host.split(".")
    if len(names) == 1 or names[-1].isdigit():
        return (host,)
    return tuple(".".join(names[start:]) for start in range(len(names)))


def sites_of(document: Document) -> set[str]:
    """The sites of an image and of the pages that show it."""
    sites = set(sites_of_address(document.source.image_url))
    for texts in document.texts:
        sites.update(sites_of_address(texts.page_url))
    return sites
