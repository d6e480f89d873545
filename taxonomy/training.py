"""Fits a person's terms or classes to the collection, with no labelled example."""

import numpy as np

from taxonomy.anchors import Anchors, evidence_of
from taxonomy.queries import Queries
from taxonomy.vectors import Floats, Ints, as_sparse, membership, no_entries, snapped

_ROUNDS = 4
_COMPARISONS = 60_000_000  # of an image with an anchor; very large views train for fewer rounds
_LOYALTY = 0.6  # how much an anchor stays where its own words put it


def train_anchors(
    queries: Queries, start: Floats, vectors: Floats, background: Floats, fallbacks: Ints
) -> tuple[Anchors, Ints]:
    """The images that an anchor wins teach it their words. Also gives each sample image's anchor."""
    sample, count = queries.sample, len(start)
    anchors = Anchors(start, as_sparse(queries.words.T), no_entries(sample.words, count), background, fallbacks)
    for _ in range(int(np.clip(_COMPARISONS // max(1, count * sample.size), 1, _ROUNDS))):
        labels = anchors.first(vectors, sample.weighted)
        members = membership(labels, count)
        sizes = members.sum(axis=1)
        anchors.vectors = snapped(_LOYALTY * start + snapped(members @ vectors) * (sizes / (sizes + 5))[:, None])
        anchors.evidence = evidence_of(members @ sample.present, sizes, sample.model.frequency, sample.size)
    return anchors, labels
