"""`picdex enrich`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.connecting import credentials
from indexer.cli.output import counted, print_json, print_table, say
from indexer.cli.reporting import reported, say_summary, working_on

if TYPE_CHECKING:
    from indexer.enrich.enriching import Report
    from indexer.enrich.writing import Written


def enrich(
    index_url: Annotated[str, Argument(metavar="INDEX_URL", help="Your index or alias: http(s)://host:9200/NAME.")],
    store: o.StoreAddress = o.DEFAULT_STORE,
    column: o.Columns = None,
    query: Annotated[
        str, Option("--query", metavar="QUERY", help="Only these documents: query DSL, @FILE or a query string.")
    ] = "",
    write: Annotated[bool, Option("--write", help="Write keywords and classes into your documents.")] = False,
    undo: Annotated[bool, Option("--undo", help="Remove what --write wrote.")] = False,
    rate: Annotated[float, Option("--rate", min=0.1, metavar="N", help="Documents written a second, at most.")] = 500,
    since: Annotated[
        str, Option("--since", metavar="FIELD", help="Read only documents in which this field has changed.")
    ] = "",
    refit: Annotated[bool, Option("--refit", help="Refit the model and the views; most values change.")] = False,
    view: Annotated[
        str, Option("--view", metavar="NAME", help="The directory to use. By default the last run's.")
    ] = "",
    force: Annotated[bool, Option("--force", help="Drop what left your index, even if that is most of it.")] = False,
    bump_versions: Annotated[bool, Option("--bump-versions", help="Write although versions are external.")] = False,
    slices: Annotated[
        int, Option("--slices", min=0, max=64, metavar="N", help="Parallel reads. By default up to 4.")
    ] = 0,
    as_json: o.AsJson = False,
    public: o.Public = None,
    date_order: o.DateOrder = None,
    fetch_pictures: o.FetchPictures = False,
    fetch_rate: o.FetchRate = None,
    allow_private: o.AllowPrivate = None,
    rejects: o.Rejects = o.DEFAULT_REJECTS,
    method: o.Method = None,
    encoder: o.Encoder = None,
    trust: o.Trust = None,
    language: o.Language = None,
    words: o.Words = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = "",
    scratch: o.ScratchAddress = "",
) -> None:
    """Index your Elasticsearch index, preview its keywords and classes, and write them back if asked."""
    from indexer.enrich import enriching
    from indexer.enrich.syncing import EnrichOptions
    from indexer.enrich.target import Target, connect_to_index
    from indexer.enrich.writing import WriteOptions
    from indexer.sources.base.read_options import ReadOptions, parse_columns

    if undo and (since or refit):
        raise PicdexError("--undo only removes values: leave out --since and --refit")
    target = Target(connect_to_index(index_url, store, credentials()), _parse_query(query))
    writing = WriteOptions(rate=rate, bump_versions=bump_versions)
    if undo:
        with reported(rejects=rejects) as execution:
            written = enriching.undo(target, writing, execution)
        _say_written(written, f"{counted(written.removed, 'value')} removed from {target}; the mapping stays")
        return
    options = EnrichOptions(
        reading=ReadOptions(parse_columns(column or ()), date_order=date_order or ""),
        since=since,
        slices=slices,
        refit=refit,
        force=force,
        view=view,
        fetch=o.fetch_options(fetch_pictures, fetch_rate, allow_private),
        choices=o.choices(method, encoder, trust, words, public, language=language),
        write=writing if write else None,
    )
    with working_on(store, workers, scheduler, scratch, rejects) as library:
        report = enriching.enrich(target, library, options)
    _say_indexed(report, f"in {library.store}")
    if report.query and not query:
        say("Only documents that match the last run's --query were read; --query '*' reads all.")
    current = f"{report.documents - report.outdated:,} were up to date"
    if write:
        changed = report.written.written + report.written.removed
        _say_written(report.written, f"{counted(changed, 'document')} written in {target}; {current}")
    else:
        _preview(report, as_json)
        say(f"Your index was not changed. --write would update {counted(report.outdated, 'document')}; {current}.")


def _parse_query(text: str) -> dict[str, Any] | None:
    from msgspec import DecodeError, json

    text = (Path(text[1:]).read_text("utf-8-sig") if text.startswith("@") and ":" not in text[2:] else text).strip()
    if not text.startswith("{"):
        return {"query_string": {"query": text}} if text else None
    try:
        query: dict[str, Any] = json.decode(text)
    except DecodeError as error:
        raise PicdexError(f"--query: {error}") from None
    query = query["query"] if list(query) == ["query"] else query
    if not isinstance(query, dict) or len(query) != 1:
        raise PicdexError('--query takes one query and nothing beside it, such as {"term": {"type": "photo"}}')
    return query


def _say_indexed(report: "Report", where: str) -> None:
    summary = report.indexed
    say_summary(summary, where)
    if report.dropped:
        say(f"{report.dropped:>11,} dropped, as they left the index")
    if not summary.refitted and summary.added * 2 > summary.images:
        say("Most images are newer than the model, so --refit would give them better keywords and classes.")


def _preview(report: "Report", as_json: bool) -> None:
    if as_json:
        for example in report.examples:
            print_json({"id": example.id, "picdex": example.picdex})
        return
    rows = (
        (each.id, each.text[:60], ", ".join(each.picdex["keywords"][:6]), each.best_class) for each in report.examples
    )
    print_table(("id", "text", "keywords", "class"), rows)


def _say_written(written: "Written", headline: str) -> None:
    say(headline)
    if written.overtaken:
        say(f"{written.overtaken:>11,} were edited or deleted meanwhile, and are left to the next run")
    if written.refused:
        raise PicdexError(f"{counted(written.refused, 'document')} could not be written")
