"""The store's promises, kept with a few indices of one server."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from msgspec import json

from search_api.schema.manifest import Manifest
from search_api.schema.migration import decode_manifest
from search_api.stores.base import Reader, StoreUnavailable, Writer
from search_api.stores.elastic import blobs, schema
from search_api.stores.elastic.bulk import ElasticWriter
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
        self._blobs = blobs.BlobIndex(connection, self._indices.home)

    def __str__(self) -> str:
        return str(self.connection)

    def __reduce__(self) -> tuple[type["ElasticStore"], tuple[Connection]]:
        return ElasticStore, (self.connection,)

    def manifest(self) -> Manifest | None:
        state, _ = self._state.read(None if self._state.is_held else READ_PATIENCE)
        if state.manifest:
            return decode_manifest(state.manifest, str(self))
        self._check_names()
        return None

    def _check_names(self) -> None:
        self._indices.check(self.connection.name)
        self._indices.check(self._indices.home)

    @contextmanager
    def lock(self) -> Iterator[None]:
        if self.manifest():
            self._check_names()
        self._indices.create(self._indices.home, _HOME_PROPERTIES)
        with self._state.lock():
            was_empty = not self.generations()
            try:
                if manifest := self.manifest():  # a run may have died between its swap and the alias's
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
