"""A view over a list of terms: the paper's query taxonomy."""

from collections.abc import Mapping

import numpy as np

from annotator.model.encoder import Encoder
from taxonomy.arrays import Floats
from taxonomy.classify.filer import Filer
from taxonomy.classify.selection import fit_selector
from taxonomy.classify.self_training import fit_classifier
from taxonomy.classify.topics import mine_terms, subject_weights
from taxonomy.features.queries import parse_queries
from taxonomy.features.space import Sample, fit_space
from taxonomy.features.term_features import term_features
from taxonomy.recipe import Terms
from taxonomy.tree.arrange import arrange
from taxonomy.tree.naming import Items
from taxonomy.tree.titles import titled_subjects
from taxonomy.view import View


def grow_from_terms(view: View, counts: Mapping[str, int], sample: Sample, encoder: Encoder | None) -> Filer:
    """Grows `view` into a tree over the terms, given how often each was asked, and returns its filer."""
    asked = parse_queries(sample, sorted(counts, key=lambda term: (-counts[term], term)), encoder)
    old_owners = {term: found.id for found in view.classes.values() for term in found.terms}
    placed = asked.is_placeable | np.array([term in old_owners for term in asked.texts], bool)
    view.unplaced = [term for term, is_placed in zip(asked.texts, placed, strict=True) if not is_placed]
    queries = asked.subset(np.flatnonzero(placed))
    view.by_words = sample.parameters.sure_only and isinstance(view.recipe, Terms)
    fitted = None if view.by_words else fit_classifier(queries)
    features = fitted.features() if fitted else term_features(queries, sample.once(_image_vectors))
    subjects = titled_subjects(sample, encoder)
    terms = list(queries.texts)
    items = Items(
        labels=terms,
        are_terms=True,
        features=features,
        sizes=np.ones(len(terms), np.float32),
        counts=queries.own_words,
        subjects=subjects,
        shares=subjects.shares(queries.meanings_in_context, features),
    )
    owners = arrange(view, items, [old_owners.get(term, "") for term in terms], sample)
    view.set_terms(zip(owners, terms, strict=True))
    if fitted is None:
        return Filer.untrained()
    selector = fit_selector(queries, np.arange(len(terms)), fitted.labels, len(fitted.query_of))
    return Filer(fitted.space, fitted.anchors, [owners[term] for term in fitted.query_of], selector)


def mined_queries(sample: Sample, view: View) -> dict[str, int]:
    """A stand-in for a query log: the collection's mined terms and the view's own, with their frequencies."""
    model = sample.model
    mined = {model.terms[word] for word in mine_terms(sample, sample.once(_image_vectors))[0]}
    frequency = dict(zip(model.terms, model.frequency.astype(int).tolist(), strict=True))
    mined.update(term for found in view.classes.values() for term in found.terms if term in frequency)
    return {term: frequency[term] for term in mined}


def _image_vectors(sample: Sample) -> Floats:
    return fit_space(sample, subject_weights(sample))[1]
