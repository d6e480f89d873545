"""The default view's leaves: terms mined from the collection, clustered, then fitted to the images."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from scipy.sparse.csgraph import connected_components

from annotator.arrays import Flags
from annotator.model.vectors import unit_rows
from annotator.text.wordnet import Kind
from annotator.text.words import KIND, NAME, PHRASE
from taxonomy.arrays import (
    Floats,
    Ints,
    Sparse,
    as_sparse,
    entry_rows,
    kept,
    largest_entries,
    membership,
    snapped,
    with_values,
)
from taxonomy.classify.anchors import Anchors, evidence_of
from taxonomy.features.neighbours import distances
from taxonomy.features.space import Sample, Space, fit_space, is_encodable
from taxonomy.tree.hac import cut, dendrogram
from taxonomy.tree.wording import name_fit, name_merits

MINED_TERMS = 1200
_SAME_TOPIC = 0.8
_SAME_SENSE = 0.25
_SMALL_THEME = 60  # images
_NOVEL = 0.2  # a fresh topic joins a refitted view if it fits its images this much better than the old ones do


class Profiles(Struct):
    """Topics in a form that outlasts the word model."""

    keys: list[str]
    counts: Sparse  # topics by words: how many of its images have the word
    sizes: Floats


@dataclass(frozen=True)
class Topics:
    sample: Sample
    space: Space
    vectors: Floats  # of the sample's images
    labels: Ints  # each image's topic, or -1
    anchors: Anchors
    counts: Sparse
    sizes: Floats

    def profiles(self) -> Profiles:
        return Profiles(self.sample.model.keys, self.counts, self.sizes)


def mine_topics(sample: Sample) -> Topics:
    themes = find_themes(sample)
    space, vectors = themes.space, themes.vectors
    topics = _settle(sample, space, vectors, _seeds(sample, vectors, _topic_count(sample)), rounds=2)
    joined = _same_topics(topics)
    merging = membership(joined, joined.max(initial=-1) + 1)
    centres = snapped(merging @ (topics.anchors.vectors * topics.sizes[:, None]))
    centres = centres[merging @ topics.sizes >= _least_size(sample)]
    return _settle(sample, space, vectors, Anchors.plain(centres, sample.words), rounds=2)


def refit_topics(sample: Sample, old: Profiles, edited: Flags) -> tuple[Topics, Ints]:
    """Starts from the old topics. Also gives the old topic that each continues, or -1."""
    rows = sample.model.vocabulary.rows
    moved = np.array([rows.get(key, -1) for key in old.keys], np.int64)
    counts = as_sparse(old.counts @ membership(moved, sample.words).T)
    space = fit_space(sample, _topical_weights(sample, counts))
    vectors = space.project(sample.model, sample.weighted)
    centres = space.project(sample.model, as_sparse(counts.multiply(sample.model.idf)))
    anchors = Anchors.plain(centres, sample.words)
    anchors.evidence = evidence_of(counts, old.sizes, counts.sum(axis=0), int(old.sizes.sum()))
    carried = _settle(sample, space, vectors, anchors, rounds=1)
    fresh = _settle(sample, space, vectors, _seeds(sample, vectors, _topic_count(sample)), rounds=2)
    gains = membership(fresh.labels, len(fresh.sizes)) @ (_fit(fresh) - _fit(carried))
    novel = np.flatnonzero((gains > _NOVEL * fresh.sizes) & (fresh.sizes >= _least_size(sample)))
    labels = carried.labels.copy()
    for number, topic in enumerate(novel, len(old.sizes)):
        labels[(fresh.labels == topic) & (_fit(fresh) > _fit(carried))] = number
    sizes = np.bincount(labels[labels >= 0], minlength=len(old.sizes) + len(novel))
    least = np.concatenate([np.where(edited, 1, (_least_size(sample) + 1) // 2), np.ones(len(novel))])
    living = np.flatnonzero(sizes >= least)
    renumbered = np.full(len(sizes) + 1, -1)
    renumbered[living] = np.arange(len(living))
    topics = _from_labels(sample, space, vectors, renumbered[labels], len(living))
    return topics, np.where(living < len(old.sizes), living, -1)


def mine_terms(sample: Sample, vectors: Floats, limit: int = MINED_TERMS) -> tuple[Ints, Floats]:
    """The frequent terms whose images agree with each other, best first, and the centre of each one's images."""
    frequency = sample.model.frequency
    weights = subject_weights(sample)
    usable = np.flatnonzero((frequency >= min(2, sample.size / 10)) & (weights > 0.3))[: 4 * limit]
    sums, counts = sample.by_word[usable] @ vectors, frequency[usable]
    merit = _agreement(sums, counts) * np.log1p(counts) * counts / (counts + _least_size(sample)) * weights[usable]
    best = np.argsort(-merit, kind="stable")[: min(limit, 5 * _topic_count(sample))]
    return usable[best], snapped(sums[best])


def find_themes(sample: Sample) -> Topics:
    """Fewer and rougher topics than a directory has, in a space where the words that tell them apart weigh more."""
    vectors = fit_space(sample, _word_weights(sample)).project(sample.model, sample.weighted)
    agreement = _agreement(sample.by_word @ vectors, sample.model.frequency)
    space = fit_space(sample, _word_weights(sample) * np.maximum(agreement, 0.01) ** 0.6)
    vectors = space.project(sample.model, sample.weighted)
    rough = _settle(sample, space, vectors, _seeds(sample, vectors, _topic_count(sample) // 2 + 1), rounds=2)
    space = fit_space(sample, _topical_weights(sample, rough.counts))
    vectors = space.project(sample.model, sample.weighted)
    return _from_labels(sample, space, vectors, rough.labels, len(rough.sizes))


def topic_meanings(topics: Topics) -> Floats:
    """Each topic in the encoder's space, by the words that mark it. Zeros if the encoder cannot read those."""
    model, counts = topics.sample.model, topics.counts
    marks = counts.data**1.5 / np.sqrt(model.frequency[counts.indices] + topics.sizes[entry_rows(counts)])
    marks = with_values(counts, marks * subject_weights(topics.sample)[counts.indices] ** 2)
    readable = np.array([is_encodable(term) for term in model.terms], np.float32)
    is_readable = marks @ readable > 0.6 * marks.sum(axis=1)
    shared = model.encoded.mean(axis=0) if len(model.encoded) > 200 else 0
    by_words = unit_rows(marks @ model.encoded - 0.8 * marks.sum(axis=1)[:, None] * shared)
    return unit_rows((by_words + unit_rows(counts.multiply(model.idf) @ model.fitted)) * is_readable[:, None])


def _topic_count(sample: Sample) -> int:
    return int(max(min(sample.size, 12), 0.8 * sample.size**0.5, min(sample.size / 8, 30), min(sample.size / 40, 120)))


def _least_size(sample: Sample) -> int:
    return 1 if sample.size < 30 else max(2, round(sample.size**0.5 / 10))


def subject_weights(sample: Sample) -> Floats:
    """People browse by what is shown: by nouns more than by verbs, colours or words about the picture."""
    model = sample.model
    is_colour = model.vocabulary.traits[:, KIND] == Kind.COLOUR
    return np.where(model.junk | is_colour, 0.25, 0.5 + 0.5 * np.minimum(1, 2 * model.nounlike)).astype(np.float32)


def _word_weights(sample: Sample) -> Floats:
    """A phrase is counted beside its words, and a name says little of what is shown."""
    traits = sample.model.vocabulary.traits
    return np.asarray(subject_weights(sample) ** 0.5 * (1 - 0.5 * traits[:, PHRASE]) * (1 - 0.3 * traits[:, NAME]))


def _agreement(sums: Floats, counts: Floats) -> Floats:
    """The mean similarity of two images with a word, from the sum of their vectors."""
    return np.asarray((np.einsum("ij,ij->i", sums, sums) - counts + 0.1) / (counts * (counts - 1) + 1))


def _topical_weights(sample: Sample, counts: Sparse) -> Floats:
    """By the chance that two images with a word are in one topic."""
    totals = counts.sum(axis=0)
    pairs = np.bincount(counts.indices, counts.data * (counts.data - 1), sample.words)
    return np.asarray(_word_weights(sample) * ((pairs + 0.3) / (totals * (totals - 1) + 3)) ** 0.4, np.float32)


def _seeds(sample: Sample, vectors: Floats, count: int) -> Anchors:
    _, features = mine_terms(sample, vectors)
    if len(features) > count:
        labels = cut(dendrogram(distances(features), "ward"), count)
        features = snapped(membership(labels, labels.max() + 1) @ features)
    return Anchors.plain(features, sample.words)


def _settle(sample: Sample, space: Space, vectors: Floats, anchors: Anchors, rounds: int) -> Topics:
    """Moves each topic to the images that choose it."""
    for _ in range(rounds):
        topics = _from_labels(sample, space, vectors, anchors.first(vectors, sample.weighted), len(anchors.vectors))
        anchors = topics.anchors
    return topics


def _from_labels(sample: Sample, space: Space, vectors: Floats, labels: Ints, count: int) -> Topics:
    members = membership(labels, count)
    counts, sizes = members @ sample.present, members.sum(axis=1)
    anchors = Anchors.plain(snapped(members @ vectors), sample.words)
    anchors.evidence = evidence_of(counts, sizes, sample.model.frequency, sample.size)
    return Topics(sample, space, vectors, labels, anchors, counts, sizes)


def _same_topics(topics: Topics) -> Ints:
    """Labels that join topics which lie together, or which one word marks best and mostly has."""
    model, counts = topics.sample.model, topics.counts
    covered = counts.data / topics.sizes[entry_rows(counts)]
    merits = name_fit(covered, counts.data / model.frequency[counts.indices]) * name_merits(model)[counts.indices]
    heads = largest_entries(with_values(counts, merits * (covered > 0.2)), 1)
    heads.eliminate_zeros()
    # What fits on a page or two is not worth dividing.
    heads += kept(counts, (covered > 0.8) & (model.frequency[counts.indices] <= _SMALL_THEME))
    near = topics.anchors.vectors @ topics.anchors.vectors.T
    linked = (near > _SAME_TOPIC) | (((heads @ heads.T).toarray() > 0) & (near > _SAME_SENSE))
    return np.asarray(connected_components(linked)[1]) if len(near) else np.zeros(0, np.int64)


def _fit(topics: Topics) -> Floats:
    """Each image's similarity to its topic."""
    centres = np.vstack([topics.anchors.vectors, np.zeros((1, topics.vectors.shape[1]), np.float32)])
    return np.asarray(np.einsum("ij,ij->i", topics.vectors, centres[topics.labels]))
