"""Stores people's corrections, and writes just those images' entries again."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cache

from more_itertools import chunked
from msgspec import structs

from indexer.operations.update import Update
from indexer.pipeline import packed
from indexer.pipeline.filing import entries_of
from indexer.pipeline.packed import Models
from search_api.corrections.change import Change, applied, checked
from search_api.schema import corrections
from search_api.schema.document import Corrections
from search_api.schema.manifest import Manifest
from search_api.schema.migration import upgraded
from search_api.search.snapshot import Blobs, Snapshot
from search_api.stores.match import Label

IMAGES_A_BATCH = 1000

LoadModels = Callable[[Manifest], Models]


def correct(update: Update, changes: Mapping[str, Change], load: LoadModels | None = None) -> int:
    """Makes each image's change, given by its id. Returns how many images are corrected otherwise than before.

    An unknown image or a wrong change is refused before any is made. `load` may have the models at hand.
    """
    store, manifest = update.store, upgraded(update.manifest)
    snapshot = Snapshot(store, manifest, Blobs(store))
    check = cache(lambda change: checked(change, snapshot.view(change.view), snapshot.lexicon))
    due = {}
    for name, document in snapshot.documents(list(changes)):
        change = check(changes[name])
        after = applied(change, document.corrections, snapshot.view(change.view), snapshot.lexicon)
        if after != document.corrections:
            due[document.id] = after
    try:
        if due:
            models = load(manifest) if load else Models.unpack(packed.fetch(store, manifest))
            if manifest != update.manifest:
                store.publish(manifest)
            _write(update, snapshot, due, models)
    finally:  # also after Ctrl-C, and if nothing is due: an earlier try may have died before this step
        labels = store.reader(manifest.generation).count(Label(corrections.CORRECTED), corrections.PREFIX)[1]
        # A word that no image has any more is withdrawn, which the views learn from this count.
        reworded = sum(bool(after and after.removed_keywords) for after in due.values())
        changed = manifest.changed_since_fit + reworded
        update.publish(structs.replace(manifest, corrected=tuple(sorted(labels)), changed_since_fit=changed))
    return len(due)


def _write(update: Update, snapshot: Snapshot, due: Mapping[str, Corrections | None], models: Models) -> None:
    now, manifest = datetime.now(UTC).isoformat(timespec="seconds"), snapshot.manifest
    with update.store.writer(manifest.generation) as writer:
        for number, batch in enumerate(chunked(snapshot.documents(list(due)), IMAGES_A_BATCH)):
            update.progress("correcting", number * IMAGES_A_BATCH, len(due))
            documents = [document for _, document in batch]
            for document in documents:
                after = due[document.id]
                document.corrections = after and structs.replace(after, at=now)
            writer.accept(writer.ship(entries_of(documents, models, frozenset(), manifest.public)))
        writer.commit()
