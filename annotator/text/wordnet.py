"""English lemmas, senses, hypernyms and co-hyponyms, from tables derived from WordNet. Each loads on first use."""

import gzip
import re
from enum import IntEnum
from functools import cache, lru_cache

from msgspec import Struct

from annotator.text.wordlists import COLOURS, DATA, IDENTITIES

_PLURAL = re.compile("[a-z]{3,}[^siua]s")
_SHARES = {str(step): step / 99 for step in range(100)}


class Kind(IntEnum):
    ABSTRACT = 0
    PERSON = 1
    ANIMAL = 2
    PLANT = 3
    FOOD = 4
    VEHICLE = 5
    CLOTHING = 6
    THING = 7
    PLACE = 8
    NATURE = 9
    BODY = 10
    SUBSTANCE = 11
    ACTIVITY = 12
    TIME = 13
    COLOUR = 14


# Any two of these are alternatives to each other, however far apart in the dictionary's tree.
EXCLUSIVE_KINDS = frozenset(
    {Kind.PERSON, Kind.ANIMAL, Kind.PLANT, Kind.FOOD, Kind.VEHICLE, Kind.CLOTHING, Kind.BODY, Kind.COLOUR}
)
SPECIFIC_DEPTH = 8  # furniture and sport are this deep; artifact and device are not
NATURE_DEPTH = 4  # body of water
LEAST_NOUN, LEAST_VISIBLE_THING = 0.4, 0.15


class Facts(Struct, frozen=True, gc=False):
    """A word as it is used beside pictures. The numbers run from 0 to 1."""

    text: str
    noun: float
    verb: float
    visible: float
    familiar: float
    general: float
    kind: Kind
    proper: bool
    identity: bool
    rare_senses: tuple[int, ...]
    senses: tuple[int, ...]  # the likeliest first


def table_lines(name: str) -> list[str]:
    return gzip.decompress((DATA / f"{name}.tsv.gz").read_bytes()).decode().split("\n")


@cache
def forms() -> dict[str, str]:
    """Each inflected form's lemma, and the key of each compound, by its lemmas with spaces between."""
    return dict(line.split("\t") for line in table_lines("forms"))


@cache
def words() -> dict[str, str]:
    """Every lemma's key, with its facts unparsed."""
    return dict(line.split("\t", 1) for line in table_lines("words"))


@cache
def _senses() -> list[str]:
    return table_lines("senses")


def facts_of(key: str) -> Facts | None:
    return _facts(key) if key in words() else None


@cache
def _facts(key: str) -> Facts:
    text, noun, verb, visible, familiar, general, kind, proper, identity, rare, senses = words()[key].split("\t")
    shares = _SHARES[noun], _SHARES[verb], _SHARES[visible], _SHARES[familiar], _SHARES[general]
    numbers = tuple(map(int, rare.split())), tuple(map(int, senses.split()))
    return Facts(text or key, *shares, Kind(int(kind)), proper == "1", identity == "1", *numbers)


def singular_of_unknown(word: str) -> str:
    """For a word that no dictionary has: selfies, but not its neighbours in -ss, -us, -is or -as."""
    return word[:-1] if _PLURAL.fullmatch(word) else word


def knows(word: str) -> bool:
    """Whether a lower-case word is in the dictionary, in any inflection."""
    return word in words() or word in forms()


@cache
def keys_by_main_sense() -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    for key, row in words().items():
        if sense := row.rpartition("\t")[2].partition(" ")[0]:
            found.setdefault(int(sense), []).append(key)
    return found


@cache
def ancestors(sense: int) -> dict[int, int]:
    """Everything that a sense is a kind of, itself included, and how many steps away."""
    found = {sense: 0}
    for parent in _senses()[sense].split("\t")[0].split():
        for above, steps in ancestors(int(parent)).items():
            found[above] = min(steps + 1, found.get(above, steps + 1))
    return found


def opposites(sense: int) -> set[int]:
    return set(map(int, _senses()[sense].split("\t")[1].split()))


def is_kind_of(narrow: Facts, broad: Facts) -> bool:
    """Whether a likely sense of one word is, or is a kind of, a likely sense of the other."""
    return any(sense in ancestors(own) for own in narrow.senses for sense in broad.senses)


def is_plain_noun(facts: Facts) -> bool:
    """A noun that is no name, identity or colour. A bear is one beside a picture, although it is mostly a verb."""
    is_noun = facts.noun >= LEAST_NOUN or (
        Kind.ANIMAL <= facts.kind <= Kind.THING and facts.visible >= LEAST_VISIBLE_THING
    )
    is_colour = facts.text in COLOURS and facts.kind != Kind.FOOD
    return is_noun and not (facts.proper or facts.identity or is_colour or facts.text in IDENTITIES)


def is_identity(facts: Facts) -> bool:
    """Whether a word says who a person is. Black and white are mostly colours."""
    return (facts.identity or facts.text in IDENTITIES) and facts.text not in COLOURS


def families(facts: Facts) -> frozenset[int]:
    """The groups in which a word is one alternative: senses, and kinds as negative numbers."""
    found = {-int(facts.kind)} if facts.kind in EXCLUSIVE_KINDS else set()
    if facts.text in COLOURS:
        found.add(-int(Kind.COLOUR))
    for sense in facts.senses + facts.rare_senses:
        found |= {min(sense, opposite) for opposite in opposites(sense)}
    for sense in facts.senses[:2]:
        for above, steps in ancestors(sense).items():
            depth = len(ancestors(above))
            is_near = (steps <= 4 and depth >= SPECIFIC_DEPTH) or (steps <= 1 and depth >= NATURE_DEPTH)
            if steps and (is_near or (facts.kind == Kind.NATURE and steps == 2 and depth >= NATURE_DEPTH)):
                found.add(above)
    return frozenset(found)


@lru_cache(maxsize=50_000)
def _lineage(key: str) -> tuple[Facts | None, frozenset[int]]:
    facts = facts_of(key)
    return facts, families(facts) if facts else frozenset()


def are_siblings(key: str, other: str) -> bool:
    """Cat and dog, red and blue, day and night; but not dog and puppy. False for words that the dictionary lacks."""
    (facts, own), (other_facts, others) = _lineage(key), _lineage(other)
    if facts is None or other_facts is None or key == other or own.isdisjoint(others):
        return False
    if key in COLOURS and other in COLOURS:
        return True
    return not is_kind_of(facts, other_facts) and not is_kind_of(other_facts, facts)
