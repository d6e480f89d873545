"""Term selection: which of a view's terms an image probably deserves, though its text lacks them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from scipy import sparse

from annotator.arrays import Flags
from annotator.keywords.annotate import Annotated
from annotator.query.levels import TOP_LEVEL, implied_key
from annotator.query.lexicon import Concept
from annotator.text import wordnet
from annotator.text.wordnet import Kind
from annotator.text.words import KIND
from taxonomy import arrays
from taxonomy.arrays import Ints, Sparse, entry_rows, membership, with_values
from taxonomy.features.queries import Queries
from taxonomy.features.space import Sample
from taxonomy.parameters import SelectionParameters

_WHOLE = 0.99  # a share of 1, but for rounding
_BATCH = 500

_IMPLIED = implied_key("")


class Selector(Struct):
    terms: list[str]
    keys: list[str]
    anchors: Ints  # the anchor whose class holds each term
    by_word: Sparse  # words by terms: the probability of the term in an image with the word
    by_anchor: Sparse  # the same for an image nearest to the anchor
    kinds: Sparse  # words by terms: the word is a synonym or a kind of the term
    barred: Sparse  # words by terms: the word is the term itself, or its rival

    @staticmethod
    def plain(terms: Sequence[str], keys: Sequence[str], anchors: Sequence[int] = ()) -> "Selector":
        """One that has learnt nothing, which is enough for `implied`."""
        nothing = arrays.no_entries(0, 0)
        return Selector(list(terms), list(keys), np.array(anchors, np.int64), nothing, nothing, nothing, nothing)

    def implied(self, annotated: Annotated, allowed: Flags, p: SelectionParameters) -> list[list[tuple[str, float]]]:
        """Each image's `allowed` terms that its text surely implies but lacks, the surest first."""
        terms = {implied_key(self.keys[at]): self.terms[at] for at in np.flatnonzero(allowed).tolist()}
        # An image's keys are in rising order of level. A word of its text is implied too if its picture shows it.
        lacking = (
            (own, [key for key in reversed(own) if key in terms and key.removeprefix(_IMPLIED) not in own])
            for own in annotated.levels
        )
        return [
            [(terms[key], round(own[key] / TOP_LEVEL, 3)) for key in keys[: p.max_suggested]] for own, keys in lacking
        ]

    def suggest(
        self, annotated: Annotated, weighted: Sparse, nearest: Ints, allowed: Flags, p: SelectionParameters
    ) -> list[list[tuple[str, float]]]:
        """Each image's best `allowed` terms: its `nearest` anchor (or -1) and its words must both point to them."""
        present = arrays.presence(weighted)
        from_class = arrays.as_sparse(membership(nearest, self.by_anchor.shape[0]).T) @ self.by_anchor
        squares = weighted.power(2) @ self.by_word.power(2)
        both = from_class.multiply(with_values(squares, np.sqrt(squares.data)))  # SciPy's sqrt would sort each row
        guessed = with_values(both, np.sqrt(both.data))
        guessed = arrays.kept(guessed, guessed.data >= p.min_score)
        guessed = guessed - guessed.multiply(arrays.presence(present @ self.barred))
        found = arrays.as_sparse(guessed.maximum(p.kind_score * arrays.presence(present @ self.kinds)))
        found = arrays.kept(found, allowed[found.indices])
        images, scores = entry_rows(found), found.data.astype(np.float64).round(3)
        order = np.lexsort((found.indices, -scores, images))
        order = order[np.arange(len(order)) - found.indptr[images] < p.max_suggested]
        ends = np.searchsorted(images[order], np.arange(len(nearest) + 1)).tolist()
        best = list(zip(found.indices[order].tolist(), scores[order].tolist(), strict=True))
        return [
            [(self.terms[term], score) for term, score in best[start:end] if self.keys[term] not in own]
            for own, (start, end) in zip(annotated.levels, pairwise(ends), strict=True)
        ]


def fit_selector(queries: Queries, holders: Ints, labels: Ints, anchors: int) -> Selector:
    """Learns what predicts each term. `holders` is the anchor of each term, and `labels` of each sample image."""
    sample, model, p = queries.sample, queries.sample.model, queries.sample.parameters.selection
    keys = [model.lexicon.key_of(text) for text in queries.texts]
    if sample.parameters.sure_only:
        return Selector.plain(queries.texts, keys, holders.tolist())
    guessable = np.array([_may_guess(sample, concepts) for concepts in queries.concepts], bool)
    filed = arrays.as_sparse(membership(labels, anchors).T)
    by_word, by_anchor = [], []
    for start in range(0, max(1, len(queries.texts)), _BATCH):
        has = queries.words[start : start + _BATCH] @ sample.by_word
        has = arrays.presence(arrays.kept(has, (has.data > _WHOLE) & guessable[start + entry_rows(has)]))
        by_word.append(_probabilities(has, sample.present, p))
        by_anchor.append(_probabilities(has, filed, p))
    words = queries.words
    is_one_thing = np.array([len(concepts) == 1 for concepts in queries.concepts], bool)
    kinds = arrays.kept(
        words, np.isclose(words.data, sample.parameters.queries.kind_share) & is_one_thing[entry_rows(words)]
    )
    barred = arrays.kept(words, words.data > _WHOLE) + queries.rivals + _opposites(queries)
    return Selector(
        terms=list(queries.texts),
        keys=keys,
        anchors=holders,
        by_word=arrays.largest_entries(sparse.vstack(by_word).T, p.terms_per_word),
        by_anchor=arrays.largest_entries(sparse.vstack(by_anchor).T, p.terms_per_anchor),
        kinds=arrays.as_sparse(kinds.T),
        barred=arrays.as_sparse(arrays.kept(barred, guessable[entry_rows(barred)]).T),
    )


def _probabilities(has: Sparse, causes: Sparse, p: SelectionParameters) -> Sparse:
    """Terms by causes: P(term | cause), smoothed, where it is well above P(term)."""
    together = has @ causes
    chance = (together.data - 1) / (causes.sum(axis=0)[together.indices] + p.probability_prior)
    usual = (has.sum(axis=1) / max(1, causes.shape[0]))[entry_rows(together)]
    return arrays.kept(with_values(together, chance), (chance >= p.min_probability) & (chance >= p.min_lift * usual))


def _may_guess(sample: Sample, concepts: list[Concept]) -> bool:
    """Only common nouns that the dictionary knows: an unknown word may be a name, and a colour cannot be inferred."""
    model, rows = sample.model, sample.model.vocabulary.rows
    words = [rows.get(part.ways[0][0], -1) if part.ways else -1 for part in concepts]
    keys = [key for part in concepts for way in part.ways for key in way]
    facts = [found for key in keys if (found := wordnet.facts_of(key))]
    if not words or min(words) < 0 or any(fact.identity or fact.kind == Kind.COLOUR for fact in facts):
        return False
    return all(
        model.english[word]
        and model.nounlike[word] >= sample.parameters.words.noun_likeness
        and not (model.guarded[word] or model.junk[word])
        and model.vocabulary.traits[word, KIND] != Kind.COLOUR
        for word in words
    )


def _opposites(queries: Queries) -> Sparse:
    """Terms by words: the rivals that a search for the term knows, as "night" for "day"."""
    relatives = queries.sample.model.lexicon.relatives
    pairs = [
        (term, row)
        for term, concepts in enumerate(queries.concepts)
        for part in concepts
        if part.ways
        for row in relatives(part.ways[0][0]).rivals
    ]
    terms, words = np.array(pairs, np.int64).reshape(-1, 2).T
    return arrays.from_entries(np.ones(len(pairs)), terms, words, queries.words.shape)
