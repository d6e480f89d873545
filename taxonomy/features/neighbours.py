"""Distances between items, and features from their nearest neighbours."""

import numpy as np

from annotator.model.vectors import unit_rows
from taxonomy.arrays import Floats, best_columns, from_entries, snapped

MAX_CLUSTERED = 2000  # the distance matrix grows with the square of this
_NEIGHBOURS = 10


def distances(features: Floats) -> Floats:
    """Cosine distances of all pairs."""
    features = snapped(features)
    matrix = np.maximum(1 - features @ features.T, 0)
    np.fill_diagonal(matrix, 0)
    return np.asarray(matrix)


def with_neighbourhoods(features: Floats) -> Floats:
    """Adds who each item's neighbours' neighbours are, which sharpens the edges of clusters."""
    count = min(_NEIGHBOURS, len(features) // 10)
    if count < 3 or len(features) > MAX_CLUSTERED:
        return features
    near, likeness = best_columns(1 - distances(features), count)
    graph = from_entries(likeness.clip(0).ravel(), np.arange(near.size) // count, near.ravel(), (len(near), len(near)))
    graph = graph + graph.T
    return unit_rows(np.hstack([features, 0.7 * unit_rows((graph @ graph).toarray())]))
