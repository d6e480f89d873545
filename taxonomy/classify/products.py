"""Products of sparse matrices, compiled: SciPy's spend most of their time on building a sparse result."""

import numpy as np
from numba import njit

from taxonomy.arrays import Floats, Ints, Sparse

_Rows = tuple[Ints, Ints, Floats]


def dense_product(left: Sparse, right: Sparse) -> Floats:
    product = np.zeros((left.shape[0], right.shape[1]), np.float32)
    _fill(*_factors(left, right), product)
    return product


def product_at(left: Sparse, right: Sparse, places: Sparse) -> Floats:
    """The product's value at each stored entry of `places`."""
    values = np.zeros(places.nnz, np.float32)
    _pick(*_factors(left, right), _rows(places), np.zeros(right.shape[1], np.float32), values)
    return values


def _factors(left: Sparse, right: Sparse) -> tuple[_Rows, _Rows]:
    assert left.shape[1] == right.shape[0] and left.format == right.format == "csr", "the kernels check no bounds"
    return _rows(left), _rows(right)


def _rows(matrix: Sparse) -> _Rows:
    """In one set of types, so that the kernels are compiled once."""
    return (
        np.asarray(matrix.indptr, np.int32),
        np.asarray(matrix.indices, np.int32),
        np.asarray(matrix.data, np.float32),
    )


@njit(cache=True, nogil=True, inline="always")
def _add_row(left: _Rows, right: _Rows, row: int, sums: Floats) -> None:
    starts, columns, values = right
    for entry in range(left[0][row], left[0][row + 1]):
        inner, factor = left[1][entry], left[2][entry]
        for other in range(np.uint32(starts[inner]), np.uint32(starts[inner + 1])):
            sums[np.uint32(columns[other])] += factor * values[other]


@njit(cache=True, nogil=True)
def _fill(left: _Rows, right: _Rows, product: Floats) -> None:
    for row in range(len(product)):
        _add_row(left, right, row, product[row])


@njit(cache=True, nogil=True)
def _pick(left: _Rows, right: _Rows, places: _Rows, sums: Floats, values: Floats) -> None:
    starts, columns, _ = places
    for row in range(len(starts) - 1):
        if starts[row] < starts[row + 1]:
            for entry in range(starts[row], starts[row + 1]):
                sums[columns[entry]] = 0  # the others are never read
            _add_row(left, right, row, sums)
            for entry in range(starts[row], starts[row + 1]):
                values[entry] = sums[columns[entry]]
