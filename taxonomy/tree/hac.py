"""One level of a directory: agglomerative clustering, cut where it gives a browsable number of distinct classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from annotator.model.vectors import unit_rows
from taxonomy.arrays import Floats, Ints, membership, snapped
from taxonomy.features.neighbours import MAX_CLUSTERED, distances

Linkage = Literal["ward", "average", "complete"]

FEW, MANY = 5, 15  # classes a level
_FLAT_SEPARATION = 0.04  # groups must be better separated than this to be worth a level
_COST_OF_TOO_FEW = 0.015
_LARGEST_SHARE = 0.45
_CHAINED = 60  # in a group this large, average linkage may only peel off outliers; Ward's then divides it
_EPSILON = 1e-3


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


_LEAST_KNOWN = 0.6  # the share of a collection that broad subjects must account for, to be its top level
_LARGEST_SUBJECT = 0.6
_LEAST_SHARE = 0.15
_LEAST_SURE = 0.5  # a heading must cover this much of what stands under it


@dataclass(frozen=True)
class Grouping:
    """Arrays have a row for each leaf."""

    features: Floats
    sizes: Floats
    subjects: Floats  # how far it falls under each broad subject
    linkage: Linkage
    is_nameable: Callable[[Ints], bool]

    def groups(self, leaves: Ints, depth: int, smallest: int) -> list[Ints]:
        """A group of over `smallest` leaves that nothing names gives way to its parts, while there is room."""
        if self.linkage == "complete":  # the paper's method goes by distance alone
            return self._split(leaves, depth == 1)
        if depth == 1 and (by_subject := self._by_subject(leaves)) is not None:
            return _members(leaves, by_subject)
        waiting = sorted(self._split(leaves, depth == 1), key=len)
        settled: list[Ints] = []
        while waiting:
            group = waiting.pop(0)
            room = MANY - len(waiting) - len(settled)
            if room > 1 and smallest < len(group) <= 4 * MANY and not self.is_nameable(group):
                parts = self._split(group)
                if len(parts) <= room:
                    waiting = sorted(waiting + parts, key=len)
                    continue
            settled.append(group)
        return settled

    def _split(self, leaves: Ints, is_top: bool = False) -> list[Ints]:
        return _members(leaves, split(self.features[leaves], self.sizes[leaves], self.linkage, is_top))

    def _by_subject(self, leaves: Ints) -> Ints | None:
        """Visitors expect familiar headings at the top. A collection on one subject, or on none, is clustered."""
        shares, weights = self.subjects[leaves], self.sizes[leaves] / self.sizes[leaves].sum()
        if len(leaves) <= MANY or weights @ shares.sum(axis=1) < _LEAST_KNOWN:
            return None
        # The last column is for what falls under no subject, or under one too small to list.
        shares = np.hstack([shares, np.full((len(shares), 1), _LEAST_SHARE)])
        while True:
            labels = shares.argmax(axis=1)
            held = np.bincount(labels, weights, shares.shape[1])
            listed = np.flatnonzero(held[:-1])
            sureness = np.bincount(labels, weights * shares.max(axis=1))[listed] / held[listed]
            if len(listed) < MANY and sureness.min(initial=1) >= _LEAST_SURE:
                return labels if len(listed) > 2 and held.max() <= _LARGEST_SUBJECT else None
            shares[:, listed[np.where(sureness < _LEAST_SURE, 0, held[listed]).argmin()]] = 0


def _members(leaves: Ints, labels: Ints) -> list[Ints]:
    return [leaves[labels == label] for label in np.unique(labels)]
