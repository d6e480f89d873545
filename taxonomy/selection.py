"""Term selection: which of a view's terms an image probably deserves, though its text lacks them."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from scipy import sparse

from annotator import english
from annotator.annotate import Annotated
from annotator.english import Kind
from annotator.model import WordModel
from annotator.traits import KIND
from annotator.units import Unit
from taxonomy.filing import RankedTerm
from taxonomy.queries import Queries
from taxonomy.vectors import (
    Flags,
    Ints,
    Sparse,
    as_sparse,
    entry_rows,
    from_entries,
    kept,
    largest_entries,
    membership,
    presence,
    row_of,
    with_values,
)
from taxonomy.view import View

if TYPE_CHECKING:
    from taxonomy.filer import Filer

MOST_SUGGESTED = 5
_LEAST_SCORE = 0.15
_LEAST_CHANCE = 0.08
_LEAST_LIFT = 2
_IMPLIED_BY_A_WORD = 24
_CERTAIN = 0.9  # the chance given to a term of which the image names a synonym or a kind
# A picture of one of these is seldom also of another, and a wrong guess would be glaring.
_EXCLUSIVE = (Kind.ANIMAL, Kind.PLANT, Kind.VEHICLE, Kind.TIME)


class Selector(Struct):
    terms: list[str]
    keys: list[str]
    anchors: Ints  # the anchor whose class holds each term
    implied: Sparse  # words, then anchors, by terms: the squared chance of the term
    barred: Sparse  # words by terms: the word is the term itself, or its rival

    def suggest(
        self, annotated: Annotated, present: Sparse, nearest: Ints, allowed: Flags
    ) -> list[list[tuple[str, float]]]:
        """From each image's words and its nearest anchor, or -1."""
        words = present.shape[1]
        filed = membership(nearest, self.implied.shape[0] - words).T
        squares = as_sparse(_side_by_side(present, filed) @ self.implied)
        squares = kept(squares, (squares.data >= _LEAST_SCORE**2) & allowed[squares.indices])
        squares = as_sparse(squares - squares.multiply(presence(present @ self.barred)))
        images = entry_rows(squares)
        scores = np.sqrt(squares.data / (1 + squares.data)).astype(np.float64).round(3)
        order = np.lexsort((squares.indices, -scores, images))
        order = order[np.arange(len(order)) - squares.indptr[images] < MOST_SUGGESTED]
        ends = np.searchsorted(images[order], np.arange(len(nearest) + 1)).tolist()
        found = list(zip(squares.indices[order].tolist(), scores[order].tolist(), strict=True))
        return [
            [(self.terms[term], score) for term, score in found[start:end] if self.keys[term] not in own]
            for own, (start, end) in zip(annotated.levels, pairwise(ends), strict=True)
        ]


def fit_selector(queries: Queries, holders: Ints, labels: Ints, anchors: int) -> Selector:
    """`holders` is the anchor of each term, and `labels` of each sample image."""
    sample, model = queries.sample, queries.sample.model
    causes = _side_by_side(sample.present, membership(labels, anchors).T)
    guessable = np.array([_may_guess(model, units) for units in queries.units], bool)
    own = kept(queries.words, ~np.isclose(queries.words.data, 0.8))
    chances = []
    for start in range(0, max(1, len(queries.texts)), 500):
        has = queries.words[start : start + 500] @ sample.by_word
        has = presence(kept(has, (has.data > 0.79) & guessable[start + entry_rows(has)]))
        chances.append(_chances(has, causes))
    sure = kept(queries.words, np.isclose(queries.words.data, 0.8))
    sure.resize((len(queries.texts), causes.shape[1]))
    implied = largest_entries(sparse.vstack(chances).T, _IMPLIED_BY_A_WORD).maximum(presence(sure).T * _CERTAIN)
    barred = kept(own, own.data > 0.99) + _rivals(queries, guessable)
    keys = [model.lexicon.key_of(text) for text in queries.texts]
    return Selector(list(queries.texts), keys, holders, as_sparse(implied.power(2)), as_sparse(barred.T))


def rank_terms(filer: "Filer", view: View, model: WordModel, annotated: Annotated) -> list[RankedTerm]:
    """The paper's one ranking of an image's own keywords and its classes' terms, by their similarity to its text."""
    suggested = [term for term, _ in filer.file(view, model, annotated)[0].suggested]
    own = [term for term, _ in annotated.keywords[0]]
    similarity = filer.similarities(model, annotated, [*own, *suggested])
    ranked = [
        RankedTerm(term, round(float(score), 3), "text" if at < len(own) else "class")
        for at, (term, score) in enumerate(zip([*own, *suggested], similarity, strict=True))
    ]
    return sorted(ranked, key=lambda line: -line.score)


def _side_by_side(left: Sparse, right: Sparse) -> Sparse:
    return as_sparse(sparse.hstack([left, as_sparse(right)]))


def _chances(has: Sparse, causes: Sparse) -> Sparse:
    """Terms by causes: a cautious estimate of how often an image with the cause has the term."""
    together = has @ causes
    chance = (together.data - 1) / (causes.sum(axis=0)[together.indices] + 3)
    usual = (has.sum(axis=1) / max(1, causes.shape[0]))[entry_rows(together)]
    return kept(with_values(together, chance), (chance >= _LEAST_CHANCE) & (chance >= _LEAST_LIFT * usual))


def _may_guess(model: WordModel, units: list[Unit]) -> bool:
    """Only common nouns that the dictionary knows: an unknown word may be a name, and a colour cannot be inferred."""
    rows = model.vocabulary.rows
    words = [rows.get(part.ways[0][0], -1) if part.ways else -1 for part in units]
    keys = [key for part in units for way in part.ways for key in way]
    facts = [found for key in keys if (found := english.facts_of(key))]
    if not words or min(words) < 0 or any(fact.identity or fact.kind == Kind.COLOUR for fact in facts):
        return False
    return all(
        model.english[word]
        and model.nounlike[word] >= 0.5
        and not (model.guarded[word] or model.junk[word])
        and model.vocabulary.traits[word, KIND] != Kind.COLOUR
        for word in words
    )


def _rivals(queries: Queries, guessable: Flags) -> Sparse:
    """Terms by words: the term's siblings and opposites."""
    model = queries.sample.model
    rows, kinds = model.vocabulary.rows, model.vocabulary.traits[:, KIND]
    of_kind = {int(kind): np.flatnonzero(kinds == kind).tolist() for kind in _EXCLUSIVE}
    terms: list[int] = []
    words: list[int] = []
    for term in np.flatnonzero(guessable).tolist():
        found: set[int] = set()
        for part in queries.units[term]:
            found.update(rows[key] for key in part.rivals if key in rows)
            found.update(of_kind.get(int(kinds[rows[part.ways[0][0]]]), ()))
        found.difference_update(row_of(queries.words, term)[0].tolist())
        terms += [term] * len(found)
        words += found
    return from_entries(np.ones(len(terms)), terms, words, queries.words.shape)
