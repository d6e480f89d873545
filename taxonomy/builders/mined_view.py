"""The default view: a tree over the collection's own topics."""

import numpy as np

from annotator.model.encoder import Encoder
from annotator.model.vectors import unit_rows
from taxonomy.arrays import entry_rows, largest_entries, row_of, with_values
from taxonomy.classify.filer import Filer
from taxonomy.classify.selection import fit_selector
from taxonomy.classify.topics import Topics, mine_topics, refit_topics, subject_weights, topic_meanings
from taxonomy.features.queries import parse_queries
from taxonomy.features.space import Sample, with_neighbourhoods
from taxonomy.features.subjects import load_subjects
from taxonomy.tree.arrange import arrange
from taxonomy.tree.naming import Items
from taxonomy.tree.wording import word_name
from taxonomy.view import View


def grow_from_topics(view: View, sample: Sample, encoder: Encoder | None, previous: Filer | None) -> Filer:
    """Grows `view` into a tree over mined topics, which continue those of `previous`, and returns its filer."""
    if previous and previous.profiles:
        edited = np.array([any(step.edited for step in view.path(owner)) for owner in previous.owners], bool)
        topics, continued = refit_topics(sample, previous.profiles, edited)
        owners = [previous.owners[old] if old >= 0 else "" for old in continued]
    else:
        topics = mine_topics(sample)
        owners = [""] * len(topics.sizes)
    words = _words_of_topics(topics)
    terms, subjects = sample.model.terms, load_subjects(encoder, sample.parameters)
    meanings, centroids = topic_meanings(topics), topics.anchors.vectors
    # Subjects draw related topics together. Where the encoder cannot read them, their neighbours must.
    features = unit_rows(np.hstack([centroids, subjects.features(meanings)]))
    if 2 * meanings.any(axis=1).sum() <= len(centroids):
        features = with_neighbourhoods(features, sample.parameters)
    items = Items(
        labels=[word_name(sample.model, own[0]) if own else "" for own in words],
        are_terms=False,
        features=features,
        sizes=topics.sizes,
        counts=topics.counts,
        subjects=subjects,
        shares=subjects.shares(meanings, centroids),
    )
    owners = arrange(view, items, owners, sample)
    view.set_terms((owner, terms[word]) for owner, own in zip(owners, words, strict=True) for word in own)
    queries = parse_queries(sample, [terms[word] for own in words for word in own], None, with_kinds=False)
    holders = np.repeat(np.arange(len(words)), [len(own) for own in words])
    selector = fit_selector(queries, holders, topics.labels, len(owners))
    return Filer(topics.space, topics.anchors, owners, selector, topics.profiles())


def _words_of_topics(topics: Topics) -> list[list[int]]:
    """Each word goes to the topic that it marks best. A topic keeps its best words, best first."""
    sample, counts, p = topics.sample, topics.counts, topics.sample.parameters
    weights, sizes = subject_weights(sample)[counts.indices], topics.sizes[entry_rows(counts)]
    merits = weights * counts.data / (sizes + sample.model.frequency[counts.indices])
    merits *= (weights > p.words.min_term_weight) & ((counts.data > 1) | (sizes < p.topics.tiny_topic))
    order = np.lexsort((entry_rows(counts), -merits, counts.indices))
    merits[order[1:][np.diff(counts.indices[order]) == 0]] = 0
    best = largest_entries(with_values(counts, merits), p.topics.terms_per_topic)
    rows = (row_of(best, topic) for topic in range(len(topics.sizes)))
    return [[int(words[at]) for at in np.argsort(-values, kind="stable") if values[at] > 0] for words, values in rows]
