"""What picdex knows of English before it sees a collection. The tables come from WordNet; each loads on first use."""

import gzip
import re
from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from pathlib import Path

from msgspec import Struct

DATA = Path(__file__).parent / "data"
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


def _lines(name: str) -> list[str]:
    return gzip.decompress((DATA / f"{name}.tsv.gz").read_bytes()).decode().split("\n")


@cache
def forms() -> dict[str, str]:
    """Each inflected form's lemma, and the key of each compound, by its lemmas with spaces between."""
    return dict(line.split("\t") for line in _lines("forms"))


@cache
def words() -> dict[str, str]:
    """Every lemma's key, with its facts unparsed."""
    return dict(line.split("\t", 1) for line in _lines("words"))


@cache
def _senses() -> list[str]:
    return _lines("senses")


def facts_of(key: str) -> Facts | None:
    return _facts(key) if key in words() else None


@cache
def _facts(key: str) -> Facts:
    text, noun, verb, visible, familiar, general, kind, proper, identity, rare, senses = words()[key].split("\t")
    return Facts(
        text or key,
        _SHARES[noun],
        _SHARES[verb],
        _SHARES[visible],
        _SHARES[familiar],
        _SHARES[general],
        Kind(int(kind)),
        proper == "1",
        identity == "1",
        tuple(map(int, rare.split())),
        tuple(map(int, senses.split())),
    )


def singular_of_unknown(word: str) -> str:
    """For a word that no dictionary has: selfies, but not its neighbours in -ss, -us, -is or -as."""
    return word[:-1] if _PLURAL.fullmatch(word) else word


def keys_with_senses(senses: Iterable[int]) -> list[str]:
    wanted = set(map(str, senses))
    return [key for key, row in words().items() if not wanted.isdisjoint(row.rpartition("\t")[2].split())]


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
