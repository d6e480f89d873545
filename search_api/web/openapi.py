"""Replies are encoded by msgspec and never validated again, so msgspec describes them too."""

from typing import Any

import msgspec
from fastapi import FastAPI, Response

from search_api.query import MAX_DEPTH, MAX_FILTERS, MAX_QUERY_CHARACTERS, MAX_QUERY_WORDS, UNFILED
from search_api.search.filtering.facets import MAX_FACET_VALUES
from search_api.web.addresses import MAX_PAGE_SIZE, query_schemas
from search_api.web.failures import Failure

_Responses = dict[int | str, dict[str, Any]]

_ENCODER = msgspec.json.Encoder()
_SCHEMAS = "x-schemas"  # in a response, the schemas that it refers to; as text, since FastAPI drops nulls
_DATE = "As `1999`, `1999-05` or `1999-05-17`, itself included."
_SEARCH_PARAMETERS: dict[str, tuple[str, dict[str, int]]] = {
    "q": (
        f'Up to {MAX_QUERY_WORDS} words, which must all match. Takes `"a phrase"` and `-word`.',
        {"maxLength": MAX_QUERY_CHARACTERS},
    ),
    "view": ("The directory that classes come from.", {}),
    "category": (f"A class id, or `{UNFILED}`.", {}),
    "exact": ("Match the query's own words alone, in any inflection.", {}),
    "wide": ("After the related matches, give everything else that may fit, best first.", {}),
    "site": ("A host of the picture or of a page that shows it, with its subdomains.", {}),
    "date_from": (f"The earliest date. {_DATE}", {}),
    "date_to": (f"The latest date. {_DATE}", {}),
    **dict.fromkeys(["min_width", "max_width", "min_height", "max_height"], ("In pixels.", {"minimum": 0})),
    "file_type": ("Such as `jpg` or `png`.", {}),
    "filter": (
        "`FIELD:VALUE`, of `creator`, `license` or a public column. Repeatable: one field's values are alternatives.",
        {"maxItems": MAX_FILTERS},
    ),
    "sort": ("By date within each tier, the undated last. By default the best match comes first.", {}),
    "facets": ("Count so many of each field's commonest values.", {"minimum": 0, "maximum": MAX_FACET_VALUES}),
    "page": (f"Reaches the first {MAX_DEPTH:,} results; `cursor` reaches all.", {"minimum": 1}),
    "page_size": ("", {"minimum": 1, "maximum": MAX_PAGE_SIZE}),
    "cursor": ("The `next_cursor` of the reply before, with the same other parameters.", {}),
}


def json_reply(content: object, status: int = 200) -> Response:
    return Response(_ENCODER.encode(content), status, media_type="application/json")


def answers(reply: Any, status: int = 200) -> _Responses:
    """The `responses` of a route that gives this type or fails."""
    return {status: _described(reply, "Success"), **failures()}


def failures() -> _Responses:
    return {
        "4XX": _described(Failure, "The request is at fault, as `detail` says"),
        503: _described(Failure, "The store is not available"),
    }


def search_parameters(*names: str) -> list[dict[str, Any]]:
    """Those named, or else all."""
    parameters = []
    for name, schema in query_schemas().items():
        description, bounds = _SEARCH_PARAMETERS.get(name, ("", {}))
        parameters.append({"name": name, "in": "query", "description": description, "schema": schema | bounds})
    return [each for each in parameters if not names or each["name"] in names]


class DescribedAPI(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        schemas = document.setdefault("components", {}).setdefault("schemas", {})
        for operation in (operation for path in document["paths"].values() for operation in path.values()):
            for response in operation["responses"].values():
                schemas.update(msgspec.json.decode(response.pop(_SCHEMAS, "{}")))
        return document


def _described(reply: Any, description: str) -> dict[str, Any]:
    (schema,), components = msgspec.json.schema_components([reply], ref_template="#/components/schemas/{name}")
    content = {"application/json": {"schema": schema}}
    return {"description": description, "content": content, _SCHEMAS: _ENCODER.encode(components).decode()}
