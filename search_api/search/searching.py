"""Searching by words, class and filters."""

from concurrent.futures import Executor
from functools import partial

from msgspec import structs

from search_api.query import UNFILED, Query, check_query
from search_api.replies import SearchReply
from search_api.schema.corrections import HAS_REMOVED
from search_api.search.browsing import class_counts
from search_api.search.compiling import Compiled, compile_words
from search_api.search.corrected import without_removed
from search_api.search.filtering.date_order import DateOrder
from search_api.search.filtering.facets import column_filters, facets
from search_api.search.paging import Part, check_paging, fetch_page, page_count
from search_api.search.parsing import Parsed, filters_of, parse
from search_api.search.rescuing import did_you_mean, relaxations
from search_api.search.snapshot import Snapshot, find_class
from search_api.search.stand_ins import StandIns
from search_api.stores.match import Match
from taxonomy.view import View


def search(snapshot: Snapshot, query: Query, counters: Executor, varied: bool = False) -> SearchReply:
    """One page of results with its counts, which `counters` works out meanwhile. Raises BadQuery or NotFound."""
    check_query(query)
    check_paging(query)
    view = snapshot.view(query.view)
    parent = find_class(view, query.category).id if query.category else None
    compiled = compile_query(snapshot, view, query)
    tiers = compiled.tiers

    counting = counters.submit(snapshot.child_counts, view, parent, tiers[-1].so_far)
    totals = [*(counters.submit(snapshot.reader.count, tier.so_far) for tier in tiers[:-1]), counting]

    def size(at: int) -> int:
        return max(0, totals[at].result()[0] - (totals[at - 1].result()[0] if at else 0))

    is_browsing = varied and parent not in (None, UNFILED) and not (query.q or query.sort) and len(tiers) == 1
    order = DateOrder(snapshot.reader, query.sort == "newest") if query.sort else snapshot.reader
    ranking = snapshot.first_screen(tiers[0].own, view.name) if is_browsing else order
    page = fetch_page(ranking, [Part(tier.own, partial(size, at)) for at, tier in enumerate(tiers)], query)
    results = snapshot.results([document for _, document in page.documents], view, [at for at, _ in page.documents])
    if len(tiers) > 1:
        stand_ins = StandIns(compiled, snapshot.lexicon)
        for image, (at, document) in zip(results, page.documents, strict=True):
            if at:
                image.tier, image.related_by = tiers[at].name, stand_ins.of(document, tiers[at].name)

    def match_of(other: Query) -> Match:
        return (compiled if other == query else compile_query(snapshot, view, other)).tiers[-1].so_far

    def count(other: Query) -> int:
        return snapshot.reader.count(match_of(other))[0]

    total, counts = counting.result()
    wide = size(len(tiers) - 1) if tiers[-1].name == "wide" else 0
    may_be_misspelt = query.q and total == wide
    return SearchReply(
        result_count=total,
        exact_count=min(size(0), total),
        page_count=page_count(total, query.page_size),
        page=page.number,
        page_size=query.page_size,
        next_cursor=page.next_cursor,
        results=results,
        categories=[] if parent == UNFILED else class_counts(view, parent, counts),
        unfiled_count=counts.get(UNFILED, 0),
        did_you_mean=did_you_mean(snapshot, structs.replace(query, wide=False), count) if may_be_misspelt else None,
        wide_count=wide,
        relaxations=[] if total else relaxations(query, count),
        facets=facets(snapshot, query, match_of) if query.facets else [],
    )


def compile_query(snapshot: Snapshot, view: View, query: Query) -> Compiled:
    parsed, filters = parse(query.q), filters_of(query) + column_filters(snapshot, query)
    if query.category:
        by_fit = 0.0 if parsed.words or parsed.phrases else 1.0
        filters.append(snapshot.in_class(view, find_class(view, query.category), by_fit))
    if parsed == Parsed():  # browsing does not load the lexicon
        return Compiled.without_words(filters)
    if HAS_REMOVED in snapshot.manifest.corrected:
        filters.append(without_removed(parsed, snapshot.lexicon))
    expand = snapshot.expand if query.wide else None
    return compile_words(parsed, snapshot.lexicon, snapshot.occurs, filters, query.exact, expand, snapshot.describe)


def matching_ids(snapshot: Snapshot, query: Query) -> list[str]:
    """Of all results, in no particular order."""
    check_query(query)
    match = compile_query(snapshot, snapshot.view(query.view), query).tiers[-1].so_far
    return [document.id for document in snapshot.reader.scan(match=match)]
