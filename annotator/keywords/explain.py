"""Runs annotation and keeps its workings, with a plain reason for every word."""

from collections.abc import Iterator, Sequence

import numpy as np

from annotator.arrays import best_first
from annotator.explanation import Candidate, Edge, Explanation
from annotator.keywords.select import Judged, select_keywords, terms_of
from annotator.model.context import CONTEXT
from annotator.model.linear import fitted_weights, weigh
from annotator.model.word_model import WordModel
from annotator.text.junk import Reason
from annotator.texts import TEXT_FIELDS, Described

# What each group of features says against a word, when it weighs the most.
_OBJECTIONS = {
    "does not fit the other words": (*CONTEXT, "outlier"),
    "mentioned only in passing": ("place", "mention_share", "setting"),
    "only in text that is further from the picture": ("weaker_field",),
    "only describes another word": ("modifier",),
    "probably half of a longer name": ("half",),
}


def explain(model: WordModel, image: Described) -> Explanation:
    """One image's candidates, each with its verdict and the reason."""
    return next(explain_all(model, [image]))


def explain_all(model: WordModel, images: Sequence[Described]) -> Iterator[Explanation]:
    """The same for each image."""
    for reading in model.read(images):
        found, verdicts = reading.candidates, select_keywords(model, reading)
        reasons = [Reason(code).text or "protected or trusted" for code in verdicts.reasons.tolist()]
        clusters: list[int | None] = [None] * len(reasons)
        judged = verdicts.judged
        for at, cluster, reason in zip(verdicts.chosen, judged.sides.clusters, _reasons(model, judged), strict=True):
            clusters[at], reasons[at] = int(cluster), reason
        order = best_first(found.images, verdicts.scores)
        candidates: list[list[Candidate]] = [[] for _ in range(found.size)]
        for at, term in zip(order.tolist(), terms_of(model, reading, order), strict=True):
            candidate = Candidate(
                term=term,
                fields=tuple(name for bit, name in enumerate(TEXT_FIELDS) if found.fields[at] >> bit & 1),
                count=round(float(found.counts[at]), 2),
                cluster=clusters[at],
                side="dropped" if verdicts.reasons[at] else "kept",
                score=float(verdicts.scores[at]),
                reason=reasons[at],
            )
            candidates[found.images[at]].append(candidate)
        for own, graph in zip(candidates, judged.sides.graphs, strict=True):
            edges = [Edge(a, b, round(float(graph[a, b]), 3)) for a, b in np.argwhere(np.triu(graph)).tolist()]
            yield Explanation(model.settings.method, own, edges)


def _reasons(model: WordModel, judged: Judged) -> list[str]:
    kept, features, limits = judged.sides.kept, judged.features, model.parameters.cut
    if not features:
        return [f"in the {'tighter' if is_kept else 'looser'} group of words" for is_kept in kept]

    def weight_of(names: Sequence[str]) -> np.ndarray:
        own, weights = {name: features[name] for name in names}, fitted_weights()
        tag, prose = (weigh(own, weights[kind] | {"bias": 0}) for kind in ("tag", "prose"))
        return np.where(features["tag"], tag, prose)

    against = {reason: -weight_of(names) for reason, names in _OBJECTIONS.items()}
    is_no_noun = limits.no_noun_cost * features["no_noun"] > features["cost"] / 2
    against["an action or a quality, not a thing"] = features["cost"] * is_no_noun
    against["too general, or nothing that can be seen"] = features["cost"] * ~is_no_noun
    against["the picture does not show it"] = -features["pictured"]
    against["grouped with weaker words"] = np.where(features["margin"] > 0, np.inf, -np.inf)
    objections = np.array(list(against))[np.argmax(list(against.values()), axis=0)]
    grounds = {
        "the picture shows it": features["pictured"] > model.parameters.seeing.clear_evidence,
        "among the best words that this image has": features["spared"],
        "named in several places": features["fields"] > 0,
        "another of its words confirms it": features["confirmed"],
        "a name": features["name"] > 0,
        "fits the other words": against["does not fit the other words"] < 0,
        "names something that can be seen": features["unseen"] == 0,
    }
    reasons: list[str] = np.where(
        kept, np.select(list(grounds.values()), list(grounds), "little speaks against it"), objections
    ).tolist()
    return reasons
