"""Broad subject names, such as "Animals", and how far a meaning falls under each."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from annotator.arrays import Flags
from annotator.model.encoder import Encoder
from taxonomy.arrays import Floats, Ints, batches, best_columns, centred, membership, snapped, softmax

_SHARPNESS = 25
_NEIGHBOURS = 7
_MOST_COMPARED = 1500
_SAME_NAME = 0.72
_LEANING = 0.15
_NO_SUBJECT = 0.25  # the similarity at which a subject is as likely as none


@dataclass(frozen=True)
class Subjects:
    names: list[str]
    broad: Ints  # the subject that each is a part of, or itself
    vectors: Floats

    def shares(self, meanings: Floats, features: Floats) -> Floats:
        """Items by subjects. Like items lean to one subject, which settles the sense of a word such as "mouse"."""
        if not self.names or not len(meanings):
            return np.zeros((len(meanings), len(self.names)), np.float32)
        similarity = snapped(meanings) @ self.vectors.T
        readable = meanings.any(axis=1, keepdims=True)
        leaning = np.zeros_like(similarity)
        broad = (self._likelihoods(similarity, _SHARPNESS) * readable)[:, self.broad]
        features, step = snapped(features), 1 + len(features) // _MOST_COMPARED
        for rows in batches(len(features), len(features)):
            near, likeness = best_columns(features[rows] @ features[::step].T, _NEIGHBOURS)
            weights = np.maximum(likeness[:, 1:], 0) ** 2
            leaning[rows] = np.einsum("in,ins->is", weights, broad[step * near[:, 1:]]) / (
                weights.sum(axis=1)[:, None] + 0.2
            )
        return np.asarray(self._likelihoods(similarity + _LEANING * leaning, _SHARPNESS) * readable)

    def broad_shares(self, meanings: Floats) -> Floats:
        return self._likelihoods(snapped(meanings) @ self.vectors.T, _SHARPNESS)[:, self.is_broad]

    def features(self, meanings: Floats) -> Floats:
        """For clustering: they draw together what one name can cover."""
        if not self.names:
            return np.zeros((len(meanings), 0), np.float32)
        roots = np.sqrt(self._likelihoods(snapped(meanings) @ self.vectors.T, _SHARPNESS / 2))
        roots *= meanings.any(axis=1, keepdims=True)
        return np.hstack([0.75 * centred(roots[:, ~self.is_broad]), 0.5 * centred(roots[:, self.is_broad])])

    def with_parts_filled(self, shares: Floats) -> Floats:
        """Gives the parts of a subject most of what it holds itself: Italy is a place, and so it is in Europe."""
        in_parts = self._in_parts(shares)
        filled = shares * shares[:, self.broad] / (0.9 * in_parts + 0.1 * shares + 1e-9)[:, self.broad]
        return np.where(self.is_broad, shares, filled)

    def _likelihoods(self, similarity: Floats, sharpness: float) -> Floats:
        """A broad subject's includes its parts'."""
        none = np.full((len(similarity), 1), _NO_SUBJECT, np.float32)
        own = softmax(sharpness * np.hstack([similarity, none]))[:, :-1]
        return np.asarray(own + self._in_parts(own))

    def _in_parts(self, shares: Floats) -> Floats:
        """For each broad subject, the sum of its parts."""
        return np.asarray((membership(np.where(self.is_broad, -1, self.broad), len(self.names)) @ shares.T).T)

    @property
    def is_broad(self) -> Flags:
        return np.asarray(self.broad == np.arange(len(self.names)))


def names_a_subject(text: str) -> bool:
    return not words_of_names().isdisjoint((text.casefold(), f"{text.casefold()}s"))


def subjects_named(encoder: Encoder, meanings: Floats) -> Ints:
    """The subject whose name means the same as each text, as "Computers" does "Computing", or -1."""
    names = snapped(encoder.encode(load_subjects(encoder).names))
    likeness = np.matmul(snapped(meanings), names.T)
    return np.where(likeness.max(axis=1) >= _SAME_NAME, likeness.argmax(axis=1), -1)


@cache
def words_of_names() -> set[str]:
    return {word for line in _lines() for word in line.partition(":")[0].casefold().split()}


def _lines() -> list[str]:
    text = (Path(__file__).parent / "subjects.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def load_subjects(encoder: Encoder | None) -> Subjects:
    """Without an encoder there are none."""
    return _load_subjects(encoder)  # type: ignore[arg-type]  # encoders hash by identity


@lru_cache(maxsize=2)
def _load_subjects(encoder: Encoder | None) -> Subjects:
    if encoder is None:
        return Subjects([], np.zeros(0, np.int64), np.zeros((0, 0), np.float32))
    lines = _lines()
    broad = np.maximum.accumulate([0 if line.startswith(" ") else at for at, line in enumerate(lines)])
    vectors = encoder.encode([line.strip() for line in lines])
    return Subjects([line.partition(":")[0].strip() for line in lines], broad, snapped(vectors - vectors.mean(axis=0)))
