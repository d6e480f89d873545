"""Keywords and classes that begin with what has been typed."""

from annotator.query.lexicon import Lexicon
from search_api import replies
from search_api.query import check_text
from search_api.search.browsing import ClassSizes
from search_api.search.compiling import literal_match
from search_api.search.snapshot import Snapshot
from search_api.stores.match import AllOf, Match


def complete(snapshot: Snapshot, prefix: str, view_name: str, limit: int) -> replies.Completions:
    check_text("q", prefix)
    view, start = snapshot.view(view_name), " ".join(prefix.casefold().split())
    if not start:
        return replies.Completions([], [])
    counts = ClassSizes(snapshot, view)
    named = [found for found in view.walk() if f" {start}" in f" {found.name.casefold()}" and counts.of(found)]
    named.sort(key=lambda found: (not found.name.casefold().startswith(start), -counts.of(found)))
    classes = [
        replies.ClassMatch(c.id, c.name, counts.of(c), [step.name for step in view.path(c.id)]) for c in named[:limit]
    ]
    # The lexicon still knows the words of images that were deleted or blocked since it was fitted.
    terms = snapshot.lexicon.complete(prefix, limit)
    return replies.Completions(
        [term for term in terms if snapshot.cached_count(_having(term, snapshot.lexicon))[0]], classes
    )


def _having(term: str, lexicon: Lexicon) -> Match:
    return AllOf(tuple(map(literal_match, lexicon.concepts(term))))
