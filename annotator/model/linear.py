"""Linear models over named features, and the weights that picdex ships for them."""

import json
from functools import cache

import numpy as np

from annotator.arrays import Floats
from annotator.text.wordlists import DATA

WEIGHTS_FILE = DATA / "weights.json"

Features = dict[str, np.ndarray]  # by name, a value for each item
Weights = dict[str, dict[str, float]]  # by model, then by feature


@cache
def fitted_weights() -> Weights:
    """As the scripts in fitting/ wrote them."""
    weights: Weights = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


def weigh(features: Features, weights: dict[str, float]) -> Floats:
    """Each item's weighted sum. Term by term, since a matrix product would round differently in another batch."""
    total = np.full(next(iter(features.values())).shape, weights.get("bias", 0.0), np.float32)
    for name, values in features.items():
        if name in weights:
            total += np.float32(weights[name]) * values.astype(np.float32)
    return total
