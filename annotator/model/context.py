"""How each candidate stands to the other candidates of its image."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numba import njit

from annotator.arrays import Floats, Ints
from annotator.model.reading import Reading
from annotator.model.term_space import TermSpace
from annotator.model.vectors import Quantised
from annotator.text.wordnet import Kind
from annotator.text.words import KIND, NAME, UNKNOWN, VISIBLE

PAIRWISE = ("closest_pmi", "mean_pmi", "closest_meaning", "mean_meaning", "rivals", "kin")
CONTEXT = (*PAIRWISE, "other_names", "other_scenes")
T = TypeVar("T")
Pair = tuple[T, T]


@njit(cache=True, nogil=True, inline="always")
def _cosine(these: Quantised, a: int, those: Quantised, b: int) -> float:
    first, second, total = these.numbers, those.numbers, np.int32(0)
    for i in range(first.shape[1]):
        total = np.int32(total + np.int32(first[a, i]) * np.int32(second[b, i]))  # 64 bits would not vectorise
    return float(total * these.steps[a] * those.steps[b])


@njit(cache=True, nogil=True)
def pair_cosines(these: Quantised, first: Ints, those: Quantised, second: Ints) -> Floats:
    """The dot product of each pair of rows."""
    cosines = np.empty(len(first), np.float32)
    for at in range(len(first)):
        cosines[at] = _cosine(these, first[at], those, second[at])
    return cosines


@njit(cache=True, nogil=True)
def _compare(
    starts: Ints, rows: Ints, visible: Floats, vectors: Pair[Quantised], limits: Pair[float], out: Pair[Floats]
) -> None:
    """Fills in each candidate's PAIRWISE, and each image's matrix of similarity, of which `mix` is meaning."""
    offset, (pmi, meaning), (mix, kin), (context, alike) = 0, vectors, limits, out
    for image in range(len(starts) - 1):
        first, size = starts[image], starts[image + 1] - starts[image]
        known = 0
        for i in range(size):
            alike[offset + i * size + i] = 1
            if rows[first + i] < 0:
                continue
            known += 1
            for j in range(i):
                if rows[first + j] < 0:
                    continue
                by_use = _cosine(pmi, rows[first + i], pmi, rows[first + j])
                by_meaning = _cosine(meaning, rows[first + i], meaning, rows[first + j])
                alike[offset + i * size + j] = alike[offset + j * size + i] = by_use + mix * (by_meaning - by_use)
                for own, other in ((first + i, first + j), (first + j, first + i)):
                    context[own, 0] = max(context[own, 0], by_use)
                    context[own, 1] += by_use
                    context[own, 2] = max(context[own, 2], by_meaning)
                    context[own, 3] += by_meaning
                    context[own, 4] += visible[other] * max(0.0, 1 - 2 * max(0.0, by_use))
                    context[own, 5] += max(0.0, by_meaning - kin)
        for i in range(first, first + size):
            context[i, 1] /= max(1, known - 1)
            context[i, 3] /= max(1, known - 1)
        offset += size * size


@dataclass(frozen=True)
class Context:
    """The candidates that go to the cut, which are neither junk nor vouched for. Arrays have an item for each."""

    chosen: Ints  # its place among all candidates
    starts: Ints  # where each image's begin
    rows: Ints  # in the vocabulary, or -1
    traits: Floats
    features: Floats  # by CONTEXT
    alike: Floats  # the images' matrices of similarity, flat and one after another


def find_context(model: TermSpace, reading: Reading) -> Context:
    found = reading.candidates
    chosen = np.flatnonzero((found.reasons == 0) & ~found.vouched)
    images = found.images[chosen]
    starts = np.searchsorted(images, np.arange(found.size + 1))
    rows = reading.row_of_key[found.keys[chosen]]
    traits = reading.table.traits[found.tokens[chosen]]
    traits[rows >= 0] = model.vocabulary.traits[rows[rows >= 0]]
    visible = np.ascontiguousarray(traits[:, VISIBLE])
    pairwise = np.zeros((len(rows), len(PAIRWISE)), np.float32)
    alike, limits = np.zeros((np.diff(starts) ** 2).sum(), np.float32), model.parameters.context
    mix_and_kin = limits.meaning_share, limits.kin_cosine
    _compare(starts, rows, visible, model.by_use_and_meaning, mix_and_kin, (pairwise, alike))
    pairwise[:, 4:] = np.log1p(pairwise[:, 4:])

    def among_others(flags: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(images, flags)[images] - flags)

    names = among_others(np.maximum(traits[:, NAME], traits[:, UNKNOWN])) / np.diff(starts)[images]
    scenes = np.log1p(among_others((traits[:, KIND] == Kind.PLACE) | (traits[:, KIND] == Kind.NATURE)))
    return Context(chosen, starts, rows, traits, np.column_stack([pairwise, names, scenes]).astype(np.float32), alike)
