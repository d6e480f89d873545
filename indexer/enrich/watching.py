"""Follows an index: enriches what is written to it as it comes, and all of it now and then."""

import time
from collections.abc import Iterator
from dataclasses import replace
from threading import Event

from msgspec import Struct, structs

from annotator.errors import PicdexError
from indexer.enrich.annotating import Enricher
from indexer.enrich.enriching import Part, Report, basis_of, enrich
from indexer.enrich.feed import MOST_CHANGES, Feed
from indexer.enrich.syncing import EnrichOptions, NeedsWholeRun, document_id
from indexer.enrich.target import Target
from indexer.library import Library
from search_api.schema.corrections import CORRECTED
from search_api.search.snapshot import Snapshot
from search_api.stores.base import StoreLocked
from search_api.stores.match import Label


class Timing(Struct, frozen=True):
    poll_seconds: float = 1.0
    longest_pause: float = 10.0  # after failures
    # A whole run notices deletions, and whatever the feed has missed.
    least_seconds_between_runs: float = 60.0
    share_of_time_in_runs: float = 0.05


TIMING = Timing()


class Watcher:
    """It keeps no state but the store's, so it can be killed and started again at any time."""

    def __init__(self, target: Target, library: Library, options: EnrichOptions, timing: Timing = TIMING) -> None:
        self._target, self._library, self._options, self._timing = target, library, options, timing
        self._enricher = Enricher(library.store)
        self._feed: Feed | None = None  # None while a whole run is owed
        self._whole_run: Report | None = None
        self._corrected: tuple[str, dict[str, tuple[str, object]]] = "", {}  # at a revision; by the images' ids
        self._next_run = 0.0
        self._waiting: set[str] = set()

    def catch_up(self, library: Library | None = None) -> Report:
        """A whole run. Only the first may refit, drop most images, or ask again for pictures that failed."""
        self._feed, start = None, time.monotonic()
        feed = Feed(self._target.connection)
        if self._library.store.manifest():
            self._enricher.collection.answer(self._newly_corrected)
        report = enrich(self._target, library or self._library, self._options, self._enricher)
        fetch = self._options.fetch and structs.replace(self._options.fetch, retries_stored=False)
        self._options = structs.replace(self._options, refit=False, force=False, fetch=fetch)
        self._feed, self._whole_run, self._waiting = feed, report, set()
        rest = (time.monotonic() - start) / self._timing.share_of_time_in_runs
        self._next_run = time.monotonic() + max(self._timing.least_seconds_between_runs, rest)
        return report

    def follow(self, stop: Event | None = None) -> Iterator[Report | PicdexError]:
        """Each step that is taken, and each failure, after which it tries again. Ends only when `stop` is set."""
        stop, pause = stop or Event(), self._timing.poll_seconds
        while not stop.wait(pause):
            try:
                yield from self._step()
                pause = self._timing.poll_seconds
            except StoreLocked:
                pass
            except PicdexError as error:
                pause = min(pause * 2, self._timing.longest_pause)
                yield error

    def _step(self) -> Iterator[Report]:
        feed, last, collection = self._feed, self._whole_run, self._enricher.collection
        if not (feed and last) or (changed := feed.changed_ids()) is None:
            yield self.catch_up()
            return
        self._waiting |= changed
        self._waiting |= collection.answer(self._newly_corrected)
        if collection.answer(lambda now: basis_of(now, now.view(last.view))) != last.basis:
            self._next_run = 0.0  # a block, an edited view or a refit
        if len(self._waiting) > MOST_CHANGES:
            self._next_run = 0.0
        elif self._waiting:
            # Starting workers would take longer than the work.
            alone = Library(self._library.store, replace(self._library.execution, workers=0, scheduler=""))
            part = Part(sorted(self._waiting), feed.pass_over)
            try:
                report = enrich(self._target, alone, self._options, self._enricher, part)
            except NeedsWholeRun:
                self._next_run = 0.0
            else:
                self._waiting = set()
                yield report
        if time.monotonic() >= self._next_run:
            yield self.catch_up()

    def _newly_corrected(self, now: Snapshot) -> set[str]:
        """The ids of the documents whose corrections were made, changed or undone since the last call."""
        revision, before = self._corrected
        if revision == now.manifest.revision:
            return set()
        after: dict[str, tuple[str, object]] = {
            image.id: (document_id(image), image.corrections) for image in now.reader.scan(match=Label(CORRECTED))
        }
        self._corrected = now.manifest.revision, after
        return {each[0] for id, each in (before | after).items() if before.get(id) != after.get(id)}
