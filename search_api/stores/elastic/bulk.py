"""Writes entries in bulk requests, which are bounded in bytes and sent again while a fault may pass."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from more_itertools import constrained_batches
from msgspec import Struct, json

from search_api.schema.entries import Entry
from search_api.stores.base import StoreUnavailable
from search_api.stores.elastic import connection as connections
from search_api.stores.elastic.connection import TRANSIENT_STATUSES, Connection, Refused, describe_error, pauses
from search_api.stores.elastic.indices import write_alias
from search_api.stores.elastic.schema import server_id, source_of

MAX_BYTES = 5_000_000
_ONLY_FAULTS = "errors,items.*.status,items.*._id,items.*.error"
_FAULTS_AND_NUMBERS = f"{_ONLY_FAULTS},items.*._index,items.*._seq_no,items.*._primary_term"

OnDone = Callable[[dict[str, Any]], None]


class Failure(Struct):
    id: str
    status: int
    reason: str


def action(verb: str, id: str, source: object = None) -> bytes:
    head = json.encode({verb: {"_id": id}}) + b"\n"
    return head if source is None else head + json.encode(source) + b"\n"


def send(
    connection: Connection, actions: Iterable[bytes], index: str = "", on_done: OnDone | None = None, **params: Any
) -> list[Failure]:
    """Each action is its one or two lines of NDJSON, and names its id. Returns those that were finally refused.

    `on_done` hears of each of the others, with its new sequence number.
    """
    params["filter_path"] = _FAULTS_AND_NUMBERS if on_done else _ONLY_FAULTS
    path = f"/{index}/_bulk" if index else "/_bulk"
    failures: list[Failure] = []
    for batch in constrained_batches(actions, MAX_BYTES, strict=False):
        failures += _send_batch(connection, path, batch, params, on_done)
    return failures


def send_all(connection: Connection, actions: Iterable[bytes], index: str) -> None:
    """Writes to one of picdex's own indices. Raises StoreUnavailable at the first batch with a refusal."""
    for batch in constrained_batches(actions, MAX_BYTES, strict=False):
        if failures := send(connection, batch, write_alias(index), require_alias=True):
            ids = ", ".join(repr(failure.id[:80]) for failure in failures[:5]) + ", ..." * (len(failures) > 5)
            raise StoreUnavailable(
                f"{connection} refused {len(failures)} of {len(batch)} writes ({ids}): {failures[0].reason}"
            )


def _send_batch(
    connection: Connection, path: str, batch: Sequence[bytes], params: dict[str, Any], on_done: OnDone | None
) -> list[Failure]:
    refused: list[Failure] = []
    patience = connections.WRITE_PATIENCE
    waits = pauses(patience)
    while True:
        try:
            reply = connection.request("POST", path, b"".join(batch), patience, **params)
        except Refused as error:
            if error.status != 413 or len(batch) == 1:
                raise
            halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]  # a gateway may take less than the server
            return refused + [each for half in halves for each in _send_batch(connection, path, half, params, on_done)]
        if not (reply["errors"] or on_done):
            return refused
        wait = next(waits, None)
        again = []
        for lines, item in zip(batch, reply["items"], strict=True):
            (result,) = item.values()
            if "error" not in result:
                if on_done:
                    on_done(result)
                continue
            if result["status"] in TRANSIENT_STATUSES and wait is not None:
                again.append(lines)
            else:
                refused.append(Failure(result.get("_id") or "", result["status"], describe_error(result["error"])[1]))
        if wait is None or not again:
            return refused
        time.sleep(wait)
        batch = again


class ElasticWriter:
    def __init__(self, connection: Connection, index: str) -> None:
        self._connection = connection
        self._index = index
        self.ship = partial(_ship, connection, index)

    def accept(self, shipment: bytes) -> None:
        """The worker has done it all."""

    def delete(self, ids: Sequence[str]) -> None:
        actions = (action("delete", server_id(id)) for id in ids)
        send_all(self._connection, actions, self._index)

    def commit(self) -> None:
        """What the server has acknowledged is durable already."""
        refresh(self._connection, self._index)


def _ship(connection: Connection, index: str, entries: Sequence[Entry]) -> bytes:
    # Of two entries with one id only the last is sent, since a retry could put the first behind it.
    latest = {entry.document.id: entry for entry in entries}
    actions = (action("index", server_id(id), source_of(entry)) for id, entry in latest.items())
    send_all(connection, actions, index)
    return b""


def refresh(connection: Connection, index: str) -> None:
    # A refresh skips shards that are still starting without a word; a search waits for them or fails.
    connection.search(index, {"size": 0})
    if connection.request("POST", f"/{index}/_refresh").get("_shards", {}).get("failed"):
        raise StoreUnavailable(f"{connection} could not refresh {index}: check the cluster's health, then run again.")
