"""A table of short vectors, one a picture, which is searched whole for those that lie furthest in a direction."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from numba import njit
from numpy.typing import NDArray

from annotator.arrays import Floats, Hashes
from annotator.model.sight import Sight

KEY_BYTES = 8
DIMENSIONS = 192  # part of the stored format
_STEP = 1 / 160  # one for all rows: a unit vector seldom lies further along an axis than 127 of them
_TOP = 127


def table_rows(sight: Sight, keys: Sequence[int], vectors: Floats) -> bytes:
    """Each picture's key, and then a signed byte for each axis. Tables are joined by joining their bytes."""
    numbers = np.rint(sight.centred(vectors) @ sight.axes / _STEP).clip(-_TOP, _TOP).astype(np.int8)
    return np.hstack([np.array(keys, "<u8")[:, None].view(np.int8), numbers]).tobytes()


def without_keys(table: bytes, keys: Sequence[int]) -> bytes:
    rows = _rows(table)
    return rows[~np.isin(_keys(rows), np.array(keys, np.uint64))].tobytes()


def furthest(tables: Sequence[bytes], direction: Floats, least: float, most: int) -> tuple[Hashes, Floats]:
    """The keys of up to `most` pictures whose products with a direction along the axes reach `least`, and those."""
    step = max(float(np.abs(direction).max()), 1e-9) / _TOP
    whole, bar = np.rint(direction / step).astype(np.int16), ceil(least / (step * _STEP))
    keys, products = np.zeros(0, np.uint64), np.zeros(0, np.int32)
    for rows in map(_rows, tables):
        own = _products(rows, whole)
        passed = np.flatnonzero(own >= bar)
        keys, products = np.concatenate([keys, _keys(rows)[passed]]), np.concatenate([products, own[passed]])
        if len(keys) > 2 * most:  # sorting after every table would take as long as reading them
            keys, products = _best(keys, products, most)
            bar = int(products[-1]) if len(keys) == most else bar
    keys, products = _best(keys, products, most)
    return keys, (products * (step * _STEP)).astype(np.float32)


def _best(keys: Hashes, products: NDArray[np.int32], most: int) -> tuple[Hashes, NDArray[np.int32]]:
    """Each key once, since copies of a picture share it."""
    keys, first = np.unique(keys, return_index=True)
    best = np.argsort(-products[first], kind="stable")[:most]
    return keys[best], products[first[best]]


def _rows(table: bytes) -> NDArray[np.int8]:
    return np.frombuffer(table, np.int8).reshape(-1, KEY_BYTES + DIMENSIONS)


def _keys(rows: NDArray[np.int8]) -> Hashes:
    return rows[:, :KEY_BYTES].view("<u8")[:, 0]


@njit(cache=True, nogil=True)
def _products(rows: NDArray[np.int8], direction: NDArray[np.int16]) -> NDArray[np.int32]:
    products = np.empty(len(rows), np.int32)
    for at in range(len(rows)):
        row, total = rows[at, KEY_BYTES:], np.int32(0)
        for axis in range(DIMENSIONS):
            total = np.int32(total + np.int32(row[axis]) * np.int32(direction[axis]))
        products[at] = total
    return products
