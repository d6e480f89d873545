"""Numbered words, kept as bytes so that compiled code can join them into lines."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from annotator.arrays import Ints, extended

_SPACE, _NEWLINE = b" \n"


class Joiner:
    def __init__(self) -> None:
        self._data, self._starts = np.zeros(0, np.uint8), np.zeros(1, np.int64)

    def extend(self, words: Sequence[str]) -> None:
        """None may hold a line break."""
        data = np.frombuffer("\n".join([*words, ""]).encode(), np.uint8)
        starts = len(self._data) + 1 + np.flatnonzero(data == _NEWLINE)
        self._data, self._starts = extended(self._data, data), extended(self._starts, starts)

    def lines(self, numbers: Ints, ends: Ints) -> list[str]:
        """The words up to each end, with spaces between."""
        return _join(self._data, self._starts, numbers, ends).tobytes().decode().split("\n")[:-1]


@njit(cache=True, nogil=True)
def _join(data: np.ndarray, starts: Ints, numbers: Ints, ends: Ints) -> np.ndarray:
    size = len(ends)
    for number in numbers:
        size += starts[number + 1] - starts[number]
    joined = np.empty(size, np.uint8)
    first = size = 0
    for end in ends:
        for number in numbers[first:end]:
            for at in range(starts[number], starts[number + 1]):
                joined[size] = data[at]
                size += 1
            joined[size - 1] = _SPACE
        size += end == first
        joined[size - 1], first = _NEWLINE, end
    return joined[:size]
