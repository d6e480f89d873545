"""Distances between items, and features from their nearest neighbours."""

import numpy as np

from annotator.model.vectors import unit_rows
from taxonomy.arrays import Floats, best_columns, from_entries, quantised
from taxonomy.parameters import Parameters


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
