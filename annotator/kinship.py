"""How two English words are related: one a kind of the other, or two of a kind that a searcher tells apart."""

from functools import lru_cache

from annotator import english
from annotator.english import Facts, Kind
from annotator.wordlists import COLOURS, IDENTITIES

# Any two of these are alternatives to each other, however far apart in the dictionary's tree.
EXCLUSIVE_KINDS = frozenset(
    {Kind.PERSON, Kind.ANIMAL, Kind.PLANT, Kind.FOOD, Kind.VEHICLE, Kind.CLOTHING, Kind.BODY, Kind.COLOUR}
)
SPECIFIC_DEPTH = 8  # furniture and sport are this deep; artifact and device are not
NATURE_DEPTH = 4  # body of water


def is_plain_noun(facts: Facts) -> bool:
    """A noun that is no name, identity or colour. A bear is one beside a picture, although it is mostly a verb."""
    is_noun = facts.noun >= 0.4 or (Kind.ANIMAL <= facts.kind <= Kind.THING and facts.visible >= 0.15)
    is_colour = facts.text in COLOURS and facts.kind != Kind.FOOD
    return is_noun and not (facts.proper or facts.identity or is_colour or facts.text in IDENTITIES)


def families(facts: Facts) -> frozenset[int]:
    """The groups in which a word is one alternative: senses, and kinds as negative numbers."""
    found = {-int(facts.kind)} if facts.kind in EXCLUSIVE_KINDS else set()
    if facts.text in COLOURS:
        found.add(-int(Kind.COLOUR))
    for sense in facts.senses + facts.rare_senses:
        found |= {min(sense, opposite) for opposite in english.opposites(sense)}
    for sense in facts.senses[:2]:
        for above, steps in english.ancestors(sense).items():
            depth = len(english.ancestors(above))
            is_near = (steps <= 4 and depth >= SPECIFIC_DEPTH) or (steps <= 1 and depth >= NATURE_DEPTH)
            if steps and (is_near or (facts.kind == Kind.NATURE and steps == 2 and depth >= NATURE_DEPTH)):
                found.add(above)
    return frozenset(found)


@lru_cache(maxsize=50_000)
def _lineage(key: str) -> tuple[Facts | None, frozenset[int]]:
    facts = english.facts_of(key)
    return facts, families(facts) if facts else frozenset()


def are_siblings(key: str, other: str) -> bool:
    """Cat and dog, red and blue, day and night; but not dog and puppy. False for words that the dictionary lacks."""
    (facts, own), (other_facts, others) = _lineage(key), _lineage(other)
    if facts is None or other_facts is None or key == other or own.isdisjoint(others):
        return False
    if key in COLOURS and other in COLOURS:
        return True
    return not english.is_kind_of(facts, other_facts) and not english.is_kind_of(other_facts, facts)
