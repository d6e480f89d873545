"""Bulk writes that are bounded in bytes and sent again while a fault may pass."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, json

from search_api.stores.base import StoreUnavailable
from search_api.stores.elastic import connection as connections
from search_api.stores.elastic.connection import PASSING_FAULTS, Connection, Refused, describe_error, pauses

MAX_BYTES = 5_000_000
_ONLY_FAULTS = "errors,items.*.status,items.*._id,items.*.error"


class Failure(Struct):
    id: str
    status: int
    reason: str


def action(verb: str, id: str, source: object = None) -> bytes:
    head = json.encode({verb: {"_id": id}}) + b"\n"
    return head if source is None else head + json.encode(source) + b"\n"


def send(connection: Connection, actions: Iterable[bytes], index: str = "", **params: Any) -> list[Failure]:
    """Each action is its one or two lines of NDJSON, and names its id. Returns those that were finally refused."""
    path = f"/{index}/_bulk" if index else "/_bulk"
    failures: list[Failure] = []
    for batch in _batches(actions):
        failures += _send_batch(connection, path, batch, params)
    return failures


def send_all(connection: Connection, actions: Iterable[bytes], index: str, **params: Any) -> None:
    """Fails at the first batch with a refusal."""
    for batch in _batches(actions):
        if failures := send(connection, batch, index, **params):
            ids = ", ".join(repr(failure.id[:80]) for failure in failures[:5]) + ", ..." * (len(failures) > 5)
            raise StoreUnavailable(
                f"{connection} refused {len(failures)} of {len(batch)} writes ({ids}): {failures[0].reason}"
            )


def _batches(actions: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for lines in actions:
        if batch and size + len(lines) > MAX_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(lines)
        size += len(lines)
    if batch:
        yield batch


def _send_batch(connection: Connection, path: str, batch: list[bytes], params: dict[str, Any]) -> list[Failure]:
    refused: list[Failure] = []
    patience = connections.WRITE_PATIENCE
    waits = pauses(patience)
    while True:
        try:
            reply = connection.request("POST", path, b"".join(batch), patience, filter_path=_ONLY_FAULTS, **params)
        except Refused as error:
            if error.status != 413 or len(batch) == 1:
                raise
            halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]  # a gateway may take less than the server
            return refused + [failure for half in halves for failure in _send_batch(connection, path, half, params)]
        if not reply["errors"]:
            return refused
        wait = next(waits, None)
        again = []
        for lines, item in zip(batch, reply["items"], strict=True):
            (result,) = item.values()
            if "error" not in result:
                continue
            if result["status"] in PASSING_FAULTS and wait is not None:
                again.append(lines)
            else:
                refused.append(Failure(result.get("_id") or "", result["status"], describe_error(result["error"])[1]))
        if wait is None or not again:
            return refused
        time.sleep(wait)
        batch = again
