"""The evidence that a candidate is what its image shows.

Two small logistic models read it, with weights from benchmarks/fit_evidence.py. `shown` asks whether this mention is
true of this picture, from its text alone, whatever the word. `subject` adds what sort of word it is.
"""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np

from annotator.candidates import rank_within
from annotator.context import compare
from annotator.english import DATA, Kind
from annotator.model import Reading, WordModel
from annotator.stream import TAG_FIELDS, Floats, Ints
from annotator.traits import FAMILIAR, GENERAL, KIND, NAME, NOUN, PHRASE, UNKNOWN, VERB, VISIBLE

MEANING_SHARE = 0.5
WEIGHTS_FILE = DATA / "weights.json"
# Set by judgement, since no labelled set has several fields.
FIELD_PULL = 2.5

Features = dict[str, np.ndarray]


@dataclass(frozen=True)
class Contest:
    """The candidates that go to the cut: those that are neither junk nor vouched for."""

    chosen: Ints
    starts: Ints
    rows: Ints
    traits: Floats
    context: Floats
    alike: Floats


def open_contest(model: WordModel, reading: Reading) -> Contest:
    found = reading.candidates
    chosen = np.flatnonzero((found.reasons == 0) & ~found.vouched)
    starts = np.searchsorted(found.images[chosen], np.arange(found.size + 1))
    rows = reading.row_of_key[found.keys[chosen]]
    traits = reading.reader.traits[found.tokens[chosen]]
    traits[rows >= 0] = model.vocabulary.traits[rows[rows >= 0]]
    mix = MEANING_SHARE if model.settings.method == "default" else 0.0
    visible = np.ascontiguousarray(traits[:, VISIBLE])
    context, alike = compare(starts, rows, visible, model.pmi_vectors, model.meaning, mix)
    return Contest(chosen, starts, rows, traits, context, alike)


def mention_features(model: WordModel, reading: Reading, contest: Contest) -> Features:
    found, chosen, rows = reading.candidates, contest.chosen, contest.rows
    images, sizes = found.images[chosen], np.diff(contest.starts)
    size, place = sizes[images], rank_within(images)
    mentions = found.counts[chosen] / found.best_field[chosen]
    is_tag = found.fields[chosen] >> TAG_FIELDS[0] & 1
    context = np.zeros_like(contest.context)
    known = (rows >= 0) & (size > 1)
    context[known] = contest.context[known] - model.usual_context[rows[known]]

    def over_image(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
        return np.repeat(combine.reduceat(values, contest.starts[:-1][sizes > 0]), sizes[sizes > 0])

    return {
        "tag": is_tag,
        "tags": is_tag * np.log(size),
        "words": (1 - is_tag) * np.log(size),
        "tag_place": is_tag * np.log1p(place),
        "word_place": (1 - is_tag) * np.log1p(place),
        "mentions": np.log(mentions) * (1 - is_tag),
        "mention_share": np.log(mentions / over_image(np.maximum, mentions)) * (1 - is_tag),
        "modifier": found.modifier[chosen],
        "setting": found.setting[chosen],
        "half": found.half[chosen],
        "closest_pmi": context[:, 0],
        "mean_pmi": context[:, 1],
        "closest_meaning": context[:, 2],
        "mean_meaning": context[:, 3],
        "rivals": context[:, 4],
        "kin": context[:, 5],
        "field": found.best_field[chosen] - over_image(np.maximum, found.best_field[chosen]),
    }


def word_features(model: WordModel, contest: Contest) -> Features:
    traits, rows = contest.traits, contest.rows
    frequency = np.append(model.frequency, 1)[rows]
    kind, visible = traits[:, KIND], traits[:, VISIBLE]
    return {
        "noun": traits[:, NOUN],
        "verb": traits[:, VERB],
        "visible": visible,
        "familiar": traits[:, FAMILIAR],
        "general": traits[:, GENERAL],
        "name": traits[:, NAME],
        "unknown": traits[:, UNKNOWN],
        "phrase": traits[:, PHRASE],
        "frequency": np.log((frequency + 1) / (model.sample.shape[0] + 1000)) + 6,
        "being": (kind == Kind.PERSON) | (kind == Kind.ANIMAL),
        "object": (kind >= Kind.PLANT) & (kind <= Kind.THING),
        "part": (kind == Kind.BODY) | (kind == Kind.SUBSTANCE) | (kind == Kind.COLOUR),
    }


@cache
def fitted_weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


def weigh(features: Features, weights: dict[str, float]) -> Floats:
    """Term by term, since a matrix product would round an image differently in another batch."""
    total = np.full(len(next(iter(features.values()))), weights.get("bias", 0.0), np.float32)
    for name, values in features.items():
        if name in weights:
            total += np.float32(weights[name]) * values.astype(np.float32)
    return total


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))), np.float32)
