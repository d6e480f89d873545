"""The commands that read sources: `picdex index`, `extract` and `serve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.connecting import collection_at
from indexer.cli.output import print_json, say
from indexer.cli.reporting import check_rejects_file, reported, say_summary, working_on
from indexer.cli.seeing import look_at_pictures, looking_meanwhile

if TYPE_CHECKING:
    from indexer.options import IndexOptions
    from indexer.sources.base.read_options import ReadOptions


def index(
    sources: o.Sources,
    store: o.StoreAddress = o.DEFAULT_STORE,
    replace: Annotated[bool, Option("--replace", help="Build the collection anew from these sources.")] = False,
    force: Annotated[bool, Option("--force", help="Go on though much would be removed or overwritten.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the columns used and what would change.")] = False,
    refit: Annotated[
        bool | None,
        Option("--refit/--no-refit", help="Refit the model and the views. By default, once they are outgrown."),
    ] = None,
    column: o.Columns = None,
    public: o.Public = None,
    images: o.Images = "",
    encoding: o.Encoding = "",
    date_order: o.DateOrder = None,
    include: o.Include = None,
    fetch_pictures: o.FetchPictures = False,
    fetch_rate: o.FetchRate = None,
    allow_private: o.AllowPrivate = None,
    strict: o.Strict = False,
    rejects: o.Rejects = o.DEFAULT_REJECTS,
    method: o.Method = None,
    encoder: o.Encoder = None,
    trust: o.Trust = None,
    language: o.Language = None,
    pixels: o.Pixels = None,
    pixel_model: o.PixelModel = None,
    words: o.Words = None,
    replay_url: o.ReplayUrl = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = "",
    scratch: o.ScratchAddress = "",
) -> None:
    """Add and update images from pages, archives, tables and pictures."""
    from indexer.options import IndexOptions

    choices = o.choices(method, encoder, trust, words, public, replay_url, language, pixels, pixel_model, include)
    fetch = o.fetch_options(fetch_pictures, fetch_rate, allow_private)
    options = IndexOptions(
        replace=replace, force=force, dry_run=dry_run, strict=strict, refit=refit, fetch=fetch, choices=choices
    )
    reading = o.read_options(store, rejects, column, images, encoding, date_order)
    _index_text(sources, store, options, reading, rejects, workers, scheduler, scratch)
    if dry_run:
        say("This was a dry run: nothing has changed.")
    else:
        look_at_pictures(store, workers, scheduler, scratch)


def _index_text(
    sources: list[str],
    store: str,
    options: "IndexOptions",
    reading: "ReadOptions",
    rejects: Path,
    workers: int | None = None,
    scheduler: str = "",
    scratch: str = "",
) -> None:
    check_rejects_file(rejects, sources)
    with working_on(store, workers, scheduler, scratch, None if options.dry_run else rejects, sees=False) as library:
        summary = library.index(sources, options, reading)
    say_summary(summary, f"{'would be ' * options.dry_run}in {library.store}")
    if summary.refusal:
        raise PicdexError(summary.refusal)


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

    check_rejects_file(rejects, sources)
    with reported(workers, scheduler, scratch, rejects) as execution:
        reading = o.read_options("", rejects, column, images, encoding, date_order)
        summary = library.extract(sources, print_json, reading, execution, strict)
    say_summary(summary, "found")


def serve(
    sources: Annotated[list[str] | None, Argument(metavar="[SOURCE...]", help="Index these first.")] = None,
    store: o.StoreAddress = o.DEFAULT_STORE,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    read_only: Annotated[bool, Option("--read-only", help="Allow no correction, and no change to the views.")] = False,
    visitor_views: Annotated[
        bool, Option("--visitor-views", help="Let visitors make private views of their own, within limits.")
    ] = False,
    max_visitor_views: Annotated[
        int, Option(min=0, metavar="N", help="The most views that visitors may make in all.")
    ] = 1000,
    token: Annotated[
        str, Option("--token", envvar="PICDEX_TOKEN", metavar="TEXT", help="For changes. By default a new one.")
    ] = "",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name that the server is called by. Repeatable.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A site whose scripts may call the API. Repeatable.")
    ] = None,
    replay_url: o.ReplayUrl = None,
    live_pictures: Annotated[
        bool, Option("--live-pictures", help="Let archived pictures load from the live web.")
    ] = False,
    thumbnails_only: Annotated[
        bool, Option("--thumbnails-only", help="Show no local picture larger than its thumbnail.")
    ] = False,
    no_uploads: Annotated[bool, Option("--no-uploads", help="Let nobody search by a picture of their own.")] = False,
    site_name: Annotated[str, Option(envvar="PICDEX_SITE_NAME", metavar="TEXT", help="Heads every page.")] = "",
    logo: Annotated[Path | None, Option(envvar="PICDEX_LOGO", metavar="FILE", help="Stands beside the name.")] = None,
    footer: Annotated[str, Option(envvar="PICDEX_FOOTER", metavar="TEXT", help="Ends every page.")] = "",
    encoder: o.Encoder = None,
    pixels: o.Pixels = None,
) -> None:
    """Serve the web page and the HTTP API."""

    from indexer.options import IndexOptions
    from indexer.service import LocalService
    from search_api.web import server
    from search_api.web.limits import VisitorLimits
    from search_api.web.publishing.site import Logo, Site

    site = Site(site_name, Logo.read(logo) if logo else None, footer)
    if sources:
        options = IndexOptions(choices=o.choices(encoder=encoder, pixels=pixels))
        _index_text(
            sources, store, options, o.read_options(store, o.DEFAULT_REJECTS, None, "", "", None), o.DEFAULT_REJECTS
        )
    collection = collection_at(store, replay_url or "")
    collection.manifest()

    with looking_meanwhile(store) as start_looking:

        def announce(link: str) -> None:
            say(f"Serving at {link}")
            if sources:
                start_looking()

        server.serve(
            collection,
            LocalService(collection),
            host,
            port,
            read_only,
            token=token,
            hosts=allow_host or (),
            origins=allow_origin or (),
            live_pictures=live_pictures,
            thumbnails_only=thumbnails_only,
            uploads=not no_uploads,
            site=site,
            visitor_limits=VisitorLimits(views=max_visitor_views) if visitor_views else None,
            announce=announce,
        )
