"""Fits the keyword weights in annotator/data/weights.json, and measures them on concepts and sets that were left out.

python -m fitting.keyword_weights --data DIR [--write]
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotator.arrays import best_first, rank_within
from annotator.keywords.edges import edge_features, from_dropped, word_pairs
from annotator.keywords.features import head_groups, mention_features, shown_evidence, word_features
from annotator.keywords.select import select_keywords, terms_of
from annotator.model.context import find_context
from annotator.model.linear import Features, Weights, weigh
from annotator.model.reading import Reading
from annotator.model.word_model import WordModel
from benchmarks.common import argument_parser, load_truth, names, print_table
from fitting.common import fitted_model, write_weights

TAG_SETS, PROSE_SETS = ("social20", "mirflickr"), ("coco-long", "coco")
RANKED_SETS = (*TAG_SETS, "coco-long")
TAG_FEATURES = [
    "rivals",
    "kin",
    "mean_meaning",
    "closest_pmi",
    "outlier",
    "place",
    "confirmed",
    "half",
    "other_names",
    "other_scenes",
    "person",
]
PROSE_FEATURES = ["mention_share", "modifier", "setting", "closest_pmi", "rivals"]
SUBJECT_FEATURES = "shown place size noun visible phrase common_noun common_sight moving object".split()  # noqa: SIM905
# The share of right words that the threshold keeps. A caption is seldom wrong, so little is gained by cutting it.
KEPT_OF_TAGS, KEPT_OF_PROSE = 0.86, 0.98
# No labelled set has several fields or labels a name, so these cannot be fitted, and they change no figure below.
UNOBSERVED = {"shown": {"fields": 1.5, "weaker_field": -2.0}, "subject": {"fields": 3.0, "weaker_field": -3.0}}
MOST_IMAGES_A_CONCEPT = 500
FOLDS = 4


@dataclass(frozen=True)
class Labelled:
    """Arrays have an item for each candidate that goes to the cut, or for each pair of those in one image."""

    model: WordModel
    readings: list[Reading]
    images: np.ndarray
    concepts: np.ndarray  # empty where it names none that was judged for its image
    right: np.ndarray
    is_ranked: np.ndarray  # by image: whether its first keywords are scored
    features: Features
    pairs: tuple[np.ndarray, np.ndarray]
    edges: Features


def label(folder: Path) -> Labelled:
    (model, images), truth = fitted_model(folder), load_truth(folder)
    judged = truth.get("judged")
    concepts = sorted(judged or {concept for shown in truth["shown"].values() for concept in shown})
    named = cache(lambda term: [concept for concept in concepts if names(term, concept)])

    def verdict(id: str, term: str) -> tuple[str, bool]:
        verdicts = {c: judged[c].get(id) if judged else c in truth["shown"][id] for c in named(term)}
        return max(
            ((c, bool(v)) for c, v in verdicts.items() if v is not None), key=lambda x: x[1], default=("", False)
        )

    readings, numbers = list(model.read(images)), {image.id: number for number, image in enumerate(images)}
    rows, features, pairs, edges = [], [], [], []
    for reading in readings:
        context = find_context(model, reading)
        first, second = word_pairs(context.starts)
        pairs.append(np.stack([first, second]) + len(rows))
        edges.append(edge_features(context, first, second, head_groups(reading, context), model.parameters.context))
        features.append(mention_features(model, reading, context) | word_features(model, context))
        ids = (reading.images[at].id for at in reading.candidates.images[context.chosen])
        terms = terms_of(model, reading, context.chosen)
        rows += [(numbers[id], *verdict(id, term)) for id, term in zip(ids, terms, strict=True)]
    ranked = set(truth.get("keyword_ids", ()))
    is_ranked = np.array([id in ranked for id in numbers])
    columns = map(np.array, zip(*rows, strict=True))
    return Labelled(model, readings, *columns, is_ranked, _joined(features), tuple(np.hstack(pairs)), _joined(edges))


def _joined(parts: Sequence[Features]) -> Features:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def fit_within_concepts(
    sets: Sequence[Labelled], columns: Sequence[Features], left_out: Collection[str]
) -> dict[str, float]:
    """Each concept has an intercept of its own, so that the weights learn of contexts and nothing of words."""
    used = [(data.concepts != "") & ~np.isin(data.concepts, list(left_out)) for data in sets]
    inputs = np.concatenate([np.stack(list(own.values()), 1)[at] for own, at in zip(columns, used, strict=True)])
    right = np.concatenate([data.right[at] for data, at in zip(sets, used, strict=True)])
    groups = [np.char.add(str(n), data.concepts[at]) for n, (data, at) in enumerate(zip(sets, used, strict=True))]
    _, group, sizes = np.unique(np.concatenate(groups), return_inverse=True, return_counts=True)
    inputs = np.hstack([inputs, np.eye(len(sizes), dtype=np.float32)[group]])
    fitted = LogisticRegression(max_iter=500).fit(inputs, right, np.minimum(1, MOST_IMAGES_A_CONCEPT / sizes)[group])
    return dict(zip(columns[0], fitted.coef_[0].tolist(), strict=False))


def fit_shown(sets: Sequence[Labelled], used: list[str], kept: float, left_out: Collection[str]) -> dict[str, float]:
    weights = fit_within_concepts(sets, [{name: data.features[name] for name in used} for data in sets], left_out)
    scores = [weigh(data.features, weights)[data.right & ~np.isin(data.concepts, list(left_out))] for data in sets]
    usual, least = float(np.median(np.concatenate(scores))), min(float(np.quantile(own, 1 - kept)) for own in scores)
    return {"bias": -usual, "threshold": least - usual, **weights, **UNOBSERVED["shown"]}


def fit_edges(sets: Sequence[Labelled], weights: Weights, left_out: Collection[str]) -> dict[str, float]:
    """By pseudo-likelihood: what a word loses for each neighbour that the evidence alone would drop."""
    columns = []
    for data in sets:
        shown = shown_evidence(data.features, weights)
        lost = {
            name: -from_dropped(values, *data.pairs, shown > weights["tag"]["threshold"])
            for name, values in data.edges.items()
        }
        columns.append({"shown": shown} | lost)
    fitted = fit_within_concepts(sets, columns, left_out)
    return {name: weight / fitted["shown"] for name, weight in fitted.items() if name != "shown"}


def fit_subject(sets: Sequence[Labelled], weights: Weights, left_out: Collection[str]) -> dict[str, float]:
    """On the images where some candidate is right. Sets count alike, and a rare concept nearly as much as a common."""
    inputs, right, counts = [], [], []
    for data in sets:
        features = data.features | {"shown": shown_evidence(data.features, weights)}
        known = ~np.isin(data.concepts, list(left_out))
        _, concept, sizes = np.unique(data.concepts[data.right & known], return_inverse=True, return_counts=True)
        of_image = np.zeros(len(data.is_ranked))
        np.maximum.at(of_image, data.images[data.right & known], sizes[concept] ** -0.5)
        used = known & (of_image[data.images] > 0)
        inputs.append(np.stack([features[name][used] for name in SUBJECT_FEATURES], axis=1))
        right.append(data.right[used])
        counts.append(of_image[data.images[used]] * 1_000 / np.sqrt(sizes).sum())
    fitted = LogisticRegression(C=0.1, max_iter=500).fit(*map(np.concatenate, (inputs, right, counts)))
    weighted = dict(zip(SUBJECT_FEATURES, fitted.coef_[0].tolist(), strict=True))
    return {"bias": float(fitted.intercept_[0]), **weighted, **UNOBSERVED["subject"]}


def fit(sets: Mapping[str, Labelled], left_out: Collection[str] = ()) -> Weights:
    """Without the concepts that are left out. If there is no set of prose, prose is weighed as tags are."""
    tags, prose, ranked = ([sets[n] for n in group if n in sets] for group in (TAG_SETS, PROSE_SETS, RANKED_SETS))
    weights = {"tag": fit_shown(tags, TAG_FEATURES, KEPT_OF_TAGS, left_out)}
    weights["prose"] = fit_shown(prose or tags, PROSE_FEATURES if prose else TAG_FEATURES, KEPT_OF_PROSE, left_out)
    return weights | {"edges": fit_edges(tags, weights, left_out), "subject": fit_subject(ranked, weights, left_out)}


def run(data: Labelled, weights: Weights) -> Features:
    """Each candidate's verdict and score, and its pull and its rank as a subject before the cut."""
    parts = []
    for reading in data.readings:
        verdicts = select_keywords(data.model, reading, weights=weights)
        features, limits = verdicts.judged.features, data.model.parameters.cut
        subject = weigh(features, weights["subject"]) - limits.repeat_cost * features["repeat"]
        found = {"kept": verdicts.judged.sides.kept, "score": verdicts.scores[verdicts.chosen], "subject": subject}
        parts.append(found | {"pull": features["pull"]})
    return _joined(parts)


def run_on_unseen_concepts(sets: Mapping[str, Labelled], name: str) -> Iterator[tuple[np.ndarray, Features]]:
    """For each fold of a set's concepts: their candidates, and a run with weights that never saw them in any set."""
    concepts = sorted(set(sets[name].concepts) - {""})
    for left_out in (concepts[fold::FOLDS] for fold in range(FOLDS)):
        yield np.isin(sets[name].concepts, left_out), run(sets[name], fit(sets, left_out))


def refinement(data: Labelled, kept: np.ndarray) -> list[float]:
    """The precision gain over keeping as many of each concept at random, and the share of right words kept."""
    own = [data.concepts == concept for concept in set(data.concepts) - {""}]
    by_chance = sum(kept[at].sum() * data.right[at].mean() for at in own)
    return [float((kept & data.right).sum() / by_chance), float(kept[data.right].mean())]


def ranks(data: Labelled, scores: np.ndarray, kept: np.ndarray | bool) -> np.ndarray:
    found = np.empty(len(scores))
    found[best_first(data.images, scores)] = rank_within(data.images)
    return np.where(kept, found, np.inf)


def first_keywords(data: Labelled, rank: np.ndarray) -> list[object]:
    """P(1), P(3) and C(3)."""
    if not data.is_ranked.any():
        return ["", "", ""]
    right, images = data.right & data.is_ranked[data.images], data.is_ranked.sum()
    top = set(zip(data.images[right & (rank < 3)], data.concepts[right & (rank < 3)], strict=True))
    return [float(n / images) for n in ((right & (rank == 0)).sum(), len(top) / 3, len({image for image, _ in top}))]


def rows(sets: Mapping[str, Labelled], name: str, weights: Weights) -> Iterator[list[object]]:
    data = sets[name]

    def row(title: str, kept: np.ndarray, rank: np.ndarray) -> list[object]:
        return [name, title, *refinement(data, kept), *first_keywords(data, rank)]

    def row_of_run(title: str, found: Features) -> list[object]:
        return row(title, found["kept"], ranks(data, found["score"], found["kept"]))

    found = run(data, weights)
    yield row_of_run("as shipped", found)
    kept, rank = np.zeros(len(data.right), bool), np.full(len(data.right), np.inf)
    for at, unseen in run_on_unseen_concepts(sets, name):
        kept[at], rank[at] = unseen["kept"][at], ranks(data, unseen["score"], unseen["kept"])[at]
    yield row("its concepts left out", kept, rank)
    others = {other: own for other, own in sets.items() if other.partition("-")[0] != name.partition("-")[0]}
    yield row_of_run("the set left out", run(data, fit(others)))
    yield row_of_run("no edges between words", run(data, weights | {"edges": {}}))
    judged = data.concepts != ""
    above = found["pull"] > np.quantile(found["pull"][judged], 1 - fmean(found["kept"][judged]))
    yield row("a threshold that keeps as many", above, ranks(data, found["subject"] - 100 * ~above, above))
    everything = np.ones_like(above)
    yield row("no cut", everything, ranks(data, found["subject"], True))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    parser.add_argument("--sets", nargs="*", default=RANKED_SETS, help="the sets to report on")
    arguments = parser.parse_args()
    sets = {name: label(arguments.data / name) for name in (*TAG_SETS, *PROSE_SETS)}
    weights = fit(sets)
    print(json.dumps(write_weights(weights) if arguments.write else weights))
    header = ["Set", "Weights and cut", "Gain", "Right words kept", "P(1)", "P(3)", "C(3)"]
    print_table(header, (row for name in arguments.sets for row in rows(sets, name, weights)))


if __name__ == "__main__":
    main()
