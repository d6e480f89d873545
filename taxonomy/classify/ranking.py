"""The paper's one ranking of an image's own keywords and the terms of its classes."""

import numpy as np

from annotator.keywords.annotate import Annotated
from annotator.model.word_model import WordModel
from taxonomy.arrays import presence
from taxonomy.classify.filer import Filer
from taxonomy.features.queries import parse_queries
from taxonomy.features.space import Sample, weigh
from taxonomy.filing import RankedTerm
from taxonomy.parameters import METHODS
from taxonomy.view import View


def rank_terms(filer: Filer, view: View, model: WordModel, annotated: Annotated) -> list[RankedTerm]:
    """The first image's keywords and suggested terms, by the similarity of its text to each one's top results."""
    filing = filer.file(view, model, annotated)[0]
    own = [term for term, _ in annotated.keywords[0]]
    terms = own + [term for term, _ in filing.suggested]
    parameters = METHODS[model.settings.method]
    sample = Sample(model, parameters)
    results = parse_queries(sample, terms, None, with_kinds=False).results
    features = filer.space.project(model, presence(results) @ sample.weighted, parameters)
    similarity = features @ filer.space.project(model, weigh(model, annotated.counts[:1]), parameters)[0]
    classes = {id for id, _ in filing.classes}
    anchors = filer.anchors.vectors[np.flatnonzero([view.merged.get(id, id) in classes for id in filer.owners])]
    distance = 1 - (features @ anchors.T).max(axis=1, initial=0)
    ranked = [
        RankedTerm(term, round(max(0.0, float(similarity[at])), 3), "text" if at < len(own) else "class")
        for at, term in enumerate(terms)
        if at >= len(own) or not classes or distance[at] <= parameters.filing.max_keyword_distance
    ]
    return sorted(ranked, key=lambda line: -line.score)
