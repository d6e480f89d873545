"""Fits a person's terms or classes to the collection, with no labelled example."""

import numpy as np

from taxonomy.arrays import Floats, Ints, Sparse, as_sparse, batches, entry_rows, kept, membership, no_entries, snapped
from taxonomy.classify.anchors import Anchors, evidence_of
from taxonomy.classify.topics import Topics, topic_meanings
from taxonomy.features.ngrams import VOCABULARY_SIZE, GramSpace
from taxonomy.features.queries import Queries
from taxonomy.features.space import Sample
from taxonomy.features.subjects import load_subjects, names_a_subject, subjects_named

_ROUNDS = 8
_LABELLED = 10_000
_COMPARISONS = 60_000_000  # of an image with an anchor; very large views train for fewer rounds
_CLAIMED = 0.4  # a theme this similar to an anchor is that anchor's own
_COMPLETE = 0.3  # a view no narrower than this has a class for nearly every theme already
_NARROWEST = 0.85
_RIVAL = 0.001  # enough to bar an image that lacks the anchor's own words, and no other
_LOYALTY = 0.35  # how much an anchor stays where its own words put it


def train_anchors(queries: Queries, start: Floats, themes: Topics, fallbacks: Ints) -> tuple[Anchors, Ints, Ints]:
    """The images that an anchor wins teach it their words.

    There is an anchor for each query, then one for each theme that a broad query adopts.
    Also gives each anchor's query, and each sample image's anchor.
    """
    sample, vectors, centres = queries.sample, themes.vectors, themes.anchors.vectors
    has_meanings = bool(queries.meanings.any())
    adopted: Ints = np.zeros(0, np.int64)
    adopters = adopted
    if _narrowness(centres, start, adopted, has_meanings) > _COMPLETE:
        adopted, adopters = _adoptions(queries, start, themes, fallbacks)
    query_of = np.concatenate([np.arange(len(start)), adopters])
    narrowness = _narrowness(centres, start, adopted, has_meanings)
    start, count = np.vstack([start, centres[adopted]]), len(query_of)
    matches = _matches(queries)
    matches.resize((sample.words, count))
    anchors = Anchors(
        vectors=start,
        matches=matches,
        evidence=no_entries(sample.words, count),
        background=centres if narrowness > 0.5 else centres[:0],
        fallbacks=fallbacks,
        narrowness=narrowness,
    )
    # In a narrow view no other anchor holds one back from drifting to the nearest large theme.
    loyalty = _LOYALTY + 3 * narrowness**2
    for _ in range(int(np.clip(_COMPARISONS // max(1, count * sample.size), 1, _ROUNDS))):
        labels = anchors.first(vectors, sample.weighted)
        members = membership(labels, count)
        sizes = members.sum(axis=1)
        anchors.vectors = snapped(loyalty * start + snapped(members @ vectors) * (sizes / (sizes + 5))[:, None])
        anchors.evidence = evidence_of(members @ sample.present, sizes, sample.model.frequency, sample.size)
    return anchors, query_of, labels


def _adoptions(queries: Queries, start: Floats, themes: Topics, fallbacks: Ints) -> tuple[Ints, Ints]:
    """Few pictures of sport say "sport". A query that names a subject takes the unclaimed themes that fall under it."""
    centres = themes.anchors.vectors
    if queries.encoder is None or not len(start) or not len(centres):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    subjects, named = load_subjects(queries.encoder), subjects_named(queries.encoder, queries.meanings)
    named[fallbacks] = -1
    shares = subjects.shares(topic_meanings(themes), centres)[:, named] * (named >= 0)
    claims = (shares > 0.4) * (shares + ~subjects.is_broad[named])  # a part of a subject has the first claim
    adopted = np.flatnonzero(claims.any(axis=1) & ((centres @ start.T).max(axis=1) < _CLAIMED))
    return adopted, claims[adopted].argmax(axis=1)


def _narrowness(themes: Floats, anchors: Floats, adopted: Ints, has_meanings: bool) -> float:
    """By the share of the collection's themes that no anchor is near."""
    # A few broad classes lie far from each theme that they cover; among many classes, one is near by chance.
    near = min(0.5, 0.08 + 0.06 * np.log1p(len(anchors)))
    missing = (themes @ anchors.T).max(axis=1, initial=0) < near
    missing[adopted] = False
    # Without an encoder's help an anchor starts further from its themes, so only a clear gap counts.
    return min(_NARROWEST, float(missing.sum() / max(1, len(themes))) ** (1 if has_meanings else 4))


def _matches(queries: Queries) -> Sparse:
    # The dictionary has both as animals, but a cat is no rival of "Pets".
    pairs = zip(queries.texts, queries.concepts, strict=True)
    is_specific = np.array([len(concepts) == 1 and not names_a_subject(text) for text, concepts in pairs], bool)
    rivals = kept(queries.rivals, is_specific[entry_rows(queries.rivals)])
    return as_sparse((queries.words - _RIVAL * rivals).T)


def label_sample(sample: Sample, space: GramSpace, anchors: Anchors) -> Ints:
    """The nearest anchor of as many of the sample's images as these wide vectors allow; -1 for the rest."""
    labels = np.full(sample.size, -1)
    for rows in batches(min(sample.size, _LABELLED), VOCABULARY_SIZE):
        labels[rows] = anchors.first(space.project(sample.model, sample.weighted[rows]), sample.weighted[rows])
    return labels
