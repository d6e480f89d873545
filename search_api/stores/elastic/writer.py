"""Writes one generation's index. Workers send their entries themselves."""

from collections.abc import Sequence
from functools import partial

from search_api.schema.entries import Entry
from search_api.stores.base import StoreUnavailable
from search_api.stores.elastic import bulk
from search_api.stores.elastic.connection import Connection
from search_api.stores.elastic.schema import server_id, source_of


class ElasticWriter:
    def __init__(self, connection: Connection, index: str) -> None:
        self._connection = connection
        self._index = index
        self.ship = partial(_ship, connection, index)

    def accept(self, shipment: bytes) -> None:
        """The worker has done it all."""

    def delete(self, ids: Sequence[str]) -> None:
        actions = (bulk.action("delete", server_id(id)) for id in ids)
        bulk.send_all(self._connection, actions, self._index)

    def commit(self) -> None:
        """What the server has acknowledged is durable already."""
        refresh(self._connection, self._index)


def _ship(connection: Connection, index: str, entries: Sequence[Entry]) -> bytes:
    # Of two entries with one id only the last is sent, since a retry could put the first behind it.
    latest = {entry.document.id: entry for entry in entries}
    actions = (bulk.action("index", server_id(id), source_of(entry)) for id, entry in latest.items())
    bulk.send_all(connection, actions, index)
    return b""


def refresh(connection: Connection, index: str) -> None:
    # A refresh skips shards that are still starting without a word; a search waits for them or fails.
    connection.search(index, {"size": 0})
    if connection.request("POST", f"/{index}/_refresh").get("_shards", {}).get("failed"):
        raise StoreUnavailable(f"{connection} could not refresh {index}: check the cluster's health, then run again.")
