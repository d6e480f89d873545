"""`picdex serve`."""

from typing import Annotated

from typer import Argument, Option

from indexer.cli import options as o
from indexer.cli.connecting import collection_at
from indexer.cli.indexing import index
from indexer.cli.output import say


def serve(
    sources: Annotated[list[str] | None, Argument(metavar="[SOURCE...]", help="Index these first.")] = None,
    store: o.StoreAddress = o.DEFAULT_STORE,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    read_only: Annotated[bool, Option("--read-only", help="Allow no change to the views.")] = False,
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
    encoder: o.Encoder = None,
) -> None:
    """Serve the web page and the HTTP API."""

    from indexer.service import LocalService
    from search_api.web import server

    if sources:
        index(sources, store, encoder=encoder)
    collection = collection_at(store, replay_url or "")
    collection.manifest()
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
        announce=lambda link: say(f"Serving at {link}"),
    )
