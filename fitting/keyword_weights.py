"""Fits annotator/data/weights.json, and reports how the weights do on concepts and sets that they were not fitted on.

python -m fitting.keyword_weights --data DIR [--write]
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from msgspec import Struct
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from xxhash import xxh3_64_intdigest

from annotator.keywords import features as evidence
from annotator.keywords.features import Features, Weights
from annotator.keywords.select import terms_of
from annotator.model.context import find_context
from annotator.model.encoder import load_encoder
from annotator.model.fit import fit_word_model
from annotator.model.word_model import WordModel
from annotator.settings import Settings
from annotator.texts import Texts
from benchmarks.common import argument_parser, load_records, load_truth, print_table

TAG_SETS, PROSE_SETS = ("social20", "mirflickr"), ("coco-long", "coco")
TAG_FEATURES = ["rivals", "kin", "mean_meaning", "closest_pmi", "outlier", "place", "half"]
TAG_FEATURES += ["other_names", "other_scenes"]
PROSE_FEATURES = ["mention_share", "modifier", "setting", "closest_pmi", "mean_pmi", "rivals"]
SUBJECT_MENTION_FEATURES = ["place", "setting", "outlier", "mention_share", "size"]
PROSE_BIAS = 0.8  # a word of a plain caption is better evidence than the usual tag
PEOPLE = {"man", "woman", "person", "people", "boy", "girl", "child", "kid", "guy", "lady", "player"}
FOLDS = 5


class Image(Struct):
    id: str
    texts: list[Texts]


@dataclass
class Labelled:
    """An item a candidate. `concepts` is empty where it names none that was judged for its image."""

    images: np.ndarray
    concepts: np.ndarray
    shown: np.ndarray
    mention: Features
    word: Features


def load_images(folder: Path) -> list[Image]:
    images = [
        Image(
            row["id"],
            [Texts(caption=row.get("caption", ""), text=row.get("text", ""), tags=tuple(row.get("tags", ())))],
        )
        for row in load_records(folder)
    ]
    return sorted(images, key=lambda image: xxh3_64_intdigest(image.id.encode()))


def label(model: WordModel, images: Sequence[Image], truth: dict) -> Labelled:
    judged = truth.get("judged")
    concepts = sorted(judged or {concept for shown in truth["shown"].values() for concept in shown})

    @cache
    def concept_of(term: str) -> str:
        head = "person" if term.split()[-1] in PEOPLE else term.split()[-1]
        heads = {term.split()[-1], head, head + "s", "people" if head == "person" else head}
        matches = [concept for concept in concepts if concept.split()[-1] in heads]
        return term if term in concepts else min(matches, key=len, default="")

    rows, mention, word = [], [], []
    for reading in model.read(images):
        context = find_context(model, reading)
        mention.append(evidence.mention_features(model, reading, context))
        word.append(evidence.word_features(model, context))
        for at, term in zip(
            reading.candidates.images[context.chosen], terms_of(model, reading, context.chosen), strict=True
        ):
            image, concept = reading.images[at].id, concept_of(term)
            shown = judged.get(concept, {}).get(image) if judged else concept in truth["shown"][image]
            rows.append((image, "" if shown is None else concept, bool(shown)))
    joined = ({name: np.concatenate([part[name] for part in parts]) for name in parts[0]} for parts in (mention, word))
    return Labelled(*map(np.array, zip(*rows, strict=True)), *joined)


def fit_shown(sets: Sequence[Labelled], names: list[str], fold: int = -1) -> dict[str, float]:
    """Each concept has an intercept of its own, so that the weights learn of contexts and nothing of words."""
    columns, shown, groups = [], [], []
    for number, data in enumerate(sets):
        used = (data.concepts != "") & (folds_of(data) != fold)
        columns.append(np.stack([data.mention[name][used] for name in names], axis=1))
        shown.append(data.shown[used])
        groups.append(np.char.add(str(number), data.concepts[used]))
    _, group, sizes = np.unique(np.concatenate(groups), return_inverse=True, return_counts=True)
    features = np.concatenate(columns)
    inputs = np.hstack([features, np.eye(len(sizes), dtype=np.float32)[group]])
    fitted = LogisticRegression(max_iter=500).fit(inputs, np.concatenate(shown), np.minimum(1, 500 / sizes)[group])
    weights = fitted.coef_[0, : len(names)]
    return {"bias": -float(np.median(features @ weights)), **dict(zip(names, weights.tolist(), strict=True))}


def folds_of(data: Labelled) -> np.ndarray:
    return np.unique(data.concepts, return_inverse=True)[1] % FOLDS


def fit_subject(sets: Sequence[Labelled], weights: Weights) -> dict[str, float]:
    """On the images where some candidate is right. Each set counts alike."""
    columns, shown, counts = [], [], []
    for data in sets:
        used = np.isin(data.images, data.images[data.shown])
        features = {name: data.mention[name] for name in SUBJECT_MENTION_FEATURES} | data.word
        features["shown"] = evidence.shown_evidence(data.mention, weights)
        columns.append(np.stack([values[used] for values in features.values()], axis=1))
        shown.append(data.shown[used])
        counts.append(np.full(used.sum(), 1_000 / data.shown.sum()))
    fitted = LogisticRegression(C=0.1, max_iter=500).fit(*map(np.concatenate, (columns, shown, counts)))
    return {"bias": float(fitted.intercept_[0]), **dict(zip(features, fitted.coef_[0].tolist(), strict=True))}


def fit(sets: dict[str, Labelled], without: str = "") -> Weights:
    weights = {
        "tag": fit_shown([sets[name] for name in TAG_SETS if name != without], TAG_FEATURES),
        "prose": fit_shown([sets[name] for name in PROSE_SETS], PROSE_FEATURES) | {"bias": PROSE_BIAS},
    }
    ranked = [sets[name] for name in (*TAG_SETS, "coco-long") if name != without]
    return weights | {"subject": fit_subject(ranked, weights)}


def first_is_right(data: Labelled, weights: Weights) -> float:
    """Over the images where some candidate is."""
    shown = evidence.shown_evidence(data.mention, weights)
    order = np.lexsort((-evidence.subject_evidence(data.mention, data.word, shown, weights), data.images))
    first = order[np.unique(data.images[order], return_index=True)[1]]
    return float(data.shown[first].sum() / len(set(data.images[data.shown])))


def unseen_concepts_auc(sets: dict[str, Labelled], name: str) -> float:
    kin, features = (TAG_SETS, TAG_FEATURES) if name in TAG_SETS else (PROSE_SETS, PROSE_FEATURES)
    data, areas = sets[name], []
    for fold in range(FOLDS):
        scores = evidence.weigh(data.mention, fit_shown([sets[other] for other in kin], features, fold))
        for concept in set(data.concepts[folds_of(data) == fold]) - {""}:
            at = data.concepts == concept
            if 5 <= data.shown[at].sum() <= at.sum() - 5:
                areas.append(roc_auc_score(data.shown[at], scores[at]))
    return float(np.mean(areas))


def report(sets: dict[str, Labelled], write: bool) -> None:
    weights = fit(sets)
    if write:
        rounded = {part: {name: round(value, 3) for name, value in own.items()} for part, own in weights.items()}
        evidence.WEIGHTS_FILE.write_text(json.dumps(rounded, indent=2) + "\n")
    print_table(
        ["set", "AUC of shown, unseen concepts", "first keyword right", "the same, ranking not fitted on this set"],
        (
            [
                name,
                unseen_concepts_auc(sets, name),
                *(first_is_right(sets[name], own) for own in (weights, fit(sets, name))),
            ]
            for name in (*TAG_SETS, "coco-long")
        ),
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    arguments, settings, sets = parser.parse_args(), Settings(), {}
    for name in (*TAG_SETS, *PROSE_SETS):
        images = load_images(arguments.data / name)
        model = fit_word_model(images, settings, load_encoder(settings.encoder))
        sets[name] = label(model, images, load_truth(arguments.data / name))
    report(sets, arguments.write)


if __name__ == "__main__":
    main()
