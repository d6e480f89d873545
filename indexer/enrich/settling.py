"""Notes that a run left nothing to do, so that the next need only see that neither side has changed."""

from collections.abc import Sequence
from importlib.metadata import version

from msgspec import json
from xxhash import xxh3_64_hexdigest

from indexer.enrich.field.values import VERSION
from indexer.enrich.indices import Index
from indexer.enrich.target import Target, state_of
from search_api.stores.base import Store


class Settlement:
    """The note is an empty blob, named by hashes of the address, of the run's circumstances and of the listing."""

    def __init__(self, store: Store, target: Target, indices: Sequence[Index], options: object) -> None:
        self._store, self._target = store, target
        self._prefix = f"settled-{_hash(str(target))}-"
        # An index that was made anew may have the same sequence numbers for other texts.
        self._identities = [index.identity for index in indices]
        self._run = VERSION, version("picdex"), self._identities, target.query, options

    def documents_if_unchanged(self, revision: object) -> int | None:
        """How many documents there are, if neither they nor the store's `revision` have changed since the note."""
        notes = set(self._store.blob_names(self._start(revision)))
        if not notes:
            return None
        documents = state = 0
        for hit in self._target.scan(source=False):
            documents, state = documents + 1, state ^ state_of(hit)
        return documents if f"{self._start(revision)}{state:x}" in notes else None

    def note(self, revision: object, state: int) -> None:
        if all(self._identities):
            name = f"{self._start(revision)}{state:x}"
            self._store.delete_blobs(set(self._store.blob_names(self._prefix)) - {name})
            self._store.put_blobs({name: b""})

    def _start(self, revision: object) -> str:
        return f"{self._prefix}{_hash([self._run, revision])}-"


def _hash(value: object) -> str:
    return xxh3_64_hexdigest(json.encode(value, order="sorted"))
