"""The user's index or alias: the connection to it, and every way in which picdex reads it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from annotator.errors import PicdexError
from search_api.stores.base import Credentials, StoreUnavailable
from search_api.stores.elastic.connection import Connection, describe_error

PAGE_SIZE = 500
KEEP_ALIVE = "5m"
_PREFIX = "PICDEX_INDEX_"


Hit = dict[str, Any]
Query = dict[str, Any]


class Address(Struct, frozen=True, gc=False):
    """Where a document is. An id alone may stand in several indices, or under several routing values."""

    index: str
    id: str
    routing: str = ""

    def __str__(self) -> str:
        return "/".join(filter(None, (self.index, self.id, self.routing)))


def address_of(hit: Hit) -> Address:
    return Address(hit["_index"], hit["_id"], hit.get("_routing", ""))


def state_of(hit: Hit) -> int:
    """A hash of 63 bits that changes with any write to the document."""
    return xxh3_64_intdigest(f"{hit['_index']} {hit['_seq_no']} {hit['_primary_term']} {hit['_id']}".encode()) >> 1


@dataclass(frozen=True)
class Target:
    connection: Connection
    query: Query | None = None

    def __str__(self) -> str:
        return str(self.connection)

    def among(self, ids: Sequence[str]) -> "Target":
        filters = [{"ids": {"values": list(ids)}}, *([self.query] if self.query else [])]
        return Target(self.connection, {"bool": {"filter": filters}})

    def sample(self, size: int, source: object) -> list[Hit]:
        body = self._search(source) | {"size": size, "version": True, "track_total_hits": False}
        hits: list[Hit] = self.connection.search(self.connection.name, body)["hits"]["hits"]
        return hits

    def scan(self, source: object, part: int = 0, parts: int = 1, page_size: int = 0) -> Iterator[Hit]:
        """Every document of one slice, or else a failure. The server's snapshot is released either way."""
        body = self._search(source) | {"size": page_size or PAGE_SIZE}
        if parts > 1:
            body["slice"] = {"id": part, "max": parts}
        # Elasticsearch and OpenSearch share the scroll API, but not that for a point in time.
        reply = self.connection.search(self.connection.name, body, scroll=KEEP_ALIVE)
        missing = reply["hits"]["total"]["value"]
        try:
            while hits := reply["hits"]["hits"]:
                yield from hits
                missing -= len(hits)
                if not missing:
                    return
                onward = {"scroll": KEEP_ALIVE, "scroll_id": reply["_scroll_id"]}
                reply = self.connection.request("POST", "/_search/scroll", onward)
            if missing:  # a shard failed, or a page was lost on the way and the repeated request gave the next
                raise StoreUnavailable(f"{self} left {missing:,} documents out of a read: run the command again")
        finally:
            if scroll_id := reply.get("_scroll_id"):
                with suppress(StoreUnavailable):  # it expires by itself
                    self.connection.request("DELETE", "/_search/scroll", {"scroll_id": [scroll_id]}, patience=0)

    def get(self, addresses: Sequence[Address], source: object) -> list[Hit | None]:
        """Each document as it is this moment, refreshed or not. None if it, or its index, is gone."""
        wanted = [
            {"_index": each.index, "_id": each.id, "_source": source}
            | ({"routing": each.routing} if each.routing else {})
            for each in addresses
        ]
        documents = self.connection.request("POST", "/_mget", {"docs": wanted})["docs"]
        for document in documents:
            kind, reason = describe_error(document.get("error"))
            if "error" in document and kind != "index_not_found_exception":
                raise StoreUnavailable(f"{self} could not give {address_of(document)}: {reason}")
        return [document if document.get("found") else None for document in documents]

    def _search(self, source: object) -> dict[str, Any]:
        query = self.query or {"match_all": {}}
        return {"query": query, "_source": source, "sort": ["_doc"], "seq_no_primary_term": True}


def connect_to_index(index_url: str, store: str, given: Credentials) -> Connection:
    """Uses the store's credentials, `given`, unless the index has its own. Neither server gets the other's."""
    own = {name: os.environ.get(_PREFIX + name.upper()) for name in Credentials.__struct_fields__}
    if any(value is not None for value in own.values()):
        return Connection(index_url, Credentials(**{name: value or "" for name, value in own.items()}))
    connection = Connection(index_url, given)
    if "://" not in store or Connection(store, given).endpoint.url == connection.endpoint.url:
        return connection
    if given.api_key or given.password:
        raise PicdexError(
            f"the index and the store are on two servers: give the index's login as {_PREFIX}API_KEY (empty for none) "
            f"or {_PREFIX}USER and {_PREFIX}PASSWORD; the usual options are then the store's alone"
        )
    return connection
