"""Searches and classes that begin with what has been typed. Each has results within the present class and filters."""

import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import islice

from msgspec import structs

from annotator.query.lexicon import Lexicon
from annotator.text.tokens import fold
from search_api.query import UNFILED, BadQuery, Query, check_query
from search_api.replies import ClassMatch, Completions
from search_api.search.filtering.facets import column_filters
from search_api.search.parsing import filters_of
from search_api.search.searching import compile_query
from search_api.search.snapshot import Snapshot, label_of_class
from search_api.stores.match import EVERYTHING, AllOf, Match
from taxonomy.view import View

IMAGES_READ = 100  # of those that match so far, for their keywords
TRIED_FOR_EACH = 2  # of the completions asked for, from each source

_LAST_WORD = re.compile(r'(.*\s|)(["“-]?)(\S*)')


def complete(snapshot: Snapshot, query: Query, limit: int, counters: Executor) -> Completions:
    """`query.q` is what has been typed."""
    check_query(query)
    view, typed = snapshot.view(query.view), " ".join(query.q.split())
    scope = _literal(snapshot, view, query, "")
    if not typed:
        return Completions([], [])

    def count(text: str) -> int:
        try:
            match = _literal(snapshot, view, query, text)
        except BadQuery:  # over a limit
            return 0
        return snapshot.cached_count(match)[0]

    texts = list(dict.fromkeys(_candidates(snapshot, view, query, typed, scope, limit * TRIED_FOR_EACH)))
    counts = dict(zip(texts, counters.map(count, texts), strict=True))
    texts.sort(key=lambda text: (not fold(text).startswith(fold(typed)), -counts[text]))
    return Completions([text for text in texts if counts[text]][:limit], _classes(snapshot, view, query, typed)[:limit])


def _literal(snapshot: Snapshot, view: View, query: Query, text: str) -> Match:
    """Literal, since the lexicon still knows the words of images that were deleted or blocked since it was fitted."""
    return compile_query(snapshot, view, structs.replace(query, q=text, exact=True, wide=False)).tiers[0].so_far


def _candidates(snapshot: Snapshot, view: View, query: Query, typed: str, scope: Match, most: int) -> Iterator[str]:
    """Terms that begin with the whole text, and the text with its last word completed."""
    yield from _terms_beginning(snapshot.lexicon, typed)[:most]
    before, mark, last = next(_LAST_WORD.finditer(typed)).groups()
    if not last or not (before or mark or scope != EVERYTHING):
        return
    start, said = _folded(last), set(_folded(before).split())
    # The commonest terms of the collection may all be absent from the images that are left.
    hits = snapshot.cached_search(_literal(snapshot, view, query, before), IMAGES_READ)
    nearby = Counter(term for hit in hits for term, _ in hit.document.derived.keywords)
    elsewhere = [] if mark == "-" else _terms_beginning(snapshot.lexicon, last)  # which would exclude nothing
    for terms in ([term for term, _ in nearby.most_common()], elsewhere):
        fitting = (t for t in terms if _folded(t).startswith(start) and said.isdisjoint(_folded(t).split()))
        for term in islice((term for term in fitting if mark != "-" or " " not in term), most):
            text = f"{before}{mark}{term}".replace("“", '"')
            yield text + '"' * (text.count('"') % 2)


def _terms_beginning(lexicon: Lexicon, prefix: str) -> list[str]:
    """The commonest first, then those with a later word that begins so."""
    start = _folded(prefix)
    found = [(folded, row) for folded, row in lexicon.listed.items() if start in folded]
    first = [lexicon.terms[row] for folded, row in found if folded.startswith(start)]
    return first + [lexicon.terms[row] for folded, row in found if f" {start}" in folded]


def _folded(text: str) -> str:
    return " ".join(map(fold, text.split()))


def _classes(snapshot: Snapshot, view: View, query: Query, typed: str) -> list[ClassMatch]:
    start = typed.casefold()
    named = [found for found in view.walk() if f" {start}" in f" {found.name.casefold()}"]
    if query.category:
        named = [found for found in named if query.category in (step.id for step in view.path(found.id)[:-1])]
    if not named or query.category == UNFILED:
        return []
    sizes = snapshot.class_sizes(view, AllOf((*filters_of(query), *column_filters(snapshot, query))))[1]
    matches = [
        ClassMatch(found.id, found.name, count, [step.name for step in view.path(found.id)])
        for found in named
        if (count := sizes[label_of_class(view, found)])
    ]
    return sorted(matches, key=lambda match: (not match.name.casefold().startswith(start), -match.count))
