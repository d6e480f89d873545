"""The compiled solver: relax each side to a unit vector, round by hyperplanes, improve by flips.

It is one file because numba's cache does not notice a change to a function that another file holds,
and it is plain loops because array expressions take several times as long to compile.
"""

import math
from typing import TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray

from annotator.arrays import Floats

Sides: TypeAlias = NDArray[np.bool_]
Random: TypeAlias = NDArray[np.uint64]
# Sorted compressed rows with no diagonal: where each vertex's edges start, their other ends, their weights.
Graph: TypeAlias = tuple[NDArray[np.uint64], NDArray[np.uint32], Floats]

# Components are summed four at a time, so a rank is a multiple of four.
LANES = 4
MAX_RANK = 32
MAX_SWEEPS = 40
ROUNDINGS = 14
MAX_COOLING_PASSES = 20_000
COOLING_WORK = 2_000_000_000


@njit(cache=True, nogil=True)
def cut_small(weights: Floats, seed: np.uint64) -> Sides:
    """The sides of a cut of a dense symmetric matrix, unchecked. The diagonal is ignored and vertex 0 is False."""
    size = len(weights)
    starts = np.empty(size + 1, np.uint64)
    ends = np.empty(size * size, np.uint32)
    values = np.empty(size * size, np.float32)
    edges = 0
    for i in range(size):
        starts[i] = edges
        for j in range(size):
            if i != j and weights[i, j] != 0:
                ends[edges], values[edges] = j, weights[i, j]
                edges += 1
    starts[size] = edges
    return cut_graph((starts, ends[:edges], values[:edges]), seed)


@njit(cache=True, nogil=True)
def cut_graph(graph: Graph, seed: np.uint64) -> Sides:
    """The work spent grows with the graph: microseconds on an image's words, a second on thousands of vertices."""
    random = new_random(seed)
    vectors = random_vectors(len(graph[0]) - 1, random)
    relax(graph, vectors)
    return round_vectors(graph, vectors, random)


@njit(cache=True, nogil=True)
def new_random(seed: np.uint64) -> Random:
    random = np.empty(1, np.uint64)
    random[0] = seed
    return random


@njit(cache=True, nogil=True)
def uniform(random: Random) -> float:
    """The next number of a SplitMix64 stream, strictly between 0 and 1."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (float(np.int64(bits >> np.uint64(32))) + 0.5) / 4294967296.0


@njit(cache=True, nogil=True)
def random_vectors(size: int, random: Random) -> Floats:
    """A unit vector for each vertex. About sqrt(2 size) components are enough to hold the relaxation's optimum."""
    rank = min(MAX_RANK, LANES * (1 + int(math.sqrt(2 * size) / LANES - 0.5)))
    vectors = np.empty((size, rank), np.float32)
    for i in range(size):
        square = 0.0
        for k in range(rank):
            vectors[i, k] = uniform(random) - 0.5
            square += vectors[i, k] * vectors[i, k]
        scale = 1 / math.sqrt(square)
        for k in range(rank):
            vectors[i, k] *= scale
    return vectors


@njit(cache=True, nogil=True)
def relax(graph: Graph, vectors: Floats) -> None:
    """Coordinate ascent: each vector in turn points away from the weighted sum of its neighbours."""
    starts, ends, weights = graph
    size, rank = vectors.shape
    pull = np.empty(rank, np.float32)
    for _ in range(min(MAX_SWEEPS, 3 + size // 2)):
        for i in range(size):
            square = 0.0
            for lane in range(0, rank, LANES):
                k = np.uint32(lane)
                a = b = c = d = np.float32(0)
                for edge in range(starts[i], starts[i + 1]):
                    j, weight = ends[edge], weights[edge]
                    a += weight * vectors[j, k]
                    b += weight * vectors[j, k + np.uint32(1)]
                    c += weight * vectors[j, k + np.uint32(2)]
                    d += weight * vectors[j, k + np.uint32(3)]
                pull[lane], pull[lane + 1], pull[lane + 2], pull[lane + 3] = a, b, c, d
                square += float(a * a + b * b + c * c + d * d)
            if square > 0:
                scale = -1 / math.sqrt(square)
                for component in range(rank):
                    vectors[i, component] = pull[component] * scale


@njit(cache=True, nogil=True)
def round_vectors(graph: Graph, vectors: Floats, random: Random) -> Sides:
    """The best of several hyperplane cuts, each improved by flips, and of a last try that reheats the best."""
    size = len(vectors)
    passes = min(MAX_COOLING_PASSES, size**3 // 10_000, COOLING_WORK // (1 + len(graph[2]) + 50 * size))
    signs, pulls, best = np.empty(size, np.float64), np.empty(size, np.float64), np.empty(size, np.bool_)
    best_value = -math.inf
    for attempt in range(ROUNDINGS + (passes > 0)):
        if attempt < ROUNDINGS:
            split_by_hyperplane(vectors, signs, random)
        else:
            for i in range(size):
                signs[i] = 1 if best[i] else -1
        value = improve(graph, signs, pulls, 0 if attempt < ROUNDINGS else passes, random)
        if attempt == 0 or value > best_value:
            best_value = value
            for i in range(size):
                best[i] = signs[i] != signs[0]
    return best


@njit(cache=True, nogil=True)
def split_by_hyperplane(vectors: Floats, signs: NDArray[np.float64], random: Random) -> None:
    size, rank = vectors.shape
    for i in range(size):
        signs[i] = 0
    for k in range(0, rank, 2):
        # Two normal deviates (Box and Muller), so that every direction is equally likely.
        radius, angle = math.sqrt(-2 * math.log(uniform(random))), 2 * math.pi * uniform(random)
        first, second = radius * math.cos(angle), radius * math.sin(angle)
        for i in range(size):
            signs[i] += first * vectors[i, k] + second * vectors[i, k + 1]
    for i in range(size):
        signs[i] = math.copysign(1.0, signs[i])


@njit(cache=True, nogil=True)
def improve(graph: Graph, signs: NDArray[np.float64], pulls: NDArray[np.float64], passes: int, random: Random) -> float:
    """Flips vertices and pairs until none gains, after `passes` of annealing that accept ever smaller losses.

    Returns a value that grows with the cut's weight.
    """
    starts, ends, weights = graph
    size = len(signs)

    def flip(vertex: int) -> None:
        signs[vertex] = -signs[vertex]
        change = 2 * signs[vertex]
        for edge in range(starts[vertex], starts[vertex + 1]):
            pulls[ends[edge]] += change * weights[edge]

    squares = 0.0
    for i in range(size):
        pull = 0.0
        for edge in range(starts[i], starts[i + 1]):
            weight = float(weights[edge])
            pull += weight * signs[ends[edge]]
            squares += weight * weight
        pulls[i] = pull
    typical_pull = math.sqrt(squares / (size + 1))
    # Without a margin, rounding errors could flip a tied vertex for ever.
    margin = 1e-10 * typical_pull
    for remaining in range(passes, 0, -1):
        heat = typical_pull * (0.04 + 0.3 * remaining / passes)
        for i in range(size):
            gain = signs[i] * pulls[i]
            if gain > 0 or (gain > -12 * heat and gain > heat * math.log(uniform(random))):
                flip(i)
    flipped = True
    while flipped:
        flipped = False
        for i in range(size):
            if signs[i] * pulls[i] > margin:
                flip(i)
                flipped = True
        if flipped:
            continue
        # Where all weights are positive the sides must stay balanced, and only a swap can gain.
        for i in range(size):
            for edge in range(starts[i], starts[i + 1]):
                j = int(ends[edge])
                if j > i:
                    break
                if signs[i] * (pulls[i] - 2 * weights[edge] * signs[j]) + signs[j] * pulls[j] > margin:
                    flip(i)
                    flip(j)
                    flipped = True
    value = 0.0
    for i in range(size):
        value -= signs[i] * pulls[i]
    return value
