"""`max_cut`: checks a weight matrix and hands it to the compiled or the parallel solver."""

import operator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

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
    if client is None or size < MIN_PARALLEL_VERTICES:
        is_dense = isinstance(matrix, np.ndarray)
        return cut_small(matrix, start) if is_dense else cut_graph(_graph_of(matrix), start)
    matrix = sparse.csr_array(matrix)
    random = new_random(start)
    vectors = relax_in_parallel(client, matrix, random_vectors(size, random))
    return round_vectors(_graph_of(matrix), vectors, random)


def _checked(weights: Any) -> Any:
    """A copy with no diagonal, in single precision, scaled so that nothing overflows or vanishes."""
    is_sparse = not isinstance(weights, np.ndarray) and sparse.issparse(weights)
    try:
        given = weights if is_sparse else np.asarray(weights)
    except ValueError as error:
        raise MatrixError("The weights must be a square matrix, but their rows differ in length.") from error
    if given.ndim != 2 or given.shape[0] != given.shape[1]:
        raise MatrixError(f"The weights must be a square matrix, not one of shape {given.shape}.")
    if given.dtype.kind not in "biuf":
        raise MatrixError(f"The weights must be real numbers, not {given.dtype}.")
    matrix = sparse.csr_array(given, dtype=np.float64) if is_sparse else given.astype(np.float64, order="C")
    if not np.isfinite(matrix.data if is_sparse else matrix).all():
        raise MatrixError("The weights must be finite: replace NaN and infinity, with 0 for no edge.")
    if is_sparse:
        matrix = matrix - sparse.diags_array(matrix.diagonal())
    else:
        matrix.ravel()[:: len(matrix) + 1] = 0
    values = matrix.data if is_sparse else matrix
    largest = abs(values).max(initial=0)
    if largest:
        values /= largest
        if (matrix - matrix.T).max() > SYMMETRY_TOLERANCE:
            raise MatrixError("The weights must be symmetric: if each edge stands once, pass weights + weights.T.")
    # Flips are sure to end only if the two halves agree exactly.
    return (matrix + matrix.T).astype(np.float32)


def _graph_of(matrix: sparse.csr_array) -> Graph:
    matrix.sort_indices()
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data
