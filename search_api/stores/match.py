"""The neutral form of a query. A store only translates it; scores of parts add up."""

from collections.abc import Iterable

from msgspec import Struct


class Term(Struct, frozen=True):
    """Entries that have `key` among their weights. Scores `boost` times its level; a boost of 0 only filters."""

    key: str
    boost: float = 0.0


class Phrase(Struct, frozen=True):
    """Entries whose words hold these keys in a row."""

    keys: tuple[str, ...]


class Label(Struct, frozen=True):
    """Entries with this exact label: a class, a site, a file type, an alias."""

    value: str


class Among(Struct, frozen=True):
    """Entries with any of these labels, which are not counted ones. Each scores `boost`."""

    labels: tuple[str, ...]
    boost: float = 0.0


class Between(Struct, frozen=True):
    """Entries whose number of this name lies between the bounds, both included."""

    number: str
    low: int | None = None
    high: int | None = None


class AnyOf(Struct, frozen=True):
    parts: tuple["Match", ...]


class AllOf(Struct, frozen=True):
    """With no parts it matches every entry. `bonus` only adds to the score of what matches."""

    parts: tuple["Match", ...] = ()
    without: tuple["Match", ...] = ()
    bonus: tuple["Match", ...] = ()


Mark = Term | Phrase | Label  # what an entry has or lacks
Match = Mark | Among | Between | AnyOf | AllOf
EVERYTHING = AllOf()
NOTHING = AnyOf(())


def all_of(parts: Iterable[Match], without: Iterable[Match] = ()) -> Match:
    parts, without = tuple(parts), tuple(without)
    return parts[0] if len(parts) == 1 and not without else AllOf(parts, without)


def any_of(parts: Iterable[Match]) -> Match:
    """The parts as one flat list of alternatives, since a store walks a nested one once for each level."""
    flat = tuple(inner for part in parts for inner in (part.parts if isinstance(part, AnyOf) else [part]))
    return flat[0] if len(flat) == 1 else AnyOf(flat)


def scoring_terms(match: Match) -> list[Term | Among]:
    if isinstance(match, Term | Among):
        return [match] if match.boost > 0 else []
    if isinstance(match, AllOf):
        return [term for part in match.parts + match.bonus for term in scoring_terms(part)]
    return [term for part in match.parts for term in scoring_terms(part)] if isinstance(match, AnyOf) else []


def marks_of(match: Match) -> list[Mark]:
    """All that decide whether an entry matches."""
    if isinstance(match, AllOf | AnyOf):
        parts = match.parts + (match.without if isinstance(match, AllOf) else ())
        return [mark for part in parts for mark in marks_of(part)]
    return [] if isinstance(match, Among | Between) else [match]


def can_score(match: Match) -> bool:
    return bool(scoring_terms(match))


def unscored(match: Match) -> Match:
    """The same entries, found more cheaply."""
    if isinstance(match, AllOf):
        return all_of(map(unscored, match.parts), map(unscored, match.without))
    if isinstance(match, AnyOf):
        labels = tuple(label for part in match.parts if isinstance(part, Among) for label in part.labels)
        others = [unscored(part) for part in match.parts if not isinstance(part, Among)]
        return any_of([*others, Among(labels)] if labels else others)
    if isinstance(match, Among):
        return Among(match.labels)
    return Term(match.key) if isinstance(match, Term) else match


def split_labels(parts: tuple[Match, ...]) -> tuple[list[str], list[Match]]:
    """Alternatives as label values and the rest: a store looks up thousands of labels in one clause."""
    labels = [part.value for part in parts if isinstance(part, Label)]
    return labels, [part for part in parts if not isinstance(part, Label)]
