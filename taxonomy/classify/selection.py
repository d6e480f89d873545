"""Term selection: which of a view's terms an image probably deserves, though its text lacks them."""

from itertools import pairwise

import numpy as np
from msgspec import Struct
from scipy import sparse

from annotator.arrays import Flags
from annotator.keywords.annotate import Annotated
from annotator.model.word_model import WordModel
from annotator.query.lexicon import Concept
from annotator.text import wordnet
from annotator.text.wordnet import Kind
from annotator.text.words import KIND
from taxonomy.arrays import (
    Ints,
    Sparse,
    as_sparse,
    entry_rows,
    from_entries,
    kept,
    largest_entries,
    membership,
    presence,
    with_values,
)
from taxonomy.classify.products import product_at
from taxonomy.features.queries import RELATED, Queries

MOST_SUGGESTED = 5
_LEAST_SCORE = 0.1
_LEAST_CHANCE = 0.05
_LEAST_LIFT = 2
_IMPLIED_BY_A_WORD = 24
_KIND_OF = 0.8  # the score of a term of which the image names a synonym or a kind
_BATCH = 500


class Selector(Struct):
    terms: list[str]
    keys: list[str]
    anchors: Ints  # the anchor whose class holds each term
    by_word: Sparse  # words by terms: the chance of the term in an image with the word
    by_anchor: Sparse  # the same for an image nearest to the anchor
    kinds: Sparse  # words by terms: the word is a synonym or a kind of the term
    barred: Sparse  # words by terms: the word is the term itself, or its rival

    def suggest(
        self, annotated: Annotated, weighted: Sparse, nearest: Ints, allowed: Flags
    ) -> list[list[tuple[str, float]]]:
        """An image's class and its own words must both point to a term. `nearest` is its anchor, or -1."""
        present = presence(weighted)
        from_class = as_sparse(membership(nearest, self.by_anchor.shape[0]).T) @ self.by_anchor
        from_words = np.sqrt(product_at(weighted.power(2), self.by_word.power(2), from_class))
        guessed = with_values(from_class, np.sqrt(from_class.data * from_words))
        guessed = kept(guessed, guessed.data >= _LEAST_SCORE)
        guessed = guessed - guessed.multiply(presence(present @ self.barred))
        found = as_sparse(guessed.maximum(_KIND_OF * presence(present @ self.kinds)))
        found = kept(found, allowed[found.indices])
        images, scores = entry_rows(found), found.data.astype(np.float64).round(3)
        order = np.lexsort((found.indices, -scores, images))
        order = order[np.arange(len(order)) - found.indptr[images] < MOST_SUGGESTED]
        ends = np.searchsorted(images[order], np.arange(len(nearest) + 1)).tolist()
        best = list(zip(found.indices[order].tolist(), scores[order].tolist(), strict=True))
        return [
            [(self.terms[term], score) for term, score in best[start:end] if self.keys[term] not in own]
            for own, (start, end) in zip(annotated.levels, pairwise(ends), strict=True)
        ]


def fit_selector(queries: Queries, holders: Ints, labels: Ints, anchors: int) -> Selector:
    """`holders` is the anchor of each term, and `labels` of each sample image."""
    sample, model = queries.sample, queries.sample.model
    guessable = np.array([_may_guess(model, concepts) for concepts in queries.concepts], bool)
    filed = as_sparse(membership(labels, anchors).T)
    by_word, by_anchor = [], []
    for start in range(0, max(1, len(queries.texts)), _BATCH):
        has = queries.words[start : start + _BATCH] @ sample.by_word
        has = presence(kept(has, (has.data > 0.99) & guessable[start + entry_rows(has)]))
        by_word.append(_chances(has, sample.present))
        by_anchor.append(_chances(has, filed))
    words = queries.words
    is_one_thing = np.array([len(concepts) == 1 for concepts in queries.concepts], bool)
    kinds = kept(words, np.isclose(words.data, RELATED) & is_one_thing[entry_rows(words)])
    barred = kept(words, words.data > 0.99) + queries.rivals + _opposites(queries)
    return Selector(
        terms=list(queries.texts),
        keys=[model.lexicon.key_of(text) for text in queries.texts],
        anchors=holders,
        by_word=largest_entries(sparse.vstack(by_word).T, _IMPLIED_BY_A_WORD),
        by_anchor=largest_entries(sparse.vstack(by_anchor).T, 2 * _IMPLIED_BY_A_WORD),
        kinds=as_sparse(kinds.T),
        barred=as_sparse(kept(barred, guessable[entry_rows(barred)]).T),
    )


def _chances(has: Sparse, causes: Sparse) -> Sparse:
    """Terms by causes: a cautious estimate of how often an image with the cause has the term."""
    together = has @ causes
    chance = (together.data - 1) / (causes.sum(axis=0)[together.indices] + 3)
    usual = (has.sum(axis=1) / max(1, causes.shape[0]))[entry_rows(together)]
    return kept(with_values(together, chance), (chance >= _LEAST_CHANCE) & (chance >= _LEAST_LIFT * usual))


def _may_guess(model: WordModel, concepts: list[Concept]) -> bool:
    """Only common nouns that the dictionary knows: an unknown word may be a name, and a colour cannot be inferred."""
    rows = model.vocabulary.rows
    words = [rows.get(part.ways[0][0], -1) if part.ways else -1 for part in concepts]
    keys = [key for part in concepts for way in part.ways for key in way]
    facts = [found for key in keys if (found := wordnet.facts_of(key))]
    if not words or min(words) < 0 or any(fact.identity or fact.kind == Kind.COLOUR for fact in facts):
        return False
    return all(
        model.english[word]
        and model.nounlike[word] >= 0.5
        and not (model.guarded[word] or model.junk[word])
        and model.vocabulary.traits[word, KIND] != Kind.COLOUR
        for word in words
    )


def _opposites(queries: Queries) -> Sparse:
    """Terms by words: the rivals that a search for the term knows, as "night" for "day"."""
    rows = queries.sample.model.vocabulary.rows
    pairs = [
        (term, rows[key]) for term, concepts in enumerate(queries.concepts) for part in concepts for key in part.rivals
    ]
    terms, words = np.array(pairs, np.int64).reshape(-1, 2).T
    return from_entries(np.ones(len(pairs)), terms, words, queries.words.shape)
