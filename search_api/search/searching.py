"""Searching by words, class and filters, and finding images like another."""

from concurrent.futures import Executor

from msgspec import Struct, structs

from search_api.query import UNFILED, BadQuery, Query, check_text
from search_api.replies import Image, SearchReply
from search_api.search.browsing import class_counts
from search_api.search.compiling import Compiled, compile_words, literal_match, related_by
from search_api.search.paging import Tier, check_paging, fetch_page, page_count
from search_api.search.parsing import Parsed, filters_of, parse
from search_api.search.snapshot import Snapshot, find_class, label_of_class
from search_api.stores.match import AllOf, AnyOf, Label, Match, Term
from taxonomy.view import View


class RelatedSettings(Struct, frozen=True):
    """How images like another are found."""

    keywords: int = 8  # how many of its best keywords are searched for
    weight_fall: float = 0.5  # by how much their weights fall, from the first towards the last
    same_class_boost: float = 0.5


RELATED = RelatedSettings()


def search(snapshot: Snapshot, query: Query, counters: Executor) -> SearchReply:
    """One page of results with its counts, which `counters` works out meanwhile. Raises BadQuery or NotFound."""
    for parameter, value in structs.asdict(query).items():
        if isinstance(value, str):
            check_text(parameter, value)
    check_paging(query)
    parsed = parse(query.q)
    view = snapshot.view(query.view)
    parent = find_class(view, query.category).id if query.category else None
    compiled = _compile(snapshot, view, query, parsed)

    counting = counters.submit(snapshot.child_counts, view, parent, compiled.everything)
    literal = counters.submit(snapshot.reader.count, compiled.literal) if compiled.related else counting
    tiers = [Tier(compiled.literal, lambda: literal.result()[0])]
    if compiled.related:
        tiers.append(Tier(compiled.related, lambda: max(0, counting.result()[0] - literal.result()[0])))
    page = fetch_page(snapshot.reader, tiers, query)

    results = []
    for tier, document in page.documents:
        words = (related_by(document, compiled.concepts, snapshot.lexicon, view.name) or ["related"]) if tier else []
        results.append(snapshot.image(document, view, words))
    total, counts = counting.result()
    return SearchReply(
        result_count=total,
        exact_count=min(literal.result()[0], total),
        page_count=page_count(total, query.page_size),
        page=page.number,
        page_size=query.page_size,
        next_cursor=page.next_cursor,
        results=results,
        categories=[] if parent == UNFILED else class_counts(view, parent, counts),
        unfiled_count=counts.get(UNFILED, 0),
        did_you_mean=None if total else _correction(snapshot, view, query, parsed),
    )


def _compile(snapshot: Snapshot, view: View, query: Query, parsed: Parsed) -> Compiled:
    filters = filters_of(query)
    if query.category:
        label = label_of_class(view, find_class(view, query.category))
        by_fit = 0.0 if parsed.words or parsed.phrases else 1.0
        filters.append(Label(label) if query.category == UNFILED else Term(label, by_fit))
    if parsed == Parsed():  # browsing does not load the lexicon
        return Compiled(AllOf(tuple(filters)), None, AllOf(tuple(filters)), ())
    return compile_words(parsed, snapshot.lexicon, view.name, query.exact, filters, snapshot.images_with)


def _correction(snapshot: Snapshot, view: View, query: Query, parsed: Parsed) -> str | None:
    words = snapshot.lexicon.correct(" ".join(parsed.words)) if parsed.words else None
    # A withdrawn word may still find images, by its related words.
    if not words or snapshot.withdrawn.within(words, view):
        return None
    text = parsed.with_words(words)
    try:
        compiled = _compile(snapshot, view, query, parse(text))
    except BadQuery:  # the correction is over a limit
        return None
    return text if snapshot.reader.count(compiled.everything)[0] else None


def related_images(snapshot: Snapshot, id: str, view_name: str, limit: int) -> list[Image]:
    """Images that share this one's best keywords, those of its class first among equals."""
    view, document = snapshot.view(view_name), snapshot.document(id)
    keywords = document.derived.keywords[: RELATED.keywords]
    shared: list[Match] = []
    for place, (term, _) in enumerate(keywords):
        weight = 1 - RELATED.weight_fall * place / len(keywords)
        concepts = [
            structs.replace(concept, boost=concept.boost * weight) for concept in snapshot.lexicon.concepts(term)
        ]
        if concepts:
            shared.append(AllOf(tuple(map(literal_match, concepts))))
    filing = document.derived.filings.get(view.name)
    if filing and filing.classes and view.is_shown(filing.classes[0][0]):
        shared.append(Term(label_of_class(view, view.get(filing.classes[0][0])), RELATED.same_class_boost))
    hits = snapshot.reader.search(AnyOf(tuple(shared)), limit + 1)
    return [snapshot.image(hit.document, view) for hit in hits if hit.document.id != document.id][:limit]
