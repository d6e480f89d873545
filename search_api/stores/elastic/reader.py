"""Reads one generation's index."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from more_itertools import chunked

from search_api.schema.document import Document
from search_api.stores.base import GenerationGone, Hit, Position, Tally, damaged_error, share_of_ranks
from search_api.stores.elastic import connection as connections
from search_api.stores.elastic.connection import READ_PATIENCE, Connection, Refused, describe_error, pauses
from search_api.stores.elastic.schema import MarkReader, document_of, server_id, translate
from search_api.stores.match import EVERYTHING, AllOf, Between, Mark, Match, any_of, can_score, unscored

_STEP = 1000
_SEARCHES_AT_A_TIME = 200
_MOST_TRIED = 200_000  # pairs of a match and a part
_MAX_BUCKETS = 60_000  # the server allows 65,535


class ElasticReader:
    def __init__(self, connection: Connection, index: str) -> None:
        self._connection = connection
        self._index = index

    def search(self, match: Match, limit: int, offset: int = 0, after: Position | None = None) -> list[Hit]:
        return self._page(match, limit, offset, after, READ_PATIENCE)[0] if limit > 0 else []

    def _page(
        self, match: Match, limit: int, offset: int, after: Position | None, patience: float | None
    ) -> tuple[list[Hit], int]:
        """The hits, and the rank of the last. A sort on score and rank pages alike on every server."""
        scored = can_score(match)
        body: dict[str, Any] = {
            "query": translate(match),
            "sort": [{"_score": "desc"}, {"rank": "asc"}] if scored else [{"rank": "asc"}],
            "size": limit,
            "_source": ["document"],
            "track_total_hits": False,
        }
        if after:
            body["search_after"] = [after.score, after.rank] if scored else [after.rank]
        else:
            body["from"] = offset
        with self._noticing_swaps():
            found = self._connection.search(self._index, body, patience)["hits"]["hits"]
        hits = [Hit(document_of(hit), hit["sort"][0] if scored else 0.0) for hit in found]
        return hits, found[-1]["sort"][-1] if found else 0

    def count(self, match: Match, prefix: str = "", covers: bool = False) -> tuple[int, dict[str, int]]:
        return self._count(match, prefix, _MAX_BUCKETS)

    def commonest(self, match: Match, prefix: str, limit: int) -> list[tuple[str, int]]:
        return list(self._count(match, prefix, limit)[1].items())

    def _count(self, match: Match, prefix: str, limit: int) -> tuple[int, dict[str, int]]:
        body: dict[str, Any] = {"query": translate(unscored(match)), "size": 0, "track_total_hits": True}
        if prefix:
            pattern = re.sub(r"(\W)", r"\\\1", prefix) + ".*"
            terms = {"field": "counted", "include": pattern, "size": limit, "shard_size": _MAX_BUCKETS}
            body["aggs"] = {"counted": {"terms": terms}}
        with self._noticing_swaps():
            reply = self._connection.search(self._index, body, READ_PATIENCE)
        buckets = reply["aggregations"]["counted"]["buckets"] if prefix else []
        return reply["hits"]["total"]["value"], {bucket["key"]: bucket["doc_count"] for bucket in buckets}

    def ordered(self, match: Match, number: str, descending: bool, limit: int, offset: int = 0) -> list[Document]:
        order = [{number: "desc" if descending else "asc"}, {"rank": "asc"}]
        body = {"query": translate(unscored(match)), "sort": order, "size": limit, "from": offset}
        body |= {"_source": ["document"], "track_total_hits": False}
        with self._noticing_swaps():
            return list(map(document_of, self._connection.search(self._index, body, READ_PATIENCE)["hits"]["hits"]))

    def count_each(self, match: Match, parts: Sequence[Match]) -> Tally:
        """An aggregation tries each part on each match, so among many matches it is quicker to search for each part."""
        match, parts = unscored(match), [unscored(part) for part in parts]
        total = self.count(match)[0]
        if not (total and parts):
            return Tally(total, [0] * len(parts), total)
        if total * len(parts) > _MOST_TRIED:
            *in_each, in_any = self._search_each(match, [*parts, any_of(parts)])
            return Tally(total, in_each, total - in_any)
        filters = {"filters": list(map(translate, parts)), "other_bucket": True}
        body = {"query": translate(match), "size": 0, "track_total_hits": True, "aggs": {"parts": {"filters": filters}}}
        with self._noticing_swaps():
            reply = self._connection.search(self._index, body, READ_PATIENCE)
        *in_each, in_none = (bucket["doc_count"] for bucket in reply["aggregations"]["parts"]["buckets"])
        return Tally(reply["hits"]["total"]["value"], in_each, in_none)

    def _search_each(self, match: Match, parts: Sequence[Match]) -> list[int]:
        counts = []
        for batch in chunked(parts, _SEARCHES_AT_A_TIME):
            queries = (translate(part if match == EVERYTHING else AllOf((match, part))) for part in batch)
            bodies = [{"query": query, "size": 0, "track_total_hits": True} for query in queries]
            with self._noticing_swaps():
                replies = self._connection.search_each(self._index, bodies, READ_PATIENCE)
            counts += [reply["hits"]["total"]["value"] for reply in replies]
        return counts

    def having(self, ids: Sequence[str], marks: tuple[Mark, ...]) -> dict[str, list[Mark]]:
        """Reading the entries takes the server far less time than answering a named query for each mark."""
        own, wanted = {server_id(id): id for id in ids}, MarkReader(marks)
        with self._noticing_swaps():
            docs = get_many(self._connection, self._index, list(own), wanted.fields, READ_PATIENCE) if marks else ()
            return {own[doc["_id"]]: found for doc in docs if (found := wanted.found_in(doc["_source"]))}

    def get(self, ids: Sequence[str]) -> dict[str, Document]:
        patience = READ_PATIENCE if len(ids) == 1 else None
        with self._noticing_swaps():
            found = get_many(self._connection, self._index, [server_id(id) for id in ids], "document", patience)
            return {document.id: document for document in map(document_of, found)}

    def scan(self, part: int = 0, parts: int = 1, match: Match | None = None) -> Iterator[Document]:
        """Needs no scroll or point in time, so it outlives a restart of the server."""
        ranks = share_of_ranks(part, parts)
        match, start = unscored(match or EVERYTHING), ranks.start
        while start < ranks.stop:
            hits, last = self._page(AllOf((match, Between("rank", start, ranks.stop - 1))), _STEP, 0, None, None)
            yield from (hit.document for hit in hits)
            start = last + 1 if len(hits) == _STEP else ranks.stop

    @contextmanager
    def _noticing_swaps(self) -> Iterator[None]:
        """An index that is deleted under a search fails it in many ways; the manifest tells whether it was that."""
        try:
            yield
        except Refused as error:
            if error.kind == "index_not_found_exception":
                fault = f"the index {self._index} is missing, unless a rebuild has just replaced it"
                raise damaged_error(str(self._connection), fault) from error
            if error.status == 404 or error.status >= 500:
                raise GenerationGone(str(error)) from error
            raise


def get_many(
    connection: Connection, index: str, ids: Sequence[str], fields: str, patience: float | None, step: int = _STEP
) -> Iterator[dict[str, Any]]:
    """The documents that exist. One that could not be read is an error, never taken for absent."""
    for start in range(0, len(ids), step):
        body = {"ids": ids[start : start + step]}
        waits = pauses(connections.WRITE_PATIENCE if patience is None else patience)
        while True:
            docs = connection.request("POST", f"/{index}/_mget", body, patience, _source_includes=fields)["docs"]
            error = next((doc["error"] for doc in docs if "error" in doc), None)
            if error is None:
                break
            kind, reason = describe_error(error)
            status = 404 if kind == "index_not_found_exception" else 503
            if status == 404 or (wait := next(waits, None)) is None:
                raise Refused(f"Cannot read from {connection}: {reason}", status, kind)
            time.sleep(wait)
        yield from (doc for doc in docs if doc["found"])
