"""The one query that ranks by the field, in plain query DSL."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, json

from indexer.enrich.field.mapping import FIELD, GRADES, PHRASES, SEARCH, STEMS, search_path

WORDS = "{{q}}"
_PAGING = '"from":{{from}}{{^from}}0{{/from}},"size":{{size}}{{^size}}10{{/size}}'


class Boosts(Struct, frozen=True):
    """Beside the user's own fields, which count once."""

    grade: float = 0.15
    phrase: float = 0.5
    unenriched: float = 1.2  # what the grades add, on average, to a document that has the words


BOOSTS = Boosts()


def plain_query(fields: Sequence[str], words: str = WORDS) -> dict[str, Any]:
    """BM25 over the user's own fields."""
    return {"multi_match": {"query": words, "fields": list(fields)}}


def search_body(fields: Sequence[str], boosts: Boosts = BOOSTS) -> dict[str, Any]:
    """It finds all that `plain_query` does, and the documents that have or imply every word."""
    weakest = search_path(GRADES[0])
    graded = {
        "must": {"multi_match": {"query": WORDS, "type": "most_fields", "fields": list(map(search_path, GRADES))}},
        "filter": {"match": {f"{weakest}.{STEMS}": {"query": WORDS, "operator": "and"}}},
        "boost": boosts.grade,
    }
    phrase = {"match": {search_path(PHRASES): {"query": WORDS, "boost": boosts.phrase}}}
    unenriched = {
        "must": {"multi_match": plain_query(fields)["multi_match"] | {"operator": "and"}},
        "must_not": {"exists": {"field": weakest}},
        "boost": boosts.unenriched,
    }
    own = [plain_query(fields), {"bool": unenriched}] if fields else []
    query = {"bool": {"should": [*own, {"bool": graded}, phrase]}}
    return {"query": query, "_source": {"excludes": [f"{FIELD}.{SEARCH}"]}}


def template_source(body: dict[str, Any]) -> str:
    """The body as a Mustache search template, with the parameters `q`, `from` and `size`."""
    return f"{{ {_PAGING},{json.encode(body).decode()[1:]}"
