"""What is left of a document once blocked images and sites are taken out."""

from collections.abc import Iterable
from itertools import chain

from msgspec import structs

from search_api.document import Document
from search_api.sites import sites_of_address


class Blocklist:
    def __init__(self, images: Iterable[Iterable[str]], sites: Iterable[str]) -> None:
        self._images, self._sites = frozenset(chain.from_iterable(images)), frozenset(sites)

    def __bool__(self) -> bool:
        return bool(self._images or self._sites)

    def allowed_part(self, document: Document) -> Document | None:
        """An image that other sites host and show too stays, without the blocked site's texts."""
        if not self._images.isdisjoint(identifiers(document)) or self._blocks_site_of(document.image_url):
            return None
        texts = [each for each in document.texts if not self._blocks_site_of(each.page_url)]
        if len(texts) == len(document.texts):
            return document
        return structs.replace(document, texts=texts) if texts else None

    def _blocks_site_of(self, url: str) -> bool:
        return not self._sites.isdisjoint(sites_of_address(url))


def identifiers(document: Document) -> set[str]:
    """All that a later run could know this image by."""
    return {document.id, document.image_url, document.digest, *document.aliases} - {""}
