"""`picdex enrich`."""

from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.connecting import credentials, store_at
from indexer.cli.output import counted, print_json, print_table, say, show
from indexer.cli.reporting import reported, say_summary, working_on

if TYPE_CHECKING:
    from indexer.enrich.enriching import Report
    from indexer.enrich.querying import Comparison, Results
    from indexer.enrich.syncing import EnrichOptions
    from indexer.enrich.target import Target
    from indexer.enrich.watching import Watcher
    from indexer.enrich.writing import Written
    from indexer.record import Reject
    from search_api.stores.base import Store


def enrich(
    index_url: Annotated[str, Argument(metavar="INDEX_URL", help="Your index or alias: http(s)://host:9200/NAME.")],
    store: o.StoreAddress = o.DEFAULT_STORE,
    column: o.Columns = None,
    query: Annotated[
        str, Option("--query", metavar="QUERY", help="Only these documents: query DSL, @FILE or a query string.")
    ] = "",
    write: Annotated[bool, Option("--write", help="Write keywords and classes into your documents.")] = False,
    undo: Annotated[bool, Option("--undo", help="Remove what --write wrote.")] = False,
    watch: Annotated[
        bool, Option("--watch", help="Write, and then keep enriching new and changed documents until stopped.")
    ] = False,
    tries: Annotated[
        list[str] | None,
        Option("--try", metavar="WORDS", help="Show this search's results before and after. Can be repeated."),
    ] = None,
    show_query: Annotated[
        bool, Option("--show-query", help="Only print the search body that ranks by the field; {{q}} is the words.")
    ] = False,
    save_template: Annotated[
        str, Option("--save-template", metavar="NAME", help="Only store that body on the server as a search template.")
    ] = "",
    show_mapping: Annotated[
        bool, Option("--show-mapping", help="Only print the field's mapping, for an index that you make anew.")
    ] = False,
    keep_model: Annotated[
        bool | None,
        Option("--keep-model/--no-keep-model", help="Keep a copy of the model on the server, for an empty store."),
    ] = None,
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
    pixels: o.Pixels = None,
    pixel_model: o.PixelModel = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = "",
    scratch: o.ScratchAddress = "",
) -> None:
    """Index your Elasticsearch index, preview its keywords and classes, and write them back if asked."""
    from msgspec import structs

    from indexer.enrich import enriching, querying
    from indexer.enrich.syncing import EnrichOptions
    from indexer.enrich.target import Target, connect_to_index
    from indexer.enrich.writing import WriteOptions
    from indexer.sources.base.read_options import ReadOptions, parse_columns

    asks = show_query or save_template or show_mapping
    if bool(asks) + undo + watch > 1 or (asks and (write or refit or tries)) or (show_query and show_mapping):
        raise PicdexError("--show-query, --show-mapping and --undo each do one thing alone: run them one at a time")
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
        choices=o.choices(
            method, encoder, trust, words, public, language=language, pixels=pixels, pixel_model=pixel_model
        ),
        keep_model=keep_model,
        write=writing if write or watch else None,
    )
    if asks:
        _answer(target, store_at(store), options, show_query, save_template, show_mapping)
        return
    watcher = None
    if watch:
        from indexer.enrich.watching import Watcher
        from indexer.library import Execution, Library

        quiet = Execution(workers, scheduler, scratch, on_reject=_say_reject)
        watcher = Watcher(target, Library(store_at(store), quiet), options)
    with working_on(store, workers, scheduler, scratch, rejects) as library:
        report = watcher.catch_up(library) if watcher else enriching.enrich(target, library, options)
    _say_indexed(report, f"in {library.store}")
    if report.query and not query:
        say("Only documents that match the last run's --query were read; --query '*' reads all.")
    if not options.write:
        _preview(report, as_json)
    if tries or not (options.write or as_json):
        for comparison in querying.compare(target, library.store, structs.replace(options, write=None), tries or ()):
            (print_json if as_json else _show_comparison)(comparison)
    current = f"{report.documents - report.outdated:,} were up to date"
    if not options.write:
        say(f"Your index was not changed. --write would update {counted(report.outdated, 'document')}; {current}.")
        return
    changed = report.written.written + report.written.removed
    _say_written(report.written, f"{counted(changed, 'document')} written in {target}; {current}", goes_on=watch)
    if watcher:
        _follow(watcher, str(target))


def _answer(
    target: "Target", store: "Store", options: "EnrichOptions", show_query: bool, template: str, show_mapping: bool
) -> None:
    from msgspec import json

    from indexer.enrich import querying
    from indexer.enrich.annotating import Enricher

    body = querying.ranking_query(target, store, options) if show_query or template else {}
    if template:
        querying.save_template(target.connection, template, body)
        say(f"The search template {template} is stored. It takes q, from and size.")
    if show_query or show_mapping:
        print(json.format(json.encode(body if show_query else Enricher(store).mappings()).decode()))


def _follow(watcher: "Watcher", address: str) -> None:
    say(f"Watching {address}. Ctrl-C stops it.")
    failure = ""
    for event in watcher.follow():
        if isinstance(event, PicdexError):
            if str(event) != failure:
                say(f"Trying again: {event}")
            failure = str(event)
            continue
        failure = ""
        if changed := event.written.written + event.written.removed + event.written.refused:
            _say_written(event.written, f"{counted(changed - event.written.refused, 'document')} written", goes_on=True)
        if event.dropped:
            say(f"{counted(event.dropped, 'image')} dropped, as they left the index")


def _say_reject(reject: "Reject") -> None:
    say(f"rejected: {reject.place}: {reject.reason}")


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
    for note in report.notes:
        say(note)


def _preview(report: "Report", as_json: bool) -> None:
    if as_json:
        for example in report.examples:
            print_json({"id": example.id, "picdex": example.picdex})
        return
    rows = (
        (each.id, each.text[:60], ", ".join(each.picdex["keywords"][:6]), each.best_class) for each in report.examples
    )
    print_table(("id", "text", "keywords", "class"), rows)


def _show_comparison(comparison: "Comparison") -> None:
    def lines(results: "Results") -> list[str]:
        return [
            each.text[:60] + f" (via {', '.join(each.related_by)})" * bool(each.related_by) for each in results.first
        ]

    before, after = comparison.before, comparison.after
    show("")
    show(f"Searching for “{comparison.query}”")
    header = f"before: {counted(before.count, 'result')} by BM25", f"after: {counted(after.count, 'result')} by picdex"
    print_table(header, zip_longest(lines(before), lines(after), fillvalue=""))


def _say_written(written: "Written", headline: str, goes_on: bool = False) -> None:
    say(headline)
    if written.overtaken:
        say(f"{written.overtaken:>11,} were edited or deleted meanwhile, and are left to the next run")
    if written.refused and goes_on:
        say(f"{written.refused:>11,} could not be written")
    elif written.refused:
        raise PicdexError(f"{counted(written.refused, 'document')} could not be written")
