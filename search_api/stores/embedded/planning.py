"""Chooses the cheapest way for tantivy to find a match's entries, and to count their labels."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from tantivy import Occur, Query, Searcher

from search_api.schema.entries import COUNTED
from search_api.stores.embedded.schema import finding
from search_api.stores.match import AllOf, AnyOf, Match, Phrase, Term, any_of, can_score, unscored

_PROBED_FROM = 30  # alternatives that stand in this many times as many entries as the rarest part
_CO_OCCURRENCE = 3  # words of one query meet more often than by chance
_COST_IN_A_COLUMN = 12  # reading a label there takes as long as testing this many entries of a label's list
_COST_OF_A_BUCKET = 50  # in labels read
_MOST_BUCKETS = 60_000  # tantivy refuses 65,000
_PREFIXES_CACHED = 4096


ShareOf = Callable[[str], float]  # of all entries, that have a key


def likely_share(match: Match, share_of: ShareOf) -> float:
    """A guess at the share of all entries that match. It may exceed 1."""
    match match:
        case Term(key):
            return share_of(key)
        case Phrase(keys):
            return likely_share(AllOf(tuple(map(Term, keys))), lambda key: share_of(key) or 1.0)
        case AnyOf(parts):
            return sum(likely_share(part, share_of) for part in parts)
        case AllOf(parts) if parts:
            rarest, *others = sorted(likely_share(part, share_of) for part in parts)
            return rarest * math.prod(min(1, _CO_OCCURRENCE * share) for share in others)
    return 1.0


def scored_afterwards(match: Match) -> Match:
    """Bare keys intersect much faster than their levels, which are then looked up for the matches alone."""
    if isinstance(match, AnyOf):
        return any_of(map(scored_afterwards, match.parts))
    if not isinstance(match, AllOf):
        return match
    scored = tuple(map(scored_afterwards, filter(can_score, match.parts)))
    if len(scored) > 1:
        return AllOf((unscored(match),), bonus=scored + match.bonus)
    return AllOf(tuple(map(scored_afterwards, match.parts)), match.without, match.bonus)


def led_by_rarest(match: Match, share_of: ShareOf) -> Match:
    """tantivy walks all entries of all alternatives, however few the other parts leave, but only probes exclusions.

    So beside a rare word, "any of these" becomes "not none of these". What scores stays as it is.
    """
    if isinstance(match, AnyOf):
        return any_of(led_by_rarest(part, share_of) for part in match.parts)
    if not isinstance(match, AllOf):
        return match
    parts = [led_by_rarest(part, share_of) for part in match.parts]
    if len(parts) < 2 or any(map(can_score, parts)):
        return AllOf(tuple(parts), match.without, match.bonus)
    share = partial(likely_share, share_of=share_of)
    rarest, *others = sorted(parts, key=share)
    walked, without = [rarest], list(match.without)
    for part in others:
        if isinstance(part, AnyOf) and is_probed(share(part), share(rarest)):
            without.append(AllOf((rarest,), tuple(sorted(part.parts, key=share, reverse=True))))
        else:
            walked.append(part)
    return AllOf(tuple(walked), tuple(without), match.bonus)


def is_probed(share: float, rarest_share: float) -> bool:
    return share > _PROBED_FROM * rarest_share


class Alternatives(NamedTuple):
    """A match that is tried beside many others, so that it is translated only once."""

    share: float
    query: Query
    exclusions: list[tuple[Occur, Query]]


def each_and_any(parts: tuple[Match, ...], share_of: ShareOf) -> list[Alternatives]:
    """An item for each part, and a last for any of them."""
    found = []
    for given in map(unscored, (*parts, any_of(parts))):
        part = led_by_rarest(given, share_of)
        ways = part.parts if isinstance(part, AnyOf) else (part,)
        exclusions = [(Occur.MustNot, finding(way)) for way in ways]
        found.append(Alternatives(likely_share(part, share_of), finding(part), exclusions))
    return found


class LabelCounter:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._sizes: Callable[[str], tuple[int, int]] = lru_cache(_PREFIXES_CACHED)(partial(_sizes, searcher))

    def count(self, query: Query, prefix: str, expected: float) -> dict[str, int]:
        """`expected` is a guess at the number of matches. It decides only the speed."""
        if self._are_few(expected, prefix):
            terms = {"field": "counted", "size": _MOST_BUCKETS}
            buckets = self._searcher.aggregate(query, {"labels": {"terms": terms}})["labels"]["buckets"]
            return {each["key"]: each["doc_count"] for each in buckets if each["key"].startswith(prefix)}
        return {label: count for label, count in self._searcher.terms_with_prefix("counted", prefix, query) if count}

    def _are_few(self, matches: float, prefix: str) -> bool:
        """Whether reading all labels of the matches beats testing all entries of the labels with this prefix."""
        labels, uses = self._sizes(COUNTED)
        read = matches * uses / max(1, self._searcher.num_docs) + min(matches, labels) * _COST_OF_A_BUCKET
        return labels < _MOST_BUCKETS and read * _COST_IN_A_COLUMN < self._sizes(prefix)[1]


def _sizes(searcher: Searcher, prefix: str) -> tuple[int, int]:
    """How many labels have the prefix, and how often they are used."""
    uses = [count for _, count in searcher.terms_with_prefix("counted", prefix)]
    return len(uses), sum(uses)
