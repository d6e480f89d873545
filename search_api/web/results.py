"""What the results page shows around the pictures: the class tree, the filters in force and the pager."""

from msgspec import Struct, structs

from search_api.collection import Collection
from search_api.query import UNFILED, Query
from search_api.replies import ClassCount, SearchReply
from search_api.web.addresses import QUERY_DEFAULTS

_FILTER_LABELS = {
    "exact": "Exact words",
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


class Level(Struct):
    """One step of the way down to the class shown, with all its children that match the search."""

    step: ClassCount
    children: list[ClassCount]


def open_levels(collection: Collection, query: Query, reply: SearchReply) -> list[Level]:
    """From the top, which has an empty id, down to the class of the query."""
    steps = [("", "All images")]
    if query.category == UNFILED:
        steps.append((UNFILED, "Unfiled"))
    elif query.category:
        steps += [(step.id, step.name) for step in collection.view(query.view).path(query.category)]
    wider = [structs.replace(query, category=id, page=1, page_size=1, cursor="") for id, _ in steps[:-1]]
    replies = [*map(collection.search, wider), reply]

    levels: list[Level] = []
    for (id, name), found in zip(steps, replies, strict=True):
        step = ClassCount(id, name, found.result_count)
        if levels and all(child.id != id for child in levels[-1].children):
            levels[-1].children.append(step)  # it has no match, but the way to it must show
        unfiled = [ClassCount(UNFILED, "Unfiled", found.unfiled_count)] if found.unfiled_count else []
        levels.append(Level(step, [*found.categories, *unfiled]))
    return levels


def filters_in_force(query: Query) -> dict[str, str]:
    """The label of each, by parameter."""
    values = {name: getattr(query, name) for name in _FILTER_LABELS}
    return {name: _FILTER_LABELS[name].format(value) for name, value in values.items() if value != QUERY_DEFAULTS[name]}


def page_numbers(page: int, page_count: int) -> list[int | None]:
    """The first, the last and those near the present one, with None for each gap."""
    numbers: list[int | None] = []
    last = 0
    for number in sorted({1, page - 1, page, page + 1, page_count}):
        if 1 <= number <= page_count:
            numbers += [number] if number == last + 1 else [None, number]
            last = number
    return numbers
