"""A copy, on the user's server, of all that made the values, so that a lost store changes none of them."""

import secrets
import time

from msgspec import Struct, json, msgpack, structs
from xxhash import xxh3_64_hexdigest

from annotator.errors import PicdexError
from annotator.texts import Texts
from indexer.enrich.target import Target
from indexer.pipeline.filing import entries_of
from indexer.pipeline.packed import Models, blob_names, fetch
from search_api.schema.corrections import CORRECTED
from search_api.schema.document import Document, Source
from search_api.schema.manifest import Manifest
from search_api.schema.migration import decode_manifest, decode_view, upgraded
from search_api.search.snapshot import Snapshot
from search_api.stores.base import Store, model_blob_name
from search_api.stores.catalogue import Catalogue
from search_api.stores.elastic.blobs import PROPERTIES, BlobIndex
from search_api.stores.elastic.connection import Refused
from search_api.stores.elastic.indices import Indices
from search_api.stores.match import Label
from taxonomy.access import Access
from taxonomy.view import DEFAULT_VIEW, View

_RECORD_PREFIX = "kept-"


class Kept(Struct, frozen=True):
    manifest_json: bytes
    saved_view: bytes = b""  # the view in use, if it is a saved query and so not in the manifest
    corrected: list[Document] = []  # with their corrections, and no text

    @property
    def manifest(self) -> Manifest:
        return decode_manifest(self.manifest_json, "that is kept on the server")


class Keeper:
    def __init__(self, target: Target) -> None:
        # It does not start with the user's name, so their patterns and templates do not take it for one of theirs.
        self.index = f"picdex-model-{target.connection.name}"
        self._target = target
        self._indices, self._blobs = Indices(target.connection), BlobIndex(target.connection, self.index)

    def find(self) -> Kept | None:
        """None if nothing is kept, or if this login may not know."""
        try:
            names = self._records() if self._indices.is_own(self.index) else []
        except Refused as error:
            if error.status != 403:
                raise
            return None
        return msgpack.decode(self._read(names[-1:])[names[-1]], type=Kept) if names else None

    def keep(self, store: Store, now: Snapshot, view: View) -> None:
        """Sends what has changed. The record goes last, so one that is there names whole parts."""
        manifest = now.manifest
        views = {name: each for name, each in manifest.views.items() if name in (DEFAULT_VIEW, view.name)}
        own = {address: each for address, each in manifest.enriched.items() if address == str(self._target)}
        manifest = structs.replace(
            manifest,
            revision="",
            generation="",
            changed_since_fit=0,
            views=views,
            enriched=own,
            tables=(),
            headings={},
            embedding_tables=(),
        )
        # A private view's link and key stay behind.
        access = Access(private=now.access(view.name).private)
        saved = structs.replace(view, access=access, revision="", history=[]).to_bytes() if view.revision else b""
        images = now.reader.scan(match=Label(CORRECTED))
        corrected = [_without_text(image) for image in images if image.source.origin.startswith(f"{self._target}#")]
        record = msgpack.encode(Kept(json.encode(manifest), saved, corrected))
        self._indices.create(self.index, PROPERTIES)
        there, mark = set(self._blobs.names("")), xxh3_64_hexdigest(record)
        name = max((name for name in there if name.startswith(_RECORD_PREFIX)), default="")
        for part in blob_names(manifest) - there:
            self._blobs.put(store.get_blobs([part]))
        if not name.endswith(mark):
            name = f"{_RECORD_PREFIX}{time.time_ns():020}-{mark}"
            self._blobs.put({name: record})
        self._blobs.delete(there - blob_names(manifest) - {name})

    def restore(self, kept: Kept, store: Store) -> None:
        """Makes of an empty store a collection that has the model and the corrections, and is ready to be filled."""
        manifest = structs.replace(
            upgraded(kept.manifest), revision=secrets.token_hex(8), generation=secrets.token_hex(6)
        )
        parts = self._read(sorted(blob_names(manifest)))
        if any(name != model_blob_name(data) for name, data in parts.items()):
            raise self._damaged()
        with store.lock():
            if store.manifest():
                return
            store.put_blobs(parts)
            with store.writer(manifest.generation) as writer:
                if kept.corrected:
                    models = Models.unpack(fetch(store, manifest))
                    writer.accept(writer.ship(entries_of(kept.corrected, models, frozenset(), ())))
                writer.commit()
            if kept.saved_view:
                view = decode_view(kept.saved_view)
                Catalogue(store).change({view.name: view})
            store.publish(manifest)

    def _records(self) -> list[str]:
        return list(self._blobs.names(_RECORD_PREFIX))

    def _read(self, names: list[str]) -> dict[str, bytes]:
        found = self._blobs.get(names)
        if len(found) < len(names):
            raise self._damaged()
        return found

    def _damaged(self) -> PicdexError:
        return PicdexError(f"The model in the index {self.index} is damaged: delete that index to fit a new one.")


def _without_text(image: Document) -> Document:
    """Enough to find its document again."""
    address = {name: value for name, value in image.source.extra.items() if name in ("_index", "_id")}
    source = Source(texts=[Texts()], origin=image.source.origin, extra=address)
    return Document(image.id, source, corrections=image.corrections)
