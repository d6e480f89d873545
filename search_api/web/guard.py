"""Decides who may ask what before any route runs, and puts the safety headers on every reply."""

import ipaddress
import secrets
from functools import lru_cache
from urllib.parse import urlsplit

from msgspec import Struct
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from search_api.web.limits import VisitorLimits
from search_api.web.publishing.site import Site
from taxonomy.access import LINK_MARK

MAX_ADDRESS_BYTES = 32_768
MAX_BODY_BYTES = 4 * 1024 * 1024
UPLOAD_ROUTE, UPLOAD_PAGE = "/api/by-picture", "/by-picture"
NEEDS_TOKEN = (
    "Changes need the token in the link that `picdex serve` printed, or a private view's own key: "
    "`Authorization: Bearer TOKEN`."
)

_READING = frozenset({"GET", "HEAD", "OPTIONS"})
_POLICY = (
    b"default-src 'none'; img-src 'self' blob: data: http: https:; style-src 'self'; script-src 'self'; "
    b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

_Headers = dict[bytes, bytes]
_Refusal = tuple[int, str]


class ServeOptions(Struct, frozen=True, kw_only=True):
    token: str = ""  # with none, nothing can be written
    local: bool = True  # bound to loopback, so that a foreign Host header means DNS rebinding
    hosts: tuple[str, ...] = ()  # further names that the server may be called by
    origins: tuple[str, ...] = ()  # other sites whose scripts may call the API, or "*"
    live_pictures: bool = False  # whether an archived picture may come from the live web
    thumbnails_only: bool = False  # whether a local picture is never shown larger
    uploads: bool = True  # whether anyone may search by a picture of their own
    site: Site = Site()
    visitor_views: bool = False  # whether anyone may make a private view of their own
    limits: VisitorLimits = VisitorLimits()

    def is_token(self, given: bytes) -> bool:
        return bool(self.token) and secrets.compare_digest(given, self.token.encode())


def bearer_of(headers: _Headers) -> bytes:
    """The token or key that a request carries, if any."""
    scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
    return secret.strip() if scheme.lower() == b"bearer" else b""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """Plain ASGI, because it is on the path of every search."""

    def __init__(self, app: ASGIApp, options: ServeOptions) -> None:
        self._app = app
        self._options = options
        self._hosts = {_host_name(host.encode()) for host in options.hosts}
        self._headers = [
            (b"content-security-policy", _POLICY),
            (b"referrer-policy", b"no-referrer"),
            (b"x-content-type-options", b"nosniff"),
            (b"cross-origin-resource-policy", b"cross-origin" if options.origins else b"same-origin"),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        # Anything but a style or script may be withdrawn, and Back shows a stored reply without asking the server.
        added = (
            self._headers if scope["path"].startswith("/static/") else [*self._headers, (b"cache-control", b"no-store")]
        )

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        app = self._app
        if refusal := self._refusal(scope):
            status, reason = refusal
            app = JSONResponse({"detail": reason}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> _Refusal | None:
        headers = dict(scope["headers"])
        if not self._knows_host(headers.get(b"host", b"")):
            return 400, "The Host header does not name this server; serve with --allow-host NAME to add a name."
        if not self._knows_origin(headers):
            return 403, "This Origin may not call the server; serve with --allow-origin ORIGIN to let it."
        if len(scope["path"]) + len(scope["query_string"]) > MAX_ADDRESS_BYTES:
            return 414, f"The address is longer than {MAX_ADDRESS_BYTES:,} bytes."
        if scope["method"] in _READING:
            return None
        if self._options.uploads and scope["path"] in (UPLOAD_ROUTE, UPLOAD_PAGE):
            return _size_refusal(headers, None)  # the route tells of its own limit, on the page too
        if not self._options.token:
            return 403, "This server is read-only."
        secret = bearer_of(headers)
        if self._options.is_token(secret):
            return _size_refusal(headers, MAX_BODY_BYTES)
        if not self._is_for_visitors(scope["path"], secret):
            return 401, NEEDS_TOKEN
        return _size_refusal(headers, self._options.limits.body_bytes)

    def _knows_host(self, header: bytes) -> bool:
        if not self._options.local and not self._hosts:
            return True
        return _names_loopback(header) or _host_name(header) in self._hosts

    def _knows_origin(self, headers: _Headers) -> bool:
        origin = headers.get(b"origin")
        # Behind a proxy that rewrites Host, only the browser knows that the page is ours.
        if origin is None or headers.get(b"sec-fetch-site") == b"same-origin":
            return True
        is_allowed = "*" in self._options.origins or origin.decode("latin-1") in self._options.origins
        return is_allowed or origin.partition(b"://")[2] == headers.get(b"host")

    def _is_for_visitors(self, path: str, secret: bytes) -> bool:
        if path == "/api/views":
            # With a wrong token, the owner must not get a visitor's view unawares.
            return self._options.visitor_views and not secret
        # Only the store knows a private view's key, so the routes under its link check that themselves.
        return path == "/api/previews" or (bool(secret) and path.startswith(f"/api/views/{LINK_MARK}"))


def _size_refusal(headers: _Headers, most: int | None) -> _Refusal | None:
    if b"transfer-encoding" in headers:
        return 411, "A body needs a Content-Length header."
    # The HTTP server has checked that this is a number, and reads no further than it says.
    if most is not None and int(headers.get(b"content-length", b"0")) > most:
        return 413, f"The body is larger than {most:,} bytes: send less."
    return None


def _host_name(header: bytes) -> str:
    try:
        return urlsplit("//" + header.decode("latin-1")).hostname or ""
    except ValueError:
        return ""


@lru_cache(maxsize=16)
def _names_loopback(header: bytes) -> bool:
    return is_loopback(_host_name(header))
