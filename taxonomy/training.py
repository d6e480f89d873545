"""Fits a person's terms or classes to the collection, with no labelled example."""

import numpy as np

from taxonomy.anchors import Anchors, evidence_of
from taxonomy.queries import Queries
from taxonomy.vectors import Floats, Ints, as_sparse, membership, no_entries, snapped

_ROUNDS = 8
_COMPARISONS = 60_000_000  # of an image with an anchor; very large views train for fewer rounds
_NEAR = 0.5
_NEAR_BY_RESULTS = 0.2  # without an encoder's help, a class starts further from the themes that it covers
_LOYALTY = 0.35  # how much an anchor stays where its own words put it


def train_anchors(
    queries: Queries, start: Floats, vectors: Floats, themes: Floats, fallbacks: Ints
) -> tuple[Anchors, Ints]:
    """The images that an anchor wins teach it their words. Also gives each sample image's anchor."""
    sample, count = queries.sample, len(start)
    background = _left_out(themes, start, has_meanings=bool(queries.meanings.any()))
    matches = as_sparse(queries.words.T)
    anchors = Anchors(start, matches, no_entries(sample.words, count), background, fallbacks)
    for _ in range(int(np.clip(_COMPARISONS // max(1, count * sample.size), 1, _ROUNDS))):
        labels = anchors.first(vectors, sample.weighted)
        members = membership(labels, count)
        sizes = members.sum(axis=1)
        anchors.vectors = snapped(_LOYALTY * start + snapped(members @ vectors) * (sizes / (sizes + 5))[:, None])
        anchors.evidence = evidence_of(members @ sample.present, sizes, sample.model.frequency, sample.size)
    return anchors, labels


def _left_out(themes: Floats, anchors: Floats, has_meanings: bool) -> Floats:
    """The themes that no anchor is near, weighted: the narrower a view, the surer an image must be to enter it."""
    missing = (themes @ anchors.T).max(axis=1, initial=0) < (_NEAR if has_meanings else _NEAR_BY_RESULTS)
    strictness = (missing.sum() / max(1, len(themes))) ** (1 if has_meanings else 3)
    # A multiple of a quarter keeps products exact.
    return np.asarray(themes[missing] * np.float32(round(4 * strictness) / 4))
