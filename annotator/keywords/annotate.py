"""Images to keywords and search weights, given a fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_matrix, vstack
from scipy.special import expit, logit

from annotator.arrays import Floats, Ints, best_first, stable_order
from annotator.keywords.implied import compound_heads, implied_words
from annotator.keywords.seen import SeenWord, add_seen_words
from annotator.keywords.select import Verdicts, select_keywords, terms_of
from annotator.model.context import pair_cosines
from annotator.model.reading import Reading
from annotator.model.vectors import Quantised, quantise
from annotator.model.word_model import WordModel
from annotator.query.levels import TOP_LEVEL, implied_key
from annotator.text.words import BREAK_TOKEN
from annotator.texts import TEXT_FIELDS, Described

Item = TypeVar("Item")


@dataclass(frozen=True)
class Annotated:
    """An item, or a row, an image."""

    model: WordModel
    keywords: list[list[tuple[str, float]]]  # best first
    words: list[str]  # keys in reading order, for phrases
    levels: list[dict[str, int]]  # every key of its text but stop words, and those that it implies, with their weights
    counts: csr_matrix
    placeholders: list[list[str]]  # the fields that have words, but none that describes the image
    seen: list[list[SeenWord]]  # what its picture surely shows, the surest first
    refuted: list[list[str]]  # the keys of its text that its picture speaks against, and that were cut

    def evidence_for_filing(self) -> list[dict[str, int]]:
        """The levels without the refuted keys. A search for "dog" may list a corn dog; Dogs must not hold it."""
        pairs = zip(self.levels, self.refuted, strict=True)
        return [{key: own[key] for key in own if key not in refuted} if refuted else own for own, refuted in pairs]


def annotate(model: WordModel, images: Sequence[Described], *, cut: bool = True) -> Annotated:
    """Each image's keywords and weights, whatever the other images. Without `cut`, all that is not junk is kept."""
    keywords, words, levels, counts, placeholders = [], [], [], [], []
    seen: list[list[SeenWord]] = []
    refuted: list[list[str]] = []
    for reading in model.read(images):
        verdicts = select_keywords(model, reading, cut)
        keywords += _keywords(model, reading, verdicts)
        words += _words(reading)
        placeholders += _placeholders(reading)
        counts.append(model.count_read(reading))
        own = _levels(model, reading, verdicts, counts[-1])
        if verdicts.viewing:
            standing = _without_refuted(counts[-1], reading, verdicts)
            shown, counts[-1] = add_seen_words(model, verdicts.viewing, own, standing)
        seen += shown if verdicts.viewing else [[]] * len(own)
        refuted += _refuted(reading, verdicts) if verdicts.viewing else [[]] * len(own)
        levels += own
    return Annotated(model, keywords, words, levels, vstack(counts, "csr"), placeholders, seen, refuted)


def _by_image(items: list[Item], images: Ints, size: int) -> list[list[Item]]:
    return [items[start:end] for start, end in pairwise(np.searchsorted(images, np.arange(size + 1)).tolist())]


def _keywords(model: WordModel, reading: Reading, verdicts: Verdicts) -> list[list[tuple[str, float]]]:
    found = reading.candidates
    kept = np.flatnonzero(verdicts.reasons == 0)
    kept = kept[best_first(found.images[kept], verdicts.scores[kept])]
    scores = verdicts.scores[kept].tolist()
    return _by_image(list(zip(terms_of(model, reading, kept), scores, strict=True)), found.images[kept], found.size)


def _refuted(reading: Reading, verdicts: Verdicts) -> list[list[str]]:
    found, at = reading.candidates, verdicts.refuted()
    return _by_image([reading.table.keys[key] for key in found.keys[at].tolist()], found.images[at], found.size)


def _without_refuted(counts: csr_matrix, reading: Reading, verdicts: Verdicts) -> csr_matrix:
    """Counts choose an image's topic, so a refuted word among them would still file it."""
    found, at = reading.candidates, verdicts.refuted()
    rows = reading.row_of_key[found.keys[at]]
    images, rows = found.images[at][rows >= 0], rows[rows >= 0]
    return counts - counts.multiply(csr_matrix((np.ones(len(rows), bool), (images, rows)), counts.shape))


def _words(reading: Reading) -> list[str]:
    stream = reading.stream
    is_break = stream.tokens == BREAK_TOKEN
    # A break is worth storing only before more words of the same image.
    needless = is_break & (np.append(is_break[1:], True) | (np.diff(stream.images, append=-1) != 0))
    keys = list(map(reading.table.sequences.__getitem__, stream.tokens[~needless].tolist()))
    return list(map(" ".join, _by_image(keys, stream.images[~needless], stream.size)))


def _levels(model: WordModel, reading: Reading, verdicts: Verdicts, counts: csr_matrix) -> list[dict[str, int]]:
    found, parts, table = reading.candidates, reading.candidates.parts, reading.table
    vectors = quantise(model.embed_centred(counts))
    implying, targets, chances = implied_words(model, reading, verdicts, counts, vectors)
    own = _by_typicality(model, reading, verdicts.weights, vectors)
    compounds, heads = compound_heads(reading)
    images = np.concatenate([found.images, found.images[parts.owners], implying, found.images[compounds]])
    numbers = np.concatenate([found.keys, table.columns["key"][parts.tokens]])
    keys = [*map(table.keys.__getitem__, numbers.tolist()), *map(model.implied_keys.__getitem__, targets.tolist())]
    keys += [implied_key(table.keys[head]) for head in heads.tolist()]
    weights = np.concatenate([own, own[parts.owners] * parts.shares, chances, own[compounds]])
    levels = np.rint(weights * TOP_LEVEL).clip(1, TOP_LEVEL).astype(np.int64)
    # Of a key's levels, the last and highest is the one that its dict keeps.
    order = stable_order(images * (TOP_LEVEL + 1) + levels)
    texts = _by_image(list(map(keys.__getitem__, order.tolist())), images[order], found.size)
    return list(map(dict, map(zip, texts, _by_image(levels[order].tolist(), images[order], found.size))))


def _by_typicality(model: WordModel, reading: Reading, weights: Floats, vectors: Quantised) -> Floats:
    """A word weighs more in an image that is like the word's other images, where the model has their centroid."""
    found, centroids, limits = reading.candidates, Quantised(*model.links.centroids), model.parameters.cut
    targets = model.centroid_of_row[reading.row_of_key[found.keys]]
    at, weights = np.flatnonzero(targets >= 0), weights.copy()
    cosines = pair_cosines(vectors, found.images[at], centroids, targets[at])
    weights[at] = expit(logit(weights[at]) + limits.typicality_slope * (cosines - limits.usual_typicality))
    return weights


def _placeholders(reading: Reading) -> list[list[str]]:
    found = reading.candidates
    empty, telling = np.zeros((2, found.size), np.int64)
    np.bitwise_or.at(empty, found.images, found.empty_fields)
    np.bitwise_or.at(telling, found.images, found.telling_fields)
    return list(map(_field_names, (empty & ~telling).tolist()))


@cache
def _field_names(bits: int) -> list[str]:
    return [name for bit, name in enumerate(TEXT_FIELDS) if bits >> bit & 1]
