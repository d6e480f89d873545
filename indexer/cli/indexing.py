"""`picdex index` and `picdex extract`."""

from typing import Annotated

from typer import Option

from indexer.cli import options as o
from indexer.cli.output import print_json
from indexer.cli.reporting import reported, say_summary, working_on


def index(
    sources: o.Sources,
    store: o.StoreAddress = o.DEFAULT_STORE,
    replace: Annotated[bool, Option("--replace", help="Build the collection anew from these sources.")] = False,
    force: Annotated[bool, Option("--force", help="Let --replace halve the collection.")] = False,
    refit: Annotated[
        bool | None,
        Option("--refit/--no-refit", help="Refit the model and the views. By default, once they are outgrown."),
    ] = None,
    column: o.Columns = None,
    public: o.Public = None,
    images: o.Images = "",
    encoding: o.Encoding = "",
    date_order: o.DateOrder = None,
    strict: o.Strict = False,
    rejects: o.Rejects = o.DEFAULT_REJECTS,
    method: o.Method = None,
    encoder: o.Encoder = None,
    trust: o.Trust = None,
    words: o.Words = None,
    replay_url: o.ReplayUrl = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = "",
    scratch: o.ScratchAddress = "",
) -> None:
    """Add and update images from pages, archives, tables and pictures."""
    from indexer.options import IndexOptions

    choices = o.choices(method, encoder, trust, words, public, replay_url)
    options = IndexOptions(replace=replace, force=force, strict=strict, refit=refit, choices=choices)
    with working_on(store, workers, scheduler, scratch, rejects) as library:
        summary = library.index(sources, options, o.read_options(store, rejects, column, images, encoding, date_order))
    say_summary(summary, f"in {library.store}")


def extract(
    sources: o.Sources,
    column: o.Columns = None,
    images: o.Images = "",
    encoding: o.Encoding = "",
    date_order: o.DateOrder = None,
    strict: o.Strict = False,
    rejects: o.Rejects = o.DEFAULT_REJECTS,
    workers: o.Workers = None,
    scheduler: o.Scheduler = "",
    scratch: o.ScratchAddress = "",
) -> None:
    """Print each content image as a JSON line. Needs no store or model."""
    from indexer import library

    with reported(workers, scheduler, scratch, rejects) as execution:
        reading = o.read_options("", rejects, column, images, encoding, date_order)
        summary = library.extract(sources, print_json, reading, execution, strict)
    say_summary(summary, "found")
