"""How entries and matches look to the server. The fields are fixed, so the mapping never grows."""

from typing import Any

from more_itertools import chunked
from msgspec import json, structs
from xxhash import xxh3_128_hexdigest

from search_api.schema.document import Document
from search_api.schema.entries import COUNTED, NUMBERS, Entry
from search_api.schema.facets import FACET
from search_api.schema.ids import rank_of
from search_api.schema.migration import convert_document
from search_api.stores.base import by_field, label_field
from search_api.stores.match import (
    AllOf,
    Among,
    AnyOf,
    Between,
    Label,
    Mark,
    Match,
    Phrase,
    Term,
    can_score,
    split_labels,
)

_MAX_ID_BYTES = 512
_MAX_TERMS = 50_000  # a terms query takes 65,536
_IN_A_COLUMN = (COUNTED, FACET)  # a server counts from nowhere else

PROPERTIES = {
    "document": {"type": "object", "enabled": False},
    "rank": {"type": "long"},  # sorting on _id is refused
    "words": {"type": "text", "analyzer": "whitespace", "norms": False},
    "levels": {"type": "rank_features"},
    "labels": {"type": "keyword", "doc_values": False},
    "counted": {"type": "keyword"},
    **{name: {"type": "integer"} for name in NUMBERS},
}


def server_id(id: str) -> str:
    return id if 0 < len(id.encode()) <= _MAX_ID_BYTES else f"picdex-{xxh3_128_hexdigest(id.encode())}"


def _feature(key: str) -> str:
    """Elasticsearch refuses a dot in a feature's name. Keys have no space, so this cannot make two alike."""
    return key.replace(".", " _")


def source_of(entry: Entry) -> dict[str, Any]:
    document, levels = entry.document, entry.levels
    if extra := document.source.extra:  # as text, since a server may refuse a column's name or reorder the columns
        source = structs.replace(document.source, extra={"json": json.encode(extra).decode()})
        document = structs.replace(document, source=source)
    if "." in "".join(levels):
        levels = {_feature(key): level for key, level in levels.items()}
    return {
        "document": document,
        "rank": rank_of(document.id),
        "words": entry.words,
        "levels": levels,
        **by_field(entry.labels, _IN_A_COLUMN),
        **entry.numbers,
    }


def document_of(hit: dict[str, Any]) -> Document:
    document = convert_document(hit["_source"]["document"])
    if document.source.extra:
        document.source.extra = json.decode(document.source.extra["json"])
    return document


class MarkReader:
    """Finds marks in entries' sources, of which it needs only the `fields`."""

    def __init__(self, marks: tuple[Mark, ...]) -> None:
        self._terms = {_feature(mark.key): mark for mark in marks if isinstance(mark, Term)}
        self._labels = {mark.value: mark for mark in marks if isinstance(mark, Label)}
        self._phrases = {f" {' '.join(mark.keys)} ": mark for mark in marks if isinstance(mark, Phrase)}
        self.fields = ",".join(
            ["levels", *["words"] * bool(self._phrases), *["labels", "counted"] * bool(self._labels)]
        )

    def found_in(self, source: dict[str, Any]) -> list[Mark]:
        words, labels = f" {source.get('words', '')} ", (*source.get("labels", ()), *source.get("counted", ()))
        return [
            *(self._terms[feature] for feature in source.get("levels", ()) if feature in self._terms),
            *(self._labels[label] for label in labels if label in self._labels),
            *(mark for phrase, mark in self._phrases.items() if phrase in words),
        ]


def translate(match: Match) -> dict[str, Any]:
    """A query that scores as the match does."""
    return _translate(match) if can_score(match) else {"bool": {"filter": _translate(match)}}


def _translate(match: Match) -> dict[str, Any]:
    """Its score means nothing unless the match can score."""
    match match:
        case Term(key, boost):
            return {"rank_feature": {"field": f"levels.{_feature(key)}", "linear": {}, "boost": boost or 1.0}}
        case Phrase(keys):
            return {"match_phrase": {"words": " ".join(keys)}}
        case Label(value):
            return {"term": {label_field(value, _IN_A_COLUMN): value}}
        case Among(among, boost):
            return {"constant_score": {"filter": {"terms": {"labels": among}}, "boost": boost or 1.0}}
        case Between(number, low, high):
            bounds = {name: bound for name, bound in (("gte", low), ("lte", high)) if bound is not None}
            return {"range": {number: bounds}}
        case AnyOf(parts):
            labels, others = split_labels(parts)
            if can_score(match):
                queries = [*map(translate, others), *({"bool": {"filter": query}} for query in _label_sets(labels))]
            else:
                queries = [*map(_translate, others), *_label_sets(labels)]
            return {"bool": {"should": queries, "minimum_should_match": 1}} if queries else {"match_none": {}}
        case AllOf(parts, without, bonus):
            clauses = {
                "must": [_translate(part) for part in parts if can_score(part)],
                "filter": [_translate(part) for part in parts if not can_score(part)] if parts else [{"match_all": {}}],
                "must_not": [_translate(part) for part in without],
                "should": [translate(part) for part in bonus],
            }
            return {"bool": {occur: queries for occur, queries in clauses.items() if queries}}


def _label_sets(labels: list[str]) -> list[dict[str, Any]]:
    fields = by_field(labels, _IN_A_COLUMN).items()
    return [{"terms": {field: part}} for field, values in fields for part in chunked(values, _MAX_TERMS)]
