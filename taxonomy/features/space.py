"""The space in which a view compares images: the word model's vectors, stretched to tell this collection apart."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
from msgspec import Struct

from annotator.model.vectors import tf_idf, unit_rows
from annotator.model.word_model import WordModel
from taxonomy.arrays import (
    Floats,
    Ints,
    Sparse,
    as_sparse,
    best_columns,
    from_entries,
    presence,
    quantised,
    with_values,
)
from taxonomy.parameters import Parameters, SpaceParameters

Result = TypeVar("Result")


class Sample:
    """The word model's sample of the collection, which stands in for the paper's search engine."""

    def __init__(self, model: WordModel, parameters: Parameters) -> None:
        self.model, self.parameters = model, parameters
        self.size, self.words = model.sample.shape
        self.weighted = weigh(model, model.sample)
        self.present = presence(self.weighted)
        self._results: dict[object, Any] = {}

    def once(self, work: Callable[["Sample"], Result]) -> Result:
        """What `work` makes of the sample, kept for the next view that is built on it."""
        if work not in self._results:
            self._results[work] = work(self)
        return cast(Result, self._results[work])

    @cached_property
    def by_word(self) -> Sparse:
        return as_sparse(self.present.T)

    @cached_property
    def word_vectors(self) -> tuple[Floats, Floats]:
        return word_vectors(self.model, self.parameters.space)


class Space(Struct, dict=True, tag=True):
    """A weighted sum of word vectors, then PCA with partial whitening."""

    weights: Floats  # of each word
    axes: Floats
    mean: Floats
    stretch: Floats

    def project(self, model: WordModel, weighted: Sparse, parameters: Parameters) -> Floats:
        """Unit vectors of tf-idf rows; zeros for a row without words."""
        if parameters.space not in self._tables:
            self._tables[parameters.space] = self._table(*word_vectors(model, parameters.space))
        return self._place(weighted @ self._tables[parameters.space])

    def project_in(self, sample: Sample, weighted: Sparse) -> Floats:
        """The same while fitting, when many spaces share the sample's word vectors."""
        return self._place(weighted @ self._table(*sample.word_vectors))

    def project_meanings(self, meanings: Floats) -> Floats:
        """The same for vectors from the encoder."""
        return self._place(quantised(meanings) @ self.axes[:, : meanings.shape[1]].T)

    @cached_property
    def _tables(self) -> dict[SpaceParameters, Floats]:
        """The words' projections follow from the model, so they are cached and not stored."""
        return {}

    def _table(self, directions: Floats, lengths: Floats) -> Floats:
        return np.asarray((directions @ self.axes.T) * (lengths * self.weights)[:, None])

    def _place(self, raw: Floats) -> Floats:
        vectors = unit_rows(raw)
        empty = ~vectors.any(axis=1)
        vectors -= self.mean
        vectors *= self.stretch
        vectors[empty] = 0
        return quantised(vectors)


def weigh(model: WordModel, counts: Sparse) -> Sparse:
    return as_sparse(tf_idf(counts, model.idf))


def word_vectors(model: WordModel, p: SpaceParameters) -> tuple[Floats, Floats]:
    """Each word's direction and length: what the encoder knows of it, then how the collection uses it."""
    usual = p.multilingual_usage_weight if model.is_multilingual else p.usage_weight
    typical = np.median(np.linalg.norm(model.fitted, axis=1)) if model.fitted.size else 1
    use = (typical * np.where(model.readable, usual, p.non_latin_usage_weight)).astype(np.float32)
    vectors = np.hstack([model.fitted, model.pmi_vectors * use[:, None]])
    lone = np.flatnonzero(~vectors.any(axis=1))  # a word that meets no other is still like itself
    vectors[lone, -1 - lone % model.pmi_vectors.shape[1]] = typical
    return quantised(vectors), np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def word_meanings(model: WordModel, words: Ints) -> Floats:
    """The encoder's vectors of these words, without what all words share."""
    return quantised(model.encoded[words] - model.mean_meaning)


def fit_space(sample: Sample, weights: Floats) -> tuple[Space, Floats]:
    """The space for these weights of words, and the sample's images in it."""
    p = sample.parameters.space
    directions, lengths = sample.word_vectors
    rows = sample.weighted[: p.fitted_images]
    vectors = quantised(with_values(rows, rows.data * (weights * lengths)[rows.indices]) @ directions)
    vectors = vectors[vectors.any(axis=1)]
    if len(vectors) < p.few_images:
        axes: Floats = np.eye(directions.shape[1], dtype=np.float32)
    else:
        axes = quantised(np.linalg.eigh(vectors.T @ vectors)[1].T[::-1][: p.dimensions])
    vectors = unit_rows(vectors @ axes.T)
    mean = vectors.sum(axis=0) / (len(vectors) + sample.parameters.centring_prior)
    spread = ((vectors - mean) ** 2).sum(axis=0) + p.few_images / 2 / len(axes)
    space = Space(weights.astype(np.float32), axes, mean, spread**-p.whitening)
    return space, space.project_in(sample, sample.weighted)


def distances(features: Floats) -> Floats:
    """Cosine distances of all pairs."""
    features = quantised(features)
    matrix = np.maximum(1 - features @ features.T, 0)
    np.fill_diagonal(matrix, 0)
    return np.asarray(matrix)


def with_neighbourhoods(features: Floats, parameters: Parameters) -> Floats:
    """The features with each item's two-step links in the k-NN graph appended, which sharpens clusters."""
    p = parameters.features
    count = min(p.max_neighbours, len(features) // p.items_per_neighbour)
    if count < p.min_neighbours or len(features) > parameters.levels.max_clustered:
        return features
    near, likeness = best_columns(1 - distances(features), count)
    graph = from_entries(likeness.clip(0).ravel(), np.arange(near.size) // count, near.ravel(), (len(near), len(near)))
    graph = graph + graph.T
    return unit_rows(np.hstack([features, p.neighbourhood_weight * unit_rows((graph @ graph).toarray())]))
