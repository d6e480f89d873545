"""What a run does in place of writing, when it is only to count."""

from collections.abc import Sequence
from functools import partial
from secrets import token_hex

from indexer.operations.update import StartedUpdate, Update
from indexer.pipeline import fitting, packed
from indexer.pipeline.filing import AnnotateAndFile
from indexer.pipeline.packed import Packed
from indexer.runtime.run import Run
from indexer.runtime.spill import Spill
from search_api.schema.entries import Entry
from search_api.schema.manifest import Manifest


def start(update: Update) -> StartedUpdate:
    """Unlike `Update.start`, this clears nothing that an interrupted run left."""
    run = Run(update.folder / "dry-run", update.cluster, update.progress)
    count = update.live.count() if update.before else 0
    return StartedUpdate(update.store, update.folder, update.cluster, update.progress, update.before, run, "", count)


def annotate(update: StartedUpdate, documents: Spill, manifest: Manifest, is_anew: bool) -> None:
    """Finds the documents' keywords for the counts alone: with the stored model, unless the collection `is_anew`."""
    if not documents:
        return
    run, name = update.run, f"models-{token_hex(6)}"
    if is_anew:
        fit = partial(fitting.fit, run.scratch, documents, manifest.settings, None)
        run.once(name, Packed, partial(update.fit_on_one_worker, "fitting words", fit, len(documents)))
    else:
        run.once(name, Packed, partial(packed.fetch, update.store, update.manifest))
    run.stage("cutting and filing", AnnotateAndFile(name, _discard, frozenset(), ()), documents.partitions())


def _discard(entries: Sequence[Entry]) -> bytes:
    return b""
