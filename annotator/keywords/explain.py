"""Runs annotation and keeps its workings."""

from collections.abc import Iterator, Sequence

import numpy as np

from annotator.arrays import best_first
from annotator.explanation import Candidate, Edge, Explanation
from annotator.keywords.select import select_keywords, terms_of
from annotator.model.word_model import WordModel
from annotator.text.junk import Reason
from annotator.texts import TEXT_FIELDS, Described


def explain(model: WordModel, image: Described) -> Explanation:
    return next(explain_all(model, [image]))


def explain_all(model: WordModel, images: Sequence[Described]) -> Iterator[Explanation]:
    for reading in model.read(images):
        found, verdicts = reading.candidates, select_keywords(model, reading)
        order = best_first(2 * found.images + (verdicts.reasons > 0), verdicts.shown_scores)
        candidates: list[list[Candidate]] = [[] for _ in range(found.size)]
        for at, term in zip(order.tolist(), terms_of(model, reading, order), strict=True):
            reason = Reason(verdicts.reasons[at])
            candidate = Candidate(
                term=term,
                fields=tuple(name for bit, name in enumerate(TEXT_FIELDS) if found.fields[at] >> bit & 1),
                count=round(float(found.counts[at]), 2),
                cluster=int(verdicts.clusters[at]) or None,
                side="dropped" if reason else "kept",
                score=float(verdicts.shown_scores[at]),
                reason=reason.text or ("protected or trusted" if found.vouched[at] else ""),
            )
            candidates[found.images[at]].append(candidate)
        for own, graph in zip(candidates, verdicts.graphs, strict=True):
            edges = [Edge(a, b, round(float(graph[a, b]), 3)) for a, b in np.argwhere(np.triu(graph)).tolist()]
            yield Explanation(model.settings.method, own, edges)
