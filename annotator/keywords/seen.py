"""Gives an image the words that its picture surely shows. They are implied, so they match as related."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from annotator.model.word_model import WordModel
from annotator.query.levels import implied_key, level_of
from annotator.vision.recognising import Viewing


class SeenWord(NamedTuple):
    term: str
    probability: float
    keys: tuple[str, ...]  # of all the thing's names, the term's first

    def weigh_in(self, levels: dict[str, int]) -> None:
        for key in map(implied_key, self.keys):
            levels[key] = max(level_of(self.probability), levels.get(key, 0))


def add_seen_words(
    model: WordModel, viewing: Viewing, levels: list[dict[str, int]], counts: csr_matrix
) -> tuple[list[list[SeenWord]], csr_matrix]:
    """Adds to `levels`. Returns each image's words, and its counts with each as a tag, as in the model's sample."""
    names, rows = viewing.sight.names, model.vocabulary.rows
    seen = [
        [SeenWord(next(iter(names[thing].values())), probability, tuple(names[thing])) for thing, probability in own]
        for own in viewing.seen()
    ]
    for own, words in zip(levels, seen, strict=True):
        for word in words:
            word.weigh_in(own)
    pairs = [(image, rows[word.keys[0]]) for image, own in enumerate(seen) for word in own if word.keys[0] in rows]
    images, terms = np.array(pairs, np.int64).reshape(-1, 2).T
    return seen, counts + csr_matrix((np.ones(len(pairs), np.float32), (images, terms)), counts.shape)
