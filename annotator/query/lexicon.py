"""Turns a query's words into concepts, in the keys that annotation gave each image. It imports nothing heavy."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, pairwise

import msgspec
from msgspec import Struct, structs

from annotator.query.crossing import Crossing, english_lemma
from annotator.text import wordnet
from annotator.text.cjk import is_hangul, is_unspaced
from annotator.text.languages import COMPOUNDING
from annotator.text.lemmas import LONGEST_PHRASE, Spelling, is_stop_word, join_keys
from annotator.text.tokens import BREAK, fold, in_sequence, is_latin, split
from annotator.text.translations import Translation
from annotator.text.wordlists import STOP_WORDS

SHORTEST_HEAD = 3  # of a word that may be two run together
# Format 1 stored no implied words. Its closest synonyms and kinds match directly, until the collection is rebuilt.
FORMAT_1_BOOST = 0.13


Keys = tuple[str, ...]


class Concept(Struct, frozen=True):
    """One thing that an image must match.

    It matches literally if the image's levels hold all the keys of any of `ways`, or its words hold `sequence` or any
    of `apart` in a row. It matches as related if the image implies one of `implied`, or has one of `synonyms`.
    """

    text: str
    ways: tuple[Keys, ...]
    boost: float = 1.0
    sequence: Keys = ()
    apart: tuple[Keys, ...] = ()  # "stove pipe" for "stovepipe"
    implied: Keys = ()
    synonyms: Keys = ()
    translation: Translation = Translation()
    translated: Keys = ()  # the collection's words for it in another language, which are among its `synonyms`

    @property
    def english_key(self) -> str:
        """The key under which the English dictionary may have it."""
        return self.translation.english if self.translation.is_sure else self.ways[0][0] if self.ways else ""

    @property
    def is_identity(self) -> bool:
        """Whether it says who a person is."""
        facts = wordnet.facts_of(self.english_key)
        return self.translation.is_identity or bool(facts and facts.identity)


class Relatives(Struct, array_like=True, gc=False):
    """The rows of the terms that may imply a key, and of its rivals."""

    terms: list[tuple[int, float, bool]]  # the other two are format 1's: a boost, and whether by the dictionary
    rivals: list[int]


class Lexicon(Struct, dict=True):
    """The lists have an item a term, the commonest first."""

    spelling: Spelling
    images: int = 0
    term_keys: list[str] = []
    terms: list[str] = []
    frequency: list[int] = []
    unlisted: set[int] = set()  # junk, which is not offered as a completion
    links: dict[str, bytes] = {}  # Relatives by key, each decoded only when a query needs it
    senses: dict[str, int] = {}  # by WordNet sense's number, the commonest term whose main sense it is
    seen: dict[str, str] = {}  # by the key of each of its names, the term for a thing that a picture may show
    counterparts: dict[str, str] = {}  # by the key of a term in another language, that of its sure English word
    near_counterparts: dict[str, str] = {}  # by the key of another English word that is as near, that of the term
    identities: set[str] = set()  # the keys of such terms that may say who a person is, which have no counterpart

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self, order="deterministic")

    @classmethod
    def from_bytes(cls, data: bytes) -> "Lexicon":
        return msgspec.msgpack.decode(data, type=cls)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.term_keys)}

    @cached_property
    def listed(self) -> dict[str, int]:
        """The row of each term that may be offered to a visitor, by its text without case or accents."""
        return {fold(term): row for row, term in enumerate(self.terms) if row not in self.unlisted}

    @cached_property
    def listed_forms(self) -> dict[str, int]:
        """The same, and as they are written too: "penguins" is nearer to "pengiuns" than "penguin" is."""
        forms = {form: row for form, key in self.spelling.keys.items() if (row := self.rows.get(key)) is not None}
        return {form: row for form, row in forms.items() if row not in self.unlisted} | self.listed

    @cached_property
    def key_by_counterpart(self) -> dict[str, str]:
        """By the key of an English word, that of the commonest term with this counterpart. Rarer ones are less sure."""
        rarest_first = sorted(self.counterparts, key=self.rows.__getitem__, reverse=True)
        return self.near_counterparts | {self.counterparts[key]: key for key in rarest_first}

    @cached_property
    def _crossing(self) -> Crossing:
        maps = self.counterparts, self.key_by_counterpart
        return Crossing(self.spelling, self.rows, self.frequency, *maps, self.identities)

    def english_key(self, key: str) -> str:
        """The key under which the English dictionary may have a term: its counterpart's, or else its own."""
        return self.counterparts.get(key, key)

    def is_foreign(self, key: str) -> bool:
        """Whether a term was read in another language than English."""
        return key in self.counterparts or key[:1].isupper() or not is_latin(key)

    @cached_property
    def _key_of(self) -> Callable[[str], str]:
        return lru_cache(maxsize=50_000)(self.spelling.key_of)

    @cached_property
    def cached_keys(self) -> Callable[[str], list[str]]:
        """Like `keys`, for short texts that come again and again."""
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
        return set().union(*map(self.cached_keys, text.split()))

    def key_of(self, term: str) -> str:
        """The key of a keyword or phrase."""
        return self._key_of(term)

    def is_among_seen(self, key: str, seen: Iterable[tuple[str, float]]) -> bool:
        """Whether a key names one of an image's seen words."""
        return any(term == self.seen.get(key) for term, _ in seen)

    def relatives(self, key: str) -> Relatives:
        return msgspec.msgpack.decode(self.links[key], type=Relatives) if key in self.links else Relatives([], [])

    def images_with(self, concept: Concept) -> int:
        """How many images of the fitted sample had a concept; for one of several keys, the rarest of them."""
        counts = ([self.frequency[self.rows[key]] if key in self.rows else 0 for key in way] for way in concept.ways)
        return next(filter(None, map(min, counts)), 0)

    def concepts(self, text: str) -> list[Concept]:
        """What an image must match to answer these words. Stop words count only when there is nothing else."""
        codes = [chunk for chunk in text.split() if _is_code(chunk)]
        groups = list(self.groups(split(" ".join(BREAK if chunk in codes else chunk for chunk in text.split()))))
        concepts = {
            at: self._concept(group) for at, group in enumerate(groups) if len(group) > 1 or self._is_content(group[0])
        }
        if self.counterparts and not any(
            self.is_foreign(c.ways[0][0]) and self.images_with(c) for c in concepts.values()
        ):
            # Among English words "car" is a car, although it is a stop word in French.
            for at, (word, *_) in enumerate(groups):
                if at not in concepts and word.lower() in self.key_by_counterpart:
                    concepts[at] = structs.replace(self._concept([word]), sequence=tuple(self.keys(word)))
            concepts = dict(sorted(concepts.items()))
        for at, (first, second) in enumerate(pairwise(groups)):
            if at in concepts and at + 1 in concepts:  # "red car" also finds "RedCar"
                joined = tuple((key,) for key in self._joined([*first, *second]))
                seen = tuple(key for (key,) in joined if key in self.seen)
                for n in (at, at + 1):
                    own = concepts[n]
                    concepts[n] = structs.replace(own, ways=own.ways + joined, implied=own.implied + seen)
        found = [*concepts.values(), *(self._in_a_row(code) for code in codes)]
        if not found and self.keys(text):
            return [self._in_a_row(text)]
        return list(dict.fromkeys(found))

    def spellings(self, phrase: str) -> list[Keys]:
        """A phrase's keys in a row: as it is, then with two of its words joined, or one of them in two."""
        words, keys = split(phrase), " ".join(self.keys(phrase)).strip("| ").split()
        found = [tuple(keys)] if keys else []
        if len(words) == len(keys):
            for at in range(len(words)):
                found += [(*keys[:at], *halves, *keys[at + 1 :]) for halves in self._halves(words[at])]
                if at and BREAK not in keys[at - 1 : at + 1]:
                    found += [(*keys[: at - 1], key, *keys[at + 1 :]) for key in self._joined(words[at - 1 : at + 1])]
        return found

    def _in_a_row(self, text: str) -> Concept:
        return Concept(" ".join(text.split()), (), sequence=tuple(self.keys(text)))

    def _is_content(self, word: str) -> bool:
        return word != BREAK and not self.spelling.is_stop_word_here(word.lower())

    def _is_prefix(self, word: str) -> bool:
        """The "e" of "e-bike" is a stop word in Italian, but not here."""
        is_letter = len(word) == 1 and word.isascii() and word.isalpha() and word.lower() not in STOP_WORDS["en"]
        return is_letter and self.spelling.languages[0] == "en" and is_stop_word(word.lower())

    def groups(self, words: list[str]) -> Iterator[list[str]]:
        """Phrases, and the words between them."""
        while words:
            keys = [self.spelling.key(word) for word in words[:LONGEST_PHRASE]]
            least = 2 if len(words) > 1 and self._is_prefix(words[0]) and self._is_content(words[1]) else 1
            length = next((n for n in range(len(keys), 1, -1) if self._is_phrase(words[:n], keys[:n])), least)
            yield words[:length]
            words = words[length:]

    def _is_phrase(self, words: Sequence[str], keys: Sequence[str]) -> bool:
        """To a German collection "musical instrument" is two German words, of which it lacks one."""
        if self.spelling.is_phrase(keys):
            return True
        is_foreign = bool(self.spelling.other_language) and not all(key in self.rows for key in keys)
        return is_foreign and all(map(self._is_content, words)) and bool(english_lemma(words))

    def _joined(self, words: Sequence[str]) -> list[str]:
        """The keys that these words could have as one."""
        if any(map(is_unspaced, words)):
            return []
        return list(dict.fromkeys([join_keys(list(map(self.spelling.key, words))), self.spelling.key("".join(words))]))

    def _halves(self, word: str) -> Iterator[Keys]:
        """The pairs of known words that make up this one. A word that the collection has loads no dictionary."""
        word, known = word.lower(), self.spelling.keys

        def is_word(half: str) -> bool:
            is_known = half in known or len(half) == 1 or half.isdigit()
            return half not in STOP_WORDS["en"] and (is_known or (word not in known and wordnet.knows(half)))

        for cut in range(1, len(word) if word.isalnum() and not (is_unspaced(word) or word.isdigit()) else 0):
            first, second = word[:cut], word[cut:]
            is_cut = second.isdigit() != first[-1].isdigit() or (word.isalpha() and len(second) >= SHORTEST_HEAD)
            if is_cut and is_word(first) and is_word(second):
                yield self.spelling.key(first), self.spelling.key(second)

    def _concept(self, words: Sequence[str]) -> Concept:
        keys = [self.spelling.key(word) for word in words]
        key = join_keys(keys)
        ways: list[Keys] = [(key,), *((joined,) for joined in (self._joined(words) if len(words) > 1 else ()))]
        apart = list(self._halves(words[0])) if len(words) == 1 else [tuple(keys)] * self._is_prefix(words[0])
        for spelt in (words, self.spelling.glued.get(key, "").split()):
            if len(spelt) > 1 and not self._is_prefix(spelt[0]):
                ways.append(tuple(self.spelling.key(word) for word in spelt if self._is_content(word)))
        if alias := self.spelling.aliases.get(key):
            ways.append((self.key_of(alias),))
        # A lone Korean syllable is part of too many other words.
        by_character = is_unspaced(key) and not (is_hangul(key) and len(key) == 1)
        implied, synonyms = self._related(key)
        translation, translated = self._crossing.translate(words, key)
        english = [translation.english] * (translation.is_sure and translation.english != key)
        if translated or (english and not translation.is_identity):
            # What the collection has in another language needs no dictionary to look for the rest.
            english *= translation.english in self.links or translation.english in self.seen or key not in self.rows
            related = [self._related(other) for other in (*translated, *english)]
            implied = tuple(dict.fromkeys(chain(implied, *(own for own, _ in related))))
            synonyms = tuple(dict.fromkeys(chain(translated, synonyms, *(own for _, own in related))))
        return Concept(
            text=" ".join(words).lower(),
            ways=tuple(dict.fromkeys(way for way in ways if way)),
            boost=self._rarity(key),
            sequence=tuple(key) if by_character else (),
            apart=tuple(apart),
            implied=implied,
            synonyms=synonyms,
            translation=translation,
            translated=translated,
        )

    def _related(self, key: str) -> tuple[Keys, Keys]:
        """The implied keys and the synonyms that answer a word. A rare one goes by the collection's own for it."""
        if terms := self.relatives(key).terms:
            return (key,), tuple(self.term_keys[row] for row, boost, sure in terms if sure and boost >= FORMAT_1_BOOST)
        if key in self.seen:
            return (key,), ()
        if self.spelling.stems and key[:1].isupper() and COMPOUNDING.intersection(self.spelling.languages):
            return (key,), ()  # it may be the head of a compound
        facts = None if key in self.rows else wordnet.facts_of(key)
        if facts and facts.senses and not facts.familiar and wordnet.is_plain_noun(facts):
            row = self.senses.get(str(facts.senses[0]))
            return ((), ()) if row is None else ((self.term_keys[row],), (self.term_keys[row],))
        return (), ()

    def _rarity(self, key: str) -> float:
        frequency = self.frequency[self.rows[key]] if key in self.rows else 1
        return round(1 + math.log((self.images + 1) / (frequency + 1) + 1) / 4, 2)


def _is_code(chunk: str) -> bool:
    """Such as the accession number 2003.18.4, whose parts mean nothing in another order."""
    return not chunk.isalnum() and sum(any(map(str.isdigit, word)) for word in split(chunk)) > 1
