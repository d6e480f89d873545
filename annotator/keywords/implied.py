"""The words that an image's text implies but lacks. They are what related matches are found by.

Each link from one of its words is checked against the whole text, by one small logistic model for the dictionary's
links and one for guesses. fitting/related_weights.py fits both.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import expit

from annotator.arrays import Flags, Floats, Ints
from annotator.candidates.stream import TAG_FIELDS
from annotator.keywords.select import Verdicts
from annotator.model.context import pair_cosines
from annotator.model.linear import Features, fitted_weights, weigh
from annotator.model.links import BY_DICTIONARY, GUESS_IN_PROSE, NO_RIVAL, Links
from annotator.model.reading import Reading
from annotator.model.vectors import Quantised
from annotator.model.word_model import WordModel
from annotator.text.junk import Reason
from annotator.text.wordnet import Kind
from annotator.text.words import COMPOUND, KIND, NAME

_LIVING = (Kind.PERSON, Kind.ANIMAL, Kind.PLANT)
_TAG_BITS = sum(1 << field for field in TAG_FIELDS)


class Checks(NamedTuple):
    """Arrays have an item for each link from a word of an image to one that it lacks."""

    images: Ints
    links: Ints
    features: Features


def implied_words(
    model: WordModel, reading: Reading, verdicts: Verdicts, counts: csr_matrix, vectors: Quantised
) -> tuple[Ints, Ints, Floats]:
    """The image, the target and the probability of each link that is sure enough. A target may come twice."""
    links, weights, limits = model.links, fitted_weights(), model.parameters.relations
    images, chosen, features = check_links(model, links, reading, verdicts, counts, vectors)
    own = (weigh(features, weights[name] | {"bias": 0}) for name in ("dictionary", "guess"))
    odds = links.odds[chosen] + np.where(links.sorts[chosen] == BY_DICTIONARY, *own)
    if verdicts.viewing:
        odds += verdicts.viewing.evidence(images, [links.keys[target] for target in links.targets[chosen].tolist()])
    chances = expit(odds)
    sure = chances >= limits.least_probability
    return images[sure], links.targets[chosen[sure]], chances[sure]


def check_links(
    model: WordModel, links: Links, reading: Reading, verdicts: Verdicts, counts: csr_matrix, vectors: Quantised
) -> Checks:
    """What each image says for and against the links from its words. `vectors` are the images', centred."""
    owners, rows = _standing_words(reading, verdicts, model.vocabulary.traits[:, KIND])
    limits = model.parameters.relations
    found = reading.candidates
    images, in_prose = found.images[owners], found.telling_fields[owners] & ~_TAG_BITS > 0
    chosen, word = links.leading_from(rows)
    # Codes of the pairs of an image and a term that it has; the last is beyond all, so that every search lands.
    width = counts.shape[1] + 1
    held = np.append(np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr)) * width + counts.indices, 2**62)

    def has(image: Ints, row: Ints) -> Flags:
        codes = image * width + row
        return np.asarray(held[np.searchsorted(held, codes)] == codes)

    fit = ~has(images[word], links.rows[links.targets[chosen]])
    fit &= in_prose[word] | (links.sorts[chosen] != GUESS_IN_PROSE)
    fit &= (found.modifier[owners[word]] < limits.most_as_modifier) | (links.sorts[chosen] != BY_DICTIONARY)
    chosen, word = chosen[fit], word[fit]
    images, targets = images[word], links.targets[chosen]
    features: Features = {"weight": verdicts.weights[owners[word]]}
    if links.meanings[0].size:
        guessed = np.flatnonzero(links.sorts[chosen] != BY_DICTIONARY)
        features["meaning"] = pair_cosines(vectors, images, Quantised(*links.meanings), targets)
        features["like_its_own"], features["rivals"] = np.zeros((2, len(chosen)), np.float32)
        guessing, guesses = images[guessed], targets[guessed]
        features["like_its_own"][guessed] = pair_cosines(vectors, guessing, Quantised(*links.centroids), guesses)
        rivals = links.rivals[guesses]
        features["rivals"][guessed] = np.log1p((has(guessing[:, None], rivals) & (rivals != NO_RIVAL)).sum(axis=1))
    return Checks(images, chosen, features)


def _standing_words(reading: Reading, verdicts: Verdicts, kinds: Floats) -> tuple[Ints, Ints]:
    """The candidate and the row of each known word, and of each phrase's or compound's head. Mount Hood is no hood."""
    found, parts, table = reading.candidates, reading.candidates.parts, reading.table
    is_head = (parts.shares == 1) & (table.traits[found.tokens[parts.owners], NAME] == 0)
    compounds, heads = compound_heads(reading)
    # A Schäferhund is an animal as surely as a Hund is. But a Kinderwagen is no car, although a Wagen may be.
    is_living = np.isin(np.append(kinds, Kind.ABSTRACT)[reading.row_of_key[heads]], _LIVING)
    compounds, heads = compounds[is_living], heads[is_living]
    owners = np.concatenate([np.arange(len(found.keys)), parts.owners[is_head], compounds])
    rows = reading.row_of_key[np.concatenate([found.keys, table.columns["key"][parts.tokens[is_head]], heads])]
    stands = np.isin(verdicts.reasons, (Reason.NONE, Reason.CUT))
    stands[verdicts.refuted()] = False  # a corn dog is no animal either
    fit = (rows >= 0) & stands[owners]
    return owners[fit], rows[fit]


def compound_heads(reading: Reading) -> tuple[Ints, Ints]:
    """The candidates that are compounds written as one word, and the keys of their heads: a Dorfkirche is a Kirche."""
    found, table = reading.candidates, reading.table
    heads = table.columns["head"][found.tokens]
    at = np.flatnonzero((heads != found.keys) & (table.columns["flags"][found.tokens] & COMPOUND > 0))
    return at, heads[at]
