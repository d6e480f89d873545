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
        """The document without anything that a blocked site may have said; None if nothing may stay."""
        source = document.source
        texts = [each for each in document.texts if not self._blocks_site_of(each.page_url)]
        aliases = [alias for alias in source.aliases if not self._blocks_site_of(alias)]
        addresses = (url for url in (source.image_url, *aliases) if url != source.digest or not url)
        image_url = next((url for url in addresses if not self._blocks_site_of(url)), None)
        if self.blocks_image(document) or not texts or image_url is None:
            return None
        if (texts, aliases, image_url) == (document.texts, source.aliases, source.image_url):
            return document
        trimmed = structs.replace(source, texts=texts, aliases=aliases, image_url=image_url)
        return structs.replace(document, source=structs.replace(trimmed, credit="", license="", extra={}))

    def _blocks_site_of(self, url: str) -> bool:
        return not self._sites.isdisjoint(sites_of_address(url))


def identifiers(document: Document) -> set[str]:
    """All that a later run could know this image by."""
    source = document.source
    return {document.id, source.image_url, source.digest, *source.aliases, *source.other_urls} - {""}
