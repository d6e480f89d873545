"""One change to a store, from taking its lock to publishing, and clearing what is no longer used."""

import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import numpy as np
from more_itertools import chunked
from msgspec import json, msgpack, structs

from indexer.operations import saved_views
from indexer.pipeline import embeddings, fitting, merging, packed
from indexer.pipeline.correcting.carrying import with_chosen_classes
from indexer.pipeline.filing import THUMBNAILS_IN_USE, AnnotateAndFile
from indexer.pipeline.identity import Generation
from indexer.pipeline.merging import DOCUMENTS, STALE_PICTURES, THUMBNAILS
from indexer.pipeline.packed import Packed
from indexer.runtime.cluster import Cluster
from indexer.runtime.memory import run_and_free_memory
from indexer.runtime.run import Run, Task
from indexer.runtime.scratch import Scratch, short_hash
from indexer.runtime.spill import Partition, Spill, hash_of
from search_api.query import NoCollection
from search_api.schema.manifest import Manifest
from search_api.schema.migration import upgraded
from search_api.service import Progress
from search_api.stores.base import MODEL_PREFIX, TABLE_PREFIX, Store, StoreDamaged, StoreUnavailable

FILING = "cutting and filing"
MANIFEST_COPY_PREFIX = "manifest-"
TYPICAL_RECORD_BYTES = 300
LONG_RUN = 500_000  # images, for which fresh workers, without what fitting left in memory, are worth their start


@dataclass(frozen=True)
class Update:
    """The caller holds the store's lock. Until `publish`, readers see nothing of a new generation."""

    store: Store
    folder: Scratch
    cluster: Cluster
    progress: Progress
    before: Manifest | None  # as published when the lock was taken

    @property
    def manifest(self) -> Manifest:
        if self.before is None:
            raise NoCollection(f"{self.store} holds no collection yet: run `picdex index` first")
        return self.before

    @property
    def live(self) -> Generation:
        return Generation(self.store, self.manifest.generation)

    def previous_models(self) -> Packed | None:
        """What a refit starts from. Only where no image is left may it go on without a lost part."""
        if self.before is None:
            return None
        read = packed.fetch if self.before.generation in self.store.generations() else packed.salvage
        return read(self.store, self.before)

    def out_of_reach(self, store: Store) -> bool:
        """Whether tasks that touch this store must run in the client."""
        return bool(self.cluster.scheduler) and not store.is_server

    def start(self, *intent: object) -> "StartedUpdate":
        """Begins to write documents. Resumes a killed run with the same intent, input and store; clears others."""
        # The killed run may have marked the store with the present format already.
        name = "run-" + short_hash(msgpack.encode([intent, self.before and upgraded(self.before)]))
        for other in self.folder.names() - {name}:
            if other.startswith("run-"):
                (self.folder / other).remove()
        run = Run(self.folder / name, self.cluster, self.progress)
        token = run.once("token", str, partial(secrets.token_hex, 6))
        # Noted, since by the time a run resumes, its own writes are in the count.
        count = run.once("count", int, self._count)
        self._drop_generations(keep={token, self.before.generation if self.before else ""})
        return StartedUpdate(self.store, self.folder, self.cluster, self.progress, self.before, run, token, count)

    def publish(self, manifest: Manifest) -> None:
        manifest = structs.replace(manifest, revision=secrets.token_hex(8))
        # A copy among the blobs outlives the manifest's loss, and with it the blocks and the owner's choices.
        copy = f"{MANIFEST_COPY_PREFIX}{time.time_ns():020}"
        self.store.put_blobs({copy: json.encode(manifest)})
        self.store.publish(manifest)
        self.store.delete_blobs(set(self.store.blob_names(MANIFEST_COPY_PREFIX)) - {copy})
        self._drop_generations(keep={manifest.generation})
        self.store.delete_blobs(set(self.store.blob_names(MODEL_PREFIX)) - packed.blob_names(manifest))
        if self.before and self.before.embedding_tables:
            self.store.delete_blobs(set(self.store.blob_names(TABLE_PREFIX)) - set(manifest.embedding_tables))

    def _count(self) -> int:
        try:
            return self.live.count() if self.before else 0
        except StoreDamaged:  # a run that replaces the images needs none of them, and any other fails as it reads
            return 0

    def _drop_generations(self, keep: set[str]) -> None:
        for generation in set(self.store.generations()) - keep:
            self.store.drop(generation)


@dataclass(frozen=True)
class StartedUpdate(Update):
    """An update with a resumable run. `kept_views` are those in which the stored filings still hold."""

    run: Run
    token: str  # names the new generation, if one is written
    count_before: int

    def read_back(self, source: Generation, count: int, kept_views: frozenset[str] = frozenset()) -> Spill:
        """All documents of a collection; and their thumbnails, if it is in another store."""
        self.cluster.expect(count * TYPICAL_RECORD_BYTES)
        parts = count // merging.DOCUMENTS_A_PART + 1
        read = merging.ReadStore(source, parts, with_thumbnails=source.store is not self.store, kept_views=kept_views)
        return self.run.stage("reading the store", read, range(parts), self.out_of_reach(source.store))[DOCUMENTS]

    def refit(self, documents: Spill, count: int, manifest: Manifest, previous: Packed | None) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        fitted = structs.replace(manifest, fitted_at=now, fitted_on=count, changed_since_fit=0)
        self._expect_filing(documents)
        asked = saved_views.public_terms(self.store, previous) if manifest.settings.pixel_revision else []
        fit = partial(fitting.fit, self.run.scratch, documents, manifest.settings, previous, asked=asked)

        def fitted_models() -> Packed:
            models = self.fit_on_one_worker("fitting words", fit, count)
            return saved_views.taken_out(self.store, with_chosen_classes(models, previous, manifest.corrected))

        models = self._models(fitted_models)
        unplaced = saved_views.before_refit(self.store, previous.lexicon if previous else b"")
        self._rewrite(documents, count, structs.replace(fitted, settings=packed.settings_of(models.words)), models)
        saved_views.after_refit(self.store, models, unplaced, self.progress)

    def chosen_encoder(self) -> str:
        """The published collection's encoder, if a fit chose it for its language."""
        manifest = self.store.manifest()
        return manifest.settings.encoder if manifest and manifest.settings.encoder_chosen_by == "language" else ""

    def fit_on_one_worker(self, stage: str, fit: Callable[[Progress], Packed], images: int) -> Packed:
        self.cluster.start(self.progress)
        self.progress(stage, 0, 1)
        models = self.cluster.run_alone(partial(run_and_free_memory, fit), self.progress, fitting.warm_up)
        self.progress(stage, 1, 1)
        if images >= LONG_RUN:
            self.cluster.close()
        return models

    def refile(self, make_models: Callable[[], Packed], changed: Iterable[str]) -> None:
        """Writes every image again, filed anew in the changed views."""
        kept_views = frozenset(self.manifest.views).difference(changed)
        self.cluster.expect(self.count_before * TYPICAL_RECORD_BYTES)
        models = self._models(lambda: saved_views.taken_out(self.store, make_models()))
        kept_views = kept_views.intersection(models.views)
        documents = self.read_back(self.live, self.count_before, kept_views)
        self._rewrite(documents, self.count_before, self.manifest, models, kept_views)
        saved_views.forget(self.store, models.views)

    def _rewrite(
        self, documents: Spill, count: int, manifest: Manifest, models: Packed, kept_views: frozenset[str] = frozenset()
    ) -> None:
        """Writes a whole new generation aside, checks it, and swaps."""
        if self.store.is_server and self.token not in self.store.generations():
            self.run.forget(FILING)
        self._write(documents, self.token, manifest.public, kept_views)
        found = Generation(self.store, self.token).count()
        if found != count:
            self.run.scratch.remove()
            raise StoreUnavailable(f"{self.store} took {found:,} of {count:,} images, so nothing changed: run again")
        manifest = structs.replace(upgraded(manifest), generation=self.token, has_facets=True)
        manifest = structs.replace(manifest, embedding_tables=self._save_embeddings(()))
        self.publish(packed.save(self.store, models, manifest))
        self._keep_only(merging.THUMBNAIL_PREFIX, self.run.spilled(THUMBNAILS_IN_USE))
        if manifest.embedding_tables:  # until then, those that a stopped run has computed must stay
            self._keep_only(embeddings.EMBEDDING_PREFIX, self.run.spilled(embeddings.EMBEDDINGS_IN_USE))

    def amend(self, documents: Spill, manifest: Manifest) -> None:
        """Adds to the live generation with the stored model, at a cost in proportion to the change."""
        if documents:
            self._models(partial(packed.fetch, self.store, self.manifest))
            self._write(documents, manifest.generation, manifest.public)
            manifest = structs.replace(
                upgraded(manifest), embedding_tables=self._save_embeddings(manifest.embedding_tables)
            )
        stale = list(self.run.spilled(STALE_PICTURES))
        manifest = embeddings.without_rows(self.store, manifest, stale)
        self.publish(structs.replace(manifest, changed_since_fit=manifest.changed_since_fit + len(documents)))
        self.store.delete_blobs(each.thumbnail for each in stale)
        if stale and (revision := manifest.settings.pixel_revision):
            names = {embeddings.embedding_name(each, revision) for each in stale}
            # A picture may only have passed to another image of this run.
            self.store.delete_blobs(names.difference(self.run.spilled(embeddings.EMBEDDINGS_IN_USE)))

    def _save_embeddings(self, tables: tuple[str, ...]) -> tuple[str, ...]:
        return embeddings.extend_tables(self.store, tables, self.run.spilled(embeddings.TABLE_ROWS))

    def _models(self, make: Callable[[], Packed]) -> Packed:
        return self.run.once(f"models-{self.token}", Packed, make)

    def _expect_filing(self, documents: Spill) -> None:
        """Sizes the cluster anew for these documents: a large input may have held few images."""
        self.cluster.expect(max(len(documents) * TYPICAL_RECORD_BYTES, documents.size // 4))

    def _write(
        self, documents: Spill, generation: str, public: tuple[str, ...], kept_views: frozenset[str] = frozenset()
    ) -> None:
        if self.before and self.before != upgraded(self.before):
            self.store.publish(upgraded(self.before))
        self._expect_filing(documents)
        # Never noted as done for good: a failed first run takes its blobs away with it.
        self.run.forget("saving thumbnails")
        thumbnails = self.run.total[THUMBNAILS].partitions()
        save = partial(_save_thumbnails, self.store)
        self.run.stage("saving thumbnails", save, thumbnails, self.out_of_reach(self.store))
        with self.store.writer(generation) as writer:
            work = AnnotateAndFile(f"models-{self.token}", writer.ship, kept_views, public)
            self.run.stage(FILING, work, documents.partitions(), accept=writer.accept)
            self.progress("committing", 0, 1)
            self.cluster.close()  # the store's last merge needs memory too
            writer.commit()
        self.progress("committing", 1, 1)

    def _keep_only(self, prefix: str, in_use: Iterable[str]) -> None:
        wanted = np.fromiter(map(hash_of, in_use), np.uint64)
        unused = []
        for batch in chunked(self.store.blob_names(prefix), 500_000):
            used = np.isin(np.fromiter(map(hash_of, batch), np.uint64), wanted)
            unused += [batch[index] for index in np.flatnonzero(~used)]
        self.store.delete_blobs(unused)


def _save_thumbnails(store: Store, task: Task, partition: Partition) -> None:
    store.put_blobs(dict(task.read(THUMBNAILS, partition)))
