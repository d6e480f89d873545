"""Values of the field: for the store's documents, and for documents that are about to be indexed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from threading import Lock
from typing import Any

from more_itertools import chunked
from msgspec import json, structs

from annotator.errors import PicdexError
from indexer.enrich.field.mapping import FIELD, mappings_for
from indexer.enrich.field.values import Value, ValueMaker, is_foreign
from indexer.enrich.reading import DocumentReader
from indexer.pipeline.documents import Blocklist, source_of
from indexer.pipeline.filing import entries_of
from indexer.pipeline.merging import keep_picture
from indexer.pipeline.packed import Models, blob_names, fetch
from indexer.record import Record
from indexer.sources.base.read_options import ReadOptions
from search_api.collection import Collection
from search_api.query import BadQuery
from search_api.schema.document import Document
from search_api.schema.manifest import KnownIndex, Manifest
from search_api.search.presenting import public_image
from search_api.search.snapshot import Snapshot
from search_api.stores.address import open_store
from search_api.stores.base import Store
from taxonomy.view import DEFAULT_VIEW, View

ACTIONS_AT_A_TIME = 500


class Enricher:
    """Makes the field with a store's model, which it loads once. It writes nothing, and threads may share it.

    `index` names the enriched index whose options count, if the store has read several.
    """

    def __init__(self, store: str | Store, index: str = "") -> None:
        self.collection = Collection(open_store(store) if isinstance(store, str) else store)
        self._index = index
        self._annotating = Lock()
        self._loaded: tuple[set[str], Models, ValueMaker] | None = None

    def mappings(self) -> dict[str, Any]:
        """What the `mappings` of a new index must have before a value is written to it."""
        return mappings_for(self.collection.answer(lambda now: now.lexicon.spelling.languages[0]))

    def values(self, documents: Iterable[Mapping[str, Any]], index: str = "") -> list[Value | None]:
        """For each `{"_id": ..., "_source": ...}`, what `enrich` would write: None if it is blocked or unreadable."""
        hits = [_as_hit(document) for document in documents]
        return self.collection.answer(lambda now: self._of_hits(now, hits, index or self._index))

    def actions(self, actions: Iterable[Any]) -> Iterator[Any]:
        """The actions of `elasticsearch.helpers.bulk` in their order, with the field in each whole document."""
        for batch in chunked(actions, ACTIONS_AT_A_TIME):
            documents = {at: document for at, action in enumerate(batch) if (document := _document_in(action))}
            for (at, document), value in zip(documents.items(), self.values(documents.values()), strict=True):
                if value:
                    # Beside `_source`, the helper ignores an action's own fields.
                    head = batch[at] if isinstance(batch[at], Mapping) else {}
                    batch[at] = {**head, "_source": {**document["_source"], FIELD: value}}
            yield from batch

    def of_stored(self, now: Snapshot, view: View, documents: Sequence[Document]) -> list[Value]:
        """The values of documents that the store has, and that are filed in the view."""
        copies = [
            structs.replace(document, derived=structs.replace(document.derived, filings={})) for document in documents
        ]
        with self._annotating:
            models, maker = self._load(now.manifest)
            entries = entries_of(copies, Models(models.words, {}), frozenset(), now.manifest.public) if copies else []
            images = (public_image(document, view, now.manifest) for document in documents)
            return [maker.value(entry, image, view) for entry, image in zip(entries, images, strict=True)]

    def _of_new(self, now: Snapshot, view: View, documents: Sequence[Document]) -> list[Value]:
        from taxonomy.classify.filer import Filer

        with self._annotating:
            models, maker = self._load(now.manifest)
            filing = (view, Filer.untrained()) if view.revision else models.views[view.name]
            entries = entries_of(documents, Models(models.words, {view.name: filing}), frozenset(), now.manifest.public)
            return [maker.value(entry, public_image(entry.document, view, now.manifest), view) for entry in entries]

    def _of_hits(self, now: Snapshot, hits: Sequence[dict[str, Any]], index: str) -> list[Value | None]:
        known = _known_index(now.manifest, index)
        reader = _reader(json.encode(ReadOptions(known.columns, date_order=known.date_order)))
        blocklist = Blocklist(now.manifest.blocked_images.values(), now.manifest.blocked_sites)
        keys = list(map(reader.key_of, hits))
        stored = now.reader.get([key for key in keys if key])
        documents = {}
        for at, (hit, key) in enumerate(zip(hits, keys, strict=True)):
            if isinstance(record := reader.read(hit, key)[0], Record) and blocklist.allows_sites_of(record):
                document = _as_document(record, stored.get(key))
                if not blocklist.blocks_image(document):
                    documents[at] = document
        view = now.view(known.view or DEFAULT_VIEW)
        values = dict(
            zip(documents, self._of_new(now, view, list(documents.values())) if documents else (), strict=True)
        )
        return [values.get(at) for at in range(len(hits))]

    def _load(self, manifest: Manifest) -> tuple[Models, ValueMaker]:
        if self._loaded is None or self._loaded[0] != blob_names(manifest):
            models = Models.unpack(fetch(self.collection.store, manifest))
            self._loaded = blob_names(manifest), models, ValueMaker(models.words.lexicon)
        return self._loaded[1:]


def _as_hit(document: Mapping[str, Any]) -> dict[str, Any]:
    """As the server would give it back, with dates as text."""
    if not isinstance(document.get("_source"), Mapping):
        raise PicdexError('Give each document as {"_id": ..., "_source": {...}}; the id may be left out.')
    try:
        source = json.decode(json.encode(dict(document["_source"]), enc_hook=str))
    except (UnicodeError, RecursionError, TypeError) as error:
        raise BadQuery("documents", f"one is no valid JSON in UTF-8 ({type(error).__name__})") from None
    return {"_index": "", "_id": "" if (id := document.get("_id")) is None else str(id), "_source": source}


def _as_document(record: Record, stored: Document | None) -> Document:
    """With the picture and the corrections that the store has for it."""
    source = source_of(record)
    if not (stored and stored.source.origin):  # an image from another source is no earlier state of this one
        return Document(record.id, source)
    keep_picture(source, stored.source)
    source.embedding = stored.source.embedding if source.thumbnail else b""
    return Document(record.id, source, corrections=stored.corrections)


def _document_in(action: Any) -> dict[str, Any] | None:
    """None for an update, which holds only a part, for a deletion, and for a document with a value of its own."""
    from elasticsearch.helpers import expand_action

    header, body = expand_action(action)
    ((verb, head),) = header.items()
    if verb not in ("index", "create"):
        return None
    source: Any = json.decode(body) if isinstance(body, str | bytes) else body
    return None if is_foreign(source.get(FIELD)) else {"_id": head.get("_id"), "_source": source}


def _known_index(manifest: Manifest, name: str) -> KnownIndex:
    """Refuses to guess, since another index's options could publish a private field."""
    known = manifest.enriched
    by_name = {address.rpartition("/")[2]: each for address, each in known.items()}  # one that has moved comes later
    found = [known[name]] if name in known else [each for own, each in by_name.items() if name in ("", own)]
    if not found:
        raise PicdexError(
            f"This store has not read {f'the index {name[:80]!r}' if name else 'an index'}: run `picdex enrich` first."
        )
    if any(
        (each.columns, each.date_order, each.view) != (found[0].columns, found[0].date_order, found[0].view)
        for each in found
    ):
        names = ", ".join(sorted(by_name))
        raise PicdexError(f"This store has read several indices with other options: give `index`, one of {names}.")
    return found[0]


@lru_cache(maxsize=8)
def _reader(options: bytes) -> DocumentReader:
    return DocumentReader(json.decode(options, type=ReadOptions), "")
