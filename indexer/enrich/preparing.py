"""What every use of an index starts with: the options that were remembered, a look at its fields, and the checks."""

from dataclasses import dataclass

from msgspec import structs

from annotator.errors import PicdexError
from indexer.enrich.indices import Index, check_versions, describe
from indexer.enrich.keeping import Keeper, Kept
from indexer.enrich.reading import DocumentReader
from indexer.enrich.syncing import EnrichOptions, origin_of
from indexer.enrich.target import Hit, Target
from search_api.schema.manifest import KnownIndex, Manifest
from search_api.stores.base import Store
from taxonomy.view import DEFAULT_VIEW

EVERYTHING = {"query_string": {"query": "*"}}
SAMPLE_SIZE = 100


@dataclass(frozen=True)
class Prepared:
    target: Target
    options: EnrichOptions
    indices: list[Index]
    reader: DocumentReader
    sample: list[Hit]
    public: tuple[str, ...]  # columns
    is_first: bool  # the store has no collection yet
    kept: Kept | None  # what the server has for such a store


def prepare(target: Target, store: Store, options: EnrichOptions) -> Prepared:
    """Raises PicdexError for an index that cannot be read with these options, or written if they ask for that."""
    indices, own = describe(target.connection), store.manifest()
    kept = None if own else Keeper(target).find()
    manifest = kept.manifest if kept else own
    target, options = with_remembered(target, options, manifest)
    unread = tuple(sorted({path for index in indices for path in index.bulky_fields}))
    reader = DocumentReader(options.reading, origin_of(target, options.reading), unread, options.since)
    sample = target.sample(SAMPLE_SIZE, reader.source_filter)
    if not sample and not (options.force and own):
        raise PicdexError(f"{target} has no documents" + (" that match --query" if target.query else ""))
    if options.write:
        for index in indices:
            index.check_writable()
        check_versions(sample, options.write.bump_versions)
    reader.check(sample, [path for index in indices for path in index.fields], str(target))
    return Prepared(
        target, options, indices, reader, sample, options.choices.applied_to(manifest).public, not own, kept
    )


def with_remembered(target: Target, options: EnrichOptions, manifest: Manifest | None) -> tuple[Target, EnrichOptions]:
    """Fills in what this run leaves unsaid, so that it publishes nothing more, and has the collection keep that."""
    known = manifest.enriched if manifest else {}
    # An index of the same name at another address has moved there, as after a change of host name.
    namesakes = (each for address, each in known.items() if address.rpartition("/")[2] == target.connection.name)
    before = known.get(str(target)) or next(namesakes, None)
    query = target.query or (before.query if before else None)
    # Once all of an index has been read, a query narrows only its own run.
    is_whole = query in (None, EVERYTHING) or (before is not None and before.query is None)
    before = before or KnownIndex()
    now = KnownIndex(
        columns=before.columns | options.reading.columns,
        date_order=options.reading.date_order or before.date_order,
        query=None if is_whole else query,
        view=options.view or before.view or DEFAULT_VIEW,
        keeps_model=before.keeps_model if options.keep_model is None else options.keep_model,
    )
    reading = structs.replace(options.reading, columns=now.columns, date_order=now.date_order)
    choices = structs.replace(options.choices, enriched=known | {str(target): now})
    options = structs.replace(options, reading=reading, view=now.view, keep_model=now.keeps_model, choices=choices)
    return Target(target.connection, query), options
