"""What to offer when a search finds nothing: another spelling, or the search without the part that emptied it."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from msgspec import structs

from annotator.query.correction import corrections
from search_api.query import FILTERS, BadQuery, Query
from search_api.replies import Relaxation
from search_api.search.compiling import literal_match
from search_api.search.parsing import Parsed, parse
from search_api.search.snapshot import Snapshot
from search_api.stores.match import all_of, unscored

MOST_CORRECTED = 6  # words of a query
MOST_SPELLINGS = 4  # of a word
MOST_TRIED = 8  # spellings of the whole query
MOST_EXCLUSIONS = 4

Count = Callable[[Query], int]


def did_you_mean(snapshot: Snapshot, query: Query, count: Count) -> str | None:
    """The likeliest other spelling that has results within the same class and filters."""
    parsed, lexicon, view = parse(query.q), snapshot.lexicon, snapshot.view(query.view)

    def occurs(word: str) -> bool:
        return snapshot.occurs(unscored(all_of(map(literal_match, lexicon.concepts(word)))))

    # The lexicon lacks rare words and credits. And a withdrawn word may still find images, by its related words.
    spellings = {
        word: found
        for word in parsed.spelt_words()[:MOST_CORRECTED]
        if (likely := corrections(lexicon, word, MOST_SPELLINGS)) and not occurs(word)
        if (found := [each for each in likely if not snapshot.withdrawn.within(each, view)])
    }
    choices = sorted(product(*(enumerate(found) for found in spellings.values())), key=lambda c: sum(n for n, _ in c))
    for choice in choices[:MOST_TRIED] if spellings else ():
        text = parsed.respelt({word: new for word, (_, new) in zip(spellings, choice, strict=True)}).text()
        if _count(count, query, {"q": text}):
            return text
    return None


def relaxations(query: Query, count: Count) -> list[Relaxation]:
    """Each part without which the search has results. If no one part is to blame, all of them together."""
    parsed = parse(query.q)
    tried = list(_parts(query, parsed))
    found = [Relaxation(part, changes, n) for part, changes in tried if (n := _count(count, query, changes))]
    if found or len(tried) < 2:
        return found
    changes = {name: value for _, own in tried for name, value in own.items()}
    changes["q"] = " ".join(parsed.unquoted().words)
    return [Relaxation("all", changes, n)] if (n := _count(count, query, changes)) else []


def _parts(query: Query, parsed: Parsed) -> Iterator[tuple[str, dict[str, Any]]]:
    if parsed.phrases:
        yield "quotes", {"q": parsed.unquoted().text()}
    for text in list(dict.fromkeys(parsed.excluded))[:MOST_EXCLUSIONS]:
        others = [other for other in parsed.excluded if other != text]
        yield Parsed(excluded=[text]).text(), {"q": structs.replace(parsed, excluded=others).text()}
    for name in ("category", "exact", *FILTERS):
        if getattr(query, name):
            yield name, {name: getattr(Query(), name)}


def _count(count: Count, query: Query, changes: dict[str, Any]) -> int:
    try:
        return count(structs.replace(query, **changes))
    except BadQuery:  # the changed query is over a limit
        return 0
