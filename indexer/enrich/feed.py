"""Which documents have been written lately, by the sequence numbers of each shard. It needs no field of the user's."""

import time
from collections import deque
from collections.abc import Iterable
from typing import Any

from indexer.enrich.indices import describe
from indexer.enrich.target import Hit
from search_api.stores.elastic.connection import Connection

PAGE_SIZE = 1000
MOST_CHANGES = 5000  # more are found faster by reading everything
# Writes do not become visible in the order of their numbers, so each look goes back over so many seconds.
OVERLAP_SECONDS = 10.0

Shard = tuple[str, int]


class Feed:
    """Follows the indices behind an address from the moment at which it is made."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._indices = self._identities()
        self._seen: set[tuple[str, str, int]] = set()
        self._marks: dict[Shard, deque[tuple[float, int]]] = {}  # when each number was the highest seen
        for index in self._indices:
            for number in range(connection.search(index, {"size": 0, "track_total_hits": False})["_shards"]["total"]):
                last = self._search((index, number), {"size": 1, "sort": [{"_seq_no": "desc"}]})
                self._marks[index, number] = deque([(time.monotonic(), last[0]["_seq_no"] if last else -1)])

    def pass_over(self, writes: Iterable[Hit]) -> None:
        """These writes are picdex's own."""
        self._seen.update(map(_write_of, writes))

    def changed_ids(self) -> set[str] | None:
        """Those written since the last call. None if they are too many, or if the indices are others now."""
        if self._identities() != self._indices:
            return None
        new, highest = set(), {}
        for shard, marks in self._marks.items():
            highest[shard] = marks[0][1]
            while True:
                after = {"range": {"_seq_no": {"gt": highest[shard]}}}
                hits = self._search(shard, {"query": after, "size": PAGE_SIZE, "sort": ["_seq_no"]})
                new |= set(map(_write_of, hits)) - self._seen
                highest[shard] = hits[-1]["_seq_no"] if hits else highest[shard]
                if len(new) > MOST_CHANGES:
                    return None
                if len(hits) < PAGE_SIZE:
                    break
        now = time.monotonic()  # nothing is noted until all shards have answered
        for shard, marks in self._marks.items():
            marks.append((now, max(highest[shard], marks[-1][1])))
            while marks[1][0] < now - OVERLAP_SECONDS:
                marks.popleft()
        self._seen |= new
        return {id for _, id, _ in new}

    def _identities(self) -> dict[str, str]:
        return {index.name: index.identity for index in describe(self._connection)}

    def _search(self, shard: Shard, body: dict[str, Any]) -> list[Hit]:
        body = body | {"_source": False, "seq_no_primary_term": True, "track_total_hits": False}
        hits: list[Hit] = self._connection.search(shard[0], body, preference=f"_shards:{shard[1]}")["hits"]["hits"]
        return hits


def _write_of(hit: Hit) -> tuple[str, str, int]:
    return hit["_index"], hit["_id"], hit["_seq_no"]
