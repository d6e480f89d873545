"""Files images in a view's classes by their nearest anchors."""

import io
from typing import Any

import numpy as np
from msgspec import Struct, msgpack
from scipy import sparse

from annotator.keywords.annotate import Annotated
from annotator.model.word_model import WordModel
from taxonomy.arrays import Floats, Ints, batches, best_columns
from taxonomy.classify.anchors import Anchors
from taxonomy.classify.selection import Selector
from taxonomy.classify.topics import Profiles
from taxonomy.features.ngrams import GramSpace
from taxonomy.features.space import Space, weigh
from taxonomy.filing import Filing
from taxonomy.view import View

MOST_CLASSES = 3
_NEIGHBOURS, _PAPER_NEIGHBOURS = 5, 10
_SHARPNESS = 8  # the nearest anchor all but decides; the paper's vote is a plain sum
_RUNNER_UP = 0.7  # of the first class's score
_ARRAY, _SPARSE = 1, 2


class Filer(Struct):
    """The half of a view that only filing needs. It belongs to one word model."""

    space: Space | GramSpace
    anchors: Anchors
    owners: list[str]  # each anchor's class, before any edit
    selector: Selector
    profiles: Profiles | None = None

    def file(self, view: View, model: WordModel, annotated: Annotated) -> list[Filing]:
        """An image's filing does not depend on the others."""
        weighted = weigh(model, annotated.counts)
        ids = sorted({view.get(owner).id for owner in set(self.owners) if view.is_shown(owner)})
        numbers = {id: number for number, id in enumerate(ids)}
        class_of = np.array([numbers.get(view.merged.get(owner, owner), -1) for owner in self.owners], np.int64)
        if not ids:
            return [Filing([], []) for _ in annotated.levels]
        is_paper = isinstance(self.space, GramSpace)
        classes: list[list[tuple[str, float]]] = []
        nearest = np.full(weighted.shape[0], -1)
        for rows in batches(weighted.shape[0], self.anchors.vectors.shape[1]):
            part = weighted[rows]
            vectors = self.space.project(model, part)
            found, scores = self.anchors.nearest(vectors, part, _PAPER_NEIGHBOURS if is_paper else _NEIGHBOURS)
            classes += _vote(class_of[found], scores, ids, 1 if is_paper else _SHARPNESS)
            nearest[rows] = np.where((scores[:, 0] > 0) & (class_of[found[:, 0]] >= 0), found[:, 0], -1)
        allowed = class_of[self.selector.anchors] >= 0
        suggested = self.selector.suggest(annotated, weighted, nearest, allowed)
        return list(map(Filing, classes, suggested))

    def to_bytes(self) -> bytes:
        return msgpack.encode(self, enc_hook=_pack)

    @staticmethod
    def from_bytes(data: bytes) -> "Filer":
        return msgpack.decode(data, type=Filer, ext_hook=_unpack, dec_hook=lambda _, unpacked: unpacked)


def _vote(classes: Ints, scores: Floats, ids: list[str], sharpness: int) -> list[list[tuple[str, float]]]:
    """A hidden class, numbered -1, competes like any other, so that its images are not forced on the next best."""
    same = classes[:, :, None] == classes[:, None, :]
    votes = (same * scores[:, None, :].astype(np.float64) ** sharpness).sum(axis=2) ** (1 / sharpness)
    votes[np.tril(same, -1).any(axis=2)] = 0
    places, votes = best_columns(votes, MOST_CLASSES)
    chosen = np.take_along_axis(classes, places, axis=1)
    chosen[(votes <= 0) | (votes < _RUNNER_UP * votes[:, :1])] = -1
    shown = np.maximum(np.tanh(votes.astype(np.float64)).round(3), 0.001)
    return [
        [(ids[number], score) for number, score in zip(numbers, values, strict=True) if number >= 0]
        for numbers, values in zip(chosen.tolist(), shown.tolist(), strict=True)
    ]


def _pack(array: Any) -> msgpack.Ext:
    if sparse.issparse(array):
        return msgpack.Ext(
            _SPARSE, msgpack.encode((array.shape, array.data, array.indices, array.indptr), enc_hook=_pack)
        )
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return msgpack.Ext(_ARRAY, stream.getvalue())


def _unpack(code: int, data: memoryview) -> Any:
    if code == _SPARSE:
        shape, *parts = msgpack.decode(data, ext_hook=_unpack)
        return sparse.csr_array(tuple(parts), shape=tuple(shape))
    return np.load(io.BytesIO(data), allow_pickle=False)
