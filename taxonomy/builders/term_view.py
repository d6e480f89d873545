"""A view over a list of terms: the paper's query taxonomy."""

from collections.abc import Mapping

import numpy as np

from annotator.model.encoder import Encoder
from taxonomy.arrays import Ints
from taxonomy.classify.anchors import Anchors
from taxonomy.classify.filer import Filer
from taxonomy.classify.selection import fit_selector
from taxonomy.classify.self_training import label_sample, train_anchors
from taxonomy.classify.topics import find_themes, mine_terms, subject_weights
from taxonomy.features.ngrams import GramSpace, fit_grams
from taxonomy.features.queries import Queries
from taxonomy.features.space import Sample, Space, fit_space
from taxonomy.features.subjects import load_subjects
from taxonomy.features.term_features import meanings_in_context, term_features
from taxonomy.tree.arrange import arrange
from taxonomy.tree.hac import Linkage
from taxonomy.tree.naming import Items
from taxonomy.view import View


def grow_from_terms(view: View, counts: Mapping[str, int], sample: Sample, encoder: Encoder | None) -> Filer:
    is_paper = sample.model.settings.method == "paper"
    asked = Queries(sample, sorted(counts, key=lambda term: (-counts[term], term)), encoder)
    old_owners = {term: found.id for found in view.classes.values() for term in found.terms}
    placed = asked.is_placeable | np.array([term in old_owners for term in asked.texts], bool)
    view.unplaced = [term for term, is_placed in zip(asked.texts, placed, strict=True) if not is_placed]
    queries = asked.subset(np.flatnonzero(placed))
    subjects = load_subjects(encoder)
    meanings = meanings_in_context(queries)

    space: Space | GramSpace
    linkage: Linkage
    if is_paper:
        space, features = fit_grams(queries)
        anchors = Anchors.plain(features, sample.words)
        term_of: Ints = np.arange(len(features))
        labels = label_sample(sample, space, anchors)
        linkage = "complete"
    else:
        themes = find_themes(sample)
        space, vectors = themes.space, themes.vectors
        anchors, term_of, labels = train_anchors(queries, queries.centres(space, vectors), themes, np.zeros(0, int))
        features, linkage = term_features(queries, vectors, subjects, meanings), "average"

    terms = list(queries.texts)
    items = Items(
        labels=terms,
        are_terms=True,
        features=features,
        linkage=linkage,
        sizes=np.ones(len(terms), np.float32),
        counts=queries.own_words,
        subjects=subjects,
        shares=subjects.shares(meanings, features),
    )
    owners = arrange(view, items, [old_owners.get(term, "") for term in terms], sample.model)
    view.set_terms(zip(owners, terms, strict=True))
    selector = fit_selector(queries, np.arange(len(terms)), labels, len(term_of))
    return Filer(space, anchors, [owners[term] for term in term_of], selector)


def mined_queries(sample: Sample, view: View) -> dict[str, int]:
    """The paper's method needs queries: the collection's most telling terms stand in, with those the view has."""
    model = sample.model
    vectors = fit_space(sample, subject_weights(sample)).project(model, sample.weighted)
    mined = {model.terms[word] for word in mine_terms(sample, vectors)[0]}
    frequency = dict(zip(model.terms, model.frequency.astype(int).tolist(), strict=True))
    mined.update(term for found in view.classes.values() for term in found.terms if term in frequency)
    return {term: frequency[term] for term in mined}
