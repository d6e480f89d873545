"""The odds that a picture shows each thing: first by the thing's name, then by the collection's other pictures of it.

Both steps are small logistic models, whatever the thing. fitting/seen_weights.py fits them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from annotator.arrays import Floats, Ints
from annotator.model.linear import Features, Weights, fitted_weights, weigh
from annotator.model.sight import Sight
from annotator.model.vectors import Quantised, quantise
from annotator.parameters import Seeing
from annotator.texts import Described
from annotator.vision.embeddings import embeddings_of

GRAPHIC = "graphic"  # in the general list

SeenThings = list[tuple[int, float]]  # each with its probability, the surest first


def cosines(vectors: Floats, others: Quantised) -> Floats:
    """Sums of products of bytes are exact, so a picture's result does not depend on its batch."""
    own = quantise(vectors)
    whole = own.numbers.astype(np.float32) @ others.numbers.astype(np.float32).T
    return np.asarray(whole * own.steps[:, None] * others.steps)


def name_features(sight: Sight, vectors: Floats, limits: Seeing) -> Features:
    """By name, pictures by things: how well the thing's name, and its kinds' names, describe the picture."""
    nearness = cosines(vectors, sight.directions)
    nearness -= nearness[:, : sight.general].mean(axis=1, keepdims=True)
    # The general things compete, as in a softmax. The collection's own do not, so that they change no other's odds.
    alone = np.exp(limits.sharpness * nearness)
    mass = sight.with_kinds(alone, np.add)
    total = alone[:, : sight.general].sum(axis=1, keepdims=True)
    best_rival = mass.copy()  # a beagle and a terrier may both fit a dog, which is only one of them
    for parent, kinds in sight.kinds:
        best_rival[:, kinds] = np.maximum(mass[:, kinds].max(axis=1), alone[:, parent])[:, None]
    best_general = alone[:, : sight.general].max(axis=1, keepdims=True)
    best_rival[:, sight.general :] = np.maximum(mass[:, sight.general :], best_general)
    # An icon has no sky behind it, and is a little like many things.
    graphic = np.broadcast_to(np.sqrt(mass[:, [sight.prompts.index(GRAPHIC)]] / total), mass.shape)
    return {
        "nearness": limits.sharpness * nearness,
        "share": np.log(mass / np.maximum(total, mass)),
        "rival": np.log(mass / best_rival),
        "backdrop": np.broadcast_to(sight.is_backdrop, mass.shape),
        "graphic": graphic,
        "graphic_backdrop": graphic * sight.is_backdrop,
    }


def likeness_features(sight: Sight, vectors: Floats, by_name: Floats) -> Features:
    """By name, what corrects the odds `by_name`, as far as the thing's prototype is trusted."""
    likeness = cosines(sight.centred(vectors), Quantised(*sight.prototypes))
    trust = np.broadcast_to(sight.trust, by_name.shape)
    return {"likeness": trust * likeness, "by_name": trust * by_name, "trust": trust}


def odds_of(sight: Sight, vectors: Floats, limits: Seeing, weights: Weights | None = None) -> Floats:
    """Log odds, pictures by things."""
    weights = weights or fitted_weights()
    by_name = weigh(name_features(sight, vectors, limits), weights["seen_by_name"])
    odds = by_name + weigh(likeness_features(sight, vectors, by_name), weights["seen_by_likeness"])
    return sight.with_kinds(odds, np.maximum)


@dataclass(frozen=True)
class Viewing:
    """What the pictures of a batch of images show."""

    sight: Sight
    limits: Seeing
    rows: Ints  # each image's in `odds`, or -1 if its picture was not seen
    odds: Floats

    @staticmethod
    def of(sight: Sight | None, images: Sequence[Described], limits: Seeing) -> "Viewing | None":
        """None if no picture among them was seen."""
        if sight is None:
            return None
        places, vectors = embeddings_of(images, sight.revision)
        if not len(places):
            return None
        rows = np.full(len(images), -1)
        rows[places] = np.arange(len(places))
        return Viewing(sight, limits, rows, odds_of(sight, vectors, limits))

    def evidence(self, images: Ints, keys: Sequence[str]) -> Floats:
        """In log odds, what each image's picture says for a word of its text. 0 if it cannot judge the word."""
        things = np.array([self.sight.thing_of_key.get(key, -1) for key in keys], np.int64)
        limits, rows = self.limits, self.rows[images]
        said = limits.evidence_slope * (self.odds[rows, things] - limits.neutral_odds)
        is_judged = (things >= 0) & (rows >= 0) & self.sight.judged[things]
        return np.where(is_judged, said.clip(-limits.most_evidence, limits.most_evidence), 0).astype(np.float32)

    def seen(self) -> list[SeenThings]:
        """What each image surely shows."""
        chances = expit(self.odds) * self.sight.given
        found: list[SeenThings] = [[] for _ in self.rows]
        for image in np.flatnonzero(self.rows >= 0).tolist():
            own = chances[self.rows[image]]
            sure = np.flatnonzero(own >= self.limits.least_probability)
            # Of equals the narrowest leads, and it comes last in the list of things.
            best = sure[np.lexsort((-sure, -own[sure]))][: self.limits.most_words]
            found[image] = list(zip(best.tolist(), own[best].astype(float).round(3).tolist(), strict=True))
        return found
