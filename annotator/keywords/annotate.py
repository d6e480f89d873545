"""Images to keywords and search weights, or to the workings behind them, given a fitted model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_matrix, vstack

from annotator.arrays import Ints, best_first, stable_order
from annotator.explanation import Candidate, Edge, Explanation
from annotator.keywords.select import Verdicts, select_keywords, terms_of
from annotator.model.reading import Reading
from annotator.model.word_model import WordModel
from annotator.query.levels import TOP_LEVEL
from annotator.text.junk import Reason
from annotator.text.words import BREAK_TOKEN
from annotator.texts import TEXT_FIELDS, Described

Item = TypeVar("Item")


@dataclass(frozen=True)
class Annotated:
    """An item, or a row, an image."""

    model: WordModel
    keywords: list[list[tuple[str, float]]]  # best first
    words: list[str]  # keys in reading order, for phrases
    levels: list[dict[str, int]]  # every key of its text but stop words, with its search weight
    counts: csr_matrix


def annotate(model: WordModel, images: Sequence[Described], *, cut: bool = True) -> Annotated:
    """Each image's keywords and weights, whatever the other images. Without `cut`, all that is not junk is kept."""
    keywords, words, levels, counts = [], [], [], []
    for reading in model.read(images):
        verdicts = select_keywords(model, reading, cut)
        keywords += _keywords(model, reading, verdicts)
        words += _words(reading)
        levels += _levels(reading, verdicts)
        counts.append(model.count_read(reading))
    return Annotated(model, keywords, words, levels, vstack(counts, "csr"))


def _by_image(items: list[Item], images: Ints, size: int) -> list[list[Item]]:
    return [items[start:end] for start, end in pairwise(np.searchsorted(images, np.arange(size + 1)).tolist())]


def _keywords(model: WordModel, reading: Reading, verdicts: Verdicts) -> list[list[tuple[str, float]]]:
    found = reading.candidates
    kept = np.flatnonzero(verdicts.reasons == 0)
    kept = kept[best_first(found.images[kept], verdicts.shown_scores[kept])]
    scores = verdicts.shown_scores[kept].tolist()
    return _by_image(list(zip(terms_of(model, reading, kept), scores, strict=True)), found.images[kept], found.size)


def _words(reading: Reading) -> list[str]:
    stream = reading.stream
    is_break = stream.tokens == BREAK_TOKEN
    # A break is worth storing only before more words of the same image.
    needless = is_break & (np.append(is_break[1:], True) | (np.diff(stream.images, append=-1) != 0))
    keys = list(map(reading.table.sequences.__getitem__, stream.tokens[~needless].tolist()))
    return list(map(" ".join, _by_image(keys, stream.images[~needless], stream.size)))


def _levels(reading: Reading, verdicts: Verdicts) -> list[dict[str, int]]:
    found, parts, table = reading.candidates, reading.candidates.parts, reading.table
    images = np.concatenate([found.images, found.images[parts.owners]])
    keys = np.concatenate([found.keys, table.columns["key"][parts.tokens]])
    weights = np.concatenate([verdicts.weights, verdicts.weights[parts.owners] * parts.shares])
    levels = np.rint(weights * TOP_LEVEL).clip(1, TOP_LEVEL).astype(np.int64)
    # Of a key's levels, the last and highest is the one that its dict keeps.
    order = stable_order(images * (TOP_LEVEL + 1) + levels)
    texts = _by_image(list(map(table.keys.__getitem__, keys[order].tolist())), images[order], found.size)
    return list(map(dict, map(zip, texts, _by_image(levels[order].tolist(), images[order], found.size))))


def explain(model: WordModel, image: Described) -> Explanation:
    return next(explain_all(model, [image]))


def explain_all(model: WordModel, images: Sequence[Described]) -> Iterator[Explanation]:
    for reading in model.read(images):
        found, verdicts = reading.candidates, select_keywords(model, reading)
        order = best_first(2 * found.images + (verdicts.reasons > 0), verdicts.shown_scores)
        candidates: list[list[Candidate]] = [[] for _ in range(found.size)]
        for at, term in zip(order.tolist(), terms_of(model, reading, order), strict=True):
            reason = Reason(verdicts.reasons[at])
            candidate = Candidate(
                term=term,
                fields=tuple(name for bit, name in enumerate(TEXT_FIELDS) if found.fields[at] >> bit & 1),
                count=round(float(found.counts[at]), 2),
                cluster=int(verdicts.clusters[at]) or None,
                side="dropped" if reason else "kept",
                score=float(verdicts.shown_scores[at]),
                reason=reason.text or ("protected or trusted" if found.vouched[at] else ""),
            )
            candidates[found.images[at]].append(candidate)
        for own, graph in zip(candidates, verdicts.graphs, strict=True):
            edges = [Edge(a, b, round(float(graph[a, b]), 3)) for a, b in np.argwhere(np.triu(graph)).tolist()]
            yield Explanation(model.settings.method, own, edges)
