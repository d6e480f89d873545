"""Interning in compiled code: a dict would spend its time waiting for the memory that its objects lie in."""

import secrets
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
from numba import njit

from annotator.arrays import Hashes, Ints, extended, spread
from annotator.candidates.phrase_filter import MIX

PROSE, TAG, OWN_TAG = KINDS = range(3)
BETWEEN_TAGS = "\0"
_SPACE = ord(" ")


class Interner:
    """Numbers hashes from 0, in order of first sight."""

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


class Chunks:
    """Interns running text between spaces, and lists between tags, and remembers the tokens of each chunk."""

    def __init__(self, tokens_of: Sequence[Callable[[str], list[int]]]) -> None:
        """`tokens_of` works out a chunk of each kind."""
        self._tokens_of = tokens_of
        self._interner = Interner()
        # Secret, so that no text can be written to pass for another.
        self._seeds = np.array([secrets.randbits(64) for _ in KINDS], np.uint64)
        self._starts, self._tokens = np.zeros(1, np.int64), np.zeros(0, np.int32)

    def __len__(self) -> int:
        return len(self._interner)

    def forget_tags(self) -> None:
        self._seeds[[TAG, OWN_TAG]] = secrets.randbits(64), secrets.randbits(64)

    def read(self, texts: Sequence[str], kinds: Ints) -> tuple[Ints, Ints]:
        """The tokens of all the texts, and the text that each is in."""
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        data, ends = b"".join(encoded), np.fromiter(map(len, encoded), np.int64, len(encoded)).cumsum()
        places, hashes = _cut(np.frombuffer(data, np.uint8), ends, kinds, self._seeds)
        numbers, firsts = self._interner.number(hashes)
        new = [
            self._tokens_of[kind](data[start:stop].decode(errors="surrogatepass"))
            for kind, (_, start, stop) in zip(kinds[places[firsts, 0]].tolist(), places[firsts].tolist(), strict=True)
        ]
        self._starts = extended(self._starts, len(self._tokens) + np.fromiter(map(len, new), np.int64).cumsum())
        self._tokens = extended(self._tokens, np.fromiter(chain.from_iterable(new), np.int32))
        starts = self._starts[numbers]
        lengths = self._starts[numbers + 1] - starts
        return self._tokens[spread(starts, lengths)].astype(np.int64), np.repeat(places[:, 0], lengths)


@njit(cache=True, nogil=True)
def _cut(data: np.ndarray, ends: Ints, kinds: Ints, seeds: Hashes) -> tuple[Ints, Hashes]:
    """Each chunk's text, start and stop; and its hash."""
    most = len(data) // 2 + len(ends)
    places, hashes = np.empty((most, 3), np.int64), np.empty(most, np.uint64)
    count = at = 0
    for text in range(len(ends)):
        is_prose = kinds[text] == PROSE
        while at < ends[text]:
            start, mixed = at, seeds[kinds[text]]
            while at < ends[text] and (data[at] != _SPACE if is_prose else data[at] != 0):
                mixed = (mixed ^ (mixed >> np.uint64(29)) ^ data[at]) * MIX
                at += 1
            if at > start:
                places[count, 0], places[count, 1], places[count, 2], hashes[count] = text, start, at, mixed
                count += 1
            else:
                at += 1
    return places[:count], hashes[:count]
