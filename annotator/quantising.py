"""Vectors at a byte a number: a quarter of the memory, and dot products that are exact on any machine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.arrays import Floats


class Quantised(NamedTuple):
    numbers: NDArray[np.int8]
    steps: Floats  # of each row

    def floats(self) -> Floats:
        return np.asarray(self.numbers * self.steps[:, None])


def quantise(vectors: Floats) -> Quantised:
    """Steps are short in bits, so that quantising twice changes nothing."""
    steps = (np.abs(vectors).max(axis=1, initial=0) / 127).astype(np.float16).astype(np.float32)
    scaled = vectors / np.maximum(steps, 1e-12)[:, None]
    return Quantised(np.rint(scaled, out=scaled).clip(-127, 127, out=scaled).astype(np.int8), steps)


def as_stored(vectors: Floats) -> Floats:
    """A model must give the same results before and after it is stored."""
    return quantise(vectors).floats()
