"""How the field is declared. It needs only what every server has built in, so no index setting changes."""

from typing import Any

FIELD = "picdex"
STAMP = "stamp"  # marks a value, and the mapping, as picdex's own
SEARCH = "search"
PHRASES = "phrases"
STEMS = "stems"
# From the weakest to the strongest. A word stands in one, and the server copies it to those before. Each adds to the
# score what BM25 gives a word of that rarity, so the weights are on the scale of the user's own fields.
GRADES = ("w1", "w2", "w3", "w4", "w5", "w6")
LEVELS = tuple(f"lvl{depth}" for depth in range(6))  # as InstantSearch names them

_ANALYZERS = {
    "cs": "czech", "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish", "fi": "finnish",
    "fr": "french", "hu": "hungarian", "it": "italian", "nl": "dutch", "pt": "portuguese", "ro": "romanian",
    "ru": "russian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip
_EXACT = {"type": "keyword", "ignore_above": 2048}
_EXACT_AND_STEMMED = _EXACT | {"fields": {"text": {"type": "text", "analyzer": "english"}}}
_PRESENCE = {"type": "text", "index_options": "docs", "norms": False}


def search_path(name: str) -> str:
    return f"{FIELD}.{SEARCH}.{name}"


def properties_for(language: str) -> dict[str, Any]:
    """The mapping of each part of the field, for a collection's main language."""
    stemming = _ANALYZERS.get(language, "standard")
    # English words are written in all their forms instead, since its stemmer takes "anime" for "animal".
    graded = _PRESENCE | {"analyzer": "standard" if language == "en" else stemming}
    search: dict[str, Any] = {
        grade: graded | {"copy_to": list(map(search_path, GRADES[:at]))} for at, grade in enumerate(GRADES) if at
    }
    search[GRADES[0]] = graded | {"fields": {STEMS: _PRESENCE | {"analyzer": stemming}}}
    search[PHRASES] = _EXACT | {"normalizer": "lowercase", "doc_values": False}
    by_level = {"properties": dict.fromkeys(LEVELS, _EXACT)}
    return {
        "keywords": _EXACT_AND_STEMMED,
        "suggested": _EXACT_AND_STEMMED,
        "categories": _EXACT,
        "class_ids": _EXACT,
        "class_names": _EXACT,
        "names": by_level,
        "ids": by_level,
        SEARCH: {"properties": search},
        STAMP: {"type": "keyword", "doc_values": False},
    }


def mappings_for(language: str) -> dict[str, Any]:
    """What to add to the `mappings` of a new index."""
    return {"properties": {FIELD: {"properties": properties_for(language)}}}
