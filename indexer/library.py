"""The writing interface to a collection, for the command line, the server and Python programs."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from copy import copy
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from annotator.errors import PicdexError
from indexer.fetching import failing_the_run
from indexer.operations import (
    checking,
    extraction,
    indexing,
    rebuilding,
    saved_views,
    seeing,
    views,
    withdrawal,
)
from indexer.operations.correcting.storing import LoadModels, correct
from indexer.operations.update import Update
from indexer.options import Choices, IndexOptions, Sighting, Summary
from indexer.record import Piece, Reject
from indexer.runtime.cluster import Cluster, ignore
from indexer.runtime.run import Run
from indexer.runtime.scratch import Scratch, scratch_folder
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.pictures.uploads import thumbnail_of
from indexer.sources.plan import plan
from search_api.collection import Collection
from search_api.corrections.change import Change
from search_api.replies import Image
from search_api.service import Progress
from search_api.stores.address import open_store
from search_api.stores.base import Store, StoreDamaged, StoreLocked
from taxonomy.recipe import Recipe
from taxonomy.view import DEFAULT_VIEW, View

WAITING = "waiting for another change to the store"
CORRECTION_PATIENCE = 10.0  # seconds; enough for a step of `enrich --watch`, or for another correction
SEEING_PATIENCE = 600.0  # nobody may be there to run it again
_LOCK_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Execution:
    """Where the work is done, and who hears of it."""

    workers: int | None = None  # None: all cores for a large job, no cluster for a small one; 0: no cluster
    scheduler: str = ""
    scratch: str = ""  # an fsspec address; with `scheduler`, one that the workers reach too
    progress: Progress = ignore
    on_reject: Callable[[Reject], None] = ignore
    sees: bool = True  # False leaves the pictures to a later call of `Library.see`


class Library:
    """Every method is one change, made under the store's lock. A view that is a saved query changes without it."""

    def __init__(self, store: str | Store, execution: Execution | None = None) -> None:
        self.store = open_store(store) if isinstance(store, str) else store
        self.execution = execution or Execution()
        self._collection = Collection(self.store)
        self._parts = saved_views.Parts(self.store)

    def under(self, execution: Execution) -> "Library":
        """The same library, with what it has loaded, for work that is done or reported otherwise."""
        other = copy(self)
        other.execution = execution
        return other

    def index(
        self, sources: Sequence[str], options: IndexOptions | None = None, reading: ReadOptions | None = None
    ) -> Summary:
        options = options or IndexOptions()
        with self._update(options.dry_run) as update:
            reading = structs.replace(
                reading or ReadOptions(), include=options.choices.applied_to(update.before).include
            )
            update.cluster.require([*sources, reading.images])
            spool = (update.folder / "input").address
            pieces = plan(sources, reading, update.cluster.capacity, spool, indexing.memory_of(update))
            summary = indexing.ingest(update, pieces, options, self.execution.on_reject)
        return self._with_pictures(summary, options.dry_run)

    def ingest(self, pieces: Sequence[Piece], options: IndexOptions | None = None) -> Summary:
        options = options or IndexOptions()
        with self._update() as update:
            summary = indexing.ingest(update, pieces, options, self.execution.on_reject)
        return self._with_pictures(summary, options.dry_run, may_refit=options.refit is not False)

    def rebuild(self, choices: Choices | None = None, source: Store | None = None, replace: bool = False) -> Summary:
        """Refits from stored texts alone: this store's or, to copy a collection here, those of `source`.

        Of a damaged store it saves what is left, and the summary names what is lost.
        """
        with self._update(mending=source is None) as update:
            if source and update.before and not replace:
                raise PicdexError(f"{self.store} holds a collection already: add --replace to give it up")
            summary = rebuilding.rebuild(update, choices, source)
        return self._with_pictures(summary)

    def see(self, may_refit: bool = True) -> Sighting:
        """Looks at the pictures that the collection has not seen, if it uses pixels. Only filing them is locked.

        A run does this once its text is published. If the model cannot be had, the result says why.
        Without `may_refit`, only a collection's first pictures refit it.
        """
        if not seeing.is_due(self.store):
            return Sighting()
        try:
            settings = seeing.pinned_settings(self.store, self.execution.progress)
        except PicdexError as error:
            return Sighting(obstacle=str(error))
        with _working(self.execution, None) as (_, cluster):
            seeing.look(self.store, settings, cluster, self.execution.progress)
        with self._update(patience=SEEING_PATIENCE) as update:
            return seeing.file_seen(update, settings, may_refit)

    def search_by_picture(self, picture: bytes, view: str = DEFAULT_VIEW, limit: int = 12) -> list[Image]:
        """The images that look like a picture file's bytes. It changes nothing. Raises BadQuery or NotFound."""
        return self._collection.like(thumbnail_of(picture), view, limit)

    def _with_pictures(self, summary: Summary, dry_run: bool = False, may_refit: bool = True) -> Summary:
        if self.execution.sees and not dry_run:
            summary.pictures = self.see(may_refit)
        return summary

    def delete(self, ids: Sequence[str]) -> list[str]:
        """Returns the ids that were there."""
        with self._update() as update:
            return withdrawal.delete(update, ids)

    def block(
        self,
        images: Sequence[str] = (),
        sites: Sequence[str] = (),
        confirm: withdrawal.Confirm | None = None,
        only_ids: bool = False,
    ) -> withdrawal.Blocked:
        """Refuses to take images that were not named, or most of the collection, unless `confirm` agrees."""
        with self._update() as update:
            return withdrawal.block(update, images, sites, confirm, only_ids)

    def unblock(self, images: Sequence[str] = (), sites: Sequence[str] = ()) -> None:
        with self._update() as update:
            withdrawal.unblock(update, images, sites)

    def correct(self, changes: Mapping[str, Change], load: LoadModels | None = None) -> int:
        """Makes each image's change, given by its id, or none if one is wrong. Returns how many images it altered."""
        with self._update(patience=CORRECTION_PATIENCE) as update:
            return correct(update, changes, load)

    def create_views(self, recipes: Mapping[str, Recipe], replace: bool = False) -> None:
        if rest := saved_views.create(self._parts, recipes, replace, self.execution.progress):
            views.refuse_visitors(rest)
            with self._update() as update:
                views.create(update, rest, replace)

    def edit_view(self, name: str, edit: Callable[[View], View]) -> None:
        """`edit` may be called more than once, and only its last result counts."""
        if not saved_views.edit(self._parts, name, edit, self.execution.progress):
            views.refuse_visitors([name])
            with self._update() as update:
                views.edit(update, name, edit)

    def delete_view(self, name: str) -> None:
        if not saved_views.delete(self._parts, name):
            with self._update() as update:
                views.delete(update, name)

    @contextmanager
    def _update(self, dry_run: bool = False, mending: bool = False, patience: float = 0) -> Iterator[Update]:
        execution = self.execution
        self._parts.sample.cache_clear()  # a run needs its memory
        lock, name = (nullcontext(), None) if dry_run else (self._lock(mending, patience), str(self.store))
        with lock, _working(execution, name) as (folder, cluster):
            before = None
            with suppress(StoreDamaged) if mending else nullcontext():
                before = self.store.manifest()
            if before and not mending:
                checking.refuse_if_damaged(self.store, before)
            yield Update(self.store, folder, cluster, execution.progress, before)

    @contextmanager
    def _lock(self, mending: bool, patience: float) -> Iterator[None]:
        """Raises StoreLocked if another change still holds it after `patience` seconds."""
        deadline = time.monotonic() + patience
        with ExitStack() as held:
            while True:
                try:
                    held.enter_context(self.store.lock(mending))
                    break
                except StoreLocked:
                    if time.monotonic() >= deadline:
                        raise
                self.execution.progress(WAITING, 0, 1)
                time.sleep(_LOCK_POLL_SECONDS)
            yield


@contextmanager
def _working(execution: Execution, store: str | None) -> Iterator[tuple[Scratch, Cluster]]:
    with (
        failing_the_run(),
        scratch_folder(execution.scratch, store, shared=bool(execution.scheduler)) as folder,
        Cluster(execution.workers, execution.scheduler, folder, execution.progress) as cluster,
    ):
        yield folder, cluster


def extract(
    sources: Sequence[str],
    on_image: Callable[[dict[str, Any]], None],
    reading: ReadOptions | None = None,
    execution: Execution | None = None,
    strict: bool = False,
) -> Summary:
    """Hands over each content image of each page as a record, without a store or a model."""
    execution = execution or Execution()
    with _working(execution, None) as (folder, cluster):
        cluster.require([*sources, reading.images if reading else ""])
        run = Run(folder / "run", cluster, execution.progress)
        pieces = plan(sources, reading or ReadOptions(), cluster.capacity, (folder / "input").address)
        content = extraction.extract(run, pieces)
        summary = indexing.summarise(run, execution.on_reject)
        summary.images = len(content)
        indexing.check_rejects(run, summary, strict)
        for line in extraction.lines_of(run, content):
            on_image(line)
        return summary
