"""Hashes of words, and a Bloom filter of the known phrases, so that few runs of words need looking up."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from annotator.arrays import Hashes, Ints
from annotator.text import wordnet

MIX = np.uint64(0x9E3779B97F4A7C15)
_BITS = 22


def hash_texts(texts: Iterable[str]) -> Hashes:
    return np.fromiter((xxh3_64_intdigest(text.encode(errors="replace")) for text in texts), np.uint64)


def sum_runs(hashes: Hashes, runs: Ints) -> Hashes:
    """For each item, a hash of all the items of its run."""
    starts = np.flatnonzero(np.diff(runs, prepend=-1))
    return np.repeat(np.add.reduceat(hashes, starts), np.diff(starts, append=len(runs)))


class PhraseFilter:
    """Passes the dictionary's compounds, the given phrases, and about one other run in seventy."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._bits = np.zeros(1 << _BITS, np.bool_)
        self._bits[_dictionary_slots()] = self._bits[_phrase_slots(phrases)] = True

    def passes(self, words: Sequence[Hashes]) -> NDArray[np.bool_]:
        """`words` holds the hashed keys of the runs' first words, of their second words, and so on."""
        return self._bits[_slots(words)]


def _slots(words: Sequence[Hashes]) -> Ints:
    mixed = words[0]
    for word in words[1:]:
        mixed = mixed * MIX + word
    return (mixed >> np.uint64(64 - _BITS)).astype(np.int64)


def _phrase_slots(phrases: Iterable[str]) -> Ints:
    by_length: dict[int, list[str]] = {2: []}
    for phrase in phrases:
        by_length.setdefault(phrase.count(" ") + 1, []).append(phrase)
    hashes = {length: hash_texts(" ".join(group).split()) for length, group in by_length.items()}
    return np.concatenate([_slots(list(words.reshape(-1, length).T)) for length, words in hashes.items()])


@cache
def _dictionary_slots() -> Ints:
    return _phrase_slots(form for form in wordnet.forms() if " " in form)
