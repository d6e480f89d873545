"""Blobs as documents of the store's home index, cut into chunks that fit a bulk request."""

import base64
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from search_api.stores.elastic import bulk
from search_api.stores.elastic.bulk import refresh
from search_api.stores.elastic.connection import READ_PATIENCE, Connection, Refused
from search_api.stores.elastic.reader import get_many

CHUNK_BYTES = 512 * 1024
_FIRST_STEP, _STEP = 100, 5000
_CHUNKS_AT_A_TIME = 16

PROPERTIES = {
    "name": {"type": "keyword"},  # in a blob's first chunk only
    "chunks": {"type": "integer", "index": False},
    "data": {"type": "binary"},
}


class BlobIndex:
    def __init__(self, connection: Connection, index: str) -> None:
        self._connection = connection
        self._index = index

    def put(self, blobs: Mapping[str, bytes]) -> None:
        """First chunks go last, so a blob that is there is whole."""
        starts = {name: range(0, len(data) or 1, CHUNK_BYTES) for name, data in blobs.items()}
        self._send(
            bulk.action("index", f"{name}:{number}", {"data": blobs[name][start : start + CHUNK_BYTES]})
            for name in blobs
            for number, start in enumerate(starts[name])
            if number
        )
        self._send(
            bulk.action("index", name, {"name": name, "chunks": len(starts[name]), "data": data[:CHUNK_BYTES]})
            for name, data in blobs.items()
        )

    def get(self, names: Collection[str]) -> dict[str, bytes]:
        patience = READ_PATIENCE if len(names) == 1 else None
        first = list(self._get(list(names), "chunks,data", patience, 1000))
        counts = {doc["_id"]: doc["_source"]["chunks"] for doc in first}
        chunks = defaultdict(list)
        for doc in (*first, *self._get(_later_chunks(counts), "data", patience, _CHUNKS_AT_A_TIME)):
            chunks[doc["_id"].partition(":")[0]].append(base64.b64decode(doc["_source"]["data"]))
        return {name: b"".join(parts) for name, parts in chunks.items() if len(parts) == counts[name]}

    def names(self, prefix: str) -> Iterator[str]:
        """Pages from just before the prefix: a server may refuse prefix and range queries as expensive."""
        refresh(self._connection, self._index)
        body = {"query": {"exists": {"field": "name"}}, "sort": ["name"], "_source": False, "track_total_hits": False}
        after, size = [f"{prefix[:-1]}{chr(ord(prefix[-1]) - 1)}~" if prefix else ""], _FIRST_STEP
        while True:
            hits = self._connection.search(self._index, body | {"size": size, "search_after": after})["hits"]["hits"]
            names = [hit["_id"] for hit in hits if hit["_id"].startswith(prefix)]
            yield from names
            if len(names) < size:
                return
            after, size = hits[-1]["sort"], _STEP

    def delete(self, names: Iterable[str]) -> None:
        """First chunks go last here too, so that what a dead run leaves is still listed."""
        counts = {doc["_id"]: doc["_source"]["chunks"] for doc in self._get(list(names), "chunks", None, _STEP)}
        self._send(bulk.action("delete", id) for id in _later_chunks(counts))
        self._send(bulk.action("delete", name) for name in counts)

    def _get(self, ids: list[str], fields: str, patience: float | None, step: int) -> Iterator[dict[str, Any]]:
        try:
            yield from get_many(self._connection, self._index, ids, fields, patience, step)
        except Refused as error:
            if error.status != 404:
                raise

    def _send(self, actions: Iterable[bytes]) -> None:
        bulk.send_all(self._connection, actions, self._index)


def _later_chunks(counts: Mapping[str, int]) -> list[str]:
    return [f"{name}:{number}" for name, count in counts.items() for number in range(1, count)]
