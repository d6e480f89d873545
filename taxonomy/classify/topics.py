"""The default view's leaves: terms mined from the collection, clustered, then fitted to the images."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from scipy.sparse.csgraph import connected_components

from annotator.arrays import Flags
from annotator.model.vectors import unit_rows
from annotator.text.wordnet import Kind
from annotator.text.words import KIND, NAME, PHRASE
from taxonomy import arrays
from taxonomy.arrays import Floats, Ints, Sparse, entry_rows, membership, quantised, with_values
from taxonomy.classify.anchors import Anchors, evidence_of
from taxonomy.features.space import Sample, Space, distances, fit_space
from taxonomy.tree.hac import cut, dendrogram
from taxonomy.tree.wording import name_fit, name_merits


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
    """Clusters the sample's images, merges topics that are alike, and drops the smallest."""
    themes = find_themes(sample)
    space, vectors = themes.space, themes.vectors
    topics = _cluster(sample, space, vectors, _topic_count(sample))
    joined = _same_topics(topics)
    merging = membership(joined, joined.max(initial=-1) + 1)
    centroids = quantised(merging @ (topics.anchors.vectors * topics.sizes[:, None]))
    centroids = centroids[merging @ topics.sizes >= _least_size(sample)]
    return _settle(sample, space, vectors, Anchors.plain(centroids, sample.words), sample.parameters.topics.rounds)


def refit_topics(sample: Sample, old: Profiles, edited: Flags) -> tuple[Topics, Ints]:
    """Topics grown from the old, and the old one that each continues, or -1. `edited` ones last while they can."""
    p, rows = sample.parameters.topics, sample.model.vocabulary.rows
    moved = np.array([rows.get(key, -1) for key in old.keys], np.int64)
    counts = arrays.as_sparse(old.counts @ membership(moved, sample.words).T)
    space, vectors = fit_space(sample, _topical_weights(sample, counts))
    centroids = space.project_in(sample, arrays.as_sparse(counts.multiply(sample.model.idf)))
    evidence = evidence_of(counts, old.sizes, counts.sum(axis=0), int(old.sizes.sum()), sample.parameters.filing)
    carried = _settle(sample, space, vectors, Anchors.plain(centroids, sample.words, evidence), p.refit_rounds)
    fresh = _cluster(sample, space, vectors, _topic_count(sample))
    gains = membership(fresh.labels, len(fresh.sizes)) @ (_fit(fresh) - _fit(carried))
    novel = np.flatnonzero((gains > p.min_refit_gain * fresh.sizes) & (fresh.sizes >= _least_size(sample)))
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


def mine_terms(sample: Sample, vectors: Floats) -> tuple[Ints, Floats]:
    """The frequent terms whose images resemble each other, best first, and the centroid of each one's images."""
    p, frequency, weights = sample.parameters.topics, sample.model.frequency, subject_weights(sample)
    is_frequent = frequency >= min(p.min_term_images, sample.size / p.images_per_term_image)
    usable = np.flatnonzero(is_frequent & (weights > sample.parameters.words.min_term_weight))
    usable = usable[: p.candidates_per_term * p.mined_terms]
    sums, counts = sample.by_word[usable] @ vectors, frequency[usable]
    merit = _coherence(sample, sums, counts) * np.log1p(counts) * counts / (counts + _least_size(sample))
    count = min(p.mined_terms, p.mined_per_topic * _topic_count(sample))
    best = np.argsort(-merit * weights[usable], kind="stable")[:count]
    return usable[best], quantised(sums[best])


def find_themes(sample: Sample) -> Topics:
    """Fewer and rougher topics than a directory has, in a space where the words that tell them apart weigh more."""
    p, weights = sample.parameters.words, _word_weights(sample)
    _, vectors = fit_space(sample, weights)
    coherence = _coherence(sample, sample.by_word @ vectors, sample.model.frequency)
    space, vectors = fit_space(sample, weights * np.maximum(coherence, p.min_coherence) ** p.coherence_power)
    rough = _cluster(sample, space, vectors, _topic_count(sample) // 2 + 1)
    space, vectors = fit_space(sample, _topical_weights(sample, rough.counts))
    return _from_labels(sample, space, vectors, rough.labels, len(rough.sizes))


def topic_meanings(topics: Topics) -> Floats:
    """Each topic in the encoder's space, by the words that mark it. Zeros if the encoder cannot read those."""
    model, counts, p = topics.sample.model, topics.counts, topics.sample.parameters.topics
    marks = counts.data**p.marker_power / np.sqrt(model.frequency[counts.indices] + topics.sizes[entry_rows(counts)])
    marks = with_values(counts, marks * subject_weights(topics.sample)[counts.indices] ** 2)
    readable = model.readable.astype(np.float32)
    is_readable = marks @ readable > p.min_latin_share * marks.sum(axis=1)
    shared = model.encoded.mean(axis=0) if len(model.encoded) > p.min_words_for_mean else 0
    by_words = unit_rows(marks @ model.encoded - p.mean_word_weight * marks.sum(axis=1)[:, None] * shared)
    return unit_rows((by_words + unit_rows(counts.multiply(model.idf) @ model.fitted)) * is_readable[:, None])


def _topic_count(sample: Sample) -> int:
    p = sample.parameters.topics
    floors = [min(sample.size / images, most) for images, most in p.count_floors]
    return int(max([p.count_per_root * sample.size**0.5, *floors]))


def _least_size(sample: Sample) -> int:
    p = sample.parameters.topics
    return 1 if sample.size < p.tiny_sample else max(p.min_size, round(sample.size**0.5 / p.root_per_min_size))


def subject_weights(sample: Sample) -> Floats:
    """A weight for each word. People browse by nouns more than by verbs, colours or words about the picture."""
    model, p = sample.model, sample.parameters.words
    is_colour = model.vocabulary.traits[:, KIND] == Kind.COLOUR
    weights = p.non_noun_weight + (1 - p.non_noun_weight) * np.minimum(1, model.nounlike / p.noun_likeness)
    return np.where(model.junk | is_colour, p.junk_weight, weights).astype(np.float32)


def _word_weights(sample: Sample) -> Floats:
    """A phrase is counted beside its words, and a name says little of what is shown."""
    traits, p = sample.model.vocabulary.traits, sample.parameters.words
    weights = subject_weights(sample) ** 0.5 * (1 - p.phrase_discount * traits[:, PHRASE])
    return np.asarray(weights * (1 - p.name_discount * traits[:, NAME]))


def _coherence(sample: Sample, sums: Floats, counts: Floats) -> Floats:
    """The mean similarity of two images with a word, from the sum of their vectors."""
    prior = sample.parameters.words.coherence_prior
    return np.asarray((np.einsum("ij,ij->i", sums, sums) - counts + prior) / (counts * (counts - 1) + 1))


def _topical_weights(sample: Sample, counts: Sparse) -> Floats:
    """By each word's purity: the probability that two images with it are in one topic."""
    totals, p = counts.sum(axis=0), sample.parameters.words
    pairs = np.bincount(counts.indices, counts.data * (counts.data - 1), sample.words)
    purity = (pairs + p.purity_prior[0]) / (totals * (totals - 1) + p.purity_prior[1])
    return np.asarray(_word_weights(sample) * purity**p.purity_power, np.float32)


def _cluster(sample: Sample, space: Space, vectors: Floats, count: int) -> Topics:
    """At most `count` topics by k-means, seeded with Ward's clusters of the mined terms."""
    _, seeds = mine_terms(sample, vectors)
    if len(seeds) > count:
        labels = cut(dendrogram(distances(seeds), "ward"), count)
        seeds = quantised(membership(labels, labels.max() + 1) @ seeds)
    return _settle(sample, space, vectors, Anchors.plain(seeds, sample.words), sample.parameters.topics.rounds)


def _settle(sample: Sample, space: Space, vectors: Floats, anchors: Anchors, rounds: int) -> Topics:
    """Rounds of k-means: each anchor moves to the centroid of the images that choose it."""
    for _ in range(rounds):
        labels = anchors.first(vectors, sample.weighted, sample.parameters.filing)
        topics = _from_labels(sample, space, vectors, labels, len(anchors.vectors))
        anchors = topics.anchors
    return topics


def _from_labels(sample: Sample, space: Space, vectors: Floats, labels: Ints, count: int) -> Topics:
    members = membership(labels, count)
    counts, sizes = members @ sample.present, members.sum(axis=1)
    evidence = evidence_of(counts, sizes, sample.model.frequency, sample.size, sample.parameters.filing)
    anchors = Anchors.plain(quantised(members @ vectors), sample.words, evidence)
    return Topics(sample, space, vectors, labels, anchors, counts, sizes)


def _same_topics(topics: Topics) -> Ints:
    """Labels that join topics which are very similar, or are somewhat so and share a head: their best name."""
    model, counts, p = topics.sample.model, topics.counts, topics.sample.parameters.topics
    covered = counts.data / topics.sizes[entry_rows(counts)]
    merits = name_fit(covered, counts.data / model.frequency[counts.indices], topics.sample.parameters.names)
    merits = merits * topics.sample.once(name_merits)[counts.indices]
    heads = arrays.largest_entries(with_values(counts, merits * (covered > p.min_head_coverage)), 1)
    heads.eliminate_zeros()
    # A rare word is a head too: images that fit on a page or two are not worth dividing.
    heads += arrays.kept(
        counts, (covered > p.rare_head_coverage) & (model.frequency[counts.indices] <= p.rare_word_images)
    )
    near = topics.anchors.vectors @ topics.anchors.vectors.T
    linked = (near > p.merge_similarity) | (((heads @ heads.T).toarray() > 0) & (near > p.same_head_similarity))
    return np.asarray(connected_components(linked)[1]) if len(near) else np.zeros(0, np.int64)


def _fit(topics: Topics) -> Floats:
    """Each image's similarity to its topic."""
    centroids = np.vstack([topics.anchors.vectors, np.zeros((1, topics.vectors.shape[1]), np.float32)])
    return np.asarray(np.einsum("ij,ij->i", topics.vectors, centroids[topics.labels]))
