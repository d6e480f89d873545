"""Turns a query's words into concepts, in the keys that annotation gave each image. It imports nothing heavy."""

import math
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property, lru_cache

import msgspec
from msgspec import Struct

from annotator.text.cjk import is_hangul, is_unspaced
from annotator.text.lemmas import LONGEST_PHRASE, Spelling, is_stop_word, join_keys
from annotator.text.tokens import BREAK, fold, in_sequence, split

MOST_CORRECTED = 6
SHORTEST_CORRECTED = 4
LEAST_LIKENESS = 0.75


class Related(Struct, frozen=True):
    """A word that may stand in for a concept. A `sure` one is a synonym or a kind of it; others only go with it."""

    key: str
    boost: float
    display: str
    sure: bool


class Concept(Struct, frozen=True):
    """One thing that an image must match.

    It matches literally if the image's levels hold all the keys of any of `ways`, or its words hold `sequence`
    in a row. It also matches by a related word, but by an unsure one only if the image has none of `rivals`.
    """

    text: str
    ways: tuple[tuple[str, ...], ...]
    boost: float = 1.0
    sequence: tuple[str, ...] = ()
    related: tuple[Related, ...] = ()
    rivals: tuple[str, ...] = ()


class Links(Struct, array_like=True, gc=False):
    """A key's related terms, as row, boost and whether sure, and the rows of its rivals."""

    related: list[tuple[int, float, bool]]
    rivals: list[int]


class Lexicon(Struct, dict=True):
    """The lists have an item a term, the commonest first."""

    spelling: Spelling
    images: int = 0
    term_keys: list[str] = []
    terms: list[str] = []
    frequency: list[int] = []
    unlisted: set[int] = set()  # junk, which is not offered as a completion
    guarded_rows: set[int] = set()
    links: dict[str, bytes] = {}  # each decoded only when a query needs it

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self, order="deterministic")

    @classmethod
    def from_bytes(cls, data: bytes) -> "Lexicon":
        return msgspec.msgpack.decode(data, type=cls)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.term_keys)}

    @cached_property
    def _folded_terms(self) -> list[tuple[str, str]]:
        return [(fold(term), term) for row, term in enumerate(self.terms) if row not in self.unlisted]

    @cached_property
    def _key_of(self) -> Callable[[str], str]:
        return lru_cache(maxsize=50_000)(self.spelling.key_of)

    @cached_property
    def _keys_of_chunk(self) -> Callable[[str], list[str]]:
        return lru_cache(maxsize=50_000)(self.keys)

    def keys(self, text: str) -> list[str]:
        """As they would stand in an image's words."""
        keys: list[str] = []
        for word in split(text):
            if word != BREAK:
                keys += in_sequence(self.spelling.key(word)).split()
            elif keys and keys[-1] != BREAK:
                keys.append(BREAK)
        return keys[:-1] if keys and keys[-1] == BREAK else keys

    def key_set(self, text: str) -> set[str]:
        """The same keys in no order, and much faster for a long text."""
        return set().union(*map(self._keys_of_chunk, text.split()))

    def key_of(self, term: str) -> str:
        """The key of a keyword or phrase."""
        return self._key_of(term)

    def guarded(self, term: str) -> bool:
        """Whether it is a name or a word for who a person is."""
        return self._rows.get(self.key_of(term)) in self.guarded_rows

    def images_with(self, concept: Concept) -> int:
        """How many images of the fitted sample had a concept; for one of several keys, the rarest of them."""
        counts = ([self.frequency[self._rows[key]] if key in self._rows else 0 for key in way] for way in concept.ways)
        return next(filter(None, map(min, counts)), 0)

    def concepts(self, text: str) -> list[Concept]:
        """What an image must match to answer these words. Stop words count only when there is nothing else."""
        words = split(text)
        concepts = [
            self._concept(group) for group in self._group(words) if len(group) > 1 or self._is_content(group[0])
        ]
        if not concepts and (keys := self.keys(text)):
            return [Concept(" ".join(text.split()), (), sequence=tuple(keys))]
        return list(dict.fromkeys(concepts))

    def _is_content(self, word: str) -> bool:
        return word != BREAK and not self.spelling.is_stop_word_here(word.lower())

    def _group(self, words: list[str]) -> Iterator[list[str]]:
        """Phrases, and the words between them."""
        while words:
            keys = [self.spelling.key(word) for word in words[:LONGEST_PHRASE]]
            length = next((n for n in range(len(keys), 1, -1) if self.spelling.is_phrase(keys[:n])), 1)
            yield words[:length]
            words = words[length:]

    def _concept(self, words: Sequence[str]) -> Concept:
        key = join_keys([self.spelling.key(word) for word in words])
        ways: list[tuple[str, ...]] = [(key,)]
        for spelt in (words, self.spelling.glued.get(key, "").split()):
            if len(spelt) > 1:
                ways.append(tuple(self.spelling.key(word) for word in spelt if not is_stop_word(word.lower())))
        if alias := self.spelling.aliases.get(key):
            ways.append((self.key_of(alias),))
        # A lone Korean syllable is part of too many other words.
        by_character = is_unspaced(key) and not (is_hangul(key) and len(key) == 1)
        links = msgspec.msgpack.decode(self.links[key], type=Links) if key in self.links else Links([], [])
        boost = self._rarity(key)
        return Concept(
            text=" ".join(words).lower(),
            ways=tuple(dict.fromkeys(way for way in ways if way)),
            boost=boost,
            sequence=tuple(key) if by_character else (),
            related=tuple(
                Related(self.term_keys[row], round(boost * share, 4), self.terms[row], sure)
                for row, share, sure in links.related
            ),
            rivals=tuple(self.term_keys[row] for row in links.rivals),
        )

    def _rarity(self, key: str) -> float:
        frequency = self.frequency[self._rows[key]] if key in self._rows else 1
        return round(1 + math.log((self.images + 1) / (frequency + 1) + 1) / 4, 2)

    def complete(self, prefix: str, limit: int = 10) -> list[str]:
        """The commonest terms that start so, then those with a later word that does."""
        start = " ".join(map(fold, prefix.split()))
        if not start:
            return []
        found = [(not folded.startswith(start), term) for folded, term in self._folded_terms if start in folded]
        later = f" {start}"
        found = [(is_inner, term) for is_inner, term in found if not is_inner or later in fold(term)]
        return [term for _, term in sorted(found, key=lambda item: item[0])[:limit]]

    def correct(self, text: str) -> str | None:
        """The text with each unknown word replaced by the nearest known one, or None if that changes nothing."""
        words = text.split()
        corrected = [self._correct_word(word) for word in words[:MOST_CORRECTED]] + words[MOST_CORRECTED:]
        return " ".join(corrected) if corrected != words else None

    def _correct_word(self, word: str) -> str:
        known = word.lower() in self.spelling.keys or self.key_of(word) in self._rows
        if known or len(word) < SHORTEST_CORRECTED or not word.isalpha() or is_stop_word(word.lower()):
            return word
        wrong = fold(word)
        near = {
            folded: term
            for folded, term in self._folded_terms
            if abs(len(folded) - len(wrong)) <= 2 and (folded[0] == wrong[0] or folded[-2:] == wrong[-2:])
        }
        best = get_close_matches(wrong, near, 1, LEAST_LIKENESS)
        return near[best[0]] if best else word
