"""`max_cut`: checks a weight matrix and hands it to the compiled or the parallel solver."""

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from annotator.arrays import Floats
from annotator.cut.kernel import Graph, Sides, cut_graph, cut_small, new_random, random_vectors, round_vectors
from annotator.cut.parallel import relax_in_parallel
from annotator.errors import PicdexError

if TYPE_CHECKING:
    from distributed import Client

# Below this, one message to a worker takes longer than the whole cut.
MIN_PARALLEL_VERTICES = 64
SYMMETRY_TOLERANCE = 1e-5


class MatrixError(PicdexError, ValueError):
    """The weights are not those of an undirected graph."""


def max_cut(weights: "ArrayLike | sparse.sparray", seed: int = 0, client: "Client | None" = None) -> Sides:
    """Splits a graph in two so that the edges between the sides weigh as much as possible.

    `weights` is a symmetric dense or SciPy sparse matrix. Weights may be negative; the diagonal is ignored.
    Returns each vertex's side, with vertex 0 on the False side. The same seed gives the same cut.
    With a Dask `client`, the relaxation of a graph of 64 vertices or more runs on its workers.
    """
    matrix = _checked(weights)
    start = np.uint64(operator.index(seed) % 2**64)
    size = matrix.shape[0]
    if size < MIN_PARALLEL_VERTICES:
        client = None
    if client is None and isinstance(matrix, np.ndarray):
        return cut_small(matrix, start)
    edges = _without_loops(matrix)
    if client is None:
        return cut_graph(_graph_of(edges), start)
    random = new_random(start)
    vectors = relax_in_parallel(client, edges, random_vectors(size, random))
    return round_vectors(_graph_of(edges), vectors, random)


def _checked(weights: Any) -> Any:
    """A copy, dense or sparse as given, in the form that the kernel needs."""
    is_sparse = not isinstance(weights, np.ndarray) and sparse.issparse(weights)
    try:
        given = weights if is_sparse else np.asarray(weights)
    except ValueError as error:
        raise MatrixError("The weights must be a square matrix, but their rows differ in length.") from error
    if given.ndim != 2 or given.shape[0] != given.shape[1]:
        raise MatrixError(f"The weights must be a square matrix, not one of shape {given.shape}.")
    if given.dtype.kind not in "biuf":
        raise MatrixError(f"The weights must be real numbers, not {given.dtype}.")
    if not is_sparse:
        dense = given.astype(np.float64, copy=False)
        return _symmetrised(dense.ravel(), dense.T.ravel()).reshape(dense.shape)
    matrix = sparse.csr_array(given, dtype=np.float64, copy=True)
    present = matrix != 0
    rows, columns = (present + present.T).nonzero()
    if not len(rows):
        return sparse.csr_array(given.shape, dtype=np.float32)
    values = _symmetrised(matrix[rows, columns], matrix[columns, rows])
    return sparse.csr_array((values, (rows, columns)), shape=given.shape)


@njit(cache=True)
def _symmetrised(values: NDArray[np.float64], mirrored: NDArray[np.float64]) -> Floats:
    """Weights that agree exactly with their mirror images, scaled so that none overflows single precision.

    Compiled, since NumPy's calls would take as long as a small graph's cut.
    """
    largest = gap = 0.0
    for i in range(len(values)):
        if not math.isfinite(values[i]):
            raise MatrixError("The weights must be finite: replace NaN and infinity, with 0 for no edge.")
        largest, gap = max(largest, abs(values[i])), max(gap, values[i] - mirrored[i])
    if gap > SYMMETRY_TOLERANCE * largest:
        raise MatrixError("The weights must be symmetric: if each edge stands once, pass weights + weights.T.")
    # A power of two scales without rounding.
    scale = math.ldexp(1.0, min(1000, -math.frexp(largest)[1]))
    result = np.empty(len(values), np.float32)
    for i in range(len(values)):
        result[i] = values[i] * scale + mirrored[i] * scale
    return result


def _without_loops(matrix: Any) -> sparse.csr_array:
    edges = sparse.csr_array(sparse.triu(matrix, 1) + sparse.tril(matrix, -1))
    edges.sort_indices()
    return edges


def _graph_of(edges: sparse.csr_array) -> Graph:
    return edges.indptr.astype(np.uint64), edges.indices.astype(np.uint32), edges.data
