"""How ids and searches are written into addresses, and read back."""

from typing import Any
from urllib.parse import quote, unquote, urlencode

import msgspec
from starlette.convertors import Convertor, register_url_convertor
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from search_api.query import BadQuery, Query
from search_api.replies import Image
from taxonomy.view import DEFAULT_VIEW

MAX_PAGE_SIZE = 200
QUERY_DEFAULTS: dict[str, Any] = msgspec.structs.asdict(Query())
_IGNORED_PARAMETERS = {"token", "_"}  # from the printed link, and from scripts that defeat caches

# Clients resolve these as folders, however they are percent-encoded.
_DOT_SEGMENTS = {".": "$.", "..": "$.."}
_DOT_IDS = {escaped: id for id, escaped in _DOT_SEGMENTS.items()}


def segment(id: str) -> str:
    """Any id or name as one step of a path."""
    return _DOT_SEGMENTS.get(id) or quote(id, safe="")


class RawPaths:
    """Routes by the path as it was sent, so that the id `a/related` differs from what is related to `a`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if raw_path := scope.get("raw_path"):
            scope["path"] = raw_path.decode(errors="replace")
        await self._app(scope, receive, send)


class _Escaped(Convertor[str]):
    def __init__(self, regex: str) -> None:
        self.regex = regex  # type: ignore[misc]

    def convert(self, value: str) -> str:
        return _DOT_IDS.get(value) or unquote(value)

    def to_string(self, value: str) -> str:
        return segment(value)


def register_convertors() -> None:
    """Lets routes name `{id:segment}` and `{id:segments}`. Starlette has one registry for the whole process."""
    register_url_convertor("segment", _Escaped("[^/]+"))
    register_url_convertor("segments", _Escaped(".+"))  # some proxies decode %2F


def read_query(parameters: QueryParams, page_size: int | None = None) -> Query:
    """The query that an address's parameters ask for. Blank values, as forms send them, count as absent."""
    given: dict[str, object] = {name: value for name, value in parameters.items() if value}
    given["filter"] = list(dict.fromkeys(filter(None, parameters.getlist("filter"))))
    if page_size:
        given["page_size"] = page_size
    try:
        query = msgspec.convert(given, Query, strict=False)
    except msgspec.ValidationError as error:
        name = str(error).rpartition("`$.")[2].rstrip("`")
        raise BadQuery(name, f"must be {_expected(name)}") from None
    if not 1 <= query.page_size <= MAX_PAGE_SIZE:
        raise BadQuery("page_size", f"must be from 1 to {MAX_PAGE_SIZE}")
    return query


def check_names(parameters: QueryParams) -> None:
    """A misspelt filter must not look like one that matched everything."""
    for name in parameters:
        if name not in QUERY_DEFAULTS and name not in _IGNORED_PARAMETERS:
            raise BadQuery(name[:80], f"is not a parameter; they are {', '.join(QUERY_DEFAULTS)}")


def query_schemas() -> dict[str, dict[str, Any]]:
    """Each parameter's JSON schema. In an address, null is written by leaving it out."""
    properties = msgspec.json.schema(Query)["$defs"]["Query"]["properties"]
    return {
        name: {"type": "string", **schema["anyOf"][0]} if "anyOf" in schema else schema
        for name, schema in properties.items()
    }


def _expected(name: str) -> str:
    schema = query_schemas()[name]
    if "enum" in schema:
        return "one of " + ", ".join(schema["enum"])
    return "true or false" if schema["type"] == "boolean" else "a whole number"


def search_link(query: Query | None = None, /, **changes: object) -> str:
    """The page that shows this search with some changes, from its start unless they say otherwise."""
    fields = msgspec.structs.asdict(query) if query else {}
    fields |= {"page": 1, "cursor": "", **changes}
    fields.pop("page_size", None)
    fields.pop("facets", None)
    given = {
        name: "true" if value is True else value for name, value in fields.items() if value != QUERY_DEFAULTS[name]
    }
    return f"/?{urlencode(given, doseq=True)}" if given else "/"


def listing_link(query: Query | None = None, /, **changes: object) -> str:
    """Like `search_link`, but with nothing to search for it lists every image, and is not the home page."""
    link = search_link(query, **changes)
    return link.replace("/", "/all", 1) if link == search_link(view=query.view if query else DEFAULT_VIEW) else link


def in_view(path: str, view: str) -> str:
    return path if view == DEFAULT_VIEW else f"{path}?{urlencode({'view': view})}"


def web_address(address: str) -> str:
    """The address if a page may link to it, or else nothing."""
    return address if address[:8].lower().startswith(("http://", "https://")) else ""


def picture_sources(image: Image, live: bool, enlarges: bool) -> list[str]:
    """Where a browser may get the picture, the lightest first."""
    # On Back, Chromium shows what it has in memory for an address, even after `no-store`.
    own, version = f"/api/images/{segment(image.id)}", f"?v={image.thumbnail_version}"
    sources = [
        f"{own}/thumbnail{version}" if image.has_thumbnail else "",
        f"{own}/picture{version}" if enlarges and image.has_thumbnail and not web_address(image.image_url) else "",
        web_address(image.replay_url),
        web_address(image.image_url) if live or not image.captured else "",
    ]
    return [source for source in sources if source]
