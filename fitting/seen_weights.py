"""Fits the weights by which things are seen in pictures, and measures them on concepts that were left out.

python -m fitting.seen_weights --data DIR [--write]

With --write it also encodes the general list of things, which is due after any change to that list.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from msgspec import Struct
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.metrics import average_precision_score

from annotator.model.fit import fit_word_model
from annotator.model.linear import Features, Weights, weigh
from annotator.model.sight import Sight
from annotator.model.vectors import quantise
from annotator.model.word_model import WordModel
from annotator.settings import DEFAULT_PIXEL_REVISION, NO_ENCODER, Settings
from annotator.texts import Texts
from annotator.vision.embeddings import embeddings_of, pack_embedding
from annotator.vision.fit import fit_sight
from annotator.vision.pixel_model import load_pixel_model
from annotator.vision.recognising import likeness_features, name_features, odds_of
from annotator.vision.things import VECTORS_FILE, general_things
from benchmarks.common import argument_parser, load_records, load_truth, print_table
from fitting.common import write_weights
from indexer.sources.pictures.decoding import read_picture

SETTINGS = Settings(encoder=NO_ENCODER, pixels=True, pixel_revision=DEFAULT_PIXEL_REVISION)
UNFITTED: Weights = {"seen_by_name": {}, "seen_by_likeness": {}}
BY_NAME = ("nearness", "share", "kinds", "prevalence")
FOLDS = 5
LEAST_SHARE = 0.02  # a concept weighs by the root of its rarity, up to that of this share
RIDGE = 0.1


class Photo(Struct):
    id: str
    texts: list[Texts]
    embedding: bytes


@dataclass(frozen=True)
class Labelled:
    """The photographs with or without their tags. `shown` is photographs by `things`."""

    model: WordModel
    photos: list[Photo]
    vectors: np.ndarray
    sight: Sight
    things: np.ndarray
    shown: np.ndarray


def seen_photos(folder: Path) -> list[Photo]:
    model, photos = load_pixel_model(SETTINGS), []
    for row in load_records(folder):
        vector = model.encode_picture(read_picture((folder / row["image_url"]).read_bytes()).thumbnail)
        photos.append(
            Photo(row["id"], [Texts(tags=tuple(row.get("tags", ())))], pack_embedding(vector, model.revision))
        )
    return photos


def label(folder: Path, photos: list[Photo]) -> Labelled:
    """The labelled concepts that are things; and the classes of the set's tree that nothing belongs in."""
    truth, model = load_truth(folder), fit_word_model(photos, SETTINGS, None)
    sight = fit_sight(model, photos, weights=UNFITTED)
    assert sight is not None
    words = {concept: concept for concepts in truth["shown"].values() for concept in concepts}
    words |= {path: path.rpartition(" > ")[2] for path, concept in truth["tree"].items() if concept is None}
    found = {concept: sight.thing_of_key.get(model.lexicon.key_of(word)) for concept, word in sorted(words.items())}
    things = {concept: thing for concept, thing in found.items() if thing is not None}
    shown = np.array([[concept in truth["shown"][photo.id] for concept in things] for photo in photos])
    return Labelled(model, photos, embeddings_of(photos, sight.revision)[1], sight, np.array([*things.values()]), shown)


def logistic(features: Features, shown: np.ndarray, offset: np.ndarray | float = 0.0) -> dict[str, float]:
    """Arrays are photographs by concepts. scikit-learn takes no offset."""
    table, signs = np.stack(list(features.values()), axis=-1).astype(np.float64), 2.0 * shown - 1
    importance = shown.mean(axis=0).clip(LEAST_SHARE) ** -0.5

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = signs * (table @ weights + offset)
        slope = np.einsum("ic,icf->f", importance * signs * expit(-margins), table)
        return RIDGE * weights @ weights / 2 - (importance * log_expit(margins)).sum(), RIDGE * weights - slope

    return dict(zip(features, minimize(loss, np.zeros(len(features)), jac=True).x.tolist(), strict=True))


def refitted(data: Labelled, weights: Weights) -> Sight:
    sight = fit_sight(data.model, data.photos, old=data.sight, weights=weights)
    assert sight is not None
    return sight


def fit(sets: Sequence[Labelled], chosen: np.ndarray) -> Weights:
    """On the `chosen` concepts. The sets differ only in their text, which the first step does not use."""
    first, limits = sets[0], sets[0].model.parameters.seeing
    named = name_features(first.sight, first.vectors, limits)
    own = {name: named[name][:, first.things[chosen]] for name in BY_NAME}
    weights = UNFITTED | {"seen_by_name": logistic(own | {"bias": np.ones_like(own["share"])}, first.shown[:, chosen])}
    parts = []
    for data in sets:
        by_name = weigh(name_features(data.sight, data.vectors, limits), weights["seen_by_name"])
        features = likeness_features(refitted(data, weights), data.vectors, by_name) | {"offset": by_name}
        parts.append({name: values[:, data.things[chosen]] for name, values in features.items()})
    features = {name: np.hstack([part[name] for part in parts]) for name in parts[0]}
    offset, shown = features.pop("offset"), np.hstack([data.shown[:, chosen] for data in sets])
    return weights | {"seen_by_likeness": logistic(features, shown, offset)}


def chances(data: Labelled, weights: Weights) -> np.ndarray:
    return expit(odds_of(refitted(data, weights), data.vectors, data.model.parameters.seeing, weights))[:, data.things]


def figures(data: Labelled, found: np.ndarray) -> list[object]:
    """Means over the concepts that occur; and how many seen words name one that does not."""
    occurs, sure = data.shown.any(axis=0), found >= data.model.parameters.seeing.least_probability
    right, shown = (sure & data.shown).sum(axis=0)[occurs], data.shown[:, occurs]
    precision = fmean(right / sure.sum(axis=0)[occurs].clip(1))
    ranking = average_precision_score(shown, found[:, occurs])
    return [ranking, precision, fmean(right / shown.sum(axis=0)), int(sure[:, ~occurs].sum())]


def report(folder: Path, photos: list[Photo]) -> Weights:
    bare = [Photo(photo.id, [Texts()], photo.embedding) for photo in photos]
    sets = {"With tags": label(folder, photos), "No text": label(folder, bare)}
    folds = np.arange(len(sets["No text"].things)) % FOLDS
    weights, others = fit([*sets.values()], folds >= 0), [fit([*sets.values()], folds != n) for n in range(FOLDS)]
    rows = []
    for name, data in sets.items():
        left_out = np.choose(folds, [chances(data, each) for each in others])
        rows += [
            [name, *figures(data, chances(data, weights))],
            [f"{name}, concepts left out", *figures(data, left_out)],
        ]
    print_table(["Seen words", "MAP", "Precision", "Recall", "Of absent things"], rows)
    return weights


def encode_general_things() -> None:
    vectors = load_pixel_model(SETTINGS).encode_texts([thing.prompt for thing in general_things()])
    np.save(VECTORS_FILE, quantise(vectors).numbers)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the package's weights and vectors")
    arguments = parser.parse_args()
    if arguments.write:
        encode_general_things()
    folder = arguments.data / "photos"
    weights = report(folder, seen_photos(folder))
    print(json.dumps(write_weights(weights) if arguments.write else weights))


if __name__ == "__main__":
    main()
