"""Makes one image's source of the records that show it, without what is blocked."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from msgspec import structs

from annotator.texts import Texts
from indexer.record import Record
from search_api.schema.document import Document, Source
from search_api.schema.file_types import TYPE_BY_EXTENSION, file_name_of
from search_api.schema.ids import public_id
from search_api.schema.sites import sites_of_address

MAX_OTHER_URLS = 50
_IIIF_ENDINGS = ("/0/default.jpg", "/0/native.jpg")  # of every picture on such a server, so they are no names


def source_of(record: Record) -> Source:
    """The source part from one record alone, without its picture."""
    stem, file_type = name_and_type(record.image_url)
    return Source(
        image_url=record.image_url,
        texts=[structs.replace(record.texts, file_name=stem) if stem else record.texts],
        credit=record.credit,
        license=record.license,
        date=record.date,
        width=record.width,
        height=record.height,
        file_type=file_type,
        captured=record.captured,
        other_urls=list(record.other_urls),
        origin=record.origin,
        table=record.table,
        extra=record.extra,
        credit_columns=record.credit_columns,
    )


def merged(records: Sequence[Record], stored: Source | None) -> Source:
    """One source part from records in any order. Each page's texts replace its `stored` ones; others stay."""
    new = sorted((source_of(record) for record in _latest_captures(records)), key=_precedence)
    updated = {provenance(each.texts[0]) for each in new}
    kept = [texts for texts in stored.texts if provenance(texts) not in updated] if stored else []
    known = [*new, stored] if stored and kept else new
    largest = max(known, key=lambda each: each.width * each.height)
    addressed = next((each for each in new if stored and each.image_url == stored.image_url), None)
    addressed = addressed or (stored if stored and any(texts.page_url for texts in kept) else new[0])
    addresses = {record.image_url for record in records}
    return Source(
        image_url=addressed.image_url,
        texts=sorted({*kept, *(each.texts[0] for each in new)}, key=_best_described_first),
        credit=next((each.credit for each in known if each.credit), ""),
        license=next((each.license for each in known if each.license), ""),
        date=_earliest(known, "date"),
        width=largest.width,
        height=largest.height,
        file_type=addressed.file_type,
        captured=_earliest(known, "captured"),
        aliases=sorted(addresses.union(*(each.aliases for each in known)) - {stored.digest if stored else ""}),
        other_urls=sorted(set().union(*(each.other_urls for each in known)))[:MAX_OTHER_URLS],
        origin=new[0].origin,
        table=stored.table if stored and stored.table else min(filter(None, (each.table for each in new)), default=""),
        amended=stored.amended if stored else [],
        extra=(stored.extra if stored and kept else {}) | _all_columns(new),
        credit_columns=_credit_columns(known),
    )


def _latest_captures(records: Sequence[Record]) -> list[Record]:
    on_pages = sorted((record.texts.page_url, record.captured) for record in records if record.segmented)
    latest = dict(on_pages)
    return [record for record in records if not record.segmented or record.captured == latest[record.texts.page_url]]


def provenance(texts: Texts) -> str:
    """What said these texts: a page or, where there is none, a file of this name."""
    return texts.page_url or texts.file_name


def name_and_type(url: str) -> tuple[str, str]:
    if not url:
        return "", ""
    if url.endswith(_IIIF_ENDINGS):
        return "", "jpg"
    stem, dot, extension = file_name_of(url).rpartition(".")
    return stem if dot else extension, TYPE_BY_EXTENSION.get(extension.lower(), "")


def _best_described_first(texts: Texts) -> tuple[Any, ...]:
    return not texts.caption, not texts.title, not texts.alt, structs.astuple(texts)


def _precedence(source: Source) -> tuple[Any, ...]:
    return _best_described_first(source.texts[0]), source.image_url, source.credit, source.license


def _earliest(sources: Sequence[Source], field: str) -> str:
    return min(filter(None, (getattr(each, field) for each in sources)), default="")


def _credit_columns(sources: Sequence[Source]) -> tuple[str, ...]:
    """Those that no source holds back."""
    held = {name for each in sources for name in each.extra if name not in each.credit_columns}
    return tuple(sorted({name for each in sources for name in each.credit_columns} - held))


def _all_columns(sources: Sequence[Source]) -> dict[str, Any]:
    """Where rows of one image disagree, the column becomes a list, so that no value is lost."""
    values: dict[str, dict[str, Any]] = {}
    for source in sources:
        for column, value in source.extra.items():
            values.setdefault(column, {})[repr(value)] = value
    return {
        column: [seen[key] for key in sorted(seen)] if len(seen) > 1 else next(iter(seen.values()))
        for column, seen in values.items()
    }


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
    return {
        document.id,
        public_id(document.id),
        source.image_url,
        source.digest,
        *source.aliases,
        *source.other_urls,
    } - {""}
