"""`enrich` and `undo`, from the checks to the last write."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from more_itertools import chunked
from msgspec import Struct, field, structs

from annotator.errors import PicdexError
from indexer.enrich.annotating import Enricher
from indexer.enrich.field.mapping import FIELD
from indexer.enrich.field.values import digest
from indexer.enrich.indices import MISDECLARED, describe
from indexer.enrich.keeping import Keeper, Kept
from indexer.enrich.ledger import Change, Ledger, Listed
from indexer.enrich.preparing import Prepared, prepare
from indexer.enrich.reading import words_digest
from indexer.enrich.settling import Notes
from indexer.enrich.syncing import EnrichOptions, Sync
from indexer.enrich.target import Hit, Target, address_of
from indexer.enrich.writing import WriteOptions, Writer, Written
from indexer.library import Execution, Library
from indexer.options import Summary
from indexer.pipeline.packed import blob_names
from search_api.schema.corrections import CORRECTED
from search_api.schema.document import Document
from search_api.search.presenting import export_line
from search_api.search.snapshot import Snapshot
from search_api.stores.match import EVERYTHING, Label
from taxonomy.view import DEFAULT_VIEW, View

EXAMPLES = 10
_IDS_A_LOOKUP = 1000
_IDS_A_PAGE = 5000


class Example(Struct):
    id: str
    text: str
    best_class: str
    picdex: dict[str, Any]


class Report(Struct, kw_only=True):
    documents: int
    indexed: Summary
    view: str
    basis: object  # as `basis_of` gave it for the values
    dropped: int = 0  # from the store
    outdated: int = 0  # documents whose value was missing or stale
    examples: list[Example] = []
    written: Written = field(default_factory=Written)
    query: dict[str, Any] | None = None  # that limited the run
    notes: list[str] = []  # for the user


@dataclass(frozen=True)
class Part:
    """Some documents of an index that has been enriched."""

    ids: Sequence[str]
    on_written: Callable[[list[Hit]], None]


def enrich(
    target: Target, library: Library, options: EnrichOptions, enricher: Enricher | None = None, part: Part | None = None
) -> Report:
    """Indexes their documents into the library's store and, only with `options.write`, changes their index."""
    store, enricher = library.store, enricher or Enricher(library.store)
    prepared = prepare(target, store, options)
    target, options = prepared.target, prepared.options
    if prepared.kept:
        _check_pictures(prepared.kept, target, options)
        Keeper(target).restore(prepared.kept, store)
    if options.view != DEFAULT_VIEW:
        enricher.collection.view(options.view)
    # What other indices of this store remember, and how fast it is written, make no value different.
    choices = structs.replace(options.choices, enriched=None)
    notes = Notes(store, target, prepared.indices, structs.replace(options, choices=choices, write=None))
    page_size = min(_IDS_A_PAGE, *(index.largest_page for index in prepared.indices))
    settled = None
    if options.write and not (part or prepared.is_first or options.refit):
        now, view = enricher.collection.answer(lambda now: (now, now.view(options.view)))
        settled = notes.read(now.manifest.revision, view.revision)
        if settled and settled.is_all_of(target, page_size):
            images = now.reader.count(EVERYTHING)[0]
            summary = Summary(images=images, unchanged=0 if options.since else len(settled))
            return _report(prepared, len(settled), summary, now, view)
    earlier_basis = settled and basis_of(now, view)

    with closing(Ledger()) as ledger:
        listed = target.among(part.ids) if part else target
        sync = Sync(listed, prepared.reader, library, ledger, options, settled, page_size)
        summary = sync.run_on_part() if part else sync.run()
        now, view = enricher.collection.answer(lambda now: (now, now.view(options.view)))
        if settled:  # another run may have come in between the check and the lock
            corrected = (image.id for image in now.reader.scan(match=Label(CORRECTED)))
            ledger.unsettle(corrected if basis_of(now, view) == earlier_basis else None)
        report = _report(prepared, sync.documents, summary, now, view)
        report.dropped, report.notes = sync.dropped, _advice(prepared, summary, now)
        report.outdated, report.examples = _find_changes(target, ledger, enricher, now, view)
        if not options.write:
            return report
        if options.keep_model and not part:
            Keeper(target).keep(store, now, view)
        if report.outdated or not all(index.is_declared for index in prepared.indices):
            _declare_field(target, ledger, now.lexicon.spelling.languages[0])
        if report.outdated:
            writer = Writer(target, prepared.reader, options.write, library.execution.on_reject)
            writer.on_settled, writer.on_written = ledger.add_written, part.on_written if part else writer.on_written
            progress = _progress(library.execution, "writing back", report.outdated)
            report.written = writer.apply(ledger.changes(), progress)
        if not (part or summary.not_fetched or summary.pictures.obstacle):
            is_left = sync.has_unlisted or report.written.overtaken or report.written.refused
            notes.write(now.manifest.revision, view.revision, ledger.settled_states(), is_all=not is_left)
    return report


def _check_pictures(kept: Kept, target: Target, options: EnrichOptions) -> None:
    """The server keeps no pictures, so a new store would take every seen word out of the values."""
    settings = options.choices.applied_to(kept.manifest).settings
    if settings.pixels and kept.manifest.settings.pixel_revision and not options.fetch:
        raise PicdexError(
            f"the store is empty, and the values in {target} came from pictures too: "
            "add --fetch-pictures to keep what they show, or --no-pixels to give that up"
        )


def _report(prepared: Prepared, documents: int, summary: Summary, now: Snapshot, view: View) -> Report:
    return Report(
        documents=documents,
        indexed=summary,
        view=prepared.options.view,
        basis=basis_of(now, view),
        query=prepared.target.query,
    )


def basis_of(now: Snapshot, view: View) -> object:
    """All that values depend on, but for their documents and the corrections to them."""
    manifest = now.manifest
    return manifest.generation, blob_names(manifest), manifest.blocked_images, manifest.blocked_sites, view.revision


def undo(target: Target, options: WriteOptions, execution: Execution) -> Written:
    """Removes picdex's values. It needs no store, and leaves the mapping, which no server lets go of."""
    indices = [index for index in describe(target.connection) if index.has_own_field or not index.harm()]
    if not indices:
        return Written()
    for index in indices:
        index.check_writable()
    names = {index.name for index in indices}
    with closing(Ledger()) as ledger:
        # All are looked at, since a search does not yet see what was written a moment ago.
        hits = (hit for hit in target.scan(source=False) if hit["_index"] in names)
        count = ledger.list_documents(Listed(address_of(hit)) for hit in hits)
        changes = (Change(document.address) for document in ledger.documents())
        writer = Writer(target, None, options, execution.on_reject)
        return writer.apply(changes, _progress(execution, "removing", count))


def _advice(prepared: Prepared, summary: Summary, now: Snapshot) -> list[str]:
    notes = [f"The index {index.name} {MISDECLARED}." for index in prepared.indices if index.is_misdeclared]
    if prepared.kept:
        notes.append(f"The store was empty, so it took the model in the index {Keeper(prepared.target).index}.")
    elif prepared.is_first and any(digest(hit.get("_source", {}).get(FIELD)) for hit in prepared.sample):
        notes.append(
            "Your index had values from another store, and this one's model is new, so most of them differ. "
            "With --keep-model, a lost store changes nothing."
        )
    elif not summary.refitted and summary.added * 2 > summary.images:
        notes.append("Most images are newer than the model, so --refit would give them better keywords and classes.")
    if not now.lexicon.spelling.stems:
        notes.append("The model is from picdex 0.1.0, so it implies few words: --refit gives the field all of them.")
    return notes


def _find_changes(
    target: Target, ledger: Ledger, enricher: Enricher, now: Snapshot, view: View
) -> tuple[int, list[Example]]:
    """Notes in the ledger each document whose value is not the store's. A blocked image loses its value."""
    file = now.filer(view)
    count = 0
    examples: list[Example] = []
    for documents in chunked(ledger.documents(), _IDS_A_LOOKUP):
        images = file(list(now.reader.get([document.key for document in documents]).values()))
        values = enricher.of_stored(now, view, images)
        stored = {image.id: (image, value) for image, value in zip(images, values, strict=True)}
        if documents[0].written is None:
            for document, hit in zip(documents, target.get([each.address for each in documents], [FIELD]), strict=True):
                document.written = digest(hit and hit.get("_source", {}).get(FIELD))
        changes = []
        for document in documents:
            image, value = stored.get(document.key, (None, None))
            if image and value and len(examples) < EXAMPLES:
                examples.append(_example(image, view, value))
            if digest(value) != document.written:
                words = words_digest(image.texts[0], image.source.image_url) if image else ""
                changes.append(Change(document.address, value, words, document.state))
        count += ledger.add_changes(changes)
    return count, examples


def _example(image: Document, view: View, value: dict[str, Any]) -> Example:
    line = export_line(image, view)
    text = line["caption"] or line["title"] or line["alt"] or line["text"] or ", ".join(line["tags"])
    return Example(image.id, text, " > ".join(next(iter(line["categories"]), ())), value)


def _declare_field(target: Target, ledger: Ledger, language: str) -> None:
    """Checks anew, since indexing took time and an alias may have moved."""
    indices = describe(target.connection)
    if not {change.address.index for change in ledger.changes()} <= {index.name for index in indices}:
        raise PicdexError(f"nothing was written: {target} points to other indices now; run the command again")
    for index in indices:
        index.check_writable()
    for index in indices:
        index.declare_field(target.connection, language)


def _progress(execution: Execution, stage: str, total: int) -> Callable[[int], None]:
    execution.progress(stage, 0, total)
    return lambda done: execution.progress(stage, done, total)
