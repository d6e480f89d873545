"""A view over a list of terms: the paper's query taxonomy."""

from collections.abc import Mapping

import numpy as np

from annotator.encoder import Encoder
from taxonomy.anchors import Anchors
from taxonomy.arrange import Arrangement, items_below, sort_by_name
from taxonomy.filer import Filer
from taxonomy.levels import Linkage
from taxonomy.naming import Namer
from taxonomy.ngrams import GramSpace, fit_grams
from taxonomy.queries import Queries
from taxonomy.selection import fit_selector
from taxonomy.space import Sample, Space, fit_space
from taxonomy.subjects import load_subjects
from taxonomy.topics import browsing_space, mine_terms, subject_weights
from taxonomy.training import train_anchors
from taxonomy.vectors import Floats, centred, no_entries, presence, unit
from taxonomy.view import View

_TERMS_A_SMALL_CLASS = 3


def grow_from_terms(view: View, counts: Mapping[str, int], sample: Sample, encoder: Encoder | None) -> Filer:
    is_paper = sample.model.settings.method == "paper"
    asked = Queries(sample, sorted(counts, key=lambda term: (-counts[term], term)), encoder)
    old_owners = {term: found.id for found in view.classes.values() for term in found.terms}
    placed = asked.is_placeable | np.array([term in old_owners for term in asked.texts], bool)
    view.unplaced = [term for term, is_placed in zip(asked.texts, placed, strict=True) if not is_placed]
    queries = asked.subset(np.flatnonzero(placed))
    subjects = load_subjects(encoder) if encoder else None
    meanings = _meanings(queries)

    space: Space | GramSpace
    linkage: Linkage
    if is_paper:
        space, features = fit_grams(queries)
        nothing = no_entries(sample.words, len(features))
        anchors = Anchors(features, queries.words.T.tocsr(), nothing, features[:0], np.zeros(0, np.int64))
        labels, linkage = np.full(sample.size, -1), "complete"
    else:
        space, vectors, background = browsing_space(sample)
        anchors, labels = train_anchors(queries, queries.centres(space, vectors), vectors, background, np.zeros(0, int))
        parts = [centred(unit(queries.result_weights @ vectors)), centred(queries.meanings)]
        features, linkage = unit(np.hstack([*parts, *([subjects.features(meanings)] if subjects else [])])), "average"

    terms = list(queries.texts)
    sizes = np.ones(len(terms), np.float32)
    owners = [old_owners.get(term, "") for term in terms]
    arrangement = Arrangement(view, owners, terms, features, sizes, linkage, _TERMS_A_SMALL_CLASS)
    arrangement.grow()
    owners = arrangement.owners
    for found in view.classes.values():
        found.terms = []
    for owner, term in zip(owners, terms, strict=True):
        view.classes[owner].terms.append(term)
    Namer(sample.model, presence(queries.words), sizes, terms, subjects, meanings).name_new_classes(
        view, items_below(view, owners)
    )
    sort_by_name(view)
    return Filer(space, anchors, owners, fit_selector(queries, np.arange(len(terms)), labels, len(terms)))


def mined_queries(sample: Sample, view: View) -> dict[str, int]:
    """The paper's method needs queries: the collection's most telling terms stand in, with those the view has."""
    model = sample.model
    vectors = fit_space(sample, subject_weights(sample)).project(model, sample.weighted)
    mined = {model.terms[word] for word in mine_terms(sample, vectors)[0]}
    frequency = dict(zip(model.terms, model.frequency.astype(int).tolist(), strict=True))
    mined.update(term for found in view.classes.values() for term in found.terms if term in frequency)
    return {term: frequency[term] for term in mined}


def _meanings(queries: Queries) -> Floats:
    """A term's results tell which of its senses is meant."""
    model = queries.sample.model
    if not queries.meanings.shape[1]:
        return queries.meanings
    in_results = unit((queries.result_weights @ queries.sample.weighted) @ model.fitted)
    return unit(queries.meanings + 0.5 * in_results) * queries.meanings.any(axis=1, keepdims=True)
