"""The evidence that a candidate is what its image shows, as named features for two small logistic models.

`shown` asks whether this mention is true of this picture, from its context alone, whatever the word. `subject` adds
what sort of word it is. Their weights are in data/weights.json, exactly as fitting/keyword_weights.py wrote them.
"""

import numpy as np

from annotator.arrays import Flags, Floats, Ints, best_first, rank_within
from annotator.candidates.stream import TAGS
from annotator.model.context import CONTEXT, Context
from annotator.model.linear import Features, Weights, weigh
from annotator.model.links import BY_DICTIONARY
from annotator.model.reading import Reading
from annotator.model.word_model import WordModel
from annotator.text.wordnet import Kind
from annotator.text.words import KIND, NAME, NOUN, PHRASE, UNKNOWN, VAGUE, VISIBLE


def mention_features(model: WordModel, reading: Reading, context: Context) -> Features:
    """By name, a value for each candidate: how and beside what it is mentioned."""
    found, chosen, rows = reading.candidates, context.chosen, context.rows
    images, sizes = found.images[chosen], np.diff(context.starts)
    size = sizes[images]
    mentions = found.counts[chosen] / found.best_field[chosen]
    # Against the word's usual context, so that no word is cut more often than another for the company that it keeps.
    unusual = np.zeros_like(context.features)
    unusual[rows >= 0] = context.features[rows >= 0] - model.usual_context[rows[rows >= 0]]
    # Without company a word has no rival, and nothing to be near or far from.
    unusual[np.ix_(size == 1, [name != "rivals" for name in CONTEXT])] = 0

    def over_image(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
        return np.repeat(combine.reduceat(values, context.starts[:-1][sizes > 0]), sizes[sizes > 0])

    outlier = np.empty(len(chosen))
    outlier[best_first(images, context.features[:, CONTEXT.index("mean_pmi")])] = rank_within(images)
    return dict(zip(CONTEXT, unusual.T, strict=True)) | {
        "tag": found.fields[chosen] >> TAGS & 1,
        "size": np.log(size),
        "place": np.log1p(rank_within(images)),
        "mention_share": np.log(mentions / over_image(np.maximum, mentions)),
        "modifier": found.modifier[chosen],
        "setting": found.setting[chosen],
        "confirmed": _confirmed(model, images, rows),
        "half": found.half[chosen],
        "outlier": (outlier + 0.5) / size - 0.5,
        "fields": np.log(np.bitwise_count(found.fields[chosen]).astype(np.float32)),
        "weaker_field": over_image(np.maximum, found.best_field[chosen]) - found.best_field[chosen],
    }


def _confirmed(model: WordModel, images: Ints, rows: Ints) -> Flags:
    """Whether another of the image's words is a synonym or a kind of it, as "penguin" is of "bird"."""
    links, known, width = model.links, np.flatnonzero(rows >= 0), len(model.keys) + 1
    chosen, word = links.leading_from(rows[known])
    targets = np.where(links.sorts[chosen] == BY_DICTIONARY, links.rows[links.targets[chosen]], -1)
    confirmed = (images[known[word]] * width + targets)[targets >= 0]
    return np.asarray(np.isin(images * width + rows, confirmed) & (rows >= 0))


def word_features(model: WordModel, context: Context) -> Features:
    """By name, a value for each candidate: what sort of word it is."""
    traits, limits = context.traits, model.parameters.context
    share = (np.append(model.frequency, 1)[context.rows] + 1) / (model.sample.shape[0] + limits.frequency_prior)
    commonness = np.log(share.clip(*limits.common_shares) / limits.common_shares[0])
    kind, visible, noun, name = traits[:, KIND], traits[:, VISIBLE], traits[:, NOUN], traits[:, NAME]
    # A word that is half the time a noun, or half the time visible, is surely so beside a picture. Night is seen too.
    unseen = (1 - 2 * visible).clip(0) * (1 - name) * (kind != Kind.TIME)
    return {
        "noun": noun,
        "visible": visible,
        "name": name,
        "unknown": traits[:, UNKNOWN],
        "phrase": traits[:, PHRASE],
        "common_noun": commonness * noun * (1 - name),
        "common_sight": commonness * visible,
        "moving": visible * np.isin(kind, (Kind.PERSON, Kind.ANIMAL, Kind.VEHICLE)),
        "person": visible * (kind == Kind.PERSON),
        "object": visible * np.isin(kind, (Kind.PLANT, Kind.FOOD, Kind.THING)),
        "no_noun": (1 - 2 * noun).clip(0) * unseen,
        "unseen": unseen,
        "vague": traits[:, VAGUE] * unseen,
    }


def shown_evidence(mention: Features, weights: Weights) -> Floats:
    """0 is as good as the usual right word. Tags and prose go wrong in different ways, so each has its weights."""
    return np.where(mention["tag"], weigh(mention, weights["tag"]), weigh(mention, weights["prose"]))


def head_groups(reading: Reading, context: Context) -> np.ndarray:
    """A number that the candidates of an image share if they say much the same: "bus" and "school bus"."""
    found = reading.candidates
    heads = reading.table.columns["head"][found.tokens[context.chosen]]
    is_person = context.traits[:, KIND] == Kind.PERSON
    return np.asarray(found.images[context.chosen] << 24 | np.where(is_person, 0, heads + 1))


def repeats(groups: np.ndarray, subject: Floats) -> Flags:
    """Whether a better candidate is in the same head group."""
    order = best_first(groups, subject)
    repeated = np.zeros(len(order), np.bool_)
    repeated[order[1:]] = np.diff(groups[order]) == 0
    return repeated
