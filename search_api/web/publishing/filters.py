"""A search's filters as the results page names them."""

from msgspec import Struct, structs

from search_api.query import BadQuery, Query
from search_api.replies import Facet, FacetValue
from search_api.search.parsing import filters_of
from search_api.web.addresses import QUERY_DEFAULTS, listing_link
from search_api.web.publishing.describing import field_title
from taxonomy.recipe import fold

_LABELS = {
    "exact": "Exact words",
    "wide": "With guesses",
    "site": "Site: {}",
    "date_from": "From {}",
    "date_to": "Until {}",
    "size": "Size: {}",
    "min_width": "At least {} px wide",
    "min_height": "At least {} px high",
    "max_width": "At most {} px wide",
    "max_height": "At most {} px high",
    "orientation": "Shape: {}",
    "file_type": "Type: {}",
}
_NO_DATE = "Give a year, month or day that exists, as 1999, 1999-05 or 1999-05-17."
_TYPED = {"site": "Give a site’s name without spaces, as example.org.", "date_from": _NO_DATE, "date_to": _NO_DATE}


class Mistyped(Struct):
    value: str
    message: str


def without_mistyped(query: Query) -> tuple[Query, dict[str, Mistyped]]:
    """The search without the typed filters that cannot be read; and those, by parameter."""
    mistyped = {}
    for name, message in _TYPED.items():
        try:
            filters_of(structs.replace(Query(), **{name: getattr(query, name)}))
        except BadQuery:
            mistyped[name] = Mistyped(getattr(query, name), message)
    return structs.replace(query, **dict.fromkeys(mistyped, "")), mistyped


def filters_in_force(query: Query) -> dict[str, str]:
    """The label of each, by parameter."""
    values = {name: getattr(query, name) for name in _LABELS}
    labels = {name: _LABELS[name].format(value) for name, value in values.items() if value != QUERY_DEFAULTS[name]}
    return labels | ({"filter": ", ".join(map(_column_label, query.filter))} if query.filter else {})


def filter_chips(query: Query) -> list[tuple[str, str]]:
    """Each filter's label, and the address of the search without it."""
    labels = filters_in_force(structs.replace(query, filter=()))
    chips = [(label, listing_link(query, **{name: QUERY_DEFAULTS[name]})) for name, label in labels.items()]
    for text in query.filter:
        chips.append((_column_label(text), listing_link(query, filter=tuple(t for t in query.filter if t != text))))
    return chips


def toggled(query: Query, facet: Facet, value: FacetValue) -> str:
    """The address of the search with this value chosen, or no longer so."""
    if value.chosen:
        ending = fold(f":{value.value}")
        named = [text for text in query.filter if fold(text) == fold(facet.field) + ending]
        named = named or [text for text in query.filter if fold(text).endswith(ending)]  # by another name of the field
        return listing_link(query, filter=tuple(text for text in query.filter if text not in named))
    return listing_link(query, filter=(*query.filter, f"{facet.field}:{value.value}"))


def _column_label(text: str) -> str:
    field, _, value = text.partition(":")
    return f"{field_title(field)}: {value}"
