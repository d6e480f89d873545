"""How entries and matches look to tantivy.

tantivy has no weight for a term, so a key is indexed twice: bare, to match and count, and with its level, to score.
"""

from collections.abc import Callable, Iterable, Sequence
from operator import add

import tantivy
from msgspec import json, msgpack
from tantivy import FieldType, Occur, Query
from xxhash import xxh3_128_hexdigest

from annotator.query.levels import TOP_LEVEL
from search_api.schema.entries import NUMBERS, Entry
from search_api.schema.ids import RANKS, rank_of
from search_api.stores.base import by_field, label_field
from search_api.stores.match import AllOf, Among, AnyOf, Between, Label, Match, Phrase, Term, can_score, split_labels

# tantivy orders equal scores by the order of writing. Multiplying each by a factor that falls by 0.14% with
# the rank leaves groups of ties so small that the reader can fetch and sort them.
_NUDGE_STEPS, _NUDGE_STEP = 1 << 13, 2.0**-22  # so few distinct bits that the column stays in the processor's cache
_SLICE_SHIFT = 49  # 16,384 slices of the ranks, so that a share of a scan need not look at every entry
_SUFFIXES = [f"|{level}" for level in range(TOP_LEVEL + 1)]

LevelsOf = Callable[[str], Iterable[int]]


def _build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("labels", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("counted", tokenizer_name="raw", index_option="basic", fast=True)
    builder.add_text_field("words", tokenizer_name="whitespace", index_option="position")
    builder.add_text_field("keys", tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("levels", tokenizer_name="whitespace", index_option="basic")
    builder.add_bytes_field("document", stored=True)
    builder.add_float_field("nudge", fast=True)
    builder.add_integer_field("slice", indexed=True)
    for name in ("rank", *NUMBERS):
        builder.add_integer_field(name, fast=True)
    return builder.build()


SCHEMA = _build_schema()


def id_term(id: str) -> str:
    """Ids may be longer than a term."""
    return xxh3_128_hexdigest(id.encode())


def ship(entries: Sequence[Entry]) -> bytes:
    """Each entry's id term and tantivy's JSON for it, so that the one writer has little left to do."""
    rows = []
    for entry in entries:
        term, rank = id_term(entry.document.id), rank_of(entry.document.id)
        fields = {
            "id": term,
            "rank": rank,
            "slice": rank >> _SLICE_SHIFT,
            "nudge": (2 * _NUDGE_STEPS - 1 - rank * _NUDGE_STEPS // RANKS) * _NUDGE_STEP,
            "words": entry.words,
            "keys": " ".join(entry.levels),
            "levels": " ".join(map(add, entry.levels, map(_SUFFIXES.__getitem__, entry.levels.values()))),
            **by_field(entry.labels),
            "document": json.encode(entry.document),
            **entry.numbers,
        }
        rows.append((term, json.encode(fields).decode()))
    return msgpack.encode(rows)


def around_ranks(ranks: range) -> Query:
    """The entries with these ranks, and a few on either side."""
    first, last = ranks.start >> _SLICE_SHIFT, (ranks.stop - 1) >> _SLICE_SHIFT
    return Query.range_query(SCHEMA, "slice", FieldType.Integer, first, last, use_inverted_index=True)


def finding(match: Match) -> Query:
    """A query whose scores mean nothing. tantivy walks bare terms much faster than wrapped ones."""
    match match:
        case Term(key):
            return _term("keys", key)
        case Phrase(keys):
            return Query.phrase_query(SCHEMA, "words", list(keys)) if len(keys) > 1 else _term("words", keys[0])
        case Label(value):
            return _term(label_field(value), value)
        case Among(among):  # a term set takes several times as long over a large dictionary
            return _any([_term("labels", label) for label in among])
        case Between(number, low, high):
            return Query.range_query(SCHEMA, number, FieldType.Integer, -RANKS if low is None else low, high)
        case AnyOf(parts):
            labels, others = split_labels(parts)
            sets = [Query.term_set_query(SCHEMA, *field) for field in by_field(labels).items() if field[1]]
            return _any([*map(finding, others), *sets])
        case AllOf(parts, without):
            return _all([*map(finding, parts)] or [Query.all_query()], without)


def scoring(match: Match, levels_of: LevelsOf) -> Query:
    """A query that scores as the match does. A scoring term is looked for at the levels given for its key."""
    return _any(_ways_to_score(match, levels_of))


def _ways_to_score(match: Match, levels_of: LevelsOf) -> list[Query]:
    match match:
        case Term(key, boost) if boost > 0:
            return [Query.const_score_query(_term("levels", key + _SUFFIXES[n]), boost * n) for n in levels_of(key)]
        case Among(_, boost) if boost > 0:
            return [Query.const_score_query(finding(match), boost)]
        case AnyOf(parts) if can_score(match):
            return [way for part in parts for way in _ways_to_score(part, levels_of)]
        case AllOf(parts, without, bonus) if can_score(match):
            required = [scoring(part, levels_of) for part in parts or [AllOf()]]
            optional = [way for part in bonus if can_score(part) for way in _ways_to_score(part, levels_of)]
            return [_all(required, without, optional)]
    return [Query.const_score_query(finding(match), 0.0)]


def _term(field: str, value: str) -> Query:
    return Query.term_query(SCHEMA, field, value, "basic")


def _any(queries: list[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.boolean_query([(Occur.Should, query) for query in queries])


def _all(required: list[Query], without: Iterable[Match], optional: Iterable[Query] = ()) -> Query:
    clauses = ((Occur.Must, required), (Occur.MustNot, map(finding, without)), (Occur.Should, optional))
    return Query.boolean_query([(occur, query) for occur, queries in clauses for query in queries])
