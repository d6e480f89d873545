"""Fits a person's terms or classes to the collection, with no labelled example."""

import numpy as np

from taxonomy.anchors import Anchors, evidence_of
from taxonomy.queries import Queries
from taxonomy.subjects import names_a_subject
from taxonomy.vectors import Floats, Ints, as_sparse, entry_rows, kept, membership, no_entries, snapped

_ROUNDS = 8
_COMPARISONS = 60_000_000  # of an image with an anchor; very large views train for fewer rounds
_NEAR = 0.5
_NEAR_BY_RESULTS = 0.2  # without an encoder's help, a class starts further from the themes that it covers
_RIVAL = 0.001  # enough to bar an image that lacks the anchor's own words, and no other
_LOYALTY = 0.35  # how much an anchor stays where its own words put it


def train_anchors(
    queries: Queries, start: Floats, vectors: Floats, themes: Floats, fallbacks: Ints
) -> tuple[Anchors, Ints]:
    """The images that an anchor wins teach it their words. Also gives each sample image's anchor."""
    sample, count = queries.sample, len(start)
    missing, narrowness = _left_out(themes, start, has_meanings=bool(queries.meanings.any()))
    background = missing * np.float32(narrowness)
    # "Pets" is no rival of "cat", although the dictionary has both as animals.
    is_specific = [
        len(units) == 1 and not names_a_subject(text) for text, units in zip(queries.texts, queries.units, strict=True)
    ]
    rivals = kept(queries.rivals, np.array(is_specific, bool)[entry_rows(queries.rivals)])
    matches = as_sparse((queries.words - _RIVAL * rivals).T)
    anchors = Anchors(start, matches, no_entries(sample.words, count), background, fallbacks)
    for _ in range(int(np.clip(_COMPARISONS // max(1, count * sample.size), 1, _ROUNDS))):
        labels = anchors.first(vectors, sample.weighted)
        members = membership(labels, count)
        sizes = members.sum(axis=1)
        anchors.vectors = snapped(
            (_LOYALTY + 2 * narrowness**2) * start + snapped(members @ vectors) * (sizes / (sizes + 5))[:, None]
        )
        anchors.evidence = evidence_of(members @ sample.present, sizes, sample.model.frequency, sample.size)
    return anchors, labels


def _left_out(themes: Floats, anchors: Floats, has_meanings: bool) -> tuple[Floats, float]:
    """The themes that no anchor is near, and the view's narrowness: how sure an image must be to enter it."""
    missing = (themes @ anchors.T).max(axis=1, initial=0) < (_NEAR if has_meanings else _NEAR_BY_RESULTS)
    strictness = (missing.sum() / max(1, len(themes))) ** (1 if has_meanings else 3)
    # A multiple of a quarter keeps products exact.
    return themes[missing], round(4 * strictness) / 4
