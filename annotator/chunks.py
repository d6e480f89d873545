"""Cuts texts into chunks, and remembers the tokens of each: running text at spaces, and a list between its tags."""

import secrets
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
from numba import njit

from annotator.arrays import Hashes, Ints, extended
from annotator.groups import spread
from annotator.numbering import Numbering
from annotator.sieve import MIX

PROSE, TAG, OWN_TAG = KINDS = range(3)
BETWEEN_TAGS = "\0"
_SPACE = ord(" ")


class Chunks:
    def __init__(self, tokens_of: Sequence[Callable[[str], list[int]]]) -> None:
        """`tokens_of` works out a chunk of each kind."""
        self._tokens_of = tokens_of
        self._numbering = Numbering()
        # Secret, so that no text can be written to pass for another.
        self._seeds = np.array([secrets.randbits(64) for _ in KINDS], np.uint64)
        self._starts, self._tokens = np.zeros(1, np.int64), np.zeros(0, np.int32)

    def __len__(self) -> int:
        return len(self._numbering)

    def forget_tags(self) -> None:
        self._seeds[[TAG, OWN_TAG]] = secrets.randbits(64), secrets.randbits(64)

    def read(self, texts: Sequence[str], kinds: Ints) -> tuple[Ints, Ints]:
        """The tokens of all the texts, and the text that each is in."""
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        data, ends = b"".join(encoded), np.fromiter(map(len, encoded), np.int64, len(encoded)).cumsum()
        places, hashes = _cut(np.frombuffer(data, np.uint8), ends, kinds, self._seeds)
        numbers, firsts = self._numbering.number(hashes)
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
