"""Rewrites a match so that tantivy finds the same entries with less work."""

import math
from collections.abc import Callable
from functools import partial

from search_api.stores.match import AllOf, AnyOf, Match, Phrase, Term, any_of, can_score, unscored

_PROBED_FROM = 30  # alternatives that stand in this many times as many entries as the rarest part
_TOGETHERNESS = 3  # words of one query meet more often than by chance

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
            return rarest * math.prod(min(1, _TOGETHERNESS * share) for share in others)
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
        if isinstance(part, AnyOf) and share(part) > _PROBED_FROM * share(rarest):
            without.append(AllOf((rarest,), tuple(sorted(part.parts, key=share, reverse=True))))
        else:
            walked.append(part)
    return AllOf(tuple(walked), tuple(without), match.bonus)
