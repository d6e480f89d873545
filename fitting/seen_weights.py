"""Fits the weights by which things are seen in pictures, and measures them on concepts that were left out.

python -m fitting.seen_weights --data DIR [--write]

`photos` has labels for a dozen common concepts. For the hundreds of rarer things, its tags and the text of
clipart.tar.gz stand in, as labels that miss a known share of what is shown. With --write the general list of things is
encoded too, which is due after any change to it.
"""

import json
import tarfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import average_precision_score

from annotator.model.fit import fit_word_model
from annotator.model.linear import Features, Weights, weigh
from annotator.model.sight import Sight
from annotator.model.vectors import quantise
from annotator.model.word_model import WordModel
from annotator.parameters import Seeing
from annotator.settings import DEFAULT_PIXEL_REVISION, NO_ENCODER, Settings
from annotator.texts import Texts
from annotator.vision.embeddings import embeddings_of, pack_embedding
from annotator.vision.fit import fit_sight, named_in_text
from annotator.vision.pixel_model import load_pixel_model
from annotator.vision.recognising import likeness_features, name_features, odds_of
from annotator.vision.things import VECTORS_FILE, general_things
from benchmarks.common import argument_parser, load_records, load_truth, print_table
from fitting.common import write_weights
from indexer.sources.pictures.decoding import read_picture

SETTINGS = Settings(encoder=NO_ENCODER, pixels=True, pixel_revision=DEFAULT_PIXEL_REVISION)
LIMITS = Seeing()
UNFITTED: Weights = {"seen_by_name": {}, "seen_by_likeness": {}}
FOLDS = 3
LEAST_SHARE = 0.02  # a labelled concept weighs by the root of its rarity, up to that of this share
NAMED_SHARES = {"photos": 0.4, "clipart": 0.7}  # of the things that a picture shows, which its text is taken to name
TEXT_IMPORTANCE = 3.0
LEAST_FIT = -5.0  # the logarithm of a thing's share, below which a pair says too little to be worth its time
MOST_PAIRS = 40_000
BACKDROP_FACTOR = 0.4  # a text names a backdrop so much less often


class Picture(Struct):
    id: str
    texts: list[Texts]
    embedding: bytes


@dataclass(frozen=True)
class Seen:
    """A set of pictures, with its text or without."""

    model: WordModel
    pictures: Sequence[Picture]
    vectors: np.ndarray
    sight: Sight

    @staticmethod
    def of(pictures: Sequence[Picture], with_text: bool) -> "Seen":
        pictures = [Picture(each.id, each.texts if with_text else [Texts()], each.embedding) for each in pictures]
        model = fit_word_model(pictures, SETTINGS, None)
        sight = fit_sight(model, pictures, weights=UNFITTED)
        assert sight is not None
        return Seen(model, pictures, embeddings_of(pictures, sight.revision)[1], sight)

    def refitted(self, weights: Weights) -> Sight:
        sight = fit_sight(self.model, self.pictures, old=self.sight, weights=weights)
        assert sight is not None
        return sight


class Pairs(NamedTuple):
    """Of a picture and a thing. A true pair is labelled so with the probability `recall`."""

    seen: Seen
    pictures: np.ndarray
    things: np.ndarray
    labels: np.ndarray
    importance: np.ndarray | float
    recall: np.ndarray | float


def see(rows: Iterable[Mapping[str, Any]], read: Callable[[str], bytes]) -> list[Picture]:
    """Each distinct picture once."""
    model, pictures = load_pixel_model(SETTINGS), {}
    for row in rows:
        if (picture := read_picture(read(row["image_url"]))).digest not in pictures:
            texts = Texts(title=row.get("title", ""), text=row.get("text", ""), tags=tuple(row.get("tags", ())))
            embedding = pack_embedding(model.encode_picture(picture.thumbnail), model.revision)
            pictures[picture.digest] = Picture(row["id"], [texts], embedding)
    return list(pictures.values())


def labelled(seen: Seen, things: np.ndarray, shown: np.ndarray) -> Pairs:
    pictures, concepts = np.indices(shown.shape).reshape(2, -1)
    importance = shown.mean(axis=0).clip(LEAST_SHARE) ** -0.5
    return Pairs(seen, pictures, things[concepts], shown.ravel(), importance[concepts], 1.0)


def named(bare: Seen, pictures: Sequence[Picture], recall: float, but: np.ndarray) -> Pairs:
    """The text gives the labels, so the sight must not have learnt from it."""
    model, sight = fit_word_model(pictures, SETTINGS, None), bare.sight
    in_text = sight.with_kinds(named_in_text(model, sight, model.count(pictures)), np.maximum) > 0
    is_usable = sight.given.copy()
    is_usable[but] = False
    pairs = np.argwhere((name_features(sight, bare.vectors, LIMITS)["share"] > LEAST_FIT) & is_usable)
    rows, things = np.random.default_rng(0).permutation(pairs)[:MOST_PAIRS].T
    recalls = recall * np.where(sight.is_backdrop[things], BACKDROP_FACTOR, 1)
    return Pairs(bare, rows, things, in_text[rows, things], TEXT_IMPORTANCE, recalls)


def logistic(groups: Sequence[Pairs], features_of: Callable[[Seen], Features]) -> dict[str, float]:
    """Maximum likelihood. The feature `offset` has the weight 1."""
    tables, offsets = [], []
    for pairs in groups:
        own = {name: values[pairs.pictures, pairs.things] for name, values in features_of(pairs.seen).items()}
        offsets.append(own.pop("offset", 0))
        tables.append(np.stack(list(own.values()), axis=-1).astype(np.float64))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.0, np.zeros(len(weights))
        for pairs, table, offset in zip(groups, tables, offsets, strict=True):
            shown = expit(table @ weights + offset).clip(1e-5, 1 - 1e-5)
            likelihood = np.where(pairs.labels, pairs.recall * shown, 1 - pairs.recall * shown)
            total -= (pairs.importance * np.log(likelihood)).sum()
            slope -= (
                pairs.importance * (2 * pairs.labels - 1) * pairs.recall * shown * (1 - shown) / likelihood
            ) @ table
        return total / MOST_PAIRS, slope / MOST_PAIRS

    return dict(zip(own, minimize(loss, np.zeros(len(own)), jac=True, tol=1e-7).x.tolist(), strict=True))


def fit(groups: Sequence[Pairs]) -> Weights:
    def by_name(seen: Seen) -> Features:
        features = name_features(seen.sight, seen.vectors, LIMITS)
        return features | {"bias": np.ones_like(features["share"])}

    def by_likeness(seen: Seen) -> Features:
        odds = weigh(name_features(seen.sight, seen.vectors, LIMITS), weights["seen_by_name"])
        return likeness_features(seen.refitted(weights), seen.vectors, odds) | {"offset": odds}

    weights = UNFITTED | {"seen_by_name": logistic(groups, by_name)}
    return weights | {"seen_by_likeness": logistic(groups, by_likeness)}


def figures(shown: np.ndarray, chances: np.ndarray) -> list[object]:
    """Means over the concepts."""
    sure = chances >= LIMITS.least_probability
    right = (sure & shown).sum(axis=0)
    return [
        average_precision_score(shown, chances),
        fmean(right / sure.sum(axis=0).clip(1)),
        fmean(right / shown.sum(axis=0)),
    ]


def report(photos: Sequence[Picture], truth: Mapping[str, list[str]], clipart: Sequence[Picture]) -> Weights:
    sets = {"With tags": Seen.of(photos, True), "No text": Seen.of(photos, False)}
    general = sets["No text"].sight.thing_of_key
    concepts = sorted({concept for own in truth.values() for concept in own if concept in general})
    things = np.array([general[concept] for concept in concepts])
    shown = np.array([[concept in truth[photo.id] for concept in concepts] for photo in photos])
    weak = [
        named(sets["No text"], photos, NAMED_SHARES["photos"], things),
        named(Seen.of(clipart, False), clipart, NAMED_SHARES["clipart"], things),
    ]

    def fitted_on(chosen: np.ndarray) -> Weights:
        return fit([*(labelled(seen, things[chosen], shown[:, chosen]) for seen in sets.values()), *weak])

    def chances(seen: Seen, weights: Weights) -> np.ndarray:
        return expit(odds_of(seen.refitted(weights), seen.vectors, LIMITS, weights))[:, things]

    folds, rows = np.arange(len(things)) % FOLDS, []
    weights, others = fitted_on(folds >= 0), [fitted_on(folds != fold) for fold in range(FOLDS)]
    for name, seen in sets.items():
        left_out = np.choose(folds, [chances(seen, each) for each in others])
        rows += [[name, *figures(shown, chances(seen, weights))], [f"{name}, left out", *figures(shown, left_out)]]
    print_table(["Seen words", "MAP", "Precision", "Recall"], rows)
    return weights


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the package's weights and vectors")
    arguments = parser.parse_args()
    if arguments.write:
        vectors = load_pixel_model(SETTINGS).encode_texts([thing.prompt for thing in general_things()])
        np.save(VECTORS_FILE, quantise(vectors).numbers)
    folder: Path = arguments.data / "photos"
    photos = see(load_records(folder), lambda name: (folder / name).read_bytes())
    with tarfile.open(arguments.data / "clipart.tar.gz") as archive:
        files = {each.name.partition("/")[2]: archive.extractfile(each).read() for each in archive if each.isfile()}
    clipart = see(map(json.loads, files["records.jsonl"].splitlines()), files.__getitem__)
    weights = report(photos, load_truth(folder)["shown"], clipart)
    print(json.dumps(write_weights(weights) if arguments.write else weights))


if __name__ == "__main__":
    main()
