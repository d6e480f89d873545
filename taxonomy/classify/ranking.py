"""The paper's one ranking of an image's own keywords and the terms of its classes."""

import numpy as np

from annotator.keywords.annotate import Annotated
from annotator.model.word_model import WordModel
from taxonomy.arrays import presence
from taxonomy.classify.filer import Filer
from taxonomy.features.queries import Queries
from taxonomy.features.space import Sample, weigh
from taxonomy.filing import RankedTerm
from taxonomy.view import View

_DELTA = 0.85  # a keyword further than this from every anchor of the image's classes has no place in the ranking


def rank_terms(filer: Filer, view: View, model: WordModel, annotated: Annotated) -> list[RankedTerm]:
    """For the first image, by the similarity of its text to each term's top results."""
    filing = filer.file(view, model, annotated)[0]
    own = [term for term, _ in annotated.keywords[0]]
    terms = own + [term for term, _ in filing.suggested]
    sample = Sample(model)
    features = filer.space.project(model, presence(Queries(sample, terms, None, False).results) @ sample.weighted)
    similarity = features @ filer.space.project(model, weigh(model, annotated.counts[:1]))[0]
    classes = {id for id, _ in filing.classes}
    anchors = filer.anchors.vectors[np.flatnonzero([view.merged.get(id, id) in classes for id in filer.owners])]
    distance = 1 - (features @ anchors.T).max(axis=1, initial=0)
    ranked = [
        RankedTerm(term, round(max(0.0, float(similarity[at])), 3), "text" if at < len(own) else "class")
        for at, term in enumerate(terms)
        if at >= len(own) or not classes or distance[at] <= _DELTA
    ]
    return sorted(ranked, key=lambda line: -line.score)
