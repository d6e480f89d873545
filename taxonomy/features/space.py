"""The space in which a view compares images: the word model's vectors, stretched to tell this collection apart."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from annotator.model.vectors import tf_idf, unit_rows
from annotator.model.word_model import WordModel
from taxonomy.arrays import Floats, Sparse, as_sparse, presence, snapped, with_values

_DIMENSIONS = 160
_FITTED_ON = 4000  # images
_FEW_IMAGES = 1000  # too few to say which directions do not matter
_USE = 0.3  # how much a word's use in the collection counts beside what the encoder knows of it
_USE_IN_OTHER_SCRIPTS = 1.5


class Sample:
    """The word model's sample of the collection. It stands in for the paper's search engine."""

    def __init__(self, model: WordModel) -> None:
        self.model = model
        self.size, self.words = model.sample.shape
        self.weighted = weigh(model, model.sample)
        self.present = presence(self.weighted)

    @cached_property
    def by_word(self) -> Sparse:
        return as_sparse(self.present.T)

    @cached_property
    def word_vectors(self) -> tuple[Floats, Floats]:
        return word_vectors(self.model)


class Space(Struct, dict=True, tag=True):
    weights: Floats  # of each word
    axes: Floats
    mean: Floats
    stretch: Floats

    def project(self, model: WordModel, weighted: Sparse) -> Floats:
        """Concept vectors of tf-idf rows; zeros for a row without words."""
        if "table" not in self.__dict__:
            self.set_table(*word_vectors(model))
        return self._place(weighted @ self.__dict__["table"])

    def project_meanings(self, meanings: Floats) -> Floats:
        """The same for vectors from the encoder."""
        return self._place(snapped(meanings) @ self.axes[:, : meanings.shape[1]].T)

    def set_table(self, directions: Floats, lengths: Floats) -> None:
        """Each word's vector follows from the model, so it is cached and not stored."""
        self.__dict__["table"] = (directions @ self.axes.T) * (lengths * self.weights)[:, None]

    def _place(self, raw: Floats) -> Floats:
        vectors = unit_rows(raw)
        empty = ~vectors.any(axis=1)
        vectors -= self.mean
        vectors *= self.stretch
        vectors[empty] = 0
        return snapped(vectors)


def weigh(model: WordModel, counts: Sparse) -> Sparse:
    return as_sparse(tf_idf(counts, model.idf))


def word_vectors(model: WordModel) -> tuple[Floats, Floats]:
    """Each word's direction and length: what the encoder knows of it, then how the collection uses it."""
    known = np.array([is_encodable(term) for term in model.terms], bool)
    typical = np.median(np.linalg.norm(model.fitted, axis=1)) if model.fitted.size else 1
    use = (typical * np.where(known, _USE, _USE_IN_OTHER_SCRIPTS)).astype(np.float32)
    vectors = np.hstack([model.fitted, model.pmi_vectors * use[:, None]])
    lone = np.flatnonzero(~vectors.any(axis=1))  # a word that meets no other is still like itself
    vectors[lone, -1 - lone % model.pmi_vectors.shape[1]] = typical
    return snapped(vectors), np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def is_encodable(text: str) -> bool:
    """To an English encoder, words in other scripts all look alike."""
    return text.isascii() or all(letter < "\u0250" for letter in text if letter.isalpha())


def fit_space(sample: Sample, weights: Floats) -> Space:
    """Takes out what all images share, and evens out the rest part of the way."""
    directions, lengths = sample.word_vectors
    rows = sample.weighted[:_FITTED_ON]
    vectors = snapped(with_values(rows, rows.data * (weights * lengths)[rows.indices]) @ directions)
    vectors = vectors[vectors.any(axis=1)]
    if len(vectors) < _FEW_IMAGES:
        axes: Floats = np.eye(directions.shape[1], dtype=np.float32)
    else:
        axes = snapped(np.linalg.eigh(vectors.T @ vectors)[1].T[::-1][:_DIMENSIONS])
    vectors = unit_rows(vectors @ axes.T)
    mean = vectors.sum(axis=0) / (len(vectors) + 10)
    spread = ((vectors - mean) ** 2).sum(axis=0) + _FEW_IMAGES / 2 / len(axes)
    space = Space(weights.astype(np.float32), axes, mean, spread**-0.25)
    space.set_table(directions, lengths)
    return space
