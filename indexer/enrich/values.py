"""The one field that picdex adds to a user's documents."""

from typing import Any

from msgspec import json
from xxhash import xxh3_64_hexdigest

from search_api.schema.document import Document
from search_api.search.presenting import export_line
from taxonomy.view import View

FIELD = "picdex"
STAMP = "stamp"  # marks a value, and the mapping, as picdex's own

_LISTS = ("keywords", "suggested", "categories")
_EXACT = {"type": "keyword", "ignore_above": 2048}
_EXACT_AND_STEMMED = _EXACT | {"fields": {"text": {"type": "text", "analyzer": "english"}}}

# Lists alone, always all of them: a partial update replaces a list, but would merge an object with its stale keys.
MAPPING = {
    "properties": {
        "keywords": _EXACT_AND_STEMMED,
        "suggested": _EXACT_AND_STEMMED,
        "categories": _EXACT,
        STAMP: {"type": "keyword", "doc_values": False},
    }
}


def value_for(document: Document, view: View) -> dict[str, Any]:
    """The field's value for a document. Each class comes with its ancestors, so one term filters a branch."""
    line = export_line(document, view)
    paths = (" > ".join(path[: depth + 1]) for path in line["categories"] for depth in range(len(path)))
    value = {
        "keywords": [keyword["term"] for keyword in line["keywords"]],
        "suggested": [keyword["term"] for keyword in line["suggested"]],
        "categories": list(dict.fromkeys(paths)),
    }
    return value | {STAMP: xxh3_64_hexdigest(json.encode(value))}


def is_foreign(value: object) -> bool:
    """Whether a document has something of its own under the field's name."""
    return value not in (None, {}) and not (isinstance(value, dict) and STAMP in value)


def digest(value: object) -> str:
    """A hash of picdex's value, or empty. It survives a synthetic source's sorting and unwrapping of lists."""
    if not isinstance(value, dict) or STAMP not in value:
        return ""
    lists = (value.get(name) or [] for name in _LISTS)
    members = [sorted(set(map(str, each))) if isinstance(each, list) else [each] for each in lists]
    return xxh3_64_hexdigest(json.encode([value[STAMP], members]))
