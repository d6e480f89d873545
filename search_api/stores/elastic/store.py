"""The store's promises, kept with a few indices of one server."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from msgspec import json

from search_api.schema.document import Document
from search_api.schema.manifest import Manifest
from search_api.stores.base import Reader, Remains, StoreDamaged, StoreUnavailable, Writer, damaged_error, manifest_in
from search_api.stores.elastic import blobs, schema
from search_api.stores.elastic.bulk import ElasticWriter
from search_api.stores.elastic.catalogue import CatalogueDocument
from search_api.stores.elastic.connection import READ_PATIENCE, Connection
from search_api.stores.elastic.indices import Indices
from search_api.stores.elastic.reader import ElasticReader
from search_api.stores.elastic.state import StateDocument

_HOME_PROPERTIES = {"state": {"type": "object", "enabled": False}, **blobs.PROPERTIES}


class ElasticStore:
    is_server = True

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._indices = Indices(connection)
        self._state = StateDocument(connection, self._indices.home)
        self._catalogue = CatalogueDocument(connection, self._indices.home)
        self._blobs = blobs.BlobIndex(connection, self._indices.home)

    def __str__(self) -> str:
        return str(self.connection)

    def __reduce__(self) -> tuple[type["ElasticStore"], tuple[Connection]]:
        return ElasticStore, (self.connection,)

    def manifest(self) -> Manifest | None:
        patience = None if self._state.is_held else READ_PATIENCE
        text = self._state.read(patience)[0].manifest
        if not text:
            # The alias is made after the first manifest, which a run may have published just now.
            if not self._check_names():
                return None
            text = self._state.read(patience)[0].manifest
        if not text:
            raise damaged_error(str(self), f"its manifest in the index {self._indices.home} is missing")
        return manifest_in(text, str(self))

    def _check_names(self) -> list[str]:
        """Refuses indices of others under the store's names. Returns those that its alias points to."""
        live = self._indices.check(self.connection.name)
        self._indices.check(self._indices.home)
        return live

    def remains(self) -> AbstractContextManager[Remains]:
        return nullcontext(_ServerRemains(self, self._indices))

    def _manifest_unless_lost(self, mending: bool) -> Manifest | None:
        with suppress(StoreDamaged) if mending else nullcontext():
            return self.manifest()
        return None

    @contextmanager
    def lock(self, mending: bool = False) -> Iterator[None]:
        if self._manifest_unless_lost(mending):
            self._check_names()
        elif not mending:
            self._indices.check_name()
        self._indices.create(self._indices.home, _HOME_PROPERTIES)
        with self._state.lock():
            was_empty = not self.generations()
            try:
                if manifest := self._manifest_unless_lost(
                    mending
                ):  # a run may have died between its swap and the alias's
                    self._point_alias(manifest)
                yield
            finally:
                with suppress(StoreUnavailable):
                    if was_empty and not self._state.confirm(READ_PATIENCE).manifest:
                        for index in (*map(self._indices.of, self.generations()), self._indices.home):
                            self._indices.delete(index)

    def publish(self, manifest: Manifest) -> None:
        self._state.publish(json.encode(manifest).decode())
        self._point_alias(manifest)

    def catalogue(self) -> tuple[str, bytes]:
        return self._catalogue.read()

    def catalogue_version(self) -> str:
        return self._catalogue.version()

    def swap_catalogue(self, data: bytes, version: str) -> bool:
        return self._catalogue.swap(data, version)

    def _point_alias(self, manifest: Manifest) -> None:
        if manifest.generation in self.generations():
            self._indices.point_alias(manifest.generation)

    def generations(self) -> list[str]:
        return self._indices.generations()

    def reader(self, generation: str) -> Reader:
        return ElasticReader(self.connection, self._indices.of(generation))

    @contextmanager
    def writer(self, generation: str) -> Iterator[Writer]:
        self._confirm_lock()
        self._indices.create(self._indices.of(generation), schema.PROPERTIES)
        yield ElasticWriter(self.connection, self._indices.of(generation))

    def drop(self, generation: str) -> None:
        self._confirm_lock()
        self._indices.delete(self._indices.of(generation))

    def put_blobs(self, blobs: Mapping[str, bytes]) -> None:
        if blobs:
            self._indices.create(self._indices.home, _HOME_PROPERTIES)
            self._blobs.put(blobs)

    def get_blobs(self, names: Collection[str]) -> dict[str, bytes]:
        return self._blobs.get(names)

    def blob_names(self, prefix: str) -> Iterator[str]:
        return self._blobs.names(prefix) if self._indices.check(self._indices.home) else iter(())

    def delete_blobs(self, names: Iterable[str]) -> None:
        self._confirm_lock()
        self._blobs.delete(names)

    def _confirm_lock(self) -> None:
        """A run that stalled and lost its lock must not clear away what its successor made."""
        if self._state.is_held:
            self._state.confirm()


class _ServerRemains:
    """A server checks its own files, so what can be wrong is that something was deleted."""

    def __init__(self, store: ElasticStore, indices: Indices) -> None:
        self._store, self._indices = store, indices

    def likeliest_generation(self) -> str:
        live = self._indices.check(self._store.connection.name)
        return live[0].removeprefix(self._indices.of("")) if live else ""

    def faults(self, generation: str) -> list[str]:
        faults = [] if self._indices.check(self._indices.home) else [f"the index {self._indices.home} is missing"]
        return faults if generation in self._store.generations() else [*faults, "its index of images is missing"]

    def documents(self, generation: str) -> Iterator[Document | None]:
        return self._store.reader(generation).scan() if generation in self._store.generations() else iter(())

    def get_blobs(self, names: Collection[str]) -> dict[str, bytes]:
        return self._store.get_blobs(names)

    def blob_names(self, prefix: str) -> Iterator[str]:
        return self._store.blob_names(prefix)
