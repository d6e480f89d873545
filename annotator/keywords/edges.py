"""The edges between an image's words: those that are alike, rivals and repeats.

A word's evidence counts all its neighbours as present. An edge corrects that, if the cut drops the neighbour.
"""

import numpy as np

from annotator.arrays import Flags, Ints, spread
from annotator.model.context import Context
from annotator.model.linear import Features
from annotator.parameters import Context as Limits
from annotator.text.words import VISIBLE


def word_pairs(starts: Ints) -> tuple[Ints, Ints]:
    """Every ordered pair of candidates of one image, in the order of `Context.alike`."""
    sizes = np.diff(starts)
    size = np.repeat(sizes, sizes)
    return np.repeat(np.arange(len(size)), size), spread(np.repeat(starts[:-1], sizes), size)


def edge_features(context: Context, first: Ints, second: Ints, groups: np.ndarray, limits: Limits) -> Features:
    """By name, a value for each pair. They are shared out, so that a long text does not outweigh the evidence."""
    sizes, visible = np.diff(context.starts), context.traits[:, VISIBLE]
    share = (first != second) * np.repeat(sizes.clip(1).astype(np.float32) ** -0.5, sizes**2)
    return {
        "alike": share * (context.alike - limits.neutral_similarity).clip(0),
        "rival": share * visible[first] * visible[second] * (1 - context.alike / limits.neutral_similarity).clip(0, 1),
        "repeat": share * (groups[first] == groups[second]),
    }


def from_dropped(values: np.ndarray, first: Ints, second: Ints, kept: Flags) -> np.ndarray:
    """For each candidate, the sum of its pairs' values over the neighbours that are not kept."""
    return np.bincount(first, values * ~kept[second], len(kept))
