"""Numbers things by their hashes. A dict would spend most of a run waiting for the memory that its objects lie in."""

import numpy as np
from numba import njit

from annotator.arrays import Hashes, Ints, extended


class Numbering:
    """Numbers count from 0, in order of first sight."""

    def __init__(self) -> None:
        self._hashes = np.zeros(0, np.uint64)  # by number
        self._slots = np.zeros(0, np.int32)  # numbers, or -1; an open-addressed table

    def __len__(self) -> int:
        return len(self._hashes)

    def number(self, hashes: Hashes) -> tuple[Ints, Ints]:
        """The number of each, and the places of those that were seen for the first time."""
        known, most = len(self), len(self) + len(hashes)
        room = extended(self._hashes, hashes)
        if 3 * most >= 2 * len(self._slots):
            self._slots = np.full(2 << most.bit_length(), -1, np.int32)
            _number(self._hashes, self._slots, room, 0)
        numbers, firsts = _number(hashes, self._slots, room, known)
        self._hashes = room[: known + len(firsts)]
        return numbers, firsts


@njit(cache=True, nogil=True)
def _number(hashes: Hashes, slots: np.ndarray, by_number: Hashes, known: int) -> tuple[Ints, Ints]:
    numbers, firsts = np.empty(len(hashes), np.int64), np.empty(len(hashes), np.int64)
    last, new = len(slots) - 1, 0
    for at in range(len(hashes)):
        slot = np.int64(hashes[at] >> np.uint64(32)) & last
        while slots[slot] >= 0 and by_number[slots[slot]] != hashes[at]:
            slot = (slot + 1) & last
        if slots[slot] < 0:
            slots[slot], by_number[known + new], firsts[new] = known + new, hashes[at], at
            new += 1
        numbers[at] = slots[slot]
    return numbers, firsts[:new]
