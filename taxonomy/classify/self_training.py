"""Fits a person's terms or classes to the collection by self-training, with no labelled example."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from taxonomy import arrays
from taxonomy.arrays import Floats, Ints, Sparse, entry_rows, membership, quantised
from taxonomy.classify.anchors import Anchors, evidence_of
from taxonomy.classify.topics import Topics, find_themes, topic_meanings
from taxonomy.features.ngrams import GramSpace, fit_grams
from taxonomy.features.queries import Queries
from taxonomy.features.space import Sample, Space
from taxonomy.features.subjects import load_subjects, names_a_subject, subjects_named
from taxonomy.features.term_features import term_features
from taxonomy.tree.outline import is_pictorial


class Classifier(NamedTuple):
    space: Space | GramSpace
    anchors: Anchors
    query_of: Ints  # each anchor's query
    labels: Ints  # each sample image's anchor, or -1
    features: Callable[[], Floats]  # computes the rows by which to cluster the queries


def fit_classifier(
    queries: Queries, fallbacks: Sequence[int] = (), adjust: Callable[[Floats], Floats] = np.asarray
) -> Classifier:
    """Anchors for the queries, from their prototypes as `adjust` leaves them. See `Anchors` for `fallbacks`."""
    sample = queries.sample
    if sample.parameters.ngram_anchors:
        space, features = fit_grams(queries)
        anchors = Anchors.plain(adjust(features), sample.words, fallbacks=fallbacks)
        labels = _label_sample(sample, space, anchors)
        return Classifier(space, anchors, np.arange(len(features)), labels, lambda: features)
    themes = find_themes(sample)
    prototypes = adjust(queries.prototypes(themes.space, themes.vectors))
    trained = _self_train(queries, prototypes, themes, np.array(fallbacks, np.int64))
    return Classifier(themes.space, *trained, lambda: term_features(queries, themes.vectors))


def _self_train(queries: Queries, start: Floats, themes: Topics, fallbacks: Ints) -> tuple[Anchors, Ints, Ints]:
    """Each round labels the sample, and refits Rocchio vectors and naive Bayes weights to those labels.

    There is an anchor for each query, then one for each theme that a broad query adopts.
    """
    sample, vectors, centroids = queries.sample, themes.vectors, themes.anchors.vectors
    p, filing = sample.parameters.training, sample.parameters.filing
    adopted: Ints = np.zeros(0, np.int64)
    adopters = adopted
    if _narrowness(queries, centroids, start, adopted) > p.adoption_narrowness:
        adopted, adopters = _adoptions(queries, start, themes, fallbacks)
    query_of = np.concatenate([np.arange(len(start)), adopters])
    narrowness = _narrowness(queries, centroids, start, adopted)
    start, count = np.vstack([start, centroids[adopted]]), len(query_of)
    matches = _matches(queries)
    matches.resize((sample.words, count))
    background = centroids if narrowness > p.background_narrowness else centroids[:0]
    anchors = Anchors(start, matches, arrays.no_entries(sample.words, count), background, fallbacks, narrowness)
    alpha = p.prototype_weight + p.narrow_prototype_weight * narrowness**2
    for _ in range(int(np.clip(p.max_comparisons // max(1, count * sample.size), 1, p.rounds))):
        labels = anchors.first(vectors, sample.weighted, filing)
        members = membership(labels, count)
        sizes = members.sum(axis=1)
        won = quantised(members @ vectors) * (sizes / (sizes + p.centroid_prior))[:, None]
        evidence = evidence_of(members @ sample.present, sizes, sample.model.frequency, sample.size, filing)
        anchors = replace(anchors, vectors=quantised(alpha * start + won), evidence=evidence)
    return anchors, query_of, labels


def _adoptions(queries: Queries, start: Floats, themes: Topics, fallbacks: Ints) -> tuple[Ints, Ints]:
    """Themes far from all anchors, and the query that names the subject of each: few sports photos say "sport"."""
    centroids, parameters = themes.anchors.vectors, queries.sample.parameters
    if queries.encoder is None or not len(start) or not len(centroids):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    subjects, p = load_subjects(queries.encoder, parameters), parameters.training
    named = subjects_named(queries.encoder, queries.meanings, parameters)
    named[fallbacks] = -1
    shares = subjects.shares(topic_meanings(themes), centroids)[:, named] * (named >= 0)
    claims = (shares > p.min_adoption_share) * (shares + ~subjects.is_broad[named])  # a part outranks its subject
    adopted = np.flatnonzero(claims.any(axis=1) & ((centroids @ start.T).max(axis=1) < p.max_adoption_similarity))
    return adopted, claims[adopted].argmax(axis=1)


def _narrowness(queries: Queries, themes: Floats, anchors: Floats, adopted: Ints) -> float:
    """How little of the collection a view covers, by the share of its themes that no anchor is near."""
    p = queries.sample.parameters.training
    # A few broad classes lie far from each theme that they cover; among many classes, one is near by chance.
    near = min(p.max_near_similarity, p.near_similarity[0] + p.near_similarity[1] * np.log1p(len(anchors)))
    missing = (themes @ anchors.T).max(axis=1, initial=0) < near
    missing[adopted] = False
    # Without an encoder's help an anchor starts further from its themes, so only a clear gap counts.
    helps_less = queries.sample.model.is_multilingual and not is_pictorial(queries.sample)
    power = p.multilingual_power if helps_less else 1
    power = power if queries.meanings.any() else p.no_encoder_power
    return min(p.max_narrowness, float(missing.sum() / max(1, len(themes))) ** power)


def _matches(queries: Queries) -> Sparse:
    # The dictionary has both as animals, but a cat is no rival of "Pets".
    pairs = zip(queries.texts, queries.concepts, strict=True)
    is_specific = np.array([len(concepts) == 1 and not names_a_subject(text) for text, concepts in pairs], bool)
    rivals = arrays.kept(queries.rivals, is_specific[entry_rows(queries.rivals)])
    return arrays.as_sparse((queries.words - queries.sample.parameters.training.rival_penalty * rivals).T)


def _label_sample(sample: Sample, space: GramSpace, anchors: Anchors) -> Ints:
    """The nearest anchor of as many of the sample's images as these wide vectors allow; -1 for the rest."""
    labels, p = np.full(sample.size, -1), sample.parameters
    for rows in arrays.batches(min(sample.size, p.training.max_ngram_labelled), p.features.ngram_vocabulary):
        part = sample.weighted[rows]
        labels[rows] = anchors.first(space.project(sample.model, part, p), part, p.filing)
    return labels
