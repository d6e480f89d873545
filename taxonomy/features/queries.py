"""Terms as queries over the sample: their words, their top results and their meaning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from annotator.arrays import Flags
from annotator.model.encoder import Encoder
from annotator.model.vectors import unit_rows
from annotator.model.word_model import WordModel
from annotator.query.lexicon import Concept
from annotator.text import wordnet
from annotator.text.wordnet import Kind
from annotator.text.words import KIND
from annotator.texts import Texts
from taxonomy import arrays
from taxonomy.arrays import Floats, Ints, Sparse, entry_rows, membership, quantised, with_values
from taxonomy.features.space import Sample, Space
from taxonomy.parameters import QueryParameters

_BATCH = 256
_CONCRETE = (Kind.ANIMAL, Kind.PLANT, Kind.FOOD, Kind.VEHICLE, Kind.CLOTHING, Kind.THING)
# A picture of one of these is seldom also of another, and a wrong guess would be glaring.
_EXCLUSIVE = (Kind.ANIMAL, Kind.PLANT, Kind.FOOD, Kind.VEHICLE, Kind.TIME)


@dataclass(frozen=True)
class _Query:
    id: str
    texts: Sequence[Texts]


@dataclass(frozen=True)
class Queries:
    """Made by `parse_queries`. Lists and arrays have a row a query."""

    sample: Sample
    encoder: Encoder | None
    texts: Sequence[str]
    concepts: list[list[Concept]]
    meanings: Floats  # the encoder's vectors; zeros where it cannot read the script, and no columns without one
    words: Sparse  # by words: the share of the query that each word stands for
    known_results: Sparse | None = None  # spares searching again

    def subset(self, chosen: Ints) -> "Queries":
        texts, concepts = [self.texts[at] for at in chosen], [self.concepts[at] for at in chosen]
        arrays = self.meanings[chosen], self.words[chosen], self.results[chosen]
        return Queries(self.sample, self.encoder, texts, concepts, *arrays)

    @cached_property
    def rivals(self) -> Sparse:
        """Queries by words: for a query that names an animal, ones for all other animals; and so for other kinds."""
        model, p = self.sample.model, self.sample.parameters.queries
        kinds = np.where(model.visible > p.min_rival_visibility, model.vocabulary.traits[:, KIND], -1).astype(np.int64)
        of_kind = membership(np.where(np.isin(kinds, _EXCLUSIVE), kinds, -1), len(Kind))
        named = np.array([self._kind_named(concepts) for concepts in self.concepts], np.int64)
        same = arrays.as_sparse(membership(named, len(Kind)).T) @ of_kind
        return arrays.as_sparse(same - same.multiply(arrays.presence(self.words)))

    def _kind_named(self, concepts: list[Concept]) -> int:
        """Of the last word, which is the head in English; -1 if it has none."""
        facts = wordnet.facts_of(concepts[-1].english_key) if concepts else None
        return int(facts.kind) if facts else -1

    @cached_property
    def own_words(self) -> Sparse:
        """Queries by words: ones for its words and phrases, and the words of those."""
        return arrays.presence(self.sample.model.count([_Query(text, (Texts(title=text),)) for text in self.texts]))

    @cached_property
    def results(self) -> Sparse:
        """Queries by images: how much of the query each of its top results has."""
        if self.known_results is not None:
            return self.known_results
        p = self.sample.parameters.queries
        brevity = p.brevity_bonus / (1 + np.diff(self.sample.present.indptr))
        parts = []
        for start in range(0, max(1, len(self.texts)), _BATCH):
            covered = self.words[start : start + _BATCH] @ self.sample.by_word
            covered = with_values(covered, np.minimum(covered.data, 1) + brevity[covered.indices])
            parts.append(arrays.largest_entries(arrays.kept(covered, covered.data > p.min_match), p.top_results))
        results = arrays.as_sparse(sparse.vstack(parts))
        return with_values(results, np.minimum(results.data, 1))

    @cached_property
    def result_weights(self) -> Sparse:
        """Rows sum to about 1 for a query with many full matches, and to less as its results say less."""
        p = self.sample.parameters.queries
        weights = with_values(self.results, self.results.data**p.match_power)
        best = self.results.max(axis=1).toarray() if self.results.nnz else np.zeros(len(self.texts))
        scales = best**0.5 / (weights.sum(axis=1) + p.results_prior)
        return with_values(weights, weights.data * scales[entry_rows(weights)])

    @cached_property
    def meanings_in_context(self) -> Floats:
        """The meanings, drawn towards each query's results, which tell which of its senses is meant."""
        if not self.meanings.shape[1]:
            return self.meanings
        in_results = unit_rows((self.result_weights @ self.sample.weighted) @ self.sample.model.fitted)
        drawn = unit_rows(self.meanings + self.sample.parameters.queries.context_weight * in_results)
        return np.asarray(drawn * self.meanings.any(axis=1, keepdims=True))

    @cached_property
    def is_placeable(self) -> Flags:
        """Whether a query has results, or else words that mean something."""
        placeable = np.diff(self.results.indptr) > 0
        for query in np.flatnonzero(~placeable & self.meanings.any(axis=1)):
            keys = (key for part in self.concepts[query] for way in part.ways for key in (*way, part.english_key))
            placeable[query] = any(key in wordnet.words() for key in keys)
        return np.asarray(placeable)

    def prototypes(self, space: Space, vectors: Floats) -> Floats:
        """Each query among the sample's `vectors`: between the centroid of its results and its own meaning."""
        meanings = self.sample.parameters.queries.meaning_weight * space.project_meanings(self.meanings)
        return quantised(self.result_weights @ vectors + meanings)


def parse_queries(sample: Sample, texts: Sequence[str], encoder: Encoder | None, with_kinds: bool = True) -> Queries:
    """Matches each text to the vocabulary. `with_kinds`, "dog" finds puppies too."""
    concepts = [sample.model.lexicon.concepts(text) for text in texts]
    meanings = np.zeros((len(texts), 0), np.float32)
    if encoder is not None:
        meanings = encoder.encode(list(map(sample.model.to_encode, texts)))
        meanings = meanings * np.array(list(map(sample.model.can_read, texts)), bool)[:, None]
    matcher = sample.once(_matcher)
    entries: dict[tuple[int, int], float] = {}
    for query, parts in enumerate(concepts):
        total = sum(part.boost for part in parts)
        for part in parts:
            for word, share in dict(matcher.words_of(part, meanings[query], with_kinds)).items():
                entries[query, word] = entries.get((query, word), 0) + share * part.boost / total
    rows, columns = np.array(list(entries), np.int64).reshape(-1, 2).T
    words = arrays.from_entries(list(entries.values()), rows, columns, (len(texts), sample.words))
    return Queries(sample, encoder, texts, concepts, meanings, words)


def _matcher(sample: Sample) -> "_Matcher":
    return _Matcher(sample.model, sample.parameters.queries)


@dataclass(frozen=True)
class _Matcher:
    model: WordModel
    parameters: QueryParameters

    def words_of(self, part: Concept, meaning: Floats, with_kinds: bool) -> Iterator[tuple[int, float]]:
        """The words that match a part of a query, each with its share. A word's last share holds."""
        rows = self.model.vocabulary.rows
        if with_kinds and part.ways:
            kinds = np.array(self._kinds_of(part.english_key), np.int64)
            if meaning.size:  # the dictionary has an admiral as a butterfly
                kinds = kinds[self.model.encoded[kinds] @ meaning > self.parameters.min_kind_similarity]
            yield from ((word, self.parameters.kind_share) for word in kinds.tolist())
        yield from ((rows[key], 1) for key in part.translated)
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
        model, least = self.model, self.parameters.min_kind_visibility
        found: dict[int | str, list[int]] = {}
        is_concrete = np.isin(model.vocabulary.traits[:, KIND], _CONCRETE) & (model.visible > least) & ~model.guarded
        for word in np.flatnonzero(is_concrete).tolist():
            if (facts := wordnet.facts_of(model.english_keys[word])) and facts.senses and facts.kind in _CONCRETE:
                found.setdefault(facts.kind.name.lower(), []).append(word)
                for above in wordnet.ancestors(facts.senses[0]):
                    found.setdefault(above, []).append(word)
        return found

    def _words_holding(self, text: str) -> Iterator[tuple[int, float]]:
        """In scripts without spaces, a word that holds the query is a kind of it."""
        keys, share = self.model.keys, self.parameters.kind_share
        return ((word, share) for word in self._words_by_letter.get(text[0], ()) if text in keys[word])

    def _words_sharing_a_character(self, characters: Sequence[str]) -> Iterator[tuple[int, float]]:
        """A Han character has a meaning of its own, so 房价 (house prices) is a weak match for 房产 (property)."""
        han = (each for each in characters if "\u3400" <= each <= "\u9fff")
        return ((word, self.parameters.character_share) for each in han for word in self._words_by_letter.get(each, ()))

    @cached_property
    def _words_by_letter(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for word, key in enumerate(self.model.keys):
            for letter in () if key.isascii() else set(key):
                found.setdefault(letter, []).append(word)
        return found
