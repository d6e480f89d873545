"""Changes picdex's field in the user's documents: at a limited rate, and never over an edit of theirs."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from more_itertools import chunked
from msgspec import Struct, json

from indexer.enrich.field.mapping import FIELD
from indexer.enrich.field.values import digest, is_foreign
from indexer.enrich.indices import check_versions
from indexer.enrich.ledger import Change
from indexer.enrich.reading import DocumentReader, words_digest
from indexer.enrich.target import Hit, Target, state_of
from indexer.record import Place, Record, Reject
from search_api.stores.base import StoreUnavailable
from search_api.stores.elastic import bulk

BATCH_SIZE = 500
ATTEMPTS = 3

_OVERTAKEN = (404, 409)
_REMOVE = {"script": {"source": f"ctx._source.remove('{FIELD}')"}}
_BLANK = {"doc": {FIELD: None}}


class WriteOptions(Struct, frozen=True, kw_only=True):
    rate: float = 500  # documents a second
    bump_versions: bool = False  # write although versions are external


class Written(Struct):
    written: int = 0
    removed: int = 0
    overtaken: int = 0  # edited or deleted since they were read, and so left to the next run
    refused: int = 0


class Pace:
    """Spreads writes evenly. Time in which nothing was written is not made up for."""

    def __init__(self, rate: float) -> None:
        self._rate, self._due = rate, 0.0

    def wait(self) -> None:
        time.sleep(max(0.0, self._due - time.monotonic()))

    def spend(self, writes: int) -> None:
        self._due = max(self._due, time.monotonic()) + writes / self._rate


@dataclass
class Writer:
    target: Target
    reader: DocumentReader | None  # None if values are only removed
    options: WriteOptions
    on_reject: Callable[[Reject], None]
    on_written: Callable[[list[Hit]], None] = lambda _: None
    on_settled: Callable[[list[int]], None] = lambda _: None  # the new states of those that nobody else had changed
    counts: Written = field(default_factory=Written)

    def __post_init__(self) -> None:
        self._pace = Pace(self.options.rate)
        self._removal: dict[str, Any] = _REMOVE

    def apply(self, changes: Iterable[Change], progress: Callable[[int], None]) -> Written:
        done = 0
        for _, in_one_index in groupby(changes, key=lambda change: change.address.index):
            for batch in chunked(in_one_index, max(1, min(BATCH_SIZE, int(self.options.rate / 2)))):
                self._apply_batch(batch)
                done += len(batch)
                progress(done)
        return self.counts

    def _apply_batch(self, changes: list[Change]) -> None:
        for attempt in range(ATTEMPTS):
            self._pace.wait()
            due = self._still_due(changes, was_sent=attempt > 0)
            changes = self._send(due) if due else []
            if not changes:
                return
        self.counts.overtaken += len(changes)

    def _still_due(self, changes: Sequence[Change], was_sent: bool) -> list[tuple[Change, Hit]]:
        """Looks at each document just before it is written, also since a write would make a dropped index anew."""
        source = self.reader.source_filter if self.reader else [FIELD]
        hits = self.target.get([change.address for change in changes], source)
        due = []
        for change, hit in zip(changes, hits, strict=True):
            value = hit and hit.get("_source", {}).get(FIELD)
            if hit is None or (change.value and not self._has_same_words(hit, change)):
                self.counts.overtaken += 1
            elif is_foreign(value):
                if change.value:
                    self._refuse(change, f"it has a value of its own under {FIELD}")
            elif digest(value) != digest(change.value):
                due.append((change, hit))
            elif was_sent:  # the write went through, though its answer was lost
                self._count(change)
        check_versions((hit for _, hit in due), self.options.bump_versions)
        return due

    def _has_same_words(self, hit: Hit, change: Change) -> bool:
        record = self.reader.read(hit, hit["_id"])[0] if self.reader else None
        return isinstance(record, Record) and words_digest(record.texts, record.image_url) == change.words

    def _send(self, due: Sequence[tuple[Change, Hit]]) -> list[Change]:
        """Returns the changes to try again."""
        self._pace.spend(len(due))
        actions = (self._action(change, hit) for change, hit in due)
        done: list[Hit] = []
        refused = bulk.send(self.target.connection, actions, due[0][0].address.index, done.append)
        failures = {each.id: each for each in refused}
        edited = {hit["_id"] for change, hit in due if state_of(hit) != change.state}
        self.on_settled([state_of(hit) for hit in done if hit["_id"] not in edited])
        self.on_written(done)
        used_script = self._removal is _REMOVE
        again, refused_before = [], self.counts.refused
        for change, _ in due:
            failure = failures.get(change.address.id)
            if failure is None:
                self._count(change)
            elif failure.status in _OVERTAKEN:
                again.append(change)
            elif failure.status == 400 and change.value is None and used_script:
                self._removal = _BLANK  # scripts may be turned off, and are refused beside a semantic_text field
                again.append(change)
            else:
                self._refuse(change, failure.reason)
        if self.counts.refused - refused_before == len(due) > 1:
            raise StoreUnavailable(f"{self.target} refused all of {len(due)} writes: {failures.popitem()[1].reason}")
        return again

    def _action(self, change: Change, hit: Hit) -> bytes:
        head = {"_id": change.address.id, "if_seq_no": hit["_seq_no"], "if_primary_term": hit["_primary_term"]}
        if change.address.routing:
            head["routing"] = change.address.routing
        body = {"doc": {FIELD: change.value}} if change.value else self._removal
        return json.encode({"update": head}) + b"\n" + json.encode(body) + b"\n"

    def _count(self, change: Change) -> None:
        self.counts.written += change.value is not None
        self.counts.removed += change.value is None

    def _refuse(self, change: Change, reason: str) -> None:
        self.counts.refused += 1
        self.on_reject(Reject(Place(str(change.address)), f"not written: {reason}"))
