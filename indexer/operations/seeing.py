"""Looks at the pictures that the collection has not seen, once its text is published, and then files them again.

Looking may take hours, so it holds no lock, and each embedding is saved as it comes: a stopped run loses none.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from more_itertools import chunked, ilen
from msgspec import structs

from annotator.settings import DEFAULT_PIXEL_MEGABYTES, DEFAULT_PIXEL_MODEL, Settings
from indexer.operations.indexing import OUTGROWN_SHARE
from indexer.operations.update import Update
from indexer.options import Sighting
from indexer.pipeline.embeddings import attach_embeddings, embedding_name
from indexer.pipeline.identity import Generation
from indexer.pipeline.merging import DOCUMENTS, DOCUMENTS_A_BATCH, DOCUMENTS_A_PART, THUMBNAIL_PREFIX
from indexer.runtime.cluster import LARGE_JOB_BYTES, Cluster
from indexer.runtime.run import Task
from search_api.collection import Collection
from search_api.schema.document import Derived
from search_api.schema.entries import SEEN, UNSEEN
from search_api.schema.manifest import Manifest
from search_api.search.snapshot import Snapshot
from search_api.service import Progress
from search_api.stores.base import Store
from search_api.stores.match import EVERYTHING, Label, Match

LOOKING = "looking at pictures"
PICTURES_A_TASK = 16
PICTURES_FOR_WORKERS = 100  # fewer are seen in the time that workers take to start


def is_due(store: Store) -> bool:
    manifest = store.manifest()
    if not (manifest and manifest.settings.pixels):
        return False
    if not manifest.settings.pixel_revision:
        return any(store.blob_names(THUMBNAIL_PREFIX))
    return Collection(store).answer(lambda now: now.occurs(Label(UNSEEN)))


def pinned_settings(store: Store, progress: Progress) -> Settings:
    """The collection's, with the revision of its picture model, which is now ready. Raises PicdexError."""
    from annotator.vision.pixel_model import is_at_hand, load_pixel_model

    settings = Collection(store).manifest().settings
    size = f" ({DEFAULT_PIXEL_MEGABYTES} MB, once)" if settings.pixel_model == DEFAULT_PIXEL_MODEL else ""
    stage = "opening the picture model" if is_at_hand(settings) else f"downloading {settings.pixel_model}{size}"
    progress(stage, 0, 1)
    model = load_pixel_model(settings)
    model.prepare()
    progress(stage, 1, 1)
    return structs.replace(settings, pixel_revision=model.revision)


def look(store: Store, settings: Settings, cluster: Cluster, progress: Progress) -> None:
    """Saves an embedding for each distinct picture that lacks one. Workers need not reach the store."""

    def look_through(now: Snapshot) -> None:
        total, done = ilen(_lacking(store, now, settings)), 0
        if not total:
            return
        cluster.expect(LARGE_JOB_BYTES * total // PICTURES_FOR_WORKERS)
        cluster.start(progress)
        progress(LOOKING, 0, total)
        for _, (count, embeddings) in cluster.run(tasks(now)):
            store.put_blobs(embeddings)
            done += count
            progress(LOOKING, done, total)

    def tasks(now: Snapshot) -> Iterator[partial[tuple[int, dict[str, bytes]]]]:
        for batch in chunked(_lacking(store, now, settings), PICTURES_A_TASK):
            thumbnails = store.get_blobs([thumbnail for _, thumbnail in batch])
            yield partial(_embed, settings, [(name, thumbnails.get(thumbnail, b"")) for name, thumbnail in batch])

    Collection(store).answer(look_through)


def _lacking(store: Store, now: Snapshot, settings: Settings) -> Iterator[tuple[str, str]]:
    """The name of each embedding that is to be computed, and that of a thumbnail for it."""
    met: set[int] = set()
    for batch in chunked(now.reader.scan(match=_unseen(now.manifest)), DOCUMENTS_A_BATCH):
        sources = (document.source for document in batch if document.source.thumbnail)
        wanted = {embedding_name(source, settings.pixel_revision): source.thumbnail for source in sources}
        stored = store.get_blobs(wanted)
        yield from [pair for pair in wanted.items() if pair[0] not in stored and hash(pair[0]) not in met]
        met.update(map(hash, wanted))


def _embed(settings: Settings, thumbnails: Sequence[tuple[str, bytes]]) -> tuple[int, dict[str, bytes]]:
    from annotator.vision.embeddings import pack_embedding
    from annotator.vision.pixel_model import load_pixel_model

    model, embeddings = load_pixel_model(settings), {}
    for name, thumbnail in thumbnails:
        with suppress(OSError):  # damaged, or withdrawn meanwhile. Its image stays unseen, and is counted
            embeddings[name] = pack_embedding(model.encode_picture(thumbnail), model.revision)
    return len(thumbnails), embeddings


def _unseen(manifest: Manifest) -> Match:
    """Before the first time, an entry may lack the label, or have another model's embedding."""
    return Label(UNSEEN) if manifest.settings.pixel_revision else EVERYTHING


def file_seen(update: Update, settings: Settings, may_refit: bool = True) -> Sighting:
    """Writes the images again whose embeddings are saved, and refits if they are many."""
    manifest = update.manifest
    if not (manifest.settings.pixels and manifest.settings.pixel_model == settings.pixel_model):
        return Sighting()  # another run chose otherwise meanwhile
    started, live = update.start("see", settings), update.live
    parts = started.count_before // DOCUMENTS_A_PART + 1
    attach = _Attach(live, _unseen(manifest), parts, settings.pixel_revision)
    attached = started.run.stage("reading the embeddings", attach, range(parts), update.out_of_reach(update.store))
    seen = attached[DOCUMENTS]
    earlier = (
        live.reader().count(Label(SEEN))[0] if manifest.embedding_tables and manifest.settings.pixel_revision else 0
    )
    if len(seen) > OUTGROWN_SHARE * earlier and (may_refit or not manifest.settings.pixel_revision):
        pinned = structs.replace(manifest.settings, pixel_revision=settings.pixel_revision)
        documents = started.read_back(live, started.count_before) + seen
        started.refit(
            documents, started.count_before, structs.replace(manifest, settings=pinned), update.previous_models()
        )
    elif seen:  # they were counted as changed when their text was
        started.amend(seen, structs.replace(manifest, changed_since_fit=manifest.changed_since_fit - len(seen)))
    return Sighting(len(seen), attached.counts.get(UNSEEN, 0))


@dataclass(frozen=True)
class _Attach:
    live: Generation
    match: Match
    parts: int
    revision: str

    def __call__(self, task: Task, part: int) -> None:
        documents = (each for each in self.live.reader().scan(part, self.parts, self.match) if each.source.thumbnail)
        for document in attach_embeddings(self.live.store, documents, self.revision):
            if document.embedding:
                task.spill(DOCUMENTS, document.id, structs.replace(document, derived=Derived()))
            else:
                task.counts[UNSEEN] += 1
