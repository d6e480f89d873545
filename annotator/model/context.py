"""How each candidate stands to the other candidates of its image."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from annotator.arrays import Floats, Ints
from annotator.model.vectors import Quantised
from annotator.model.word_model import Reading, WordModel
from annotator.text.wordnet import Kind
from annotator.text.words import KIND, NAME, UNKNOWN, VISIBLE

PAIRWISE = ("closest_pmi", "mean_pmi", "closest_meaning", "mean_meaning", "rivals", "kin")
_WIDTH = len(PAIRWISE)


@njit(cache=True, nogil=True, inline="always")
def _cosine(vectors: Quantised, a: int, b: int) -> float:
    numbers, total = vectors.numbers, np.int32(0)
    for i in range(numbers.shape[1]):
        total = np.int32(total + np.int32(numbers[a, i]) * np.int32(numbers[b, i]))  # 64 bits would not vectorise
    return float(total * vectors.steps[a] * vectors.steps[b])


@njit(cache=True, nogil=True)
def _compare(
    starts: Ints,
    rows: Ints,
    visible: Floats,
    pmi: Quantised,
    meaning: Quantised,
    mix: float,
    context: Floats,
    alike: Floats,
) -> None:
    offset = 0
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
                by_use = _cosine(pmi, rows[first + i], rows[first + j])
                by_meaning = _cosine(meaning, rows[first + i], rows[first + j])
                alike[offset + i * size + j] = alike[offset + j * size + i] = by_use + mix * (by_meaning - by_use)
                for own, other in ((first + i, first + j), (first + j, first + i)):
                    context[own, 0] = max(context[own, 0], by_use)
                    context[own, 1] += by_use
                    context[own, 2] = max(context[own, 2], by_meaning)
                    context[own, 3] += by_meaning
                    context[own, 4] += visible[other] * max(0.0, 1 - 2 * max(0.0, by_use))
                    context[own, 5] += max(0.0, by_meaning - 0.4)
        for i in range(first, first + size):
            context[i, 1] /= max(1, known - 1)
            context[i, 3] /= max(1, known - 1)
        offset += size * size


def compare(
    starts: Ints, rows: Ints, visible: Floats, pmi: Quantised, meaning: Quantised, mix: float
) -> tuple[Floats, Floats]:
    """Each candidate's PAIRWISE, and the images' matrices of similarity, flat and one after another.

    `mix` is the share of meaning in that similarity; the rest is PMI.
    """
    context = np.zeros((len(rows), _WIDTH), np.float32)
    alike = np.zeros((np.diff(starts) ** 2).sum(), np.float32)
    _compare(starts, rows, visible, pmi, meaning, mix, context, alike)
    context[:, 4:] = np.log1p(context[:, 4:])
    return context, alike


CONTEXT = (*PAIRWISE, "other_names", "other_scenes")
MEANING_SHARE = 0.5


@dataclass(frozen=True)
class Context:
    """The candidates that go to the cut: those that are neither junk nor vouched for."""

    chosen: Ints
    starts: Ints
    rows: Ints
    traits: Floats
    context: Floats
    alike: Floats


def find_context(model: WordModel, reading: Reading) -> Context:
    found = reading.candidates
    chosen = np.flatnonzero((found.reasons == 0) & ~found.vouched)
    images = found.images[chosen]
    starts = np.searchsorted(images, np.arange(found.size + 1))
    rows = reading.row_of_key[found.keys[chosen]]
    traits = reading.reader.traits[found.tokens[chosen]]
    traits[rows >= 0] = model.vocabulary.traits[rows[rows >= 0]]
    mix = MEANING_SHARE if model.settings.method == "default" else 0.0
    visible = np.ascontiguousarray(traits[:, VISIBLE])
    pairwise, alike = compare(starts, rows, visible, *model.by_use_and_meaning, mix)

    def among_others(flags: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(images, flags)[images] - flags)

    names = among_others(np.maximum(traits[:, NAME], traits[:, UNKNOWN])) / np.diff(starts)[images]
    scenes = np.log1p(among_others((traits[:, KIND] == Kind.PLACE) | (traits[:, KIND] == Kind.NATURE)))
    return Context(chosen, starts, rows, traits, np.column_stack([pairwise, names, scenes]).astype(np.float32), alike)
