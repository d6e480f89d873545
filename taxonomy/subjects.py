"""Broad subject names, such as "Animals", and how far a meaning falls under each."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from annotator.encoder import Encoder
from taxonomy.vectors import Flags, Floats, Ints, centred, membership, snapped, softmax

_NO_SUBJECT = 0.2  # the similarity at which a subject is as likely as none


@dataclass(frozen=True)
class Subjects:
    names: list[str]
    broad: Ints  # the subject that each is a part of, or itself
    vectors: Floats

    def shares(self, meanings: Floats, sharpness: float) -> Floats:
        """Meanings by subjects. A broad subject's share includes its parts'."""
        similarity = snapped(meanings) @ self.vectors.T
        none = np.full((len(meanings), 1), _NO_SUBJECT, np.float32)
        own = softmax(sharpness * np.hstack([similarity, none]))[:, :-1]
        parts = membership(np.where(self.is_broad, -1, self.broad), len(self.names))
        return np.asarray(own + (parts @ own.T).T) * meanings.any(axis=1, keepdims=True)

    def features(self, meanings: Floats) -> Floats:
        """For clustering: they draw together what one name can cover."""
        roots = np.sqrt(self.shares(meanings, sharpness=12))
        return np.hstack([0.75 * centred(roots[:, ~self.is_broad]), 0.65 * centred(roots[:, self.is_broad])])

    @property
    def is_broad(self) -> Flags:
        return np.asarray(self.broad == np.arange(len(self.names)))


@lru_cache(maxsize=2)
def load_subjects(encoder: Encoder) -> Subjects:
    text = (Path(__file__).parent / "subjects.txt").read_text(encoding="utf-8")
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    broad = np.maximum.accumulate([0 if line.startswith(" ") else at for at, line in enumerate(lines)])
    vectors = encoder.encode([line.strip() for line in lines])
    return Subjects([line.partition(":")[0].strip() for line in lines], broad, snapped(vectors - vectors.mean(axis=0)))
