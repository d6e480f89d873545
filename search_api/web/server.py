"""Runs the application on a socket."""

import os
import secrets
import socket
from collections.abc import Callable, Sequence
from urllib.parse import urlencode

import uvicorn

from annotator.errors import PicdexError
from search_api.collection import Collection
from search_api.service import IndexerService
from search_api.web.app import create_app
from search_api.web.guard import ServeOptions, is_loopback
from search_api.web.limits import VisitorLimits
from search_api.web.publishing.site import Site

MIN_TOKEN_LENGTH = 16


def serve(
    collection: Collection,
    service: IndexerService | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    read_only: bool = False,
    *,
    token: str = "",
    hosts: Sequence[str] = (),
    origins: Sequence[str] = (),
    live_pictures: bool = False,
    thumbnails_only: bool = False,
    uploads: bool = True,
    site: Site | None = None,
    visitor_limits: VisitorLimits | None = None,
    announce: Callable[[str], None] = lambda link: None,
) -> None:
    """Serves until interrupted. `announce` gets the link to open, once that works. Port 0 takes any free one.

    With `visitor_limits`, anyone may make private views within them.
    """
    if visitor_limits and (read_only or service is None):
        raise PicdexError("Visitors cannot make views on a read-only server: leave out --read-only or --visitor-views.")
    if visitor_limits and collection.manifest().settings.method == "paper":
        raise PicdexError("With --method paper each view rewrites every image: leave out --visitor-views.")
    if token and (len(token) < MIN_TOKEN_LENGTH or not token.isascii()):
        raise PicdexError(f"A token needs at least {MIN_TOKEN_LENGTH} ASCII characters; leave it out to have one made.")
    with listen(host, port) as listener:
        options = ServeOptions(
            token="" if read_only or service is None else token or secrets.token_urlsafe(24),
            local=is_loopback(listener.getsockname()[0]),
            hosts=tuple(hosts),
            origins=tuple(origin.rstrip("/").lower() for origin in origins),
            live_pictures=live_pictures,
            thumbnails_only=thumbnails_only,
            uploads=uploads,
            site=site or Site(),
            visitor_views=visitor_limits is not None,
            limits=visitor_limits or VisitorLimits(),
        )
        server = make_server(collection, service, options)
        announce(_link(listener, options.token))
        server.run([listener])


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = os.strerror(number) if (number := getattr(error, "errno", None) or 0) > 0 else error
        raise PicdexError(f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host.") from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def make_server(collection: Collection, service: IndexerService | None, options: ServeOptions) -> uvicorn.Server:
    # No access log: it would record the token in the first link, and what visitors search for.
    config = uvicorn.Config(
        create_app(collection, service, options),
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=True,  # rates go by address, which a proxy on this machine passes on
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)


def _link(listener: socket.socket, token: str) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return f"http://{authority}/" + (f"?{urlencode({'token': token})}" if token else "")
