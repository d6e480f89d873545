"""English as the pivot of a multilingual encoder: its words' vectors, and the calibration that they give."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits
from xxhash import xxh3_64_hexdigest

from annotator.arrays import Floats
from annotator.model.vectors import unit_rows
from annotator.networks.running import prepared
from annotator.parameters import Calibration
from annotator.text import wordnet
from annotator.text.languages import in_a_phrase
from annotator.text.lemmas import is_stop_word
from annotator.text.wordnet import Facts, Kind

Encode = Callable[[Sequence[str]], Floats]
_VERSION = 1  # of what is built here, since a machine keeps it
_BARE_STEP = 16  # every so many words are encoded without their phrase too


@dataclass(frozen=True)
class Pivot:
    """Calibrated vectors are spread as the default encoder's are, so that one set of thresholds suits any model."""

    keys: list[str]
    vectors: Floats  # of those words, calibrated
    shift: Floats
    transform: Floats

    @cached_property
    def mean(self) -> Floats:
        return np.asarray(self.vectors.mean(axis=0))

    def calibrated(self, vectors: Floats) -> Floats:
        # Unlike BLAS, einsum rounds a row alike in any batch.
        return unit_rows(np.einsum("ij,jk->ik", vectors - self.shift, self.transform))


def load_pivot(encode: Encode, revision: str, limits: Calibration) -> Pivot:
    """For the model whose plain vectors `encode` gives. It is worked out once for a machine."""
    name = xxh3_64_hexdigest(f"{_VERSION} {revision} {limits} {len(wordnet.words())}".encode())
    with np.load(prepared(f"pivot-{name}", lambda: _build(encode, limits), ".npz")) as stored:
        keys = stored["keys"].tobytes().decode().split()
        return Pivot(keys, stored["vectors"].astype(np.float32), stored["shift"], stored["transform"])


def _build(encode: Encode, limits: Calibration) -> bytes:
    words = _pivot_words(limits)
    texts = [facts.text for facts in words.values()]
    vectors = encode([in_a_phrase(text, "en") for text in texts])
    # What the phrase itself adds is projected out, so that words compare alike with and without one.
    phrase = unit_rows((vectors[::_BARE_STEP] - encode(texts[::_BARE_STEP])).mean(axis=0, keepdims=True))
    with threadpool_limits(1):
        without_phrase = np.eye(vectors.shape[1]) - phrase.T @ phrase
        variances, axes = np.linalg.eigh(np.cov((vectors @ without_phrase).T))
        stretch = (variances + limits.variance_floor * variances.mean()) ** -limits.whitening
        transform = np.float32(without_phrase @ (axes * stretch) @ axes.T)
        mean = vectors.mean(axis=0)
        shared, own = ((mean @ transform) ** 2).sum(), (((vectors - mean) @ transform) ** 2).sum(axis=1).mean()
    kept = min(1.0, float(limits.unrelated_cosine / (1 - limits.unrelated_cosine) * own / shared) ** 0.5)
    pivot = Pivot(list(words), vectors, mean * np.float32(1 - kept), np.asarray(transform))
    keys, stream = np.frombuffer(" ".join(words).encode(), np.uint8), io.BytesIO()
    calibrated = pivot.calibrated(vectors).astype(np.float16)
    np.savez(stream, keys=keys, vectors=calibrated, shift=pivot.shift, transform=pivot.transform)
    return stream.getvalue()


def _pivot_words(limits: Calibration) -> dict[str, Facts]:
    """Familiar words; broad ones, such as "musical instrument"; and short names of things, such as "giraffe"."""

    def is_wanted(facts: Facts) -> bool:
        if facts.familiar:
            return not (facts.text.endswith(("ed", "ing")) and facts.verb and not facts.senses)  # a participle
        is_thing = Kind.ANIMAL <= facts.kind <= Kind.THING and facts.visible >= limits.least_visible
        is_short = facts.text.isalpha() and len(facts.text) <= limits.longest_rare_word
        return is_thing and not facts.proper and (is_short or facts.general >= limits.least_general)

    found = ((key, wordnet.facts_of(key)) for key in wordnet.words() if len(key) > 2 and not is_stop_word(key))
    return {key: facts for key, facts in found if facts and is_wanted(facts)}
