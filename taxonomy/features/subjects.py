"""Broad subject names, such as "Animals", and how far a meaning falls under each."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from annotator.arrays import Flags
from annotator.model.encoder import Encoder
from annotator.text import wordnet
from taxonomy.arrays import EPSILON, Floats, Ints, batches, best_columns, centred, membership, quantised
from taxonomy.parameters import Parameters


@dataclass(frozen=True)
class Subjects:
    names: list[str]
    broad: Ints  # the subject that each is a part of, or itself
    vectors: Floats
    senses: dict[int, int]  # the subject of a sense in WordNet, and so of its kinds
    parameters: Parameters
    titles: list[str]  # the names in the collection's language

    def shares(self, meanings: Floats, features: Floats) -> Floats:
        """Items by subjects. Smoothing over neighbours in `features` settles the sense of a word like "mouse"."""
        if not self.names or not len(meanings):
            return np.zeros((len(meanings), len(self.names)), np.float32)
        p, similarity = self.parameters.subjects, quantised(meanings) @ self.vectors.T
        readable = meanings.any(axis=1, keepdims=True)
        votes = np.zeros_like(similarity)
        broad = (self._likelihoods(similarity) * readable)[:, self.broad]
        features, step = quantised(features), 1 + len(features) // p.max_compared
        for rows in batches(len(features), len(features)):
            near, likeness = best_columns(features[rows] @ features[::step].T, p.neighbours)
            weights = np.maximum(likeness[:, 1:], 0) ** 2
            totals = weights.sum(axis=1)[:, None] + p.neighbours_prior
            votes[rows] = np.einsum("in,ins->is", weights, broad[step * near[:, 1:]]) / totals
        return np.asarray(self._likelihoods(similarity + p.neighbours_weight * votes) * readable)

    def broad_shares(self, meanings: Floats) -> Floats:
        return self.own_shares(meanings)[:, self.is_broad]

    def own_shares(self, meanings: Floats) -> Floats:
        """Like `shares`, but each by itself."""
        return self._likelihoods(quantised(meanings) @ self.vectors.T)

    def features(self, meanings: Floats) -> Floats:
        """Columns for clustering, which draw together the items that one name can cover."""
        if not self.names:
            return np.zeros((len(meanings), 0), np.float32)
        roots = np.sqrt(self._likelihoods(quantised(meanings) @ self.vectors.T, softening=2))
        roots *= meanings.any(axis=1, keepdims=True)
        p, prior = self.parameters.subjects, self.parameters.centring_prior
        parts, broad = centred(roots[:, ~self.is_broad], prior), centred(roots[:, self.is_broad], prior)
        return np.hstack([p.part_weight * parts, p.broad_weight * broad])

    def with_parts_filled(self, shares: Floats) -> Floats:
        """Gives the parts of a subject most of what it holds itself: Italy is a place, and so it is in Europe."""
        in_parts, own = self._in_parts(shares), self.parameters.subjects.retained_share
        filled = shares * shares[:, self.broad] / ((1 - own) * in_parts + own * shares + EPSILON)[:, self.broad]
        return np.where(self.is_broad, shares, filled)

    def _likelihoods(self, similarity: Floats, softening: float = 1) -> Floats:
        """A softmax over the subjects and "none". A broad subject's likelihood includes its parts'."""
        p = self.parameters.subjects
        none = np.full((len(similarity), 1), p.none_similarity, np.float32)
        own = softmax(p.sharpness / softening * np.hstack([similarity, none]), axis=1)[:, :-1]
        return np.asarray(own + self._in_parts(own))

    def _in_parts(self, shares: Floats) -> Floats:
        """For each broad subject, the sum of its parts."""
        return np.asarray((membership(np.where(self.is_broad, -1, self.broad), len(self.names)) @ shares.T).T)

    @property
    def is_field(self) -> Flags:
        """Whether each is of a field, such as Health, and not only of things: it has named parts that are no senses."""
        with_senses, broad = set(self.senses.values()), self.broad.tolist()
        topics = (at for at, name in enumerate(self.names) if at not in with_senses and name != self.names[broad[at]])
        return np.isin(self.broad, [broad[at] for at in topics])

    @property
    def is_broad(self) -> Flags:
        return np.asarray(self.broad == np.arange(len(self.names)))


def narrowest_above(sense: int, among: Container[int]) -> int:
    """The deepest of these senses that a sense in WordNet is, or is a kind of; or -1."""
    found = (each for each in wordnet.ancestors(sense) if each in among)
    return max(found, key=lambda each: len(wordnet.ancestors(each)), default=-1)


def names_a_subject(text: str) -> bool:
    return not words_of_names().isdisjoint((text.casefold(), f"{text.casefold()}s"))


def subjects_named(encoder: Encoder, meanings: Floats, parameters: Parameters) -> Ints:
    """The subject whose name means the same as each text, as "Computers" does "Computing", or -1."""
    names = quantised(encoder.encode(load_subjects(encoder, parameters).names))
    if not len(names):
        return np.full(len(meanings), -1)
    likeness = np.matmul(quantised(meanings), names.T)
    return np.where(likeness.max(axis=1) >= parameters.subjects.same_name_similarity, likeness.argmax(axis=1), -1)


@cache
def words_of_names() -> set[str]:
    return {word for line in _lines() for word in line.partition(":")[0].casefold().split()}


def _lines() -> list[str]:
    text = (Path(__file__).parent / "subjects.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def load_subjects(encoder: Encoder | None, parameters: Parameters) -> Subjects:
    """The subjects of subjects.txt. Without an encoder there are none."""
    if encoder is None or not parameters.subjects.used:
        return Subjects([], np.zeros(0, np.int64), np.zeros((0, 0), np.float32), {}, parameters, [])
    lines = _lines()
    broad = np.maximum.accumulate([0 if line.startswith(" ") else at for at, line in enumerate(lines)])
    vectors = _encoded(encoder)  # type: ignore[arg-type]  # encoders hash by identity
    senses = {int(sense): at for at, line in enumerate(lines) for sense in line.partition("|")[2].split()}
    names = [line.partition(":")[0].strip() for line in lines]
    return Subjects(names, broad, vectors, senses, parameters, names)


@lru_cache(maxsize=2)
def _encoded(encoder: Encoder) -> Floats:
    vectors = encoder.encode([line.partition("|")[0].strip() for line in _lines()])
    return quantised(vectors - vectors.mean(axis=0))
