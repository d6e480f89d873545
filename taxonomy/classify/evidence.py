"""Files an image in a mined view only where its own text bears out the class's name."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from annotator.arrays import Flags
from annotator.model.vectors import dot_products
from annotator.model.word_model import WordModel
from annotator.query.levels import TOP_LEVEL, implied_key
from taxonomy.arrays import Floats, Ints, Sparse, presence, quantised
from taxonomy.features.space import word_meanings
from taxonomy.parameters import EvidenceParameters, Parameters
from taxonomy.view import Filing, Reason, View

NONE = -1
_LEAST_SCORE = 0.001
Scores = dict[int, tuple[float, Reason | None]]  # by class


class Images(NamedTuple):
    """An item, or a row, an image."""

    levels: list[dict[str, int]]
    counts: Sparse
    topics: Ints  # the nearest
    fits: Floats  # to that topic


class Evidence(Struct, dict=True):
    """An image enters by a word for the class, or by its topic if it is like the name. Else it tries the parent."""

    ids: list[str]  # an item for each class, before any edit
    labels: list[str]
    parents: Ints
    meanings: Floats  # of its name
    least_likeness: Floats  # to that, for an image that comes by its topic
    least_fit: Floats  # to the topic
    is_thing: Flags  # an image that names other things, and not this one, must be more like it to enter by its topic
    is_theme: Flags  # its meaning settles the sense of its words
    of_topics: Ints  # each topic's class
    words: Ints  # from here on, an item for each word that leads to a class: its row in the vocabulary
    keys: list[str]
    of_words: Ints
    is_kind: Flags  # the word is for a kind of what the class holds, and not its name
    barred: Sparse  # the vocabulary by these words: a phrase in which the word stands for no thing

    def file(self, view: View, model: WordModel, images: Images, parameters: Parameters) -> list[Filing]:
        """Each image's classes and the words that put it there. A hidden class passes its images to no other."""
        p = parameters.evidence
        vectors = quantised(model.embed(images.counts))[:, : self.meanings.shape[1]]
        found = self._by_words(model, images, vectors, p)
        homes, scores = self._by_topics(images, vectors, found, p)
        shown = [view.get(id).id if view.is_shown(id) else "" for id in self.ids]
        return [
            self._best(own, home, score, shown, parameters.filing.max_classes)
            for own, home, score in zip(found, homes.tolist(), scores.tolist(), strict=True)
        ]

    @cached_property
    def _place_of_key(self) -> dict[str, int]:
        """A word that is implied comes after all those that are written."""
        names = (at for at in range(len(self.keys)) if not self.is_kind[at])
        implied = {implied_key(self.keys[at]): len(self.keys) + at for at in names}
        return {key: at for at, key in enumerate(self.keys)} | implied

    @cached_property
    def _above(self) -> list[frozenset[int]]:
        above: list[frozenset[int]] = []
        for parent in self.parents.tolist():  # parents come first
            above.append(frozenset() if parent == NONE else above[parent] | {parent})
        return above

    def _by_words(self, model: WordModel, images: Images, vectors: Floats, p: EvidenceParameters) -> list[Scores]:
        table = self._place_of_key
        hits = [
            (image, table[key], level)
            for image, levels in enumerate(images.levels)
            for key, level in levels.items()
            if key in table
        ]
        rows, places, levels = np.array(hits, np.int64).reshape(-1, 3).T
        is_implied, places = np.divmod(places, max(1, len(self.keys)))
        weights = scores = levels / TOP_LEVEL
        sure = weights >= np.where(is_implied, p.min_implied_weight, p.min_weight)
        if self.meanings.shape[1]:
            words, at = np.unique(self.words[places], return_inverse=True)
            meanings, classes = np.vstack([self.meanings, word_meanings(model, words)]), self.of_words[places]
            is_theme = self.is_theme[classes] & ~self.is_kind[places]
            likeness = dot_products(vectors, meanings, rows, np.where(is_theme, classes, len(self.meanings) + at))
            sure |= (is_implied == 0) & (weights >= p.min_plain_weight) & (likeness >= p.plain_likeness)
            sure &= likeness >= p.min_word_likeness
            kinds = np.flatnonzero(self.is_kind[places])
            sure[kinds] &= dot_products(vectors, self.meanings, rows[kinds], classes[kinds]) >= p.min_kind_likeness
            scores = p.likeness_weight * likeness + (1 - p.likeness_weight) * weights
        if len(rows):
            sure &= (is_implied > 0) | ((presence(images.counts) @ self.barred)[rows, places] == 0)
        scores = scores * np.where(is_implied, p.implied_factor, np.where(self.is_kind[places], p.kind_factor, 1))
        found: list[Scores] = [{} for _ in images.levels]
        order = np.flatnonzero(sure)[np.argsort(scores[sure], kind="stable")]  # so that the best is written last
        columns = (
            each[order].tolist() for each in (rows, self.of_words[places], scores, self.words[places], is_implied)
        )
        for image, number, score, word, implied in zip(*columns, strict=True):
            found[image][number] = score, Reason(model.terms[word], not implied)
        return found

    def _by_topics(
        self, images: Images, vectors: Floats, found: list[Scores], p: EvidenceParameters
    ) -> tuple[Ints, Floats]:
        """The lowest class on the way up from each image's topic that it has a word for, or is like; and its score."""
        homes, scores = np.where(images.fits > 0, self.of_topics[images.topics], NONE), np.zeros(len(found))
        rising, names_any = np.flatnonzero(homes != NONE), np.array(list(map(bool, found)), bool)
        while len(rising):
            at, fits = homes[rising], images.fits[rising]
            likeness = dot_products(vectors, self.meanings, rising, at)
            has_word = [home in found[image] for image, home in zip(rising.tolist(), at.tolist(), strict=True)]
            is_like = (likeness >= self.least_likeness[at]) & (fits >= self.least_fit[at])
            is_like &= ~(self.is_thing[at] & names_any[rising]) | (likeness >= p.min_rival_likeness)
            stays = np.array(has_word) | is_like
            scores[rising] = p.topic_factor * (np.tanh(fits) + likeness.clip(0)) / 2
            homes[rising[~stays]] = self.parents[at[~stays]]
            rising = rising[~stays & (homes[rising] != NONE)]
        return homes, scores

    def _best(self, found: Scores, home: int, score: float, shown: list[str], most: int) -> Filing:
        """The lowest classes. Those of the image's topic come first, and none scores more than one before it."""
        above, scores, reasons, ceiling = self._above, dict[str, float](), {}, 1.0
        if home != NONE:
            found.setdefault(home, (score, None))
        ranked: Iterable[int] = found
        if len(found) > 1:
            lowest = set(found).difference(*[above[at] for at in found])
            order = [(not (home in above[at] or (at == home and above[at])), -found[at][0], at) for at in lowest]
            ranked = [at for _, _, at in sorted(order)]
        for at in ranked:
            id, (own, reason) = shown[at], found[at]
            if id and len(scores) < most and id not in scores:
                ceiling = min(ceiling, own)
                scores[id] = round(ceiling, 3) if ceiling > _LEAST_SCORE else _LEAST_SCORE
                if reason:
                    reasons[id] = reason
        return Filing(list(scores.items()), [], reasons)
