"""The labelled points among which k-NN looks for an image's neighbours: terms, given classes or mined topics."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from taxonomy import arrays
from taxonomy.arrays import Floats, Ints, Sparse, entry_rows, with_values
from taxonomy.parameters import FilingParameters


class Anchors(Struct):
    vectors: Floats
    matches: Sparse  # words by anchors: the share of the anchor's own text that a word stands for; below 0 for a rival
    evidence: Sparse  # words by anchors: naive Bayes weights, learnt from the sample
    background: Floats  # the collection's themes: in a narrow view, an image much nearer to one of these fits no anchor
    fallbacks: Ints  # the anchors of parents, which take only what fits no child
    narrowness: float = 0.0  # from 0, for a view of the whole collection, to 1: how sure an image must be to enter

    @staticmethod
    def plain(vectors: Floats, words: int, evidence: Sparse | None = None, fallbacks: Sequence[int] = ()) -> "Anchors":
        """Anchors with no text of their own, over a vocabulary of so many `words`."""
        nothing = arrays.no_entries(words, len(vectors))
        evidence = nothing if evidence is None else evidence
        return Anchors(vectors, nothing, evidence, vectors[:0], np.array(fallbacks, np.int64))

    def nearest(self, vectors: Floats, weighted: Sparse, count: int, p: FilingParameters) -> tuple[Ints, Floats]:
        """Each image's nearest anchors and their scores. The score is 0 where the image does not fit."""
        count = min(count, len(self.vectors))
        found = np.zeros((weighted.shape[0], count), np.int64)
        scores = np.zeros(found.shape, np.float32)
        for rows in arrays.batches(len(found), len(self.vectors)):
            found[rows], scores[rows] = self._nearest(vectors[rows], weighted[rows], count, p)
        return found, scores

    def first(self, vectors: Floats, weighted: Sparse, p: FilingParameters) -> Ints:
        """Each image's best anchor, or -1."""
        found, scores = self.nearest(vectors, weighted, 1, p)
        return np.where(scores[:, 0] > 0, found[:, 0], -1) if found.size else np.full(len(found), -1)

    def _nearest(self, vectors: Floats, weighted: Sparse, count: int, p: FilingParameters) -> tuple[Ints, Floats]:
        fit = vectors @ self.vectors.T
        least = np.full(len(fit), p.min_fit + p.narrow_min_fit * self.narrowness**2, np.float32)
        if len(self.background):
            least = np.maximum(least, self.narrowness * (vectors @ self.background.T).max(axis=1))
        literal = np.zeros(fit.shape, bool)
        if self.matches.nnz:
            covered = arrays.presence(weighted) @ self.matches
            places = entry_rows(covered), covered.indices
            fit[places] += np.where(covered.data < 0, -1, p.literal_bonus * np.minimum(covered.data, 1) ** 2)
            literal[places] = covered.data > p.literal_share
        totals = (weighted @ self.evidence).toarray()
        totals += fit
        totals[:, self.fallbacks] *= p.fallback_factor
        found, scores = arrays.best_columns(totals, count)
        chosen = np.arange(len(found))[:, None], found
        return found, np.where((fit[chosen] >= least[:, None]) | literal[chosen], np.maximum(scores, p.min_score), 0)


def evidence_of(counts: Sparse, sizes: Floats, frequency: Floats, images: int, p: FilingParameters) -> Sparse:
    """Naive Bayes weights, words by anchors, from word counts less one image, so that none votes for itself."""
    counts = arrays.kept(counts, counts.data > 1)
    prior = ((sizes + 1) / (images + 1))[entry_rows(counts)]
    intercept, slope = p.lift_prior
    lift = (counts.data - 1) / prior / (intercept + slope * (frequency[counts.indices] + 2))
    return arrays.as_sparse(arrays.kept(with_values(counts, p.evidence_weight * np.log1p(lift)), lift > p.min_lift).T)
