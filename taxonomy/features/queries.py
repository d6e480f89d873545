"""Terms as queries over the sample: their words, their top results and their meaning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from annotator.arrays import Flags
from annotator.model.encoder import Encoder
from annotator.query.lexicon import Concept
from annotator.text import wordnet
from annotator.text.wordnet import Kind
from annotator.text.words import KIND
from annotator.texts import Texts
from taxonomy.arrays import (
    Floats,
    Ints,
    Sparse,
    as_sparse,
    entry_rows,
    from_entries,
    kept,
    largest_entries,
    membership,
    presence,
    snapped,
    with_values,
)
from taxonomy.features.space import Sample, Space, is_encodable

TOP_RESULTS = 200
RELATED = 0.8  # the share of a word that a synonym or a kind of it stands for
_SHARES_A_CHARACTER = 0.4
_LIKE_ITS_KIND = 0.33
_BATCH = 256
_CONCRETE = (Kind.ANIMAL, Kind.PLANT, Kind.FOOD, Kind.VEHICLE, Kind.CLOTHING, Kind.THING)
# A picture of one of these is seldom also of another, and a wrong guess would be glaring.
_EXCLUSIVE = (Kind.ANIMAL, Kind.PLANT, Kind.FOOD, Kind.VEHICLE, Kind.TIME)
_BY_QUERY = ("words", "results", "meanings")


@dataclass(frozen=True)
class _Query:
    id: str
    texts: Sequence[Texts]


@dataclass(frozen=True)
class Queries:
    sample: Sample
    texts: Sequence[str]
    encoder: Encoder | None
    with_kinds: bool = True  # whether "dog" finds puppies too

    def subset(self, chosen: Ints) -> "Queries":
        """Some of the queries, with what is already worked out for them."""
        part = Queries(self.sample, [self.texts[at] for at in chosen], self.encoder, self.with_kinds)
        part.__dict__.update({name: self.__dict__[name][chosen] for name in _BY_QUERY if name in self.__dict__})
        part.__dict__["concepts"] = [self.concepts[at] for at in chosen]
        return part

    @cached_property
    def concepts(self) -> list[list[Concept]]:
        return [self.sample.model.lexicon.concepts(text) for text in self.texts]

    @cached_property
    def words(self) -> Sparse:
        """Queries by words: the share of the query that each word stands for."""
        entries: dict[tuple[int, int], float] = {}
        for query, concepts in enumerate(self.concepts):
            total = sum(part.boost for part in concepts)
            for part in concepts:
                for word, share in dict(self._words_of(query, part)).items():
                    entries[query, word] = entries.get((query, word), 0) + share * part.boost / total
        queries, words = np.array(list(entries), np.int64).reshape(-1, 2).T
        return from_entries(list(entries.values()), queries, words, (len(self.texts), self.sample.words))

    def _words_of(self, query: int, part: Concept) -> Iterator[tuple[int, float]]:
        rows = self.sample.model.vocabulary.rows
        if self.with_kinds and part.ways:
            kinds = np.array(self._kinds_of(part.ways[0][0]), np.int64)
            if self.encoder:  # the dictionary has an admiral as a butterfly
                kinds = kinds[self.sample.model.encoded[kinds] @ self.meanings[query] > _LIKE_ITS_KIND]
            yield from ((word, RELATED) for word in kinds.tolist())
        if part.sequence:
            yield from self._words_sharing_a_character(part.sequence)
            yield from self._words_holding("".join(part.sequence))
        whole = [rows[way[0]] for way in part.ways if len(way) == 1 and way[0] in rows]
        if whole:
            yield from ((word, 1) for word in whole)
        else:
            yield from ((rows[key], 1 / len(way)) for way in part.ways for key in way if key in rows)

    def _kinds_of(self, key: str) -> list[int]:
        """Its synonyms and kinds, by main senses of concrete nouns alone: a class is more exacting than a search."""
        facts = wordnet.facts_of(key)
        if key in self._words_below:
            return self._words_below[key]
        if not (facts and facts.senses and facts.kind in _CONCRETE):
            return []
        return self._words_below.get(facts.senses[0], [])

    @cached_property
    def _words_below(self) -> dict[int | str, list[int]]:
        """The concrete nouns under each dictionary sense, and under each kind's name."""
        model = self.sample.model
        found: dict[int | str, list[int]] = {}
        is_concrete = np.isin(model.vocabulary.traits[:, KIND], _CONCRETE) & (model.visible > 0.6) & ~model.guarded
        for word in np.flatnonzero(is_concrete).tolist():
            if (facts := wordnet.facts_of(model.keys[word])) and facts.senses and facts.kind in _CONCRETE:
                found.setdefault(facts.kind.name.lower(), []).append(word)
                for above in wordnet.ancestors(facts.senses[0]):
                    found.setdefault(above, []).append(word)
        return found

    def _words_holding(self, text: str) -> Iterator[tuple[int, float]]:
        """In scripts without spaces, a word that holds the query is a kind of it."""
        keys = self.sample.model.keys
        return ((word, RELATED) for word in self._words_by_letter.get(text[0], ()) if text in keys[word])

    def _words_sharing_a_character(self, characters: Sequence[str]) -> Iterator[tuple[int, float]]:
        """A Han character has a meaning of its own, so 房价 (house prices) is a weak match for 房产 (property)."""
        han = (each for each in characters if "\u3400" <= each <= "\u9fff")
        return ((word, _SHARES_A_CHARACTER) for each in han for word in self._words_by_letter.get(each, ()))

    @cached_property
    def _words_by_letter(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for word, key in enumerate(self.sample.model.keys):
            for letter in () if key.isascii() else set(key):
                found.setdefault(letter, []).append(word)
        return found

    @cached_property
    def rivals(self) -> Sparse:
        """Queries by words: for a query that names an animal, ones for all other animals; and so for other kinds."""
        model = self.sample.model
        kinds = np.where(model.visible > 0.3, model.vocabulary.traits[:, KIND], -1).astype(np.int64)
        of_kind = membership(np.where(np.isin(kinds, _EXCLUSIVE), kinds, -1), len(Kind))
        named = np.array([self._kind_named(concepts) for concepts in self.concepts], np.int64)
        same = as_sparse(membership(named, len(Kind)).T) @ of_kind
        return as_sparse(same - same.multiply(presence(self.words)))

    def _kind_named(self, concepts: list[Concept]) -> int:
        """Of the last word, which is the head in English; -1 if it has none."""
        facts = wordnet.facts_of(concepts[-1].ways[0][0]) if concepts and concepts[-1].ways else None
        return int(facts.kind) if facts else -1

    @cached_property
    def own_words(self) -> Sparse:
        """Queries by words: ones for its words and phrases, and the words of those."""
        return presence(self.sample.model.count([_Query(text, (Texts(title=text),)) for text in self.texts]))

    @cached_property
    def results(self) -> Sparse:
        """Queries by images: how much of the query each of its top results has."""
        # Of images that match alike, the one with the fewest other words is the most about the query.
        brevity = 0.001 / (1 + np.diff(self.sample.present.indptr))
        parts = []
        for start in range(0, max(1, len(self.texts)), _BATCH):
            covered = self.words[start : start + _BATCH] @ self.sample.by_word
            covered = with_values(covered, np.minimum(covered.data, 1) + brevity[covered.indices])
            parts.append(largest_entries(kept(covered, covered.data > 0.2), TOP_RESULTS))
        results = as_sparse(sparse.vstack(parts))
        return with_values(results, np.minimum(results.data, 1))

    @cached_property
    def result_weights(self) -> Sparse:
        """Rows sum to about 1 for a query with many full matches, and to less as its results say less."""
        weights = with_values(self.results, self.results.data**4)
        best = self.results.max(axis=1).toarray() if self.results.nnz else np.zeros(len(self.texts))
        return with_values(weights, weights.data * (best**0.5 / (weights.sum(axis=1) + 0.5))[entry_rows(weights)])

    @cached_property
    def meanings(self) -> Floats:
        """The encoder's vectors; zeros where it cannot read the script, and no columns without one."""
        if self.encoder is None:
            return np.zeros((len(self.texts), 0), np.float32)
        readable = np.array([is_encodable(text) for text in self.texts], bool)
        return np.asarray(self.encoder.encode(self.texts) * readable[:, None])

    @cached_property
    def is_placeable(self) -> Flags:
        """Whether a query has results, or else words that mean something."""
        placeable = np.diff(self.results.indptr) > 0
        for query in np.flatnonzero(~placeable & self.meanings.any(axis=1)):
            placeable[query] = any(
                key in wordnet.words() for part in self.concepts[query] for way in part.ways for key in way
            )
        return np.asarray(placeable)

    def centres(self, space: Space, vectors: Floats) -> Floats:
        """Where each query lies among the images: between its results and its own meaning."""
        return snapped(self.result_weights @ vectors + 0.7 * space.project_meanings(self.meanings))
