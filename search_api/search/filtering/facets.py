"""Filters by the credit, the licence and public columns, and counts their values within a search."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import structs

from search_api.query import MAX_FILTERS, BadQuery, Query
from search_api.replies import Facet, FacetValue
from search_api.schema.facets import (
    CREDIT,
    FIELDS,
    LICENSE,
    MAX_CHARACTERS,
    facet_values,
    field_prefix,
    value_label,
    values_in,
)
from search_api.search.snapshot import Snapshot
from search_api.stores.match import EVERYTHING, NOTHING, Label, Match, all_of, any_of
from taxonomy.recipe import fold

MAX_FACET_VALUES = 1000
CREATOR = "creator"  # the credit, or any second one
_FEW_VALUES = 20  # fewer are worth listing, even if each is one image's alone
_IMAGES_READ = 20  # at a time, for the spelling of values


def fields_of(snapshot: Snapshot) -> list[str]:
    """The fields for which some image shows a value."""
    labels = snapshot.cached_count(EVERYTHING, FIELDS)[1] if snapshot.manifest.has_facets else {}
    names = (label.removeprefix(FIELDS) for label in labels)
    return sorted(names, key=lambda name: (name != CREDIT, name == LICENSE, name.casefold(), name))


def read_filter(snapshot: Snapshot, text: str) -> tuple[tuple[str, ...], str]:
    """The fields and the value of `FIELD:VALUE`. Either may hold colons. A private column is like an unknown one."""
    snapshot.require_facets("be filtered by its columns")
    manifest, fields = snapshot.manifest, fields_of(snapshot)
    names = {CREATOR: (CREDIT, *_second_credits(snapshot, fields)), "licence": (LICENSE,)}
    names = {fold(manifest.headings.get(field, field)): (field,) for field in (CREDIT, LICENSE)} | names
    names |= {fold(field): (field,) for field in (CREDIT, LICENSE, *manifest.public, *fields)}
    for at in reversed([at for at, sign in enumerate(text) if sign == ":"]):
        name, value = text[:at], text[at + 1 :]
        if found := (name,) if name in fields else names.get(fold(name)):
            if not 0 < max(map(len, values_in(value)), default=0) <= MAX_CHARACTERS:
                raise BadQuery("filter", f"give {name} a value of up to {MAX_CHARACTERS} characters")
            return found, value
    offered = ", ".join(dict.fromkeys([CREATOR, LICENSE, *fields, *manifest.public]))
    raise BadQuery("filter", f"give a field and its value, where the field is one of {offered}")


def _second_credits(snapshot: Snapshot, fields: Iterable[str]) -> list[str]:
    """A column that is shown without being public can be nothing else."""
    manifest = snapshot.manifest
    known = {name for table in manifest.tables for name in table.credits}
    return [field for field in fields if field in known or field not in (CREDIT, LICENSE, *manifest.public)]


def column_filters(snapshot: Snapshot, query: Query) -> list[Match]:
    """A match for each field that is filtered. Several values of one field are alternatives."""
    if len(query.filter) > MAX_FILTERS:
        raise BadQuery("filter", f"give at most {MAX_FILTERS} filters")
    by_fields: dict[tuple[str, ...], list[Match]] = {}
    for text in query.filter:
        fields, value = read_filter(snapshot, text)
        if len(values := values_in(value)) > MAX_FILTERS:
            raise BadQuery("filter", f"a filter has at most {MAX_FILTERS} values between semicolons")
        parts = (any_of(Label(value_label(field, each)) for field in fields) for each in values)
        by_fields.setdefault(fields, []).append(all_of(parts))
    return [any_of(alternatives) for alternatives in by_fields.values()]


def facets(snapshot: Snapshot, query: Query, match_of: Callable[[Query], Match]) -> list[Facet]:
    """Each useful field's commonest values among a query's results, leaving aside the filters on that field itself."""
    if not 0 <= query.facets <= MAX_FACET_VALUES:
        raise BadQuery("facets", f"give a number of values from 0 to {MAX_FACET_VALUES:,}")
    snapshot.require_facets("be counted by its columns")
    filters = {text: read_filter(snapshot, text) for text in query.filter}
    found = []
    for field in fields_of(snapshot):
        own = {text: value for text, (fields, value) in filters.items() if field in fields}
        if not (own or _is_shared(snapshot, field)):
            continue
        match = match_of(structs.replace(query, filter=tuple(text for text in filters if text not in own)))
        commonest = snapshot.reader.commonest if match != EVERYTHING else snapshot.cached_commonest
        counted = commonest(match, field_prefix(field), query.facets + 1)
        spellings = _spellings(snapshot, field, [label for label, _ in counted[: query.facets]])
        chosen = {value_label(field, value.strip()) for value in own.values()}
        values = [FacetValue(spellings[label], n, label in chosen) for label, n in counted if label in spellings]
        values.sort(key=lambda each: (-each.count, fold(each.value)))
        found.append(Facet(field, values, has_more=len(counted) > query.facets))
    return found


def narrowing_fields(snapshot: Snapshot) -> list[str]:
    """The fields whose values some images share, and not all. An inventory number is none, nor is one licence."""
    total, counts = snapshot.cached_count(EVERYTHING)[0], (_commonest(snapshot, field) for field in fields_of(snapshot))
    return [
        field
        for field, own in zip(fields_of(snapshot), counts, strict=True)
        if _is_shared(snapshot, field) and own[-1] < total
    ]


def _is_shared(snapshot: Snapshot, field: str) -> bool:
    """Whether counting its values tells anything. It does not where each image has its own, unless they are few."""
    counts = _commonest(snapshot, field)
    return bool(counts) and (counts[0] > 1 or len(counts) < _FEW_VALUES)


def _commonest(snapshot: Snapshot, field: str) -> list[int]:
    return [count for _, count in snapshot.cached_commonest(EVERYTHING, field_prefix(field), _FEW_VALUES)]


def _spellings(snapshot: Snapshot, field: str, labels: Sequence[str]) -> dict[str, str]:
    """A label is a hash, so its value is read from the first image that has it."""
    known = snapshot.facet_spellings
    while (missing := any_of(Label(label) for label in labels if label not in known)) != NOTHING:
        before = len(known)
        for hit in snapshot.reader.search(missing, _IMAGES_READ):
            for name, value in facet_values(hit.document.source, snapshot.manifest.public):
                if name == field and (label := value_label(name, value)) in labels:
                    known.setdefault(label, value)
        if len(known) == before:  # its images went just now
            break
    return {label: known[label] for label in labels if label in known}
