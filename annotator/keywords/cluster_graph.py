"""K-means over each image's candidates, the graph of its clusters, and the cut of that graph.

Both methods run here. They differ in how the edges are weighted and in which side is kept.
"""

import math
from collections import namedtuple
from typing import NamedTuple

import numpy as np
from numba import njit

from annotator.arrays import Flags, Floats, Hashes, Ints
from annotator.cut.kernel import cut_small
from annotator.parameters import Cut

MOST_CLUSTERS = 13
VERTICES = MOST_CLUSTERS + 1  # vertex 0 is the anchor, which stands for noise
MOST_ROUNDS = 10
_Limits = namedtuple("_Limits", "anchored cluster_share evidence_spread shortest_edge")  # numba takes no Struct


class Sides(NamedTuple):
    clusters: Ints  # of each candidate: its vertex
    kept: Flags
    graphs: Floats  # images by vertices by vertices


def cut_images(starts: Ints, alike: Floats, bonds: Floats, pulls: Floats, seeds: Hashes, limits: Cut) -> Sides:
    """Cuts each image's candidates. `bonds` hold pairs together, and `pulls` draw each away from the anchor."""
    size, graphs = starts[-1], np.zeros((len(seeds), VERTICES, VERTICES), np.float32)
    sides = Sides(np.zeros(size, np.int64), np.zeros(size, np.bool_), graphs)
    compiled = _Limits(*(getattr(limits, name) for name in _Limits._fields))
    _cut_images(starts, alike, bonds, pulls, compiled, seeds, sides)
    return sides


@njit(cache=True, nogil=True)
def _cut_images(
    starts: Ints, alike: Floats, bonds: Floats, evidence: Floats, limits: _Limits, seeds: Hashes, out: Sides
) -> None:
    offset, (clusters, kept, graphs) = 0, out
    for image in range(len(seeds)):
        first, size = starts[image], starts[image + 1] - starts[image]
        if size == 0:
            continue
        similarity, own_bonds = alike[offset : offset + size * size], bonds[offset : offset + size * size]
        offset += size * size
        pulls, members = evidence[first : first + size], clusters[first : first + size]
        count = min(MOST_CLUSTERS, math.ceil(size * limits.cluster_share))
        _k_means(similarity, pulls, limits.evidence_spread, count, members)
        weights = _edges(own_bonds, pulls, members, count, limits)
        sides = cut_small(weights, seeds[image])
        keep = True if limits.anchored else _tighter_side(weights, sides)
        for i in range(size):
            kept[first + i] = sides[members[i]] == keep
        for a in range(count + 1):
            for b in range(count + 1):
                graphs[image, a, b] = weights[a, b]


@njit(cache=True, nogil=True)
def _k_means(similarity: Floats, pulls: Floats, spread: float, count: int, members: Ints) -> None:
    """Lloyd's algorithm on the distances between unit vectors, from a farthest-first start. Clusters count from 1.

    Evidence is one more dimension, so that a subject does not share its cluster, and its fate, with noise.
    """
    size = len(members)
    apart = np.empty((size, size), np.float32)
    nearest = np.empty(size, np.float32)
    for i in range(size):
        nearest[i] = np.inf
        for j in range(size):
            apart[i, j] = 2 - 2 * similarity[i * size + j] + (spread * (pulls[i] - pulls[j])) ** 2
    centre = 0
    for cluster in range(1, count + 1):
        farthest = 0
        for i in range(size):
            if i == centre or apart[centre, i] < nearest[i]:
                nearest[i], members[i] = -1.0 if i == centre else apart[centre, i], cluster
            if nearest[i] > nearest[farthest]:
                farthest = i
        centre = farthest

    sums = np.empty((count + 1, size), np.float32)
    sizes, scatter = np.empty(count + 1, np.float32), np.empty(count + 1, np.float32)
    for _ in range(MOST_ROUNDS):
        for cluster in range(count + 1):
            sizes[cluster] = scatter[cluster] = 0
            for i in range(size):
                sums[cluster, i] = 0
        for j in range(size):
            sizes[members[j]] += 1
            for i in range(size):
                sums[members[j], i] += apart[j, i]
        for j in range(size):
            scatter[members[j]] += sums[members[j], j] / (2 * sizes[members[j]])
        moved = False
        for i in range(size):
            best, least = members[i], (sums[members[i], i] - scatter[members[i]]) / sizes[members[i]] - 1e-5
            for cluster in range(1, count + 1):
                distance = (sums[cluster, i] - scatter[cluster]) / sizes[cluster] if sizes[cluster] > 0 else np.inf
                if distance < least:
                    best, least = cluster, distance
            moved |= best != members[i]
            members[i] = best
        if not moved:
            break


@njit(cache=True, nogil=True)
def _edges(bonds: Floats, pulls: Floats, members: Ints, count: int, limits: _Limits) -> Floats:
    """Anchored, two clusters' edge is minus the sum of their words' bonds. The paper's is their cosine distance."""
    size = len(members)
    sums = np.zeros((count + 1, count + 1), np.float32)
    weights = np.zeros((count + 1, count + 1), np.float32)
    for i in range(size):
        weights[0, members[i]] += pulls[i]
        for j in range(size):
            sums[members[i], members[j]] += bonds[i * size + j]
    for a in range(1, count + 1):
        if limits.anchored:  # words of one cluster never part
            weights[0, a] += sums[a, a]
        weights[a, 0] = weights[0, a]
        for b in range(1, a):
            if limits.anchored:
                weights[a, b] = weights[b, a] = -sums[a, b]
            elif sums[a, a] > 0 and sums[b, b] > 0:
                distance = 1 - sums[a, b] / math.sqrt(sums[a, a] * sums[b, b])
                weights[a, b] = weights[b, a] = distance if distance >= limits.shortest_edge else 0.0
    return weights


@njit(cache=True, nogil=True)
def _tighter_side(weights: Floats, sides: Flags) -> bool:
    """The paper's step 7: the side with less weight inside it for each vertex; of equals, the larger."""
    inside, sizes = np.zeros(2, np.float32), np.zeros(2, np.float32)
    for a in range(1, len(sides)):
        sizes[1 if sides[a] else 0] += 1
        for b in range(1, a):
            if sides[a] == sides[b]:
                inside[1 if sides[a] else 0] += weights[a, b]
    lead = inside[0] * sizes[1] - inside[1] * sizes[0]
    if lead == 0 and sizes[0] == sizes[1]:
        return bool(sides[1])
    return bool(lead > 0 if lead != 0 else sizes[1] > sizes[0])
