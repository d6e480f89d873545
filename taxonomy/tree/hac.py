"""One level of a directory: broad subjects, or agglomerative clustering (HAC) cut where its silhouette is best."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from annotator.model.vectors import unit_rows
from taxonomy.arrays import Floats, Ints, membership, quantised
from taxonomy.features.space import distances
from taxonomy.parameters import LevelParameters, Linkage


def dendrogram(between: Floats, linkage: Linkage) -> Floats:
    condensed = squareform(between, checks=False)
    return np.asarray(hierarchy.linkage(np.sqrt(condensed) if linkage == "ward" else condensed, linkage))


def cut(tree: Floats, clusters: int) -> Ints:
    """At most this many clusters, numbered from 0."""
    return np.asarray(hierarchy.fcluster(tree, clusters, "maxclust") - 1)


def split(features: Floats, sizes: Floats, linkage: Linkage, p: LevelParameters, is_top: bool = False) -> Ints:
    """Labels that divide two or more items into 2 to `p.many` groups. Each may be a group of its own."""
    if len(features) > p.max_clustered:
        return _split_by_sample(features, sizes, linkage, p)
    between = distances(features)
    tree = dendrogram(between, linkage)
    cuts = [labels for count in range(2, min(p.many + 1, len(features))) if (labels := cut(tree, count)).any()]
    may_chain = linkage == "average" and len(features) > p.chaining_items
    if may_chain and all(_largest_share(sizes, own) > p.chaining_share for own in cuts):
        return split(features, sizes, "ward", p, is_top)
    if p.prefer_separated:
        cuts = [labels for labels in cuts if is_separated(between, labels, p.separation_margin)] or cuts
    if len(features) <= p.many or not cuts:
        cuts.append(np.arange(len(features)) * min(p.many, len(features)) // len(features))
    # A short top level is best shown whole, unless it falls into very clear groups.
    flat = p.flat_silhouette + is_top * p.flat_top_bonus / len(features)
    return max(cuts, key=lambda labels: _merit(between, sizes, labels, flat, p))


def is_separated(between: Floats, labels: Ints, margin: float) -> bool:
    """The paper's rule: whether every cluster is nearer to itself throughout than to any other."""
    for label in range(labels.max() + 1):
        inside = labels == label
        if between[inside][:, ~inside].min() < between[inside][:, inside].max() + margin:
            return False
    return True


def _merit(between: Floats, sizes: Floats, labels: Ints, flat: float, p: LevelParameters) -> float:
    """A cut's silhouette, or `flat` if it joins nothing, less the costs of too few groups and of one too large."""
    from sklearn.metrics import silhouette_score  # slow to import, and filing never clusters

    groups = int(labels.max()) + 1
    too_few = p.too_few_cost * max(0, p.few - groups)
    if groups == len(labels):
        return flat - too_few
    excess = max(0, _largest_share(sizes, labels) - max(p.max_share, p.max_imbalance / groups))
    return float(silhouette_score(between, labels, metric="precomputed")) - too_few - excess / 2


def _largest_share(sizes: Floats, labels: Ints) -> float:
    return float(np.bincount(labels, sizes).max() / sizes.sum())


def _split_by_sample(features: Floats, sizes: Floats, linkage: Linkage, p: LevelParameters) -> Ints:
    chosen = np.linspace(0, len(features) - 1, p.max_clustered).astype(int)
    known = split(features[chosen], sizes[chosen], linkage, p)
    centres = quantised(membership(known, known.max() + 1) @ unit_rows(features[chosen]))
    labels = (quantised(features) @ centres.T).argmax(axis=1)
    labels[chosen] = known
    return np.asarray(labels)


@dataclass(frozen=True)
class Grouping:
    """Divides leaves into the classes of one level. Arrays have a row a leaf."""

    features: Floats
    sizes: Floats
    subjects: Floats  # how far it falls under each broad subject
    linkage: Linkage
    is_nameable: Callable[[Ints], bool]
    parameters: LevelParameters

    def groups(self, leaves: Ints, depth: int, smallest: int) -> list[Ints]:
        """The leaves in groups. A nameless one of over `smallest` gives way to its parts, while there is room."""
        p = self.parameters
        if p.distance_only:
            return self._split(leaves, depth == 1)
        if depth == 1 and (by_subject := self._by_subject(leaves)) is not None:
            return _members(leaves, by_subject)
        waiting = sorted(self._split(leaves, depth == 1), key=len)
        settled: list[Ints] = []
        while waiting:
            group = waiting.pop(0)
            room = p.many - len(waiting) - len(settled)
            if room > 1 and smallest < len(group) <= p.max_dissolved and not self.is_nameable(group):
                parts = self._split(group)
                if len(parts) <= room:
                    waiting = sorted(waiting + parts, key=len)
                    continue
            settled.append(group)
        return settled

    def _split(self, leaves: Ints, is_top: bool = False) -> list[Ints]:
        labels = split(self.features[leaves], self.sizes[leaves], self.linkage, self.parameters, is_top)
        return _members(leaves, labels)

    def _by_subject(self, leaves: Ints) -> Ints | None:
        """Each leaf's broad subject, as a familiar top level. None for a collection on one subject, or on none."""
        p = self.parameters
        shares, weights = self.subjects[leaves], self.sizes[leaves] / self.sizes[leaves].sum()
        if len(leaves) <= p.many or weights @ shares.sum(axis=1) < p.min_subjects_coverage:
            return None
        # The last column is for what falls under no subject, or under one too small to list.
        shares = np.hstack([shares, np.full((len(shares), 1), p.no_subject_share)])
        while True:
            labels = shares.argmax(axis=1)
            held = np.bincount(labels, weights, shares.shape[1])
            listed = np.flatnonzero(held[:-1])
            coverage = np.bincount(labels, weights * shares.max(axis=1))[listed] / held[listed]
            if len(listed) < p.many and coverage.min(initial=1) >= p.min_heading_coverage:
                return labels if len(listed) >= p.min_headings and held.max() <= p.max_heading_share else None
            shares[:, listed[np.where(coverage < p.min_heading_coverage, 0, held[listed]).argmin()]] = 0


def _members(leaves: Ints, labels: Ints) -> list[Ints]:
    return [leaves[labels == label] for label in np.unique(labels)]
