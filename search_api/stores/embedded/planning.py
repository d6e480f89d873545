"""Rewrites a match so that tantivy finds the same entries with less work."""

from collections.abc import Callable

from search_api.stores.match import AllOf, AnyOf, Match, Term, any_of, can_score, unscored

_PROBED_FROM = 30  # alternatives that stand in this many times as many entries as the rarest part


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


def led_by_rarest(match: Match, entries_with: Callable[[str], int]) -> Match:
    """tantivy walks all entries of all alternatives, however few the other parts leave, but only probes for exclusions.
    So beside a rare word, "any of these" becomes "not none of these". What scores stays as it is.
    """

    def cost(part: Match) -> float:
        if isinstance(part, AnyOf):
            return sum(map(cost, part.parts))
        if isinstance(part, AllOf):
            return min(map(cost, part.parts), default=float("inf"))
        return entries_with(part.key) if isinstance(part, Term) else float("inf")

    if isinstance(match, AnyOf):
        return any_of(led_by_rarest(part, entries_with) for part in match.parts)
    if not isinstance(match, AllOf):
        return match
    parts = [led_by_rarest(part, entries_with) for part in match.parts]
    if len(parts) < 2 or any(map(can_score, parts)) or not any(isinstance(part, AnyOf) for part in parts):
        return AllOf(tuple(parts), match.without, match.bonus)
    rarest, *others = sorted(parts, key=cost)
    walked, without = [rarest], list(match.without)
    for part in others:
        if isinstance(part, AnyOf) and cost(part) > _PROBED_FROM * cost(rarest):
            without.append(AllOf((rarest,), tuple(sorted(part.parts, key=cost, reverse=True))))
        else:
            walked.append(part)
    return AllOf(tuple(walked), tuple(without), match.bonus)
