"""Small pieces of array arithmetic that the whole package uses."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from annotator.arrays import Flags
from annotator.model.vectors import unit_rows

# Of any width, unlike the annotator's, whose kernels are compiled for one.
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array

EPSILON = 1e-9  # keeps a divisor above zero
# Products of unit vectors on this grid are exact in float32, so no batch size or BLAS build can change them.
_GRID = np.float32(2048)


def quantised(rows: Floats) -> Floats:
    """The rows at unit length, rounded to a grid on which their dot products are exact."""
    rows = unit_rows(rows)
    rows *= _GRID
    np.rint(rows, out=rows)
    rows /= _GRID
    return rows


def centred(rows: Floats, prior: float) -> Floats:
    """Unit rows less their mean, which is shrunk as if by `prior` more rows. Rows of zeros stay so."""
    present = rows.any(axis=1, keepdims=True)
    return unit_rows(rows - present * rows.sum(axis=0) / (present.sum() + prior))


def entry_rows(matrix: Sparse) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def with_values(matrix: Sparse, values: Any) -> Sparse:
    """The same entries, holding other values. SciPy sorts indices in place, so the two must not share them."""
    return sparse.csr_array((np.array(values, np.float32), matrix.indices.copy(), matrix.indptr), shape=matrix.shape)


def presence(matrix: Sparse) -> Sparse:
    return with_values(matrix, np.ones(matrix.nnz))


def from_entries(values: Any, rows: Any, columns: Any, shape: tuple[int, int]) -> Sparse:
    places = (np.asarray(rows, np.int32), np.asarray(columns, np.int32))
    return sparse.csr_array((np.asarray(values, np.float32), places), shape=shape)


def kept(matrix: Sparse, keep: Flags) -> Sparse:
    """Only the stored entries that are flagged."""
    ends = np.concatenate([[0], np.cumsum(keep)])[matrix.indptr].astype(matrix.indices.dtype)
    return sparse.csr_array((matrix.data[keep], matrix.indices[keep], ends), shape=matrix.shape)


def membership(labels: Ints, groups: int) -> Sparse:
    """Groups by items. A label of -1 is in no group."""
    items = np.flatnonzero(labels >= 0)
    return from_entries(np.ones(len(items)), labels[items], items, (groups, len(labels)))


def largest_entries(matrix: Sparse, limit: int) -> Sparse:
    """The `limit` largest entries of each row; of equal ones, the first."""
    matrix = sparse.csr_array(matrix).sorted_indices()
    keep = np.ones(matrix.nnz, bool)
    for row in np.flatnonzero(np.diff(matrix.indptr) > limit):
        start, end = matrix.indptr[row : row + 2]
        keep[start + np.argsort(-matrix.data[start:end], kind="stable")[limit:]] = False
    return kept(matrix, keep)


def best_columns(scores: Floats, count: int) -> tuple[Ints, Floats]:
    """Each row's highest scores, best first, and their columns. Overwrites `scores`."""
    rows = np.arange(len(scores))
    columns = np.empty((len(scores), min(count, scores.shape[1])), np.int64)
    values = np.empty(columns.shape, np.float32)
    # A few passes of argmax are faster than a partition, and break ties one way.
    for rank in range(columns.shape[1]):
        columns[:, rank] = best = scores.argmax(axis=1)
        values[:, rank] = scores[rows, best]
        scores[rows, best] = -np.inf
    return columns, values


def as_sparse(matrix: Any) -> Sparse:
    return sparse.csr_array(matrix, dtype=np.float32)


def no_entries(rows: int, columns: int) -> Sparse:
    return from_entries([], [], [], (rows, columns))


def row_of(matrix: Sparse, row: int) -> tuple[Ints, Floats]:
    """One row's columns and values."""
    start, end = matrix.indptr[row : row + 2]
    return matrix.indices[start:end], matrix.data[start:end]


def batches(rows: int, columns: int) -> list[slice]:
    """Runs of rows whose dense scores fit in the processor's cache, or nearly."""
    step = max(128, 500_000 // max(1, columns))
    return [slice(start, start + step) for start in range(0, rows, step)]
