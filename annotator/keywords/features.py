"""The evidence that a candidate is what its image shows.

Two small logistic models read it, with weights from fitting/keyword_weights.py. `shown` asks whether this mention is
true of this picture, from its text alone, whatever the word. `subject` adds what sort of word it is.
"""

import json
from functools import cache

import numpy as np

from annotator.arrays import Flags, Floats, best_first, rank_within
from annotator.candidates.stream import TAGS
from annotator.model.context import CONTEXT, Context
from annotator.model.reading import Reading
from annotator.model.word_model import WordModel
from annotator.text.wordlists import DATA
from annotator.text.wordnet import Kind
from annotator.text.words import FAMILIAR, GENERAL, KIND, NAME, NOUN, PHRASE, UNKNOWN, VAGUE, VERB, VISIBLE

WEIGHTS_FILE = DATA / "weights.json"
# Set by judgement, since no labelled set has several fields, or labels a name or a rare thing as right.
FIELDS = {"fields": 1.5, "weaker_field": -2.0}
SUBJECT_BY_JUDGEMENT = {
    "fields": 3.0, "weaker_field": -3.0, "mention_share": 0.5,
    "visible": 2.2, "name": 1.5, "unknown": 1.5, "vague": -2.5,
}  # fmt: skip

Features = dict[str, np.ndarray]
Weights = dict[str, dict[str, float]]


def mention_features(model: WordModel, reading: Reading, context: Context) -> Features:
    """By name, a value for each candidate: how and beside what it is mentioned."""
    found, chosen, rows = reading.candidates, context.chosen, context.rows
    images, sizes = found.images[chosen], np.diff(context.starts)
    size = sizes[images]
    mentions = found.counts[chosen] / found.best_field[chosen]
    unusual = np.zeros_like(context.features)
    unusual[rows >= 0] = context.features[rows >= 0] - model.usual_context[rows[rows >= 0]]
    # Without company a word has no rival, and nothing to be near or far from.
    unusual[np.ix_(size == 1, [name != "rivals" for name in CONTEXT])] = 0

    def over_image(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
        return np.repeat(combine.reduceat(values, context.starts[:-1][sizes > 0]), sizes[sizes > 0])

    is_tag = found.fields[chosen] >> TAGS & 1
    coherence = context.features[:, CONTEXT.index("mean_pmi")]
    outlier = np.empty(len(chosen))
    outlier[best_first(images, coherence)] = rank_within(images)
    return dict(zip(CONTEXT, unusual.T, strict=True)) | {
        "tag": is_tag,
        "tags": is_tag * np.log(over_image(np.add, is_tag).clip(1)),
        "size": np.log(size),
        "place": np.log1p(rank_within(images)),
        "mention_share": np.log(mentions / over_image(np.maximum, mentions)),
        "modifier": found.modifier[chosen],
        "setting": found.setting[chosen],
        "half": found.half[chosen],
        "outlier": (outlier + 0.5) / size - 0.5,
        "fields": np.log(np.bitwise_count(found.fields[chosen]).astype(np.float32)),
        "weaker_field": over_image(np.maximum, found.best_field[chosen]) - found.best_field[chosen],
    }


def shown_evidence(mention: Features, weights: Weights) -> Floats:
    """Above 0 is better than the usual tag. Tags and prose go wrong in different ways, so each has its weights."""
    by_kind = np.where(mention["tag"], weigh(mention, weights["tag"]), weigh(mention, weights["prose"]))
    return by_kind + weigh(mention, FIELDS)


def subject_evidence(mention: Features, word: Features, shown: Floats, weights: Weights) -> Floats:
    features = mention | word | {"shown": shown}
    return weigh(features, weights["subject"]) + weigh(features, SUBJECT_BY_JUDGEMENT)


def word_features(model: WordModel, context: Context) -> Features:
    """By name, a value for each candidate: what sort of word it is."""
    traits, rows, limits = context.traits, context.rows, model.parameters.context
    share = (np.append(model.frequency, 1)[rows] + 1) / (model.sample.shape[0] + 1000)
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
        "common_sight": visible * np.log(share.clip(*limits.common_shares) / limits.common_shares[0]),
        "vague": traits[:, VAGUE] * ((kind < Kind.PERSON) | (kind > Kind.VEHICLE)),
        "person": visible * (kind == Kind.PERSON),
        "everyday_person": (kind == Kind.PERSON) * (traits[:, FAMILIAR] > limits.everyday_familiar),
        "creature": (kind == Kind.ANIMAL) | (kind == Kind.VEHICLE),
        "object": visible * np.isin(kind, (Kind.PLANT, Kind.FOOD, Kind.THING)),
        "location": visible * (kind == Kind.PLACE),
        "part": (kind == Kind.BODY) | (kind == Kind.SUBSTANCE) | (kind == Kind.COLOUR),
    }


@cache
def fitted_weights() -> Weights:
    weights: Weights = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


def repeats(reading: Reading, context: Context, subject: Floats) -> Flags:
    """Whether a better candidate of the image says much the same: "bus" after "school bus", "person" after "man"."""
    found = reading.candidates
    heads = reading.table.columns["head"][found.tokens[context.chosen]]
    groups = found.images[context.chosen] << 24 | np.where(context.traits[:, KIND] == Kind.PERSON, 0, heads + 1)
    order = best_first(groups, subject)
    repeated = np.zeros(len(order), np.bool_)
    repeated[order[1:]] = np.diff(groups[order]) == 0
    return repeated


def weigh(features: Features, weights: dict[str, float]) -> Floats:
    """Term by term, since a matrix product would round an image differently in another batch."""
    total = np.full(len(next(iter(features.values()))), weights.get("bias", 0.0), np.float32)
    for name, values in features.items():
        if name in weights:
            total += np.float32(weights[name]) * values.astype(np.float32)
    return total
