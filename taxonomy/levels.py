"""One level of a directory: agglomerative clustering, cut where it gives a browsable number of distinct classes."""

from typing import Literal

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from annotator.vectors import unit_rows
from taxonomy.vectors import Floats, Ints, best_columns, from_entries, membership, snapped

Linkage = Literal["ward", "average", "complete"]

FEW, MANY = 5, 15  # classes a level
MAX_CLUSTERED = 2000  # the distance matrix grows with the square of this
_FLAT_SEPARATION = 0.04  # groups must be better separated than this to be worth a level
_COST_OF_TOO_FEW = 0.015
_LARGEST_SHARE = 0.45
_CHAINED = 60  # in a group this large, average linkage may only peel off outliers; Ward's then divides it
_NEIGHBOURS = 10
_EPSILON = 1e-3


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


def dendrogram(between: Floats, linkage: Linkage) -> Floats:
    condensed = squareform(between, checks=False)
    return np.asarray(hierarchy.linkage(np.sqrt(condensed) if linkage == "ward" else condensed, linkage))


def cut(tree: Floats, clusters: int) -> Ints:
    """At most this many clusters, numbered from 0."""
    return np.asarray(hierarchy.fcluster(tree, clusters, "maxclust") - 1)


def split(features: Floats, sizes: Floats, linkage: Linkage, is_top: bool = False) -> Ints:
    """Labels from 2 to MANY groups among two or more items. Each item may be a group of its own."""
    if len(features) > MAX_CLUSTERED:
        return _split_by_sample(features, sizes, linkage)
    between = distances(features)
    tree = dendrogram(between, linkage)
    cuts = [labels for count in range(2, min(MANY + 1, len(features))) if (labels := cut(tree, count)).any()]
    if linkage == "average" and len(features) > _CHAINED and all(_largest_share(sizes, own) > 0.6 for own in cuts):
        return split(features, sizes, "ward", is_top)
    if linkage == "complete":
        cuts = [labels for labels in cuts if passes_paper_rule(between, labels)] or cuts
    if len(features) <= MANY or not cuts:
        cuts.append(np.arange(len(features)) * min(MANY, len(features)) // len(features))
    # A short top level is best shown whole, unless it falls into very clear groups.
    flat = _FLAT_SEPARATION + is_top * 0.6 / len(features)
    return max(cuts, key=lambda labels: _merit(between, sizes, labels, flat))


def passes_paper_rule(between: Floats, labels: Ints) -> bool:
    """Whether every cluster is nearer to itself throughout than to any other."""
    for label in range(labels.max() + 1):
        inside = labels == label
        if between[inside][:, ~inside].min() < between[inside][:, inside].max() + _EPSILON:
            return False
    return True


def _merit(between: Floats, sizes: Floats, labels: Ints, flat: float) -> float:
    groups = int(labels.max()) + 1
    if groups == len(labels):
        return flat - _COST_OF_TOO_FEW * max(0, FEW - groups)
    swallowed = max(0, _largest_share(sizes, labels) - max(_LARGEST_SHARE, 1.2 / groups))
    return _silhouette(between, labels) - _COST_OF_TOO_FEW * max(0, FEW - groups) - swallowed / 2


def _largest_share(sizes: Floats, labels: Ints) -> float:
    return float(np.bincount(labels, sizes).max() / sizes.sum())


def _silhouette(between: Floats, labels: Ints) -> float:
    counts = np.bincount(labels)
    totals = (membership(labels, len(counts)) @ between).T
    items = np.arange(len(labels))
    own = totals[items, labels] / np.maximum(counts[labels] - 1, 1)
    means = totals / counts
    means[items, labels] = np.inf
    other = means.min(axis=1)
    return float(np.mean((counts[labels] > 1) * (other - own) / np.maximum(np.maximum(own, other), 1e-6)))


def _split_by_sample(features: Floats, sizes: Floats, linkage: Linkage) -> Ints:
    chosen = np.linspace(0, len(features) - 1, MAX_CLUSTERED).astype(int)
    known = split(features[chosen], sizes[chosen], linkage)
    centres = snapped(membership(known, known.max() + 1) @ unit_rows(features[chosen]))
    labels = (snapped(features) @ centres.T).argmax(axis=1)
    labels[chosen] = known
    return np.asarray(labels)
