"""Keeps the options with which an index was read, so that a run without them publishes nothing more."""

from msgspec import structs

from indexer.enrich.syncing import EnrichOptions
from indexer.enrich.target import Target
from search_api.schema.manifest import KnownIndex, Manifest
from taxonomy.view import DEFAULT_VIEW

EVERYTHING = {"query_string": {"query": "*"}}


def with_remembered(target: Target, options: EnrichOptions, manifest: Manifest | None) -> tuple[Target, EnrichOptions]:
    """Fills in what this run leaves unsaid, and adds the outcome to the choices that the collection keeps."""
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
    )
    reading = structs.replace(options.reading, columns=now.columns, date_order=now.date_order)
    choices = structs.replace(options.choices, enriched=known | {str(target): now})
    return Target(target.connection, query), structs.replace(options, reading=reading, view=now.view, choices=choices)
