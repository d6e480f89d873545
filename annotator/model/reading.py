"""Reads images in batches, with a token table that is kept from one batch to the next."""

import gc
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from annotator.arrays import Hashes, Ints, extended
from annotator.candidates.mentions import Candidates, find_candidates
from annotator.candidates.stream import Stream, read_stream
from annotator.candidates.token_table import TokenTable
from annotator.settings import Settings
from annotator.text.lemmas import Spelling
from annotator.texts import Described

MOST_REMEMBERED = 220_000  # tokens, after which the table starts afresh
BATCH_IMAGES = 1_000
BATCH_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Reading:
    """One batch of images, read. It is valid only until the next."""

    images: Sequence[Described]
    table: TokenTable
    stream: Stream
    candidates: Candidates
    row_of_key: Ints  # in the vocabulary, or -1


class BatchReader:
    """Safe to share between threads: a table only grows, so what one has read stays valid while another reads."""

    def __init__(self, spelling: Spelling, settings: Settings, boilerplate: Hashes, rows: dict[str, int]) -> None:
        self._spelling, self._settings, self._boilerplate, self._rows = spelling, settings, boilerplate, rows
        self._lock = threading.RLock()
        self._kept: tuple[TokenTable, Ints] | None = None

    def read(self, images: Sequence[Described]) -> Iterator[Reading]:
        """In batches of bounded size; an empty one for no images."""
        return map(self._read_batch, _batches(images))

    def _read_batch(self, batch: Sequence[Described]) -> Reading:
        with self._lock:
            if self._kept and self._kept[0].size > MOST_REMEMBERED:
                self._kept = None
                gc.collect()  # its memos refer back to it, and a busy process seldom collects by itself
            table, row_of_key = self._kept or (TokenTable(self._spelling, self._settings), np.zeros(0, np.int64))
            self._kept = None  # a table that is interrupted may be half changed
            stream = read_stream(table, batch)
            found = find_candidates(table, stream, self._boilerplate)
            new = [self._rows.get(key, -1) for key in table.keys[len(row_of_key) :]]
            self._kept = table, extended(row_of_key, np.array(new, np.int64))
            return Reading(batch, table, stream, found, self._kept[1])


def _batches(images: Sequence[Described]) -> Iterator[Sequence[Described]]:
    start = characters = 0
    for end, image in enumerate(images):
        if end - start == BATCH_IMAGES or characters > BATCH_CHARACTERS:
            yield images[start:end]
            start, characters = end, 0
        for texts in image.texts:  # only the fields that grow long, since this runs for every image
            characters += len(texts.text) + len(texts.caption) + len(texts.comments) + 10 * len(texts.tags)
    yield images[start:]
