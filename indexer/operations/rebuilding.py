"""Refits a collection from its stored texts, in place or into another store. Saves what a damaged one has left."""

from functools import partial

from more_itertools import chunked
from msgspec import structs

from annotator.errors import PicdexError
from indexer.operations import saved_views
from indexer.operations.checking import Findings, examine, surviving, surviving_views
from indexer.operations.update import TYPICAL_RECORD_BYTES, Update
from indexer.options import Choices, Summary
from indexer.pipeline import packed
from indexer.pipeline.embeddings import EMBEDDING_PREFIX
from indexer.pipeline.identity import FURNITURE_PREFIX, Generation
from indexer.pipeline.merging import DOCUMENTS, THUMBNAILS
from indexer.runtime.run import Task
from search_api.schema.document import Derived
from search_api.schema.manifest import Manifest
from search_api.stores.base import MODEL_PREFIX, Remains, Store
from search_api.stores.catalogue import Catalogue

SALVAGING = "saving what is left"
EMBEDDINGS_A_COPY = 5000


def rebuild(update: Update, choices: Choices | None, source: Store | None) -> Summary:
    """From `source` into the update's store, or with none in place. In place, the lock is one for mending."""
    origin = source or update.store
    update.progress("checking the store", 0, 1)
    with origin.remains() as remains:
        before, findings = examine(origin, remains)
        update.progress("checking the store", 1, 1)
        previous = packed.salvage(remains, before)
        saved = surviving_views(origin, remains, Findings())
        if findings.faults and not source:
            update = _reopened(update, before, findings)
            Catalogue(origin).mend(saved, findings.lost_views)
        if findings.faults and not findings.images:
            cure = "index the sources again" if source else "run `picdex index --replace` with all sources"
            raise PicdexError(f"No image of {origin} can be saved: {cure}. Lost: {'; '.join(findings.lost)}.")
        started, count = update.start("rebuild", choices, before, findings), findings.images
        if findings.faults:
            started.cluster.expect(count * TYPICAL_RECORD_BYTES)
            salvage = partial(_spill_survivors, origin, remains, bool(source))
            documents = started.run.stage(SALVAGING, salvage, [before.generation], here=True)[DOCUMENTS]
        else:
            documents = started.read_back(Generation(origin, before.generation), count)
        manifest = (choices or Choices()).applied_to(before)
        if choices and choices.pixel_model:  # its folder may hold another model by now
            manifest = structs.replace(manifest, settings=structs.replace(manifest.settings, pixel_revision=""))
        if source:  # or the copy's next `index --replace` would see every picture again
            for names in chunked(remains.blob_names(EMBEDDING_PREFIX), EMBEDDINGS_A_COPY):
                update.store.put_blobs(remains.get_blobs(names))
        started.refit(documents, count, manifest, previous)
        if source:
            copied = {name: view for name, view in saved.items() if name not in before.views}
            saved_views.take_over(update.store, copied, previous.lexicon, kept=before.views)
            update.store.put_blobs(remains.get_blobs(list(remains.blob_names(FURNITURE_PREFIX))))
    resumed, encoder = started.run.resumed_tasks, started.chosen_encoder()
    return Summary(images=count, refitted=True, chosen_encoder=encoder, resumed_tasks=resumed, lost=findings.lost)


def _reopened(update: Update, manifest: Manifest, findings: Findings) -> Update:
    """Gives the store a manifest again, and removes wrong bytes that hold the names of the right ones."""
    store = update.store
    names = set(store.blob_names(MODEL_PREFIX))
    store.delete_blobs(names - packed.whole_blobs(store, names).keys())
    store.delete_blobs([name for name in manifest.embedding_tables if not packed.whole_blobs(store, [name])])
    store.publish(manifest)
    if not findings.images:
        store.drop(manifest.generation)
    return Update(store, update.folder, update.cluster, update.progress, manifest)


def _spill_survivors(store: Store, remains: Remains, with_thumbnails: bool, task: Task, generation: str) -> None:
    for batch in surviving(store, remains, generation, Findings()):
        for document in batch:
            task.spill(DOCUMENTS, document.id, structs.replace(document, derived=Derived()))
        if with_thumbnails:
            for name, data in remains.get_blobs({each.source.thumbnail for each in batch} - {""}).items():
                task.spill(THUMBNAILS, name, (name, data))
