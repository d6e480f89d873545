"""What is left of a document once blocked images and sites are taken out."""

from collections.abc import Iterable
from itertools import chain

from msgspec import structs

from indexer.record import Record
from search_api.schema.document import Document
from search_api.schema.sites import sites_of_address


class Blocklist:
    def __init__(self, images: Iterable[Iterable[str]], sites: Iterable[str]) -> None:
        self._images, self._sites = frozenset(chain.from_iterable(images)), frozenset(sites)

    def __bool__(self) -> bool:
        return bool(self._images or self._sites)

    def blocks_image(self, document: Document) -> bool:
        return not self._images.isdisjoint(identifiers(document))

    def allows_sites_of(self, record: Record) -> bool:
        return not (self._blocks_site_of(record.image_url) or self._blocks_site_of(record.texts.page_url))

    def allowed_part(self, document: Document) -> Document | None:
        """An image that other sites host and show too stays, without anything that the blocked site may have said."""
        texts = [each for each in document.texts if not self._blocks_site_of(each.page_url)]
        aliases = [alias for alias in document.aliases if not self._blocks_site_of(alias)]
        addresses = (url for url in (document.image_url, *aliases) if url != document.digest or not url)
        image_url = next((url for url in addresses if not self._blocks_site_of(url)), None)
        if self.blocks_image(document) or not texts or image_url is None:
            return None
        if (texts, aliases, image_url) == (document.texts, document.aliases, document.image_url):
            return document
        return structs.replace(
            document, texts=texts, aliases=aliases, image_url=image_url, credit="", license="", extra={}
        )

    def _blocks_site_of(self, url: str) -> bool:
        return not self._sites.isdisjoint(sites_of_address(url))


def identifiers(document: Document) -> set[str]:
    """All that a later run could know this image by."""
    return {document.id, document.image_url, document.digest, *document.aliases, *document.other_urls} - {""}
