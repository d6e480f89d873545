"""Notes which documents a run left in order, so that the next need not read those again."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version

import numpy as np
from more_itertools import chunked
from msgspec import json
from xxhash import xxh3_64_hexdigest

from indexer.enrich.field.values import VERSION
from indexer.enrich.indices import Index
from indexer.enrich.target import Target, state_of
from search_api.stores.base import Store

_STATES_AT_A_TIME = 1000


class Settled:
    """The states of documents that are in the store as they stand, and that have their values."""

    def __init__(self, data: bytes, revision: str) -> None:
        self.revision = revision  # of the collection
        self._is_all, self._sorted = bool(data[0]), np.frombuffer(data, "<i8", offset=1)

    def __len__(self) -> int:
        return len(self._sorted)

    def holds(self, states: Sequence[int]) -> list[bool]:
        places = np.searchsorted(self._sorted, states).clip(max=len(self) - 1)
        return list((self._sorted[places] == states).tolist())

    def is_all_of(self, target: Target, page_size: int) -> bool:
        """Whether the index has just these documents, as far as their sequence numbers tell."""
        if not self._is_all:
            return False
        count = 0
        for states in chunked(map(state_of, target.scan(source=False, page_size=page_size)), _STATES_AT_A_TIME):
            if not all(self.holds(states)):
                return False
            count += len(states)
        return count == len(self)


class Notes:
    """The note is a blob of the store, named by hashes of the address, of the circumstances and of its bytes."""

    def __init__(self, store: Store, target: Target, indices: Sequence[Index], options: object) -> None:
        self._store = store
        self._prefix = f"settled-{_hash(str(target))}-"
        # An index that was made anew may have the same sequence numbers for other texts.
        self._identities = [index.identity for index in indices]
        self._run = VERSION, version("picdex"), self._identities, target.query, options

    def read(self, revision: str, view_revision: str) -> Settled | None:
        """None unless the last run had the same options, and the store is still as it left it."""
        names = list(self._store.blob_names(self._start(revision, view_revision)))
        whole = (data for name, data in self._store.get_blobs(names).items() if name.endswith(xxh3_64_hexdigest(data)))
        return next((Settled(data, revision) for data in whole), None)

    def write(self, revision: str, view_revision: str, states: Iterable[int], is_all: bool) -> None:
        """`is_all`: while the index has just these documents, a run has nothing to do."""
        ordered = np.sort(np.fromiter(states, "<i8"))
        if all(self._identities) and len(ordered):
            data = bytes([is_all]) + ordered.tobytes()
            name = self._start(revision, view_revision) + xxh3_64_hexdigest(data)
            self._store.delete_blobs(set(self._store.blob_names(self._prefix)) - {name})
            self._store.put_blobs({name: data})

    def _start(self, *revisions: str) -> str:
        return f"{self._prefix}{_hash([self._run, revisions])}-"


def _hash(value: object) -> str:
    return xxh3_64_hexdigest(json.encode(value, order="sorted"))
