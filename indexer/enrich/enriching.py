"""`enrich` and `undo`, from the checks to the last write."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from more_itertools import chunked
from msgspec import Struct

from annotator.errors import PicdexError
from indexer.enrich.indices import Index, check_versions, describe
from indexer.enrich.ledger import Change, Ledger, Listed
from indexer.enrich.reading import DocumentReader, words_digest
from indexer.enrich.remembering import with_remembered
from indexer.enrich.syncing import EnrichOptions, Sync, origin_of
from indexer.enrich.target import Hit, Target, address_of
from indexer.enrich.values import digest, value_for
from indexer.enrich.writing import WriteOptions, Writer, Written
from indexer.library import Execution, Library
from indexer.options import Summary
from search_api.collection import Collection
from search_api.schema.document import Document
from search_api.search.presenting import export_line
from taxonomy.view import DEFAULT_VIEW, View

SAMPLE_SIZE = 100
EXAMPLES = 10
_IDS_A_LOOKUP = 1000


class Example(Struct):
    id: str
    text: str
    best_class: str
    picdex: dict[str, Any]


class Report(Struct):
    documents: int
    indexed: Summary
    dropped: int  # from the store
    outdated: int  # documents whose value was missing or stale
    examples: list[Example]
    written: Written
    query: dict[str, Any] | None = None  # that limited the run


def enrich(target: Target, library: Library, options: EnrichOptions) -> Report:
    """Indexes their documents into the library's store and, only with `options.write`, changes their index."""
    target, options = with_remembered(target, options, library.store.manifest())
    indices = describe(target.connection)
    unread = tuple(sorted({path for index in indices for path in index.bulky_fields}))
    reader = DocumentReader(options.reading, origin_of(target, options.reading), unread, options.since)
    sample = target.sample(SAMPLE_SIZE, reader.source_filter)
    if not sample and not (options.force and library.store.manifest()):
        raise PicdexError(f"{target} has no documents" + (" that match --query" if target.query else ""))
    if options.write:
        _check_writable(indices, sample, options.write)
    reader.check(sample, [path for index in indices for path in index.fields], str(target))
    if options.view != DEFAULT_VIEW:
        Collection(library.store).view(options.view)

    with closing(Ledger()) as ledger:
        sync = Sync(target, reader, library, ledger, options)
        summary = sync.run()
        outdated, examples = _find_changes(ledger, library, options.view)
        written = Written()
        if options.write and outdated:
            _declare_field(target, ledger)
            writer = Writer(target, reader, options.write, library.execution.on_reject)
            written = writer.apply(ledger.changes(), _progress(library.execution, "writing back", outdated))
    return Report(sync.documents, summary, sync.dropped, outdated, examples, written, target.query)


def undo(target: Target, options: WriteOptions, execution: Execution) -> Written:
    """Removes picdex's values. It needs no store, and leaves the mapping, which no server lets go of."""
    indices = [index for index in describe(target.connection) if index.has_own_field or not index.harm()]
    if not indices:
        return Written()
    _check_writable(indices, (), options)
    names = {index.name for index in indices}
    with closing(Ledger()) as ledger:
        # All are looked at, since a search does not yet see what was written a moment ago.
        hits = (hit for hit in target.scan(source=False) if hit["_index"] in names)
        count = ledger.list_documents(Listed(address_of(hit)) for hit in hits)
        changes = (Change(document.address) for document in ledger.documents())
        writer = Writer(target, None, options, execution.on_reject)
        return writer.apply(changes, _progress(execution, "removing", count))


def _check_writable(indices: Sequence[Index], sample: Sequence[Hit], options: WriteOptions) -> None:
    for index in indices:
        index.check_writable()
    check_versions(sample, options.bump_versions)


def _find_changes(ledger: Ledger, library: Library, view_name: str) -> tuple[int, list[Example]]:
    """Notes in the ledger each document whose value is not the store's. A blocked image loses its value."""
    now = Collection(library.store).answer(lambda now: now)
    view = now.view(view_name)
    file = now.filer(view)
    count = 0
    examples: list[Example] = []
    for documents in chunked(ledger.documents(), _IDS_A_LOOKUP):
        found = now.reader.get([document.key for document in documents])
        stored = {image.id: image for image in file(list(found.values()))}
        changes = []
        for document in documents:
            image = stored.get(document.key)
            value = value_for(image, view) if image else None
            if image and value and len(examples) < EXAMPLES:
                examples.append(_example(image, view, value))
            if digest(value) != document.written:
                words = words_digest(image.texts[0], image.source.image_url) if image else ""
                changes.append(Change(document.address, value, words))
        count += ledger.add_changes(changes)
    return count, examples


def _example(image: Document, view: View, value: dict[str, Any]) -> Example:
    line = export_line(image, view)
    text = line["caption"] or line["title"] or line["alt"] or line["text"] or ", ".join(line["tags"])
    return Example(image.id, text, " > ".join(next(iter(line["categories"]), ())), value)


def _declare_field(target: Target, ledger: Ledger) -> None:
    """Checks anew, since indexing took time and an alias may have moved."""
    names = {change.address.index for change in ledger.changes()}
    indices = [index for index in describe(target.connection) if index.name in names]
    if len(indices) < len(names):
        raise PicdexError(f"nothing was written: {target} points to other indices now; run the command again")
    for index in indices:
        index.check_writable()
    for index in indices:
        index.declare_field(target.connection)


def _progress(execution: Execution, stage: str, total: int) -> Callable[[int], None]:
    execution.progress(stage, 0, total)
    return lambda done: execution.progress(stage, done, total)
