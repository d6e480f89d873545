"""From a batch's candidates to a verdict on each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from xxhash import xxh3_64_intdigest

from annotator.evidence import fitted_weights, mention_features, open_contest, sigmoid, weigh, word_features
from annotator.graph import cut_images
from annotator.junk import Reason
from annotator.model import Reading, WordModel
from annotator.stream import Floats, Ints

# What sort of word is worth keeping, on the scale of `shown`. Labels cover only a few nouns, so these are judgement.
WORTH = {"bias": -1.2, "noun": 1.2, "visible": 0.5, "name": 0.4, "part": -0.2}
STRONGEST_PULL = 2.0
VOUCHED_SCORE = 0.9
DROPPED_WEIGHT = 0.8


@dataclass(frozen=True)
class Verdicts:
    """An item a candidate."""

    reasons: Ints  # 0 for a keyword
    scores: Floats  # its rank among keywords, from 0 to 1
    weights: Floats  # how well its image answers a search for it, from 0 to 1
    clusters: Ints  # from 1; 0 if it took no part in the cut
    graphs: Floats  # an item an image

    @cached_property
    def shown_scores(self) -> np.ndarray:
        """As users see them."""
        return np.where(self.scores > 0, self.scores.astype(np.float64).round(3).clip(0.001), 0.0)


def refine(model: WordModel, reading: Reading, cut: bool = True) -> Verdicts:
    found, contest = reading.candidates, open_contest(model, reading)
    chosen, images = contest.chosen, found.images[contest.chosen]
    if model.settings.method == "paper":
        pulls = None
        score = weight = found.counts[chosen] / (found.counts[chosen] + 1)
    else:
        shown = weigh(mention_features(model, reading, contest), fitted_weights()["shown"])
        words = word_features(model, contest)
        score, weight = sigmoid(weigh(words | {"shown": shown}, fitted_weights()["subject"])), sigmoid(shown)
        pulls = (shown + weigh(words, WORTH)).clip(-STRONGEST_PULL, STRONGEST_PULL)

    ids = (image.id.encode(errors="replace") for image in reading.images)
    result = cut_images(contest.starts, contest.alike, pulls, np.fromiter(map(xxh3_64_intdigest, ids), np.uint64))
    kept = result.kept | (not cut)
    if pulls is not None:
        # Whatever else is cut, an image keeps its best word.
        kept[np.lexsort((-score, images))[contest.starts[:-1][np.diff(contest.starts) > 0]]] = True

    reasons, clusters = found.reasons.copy(), np.zeros(len(found.reasons), np.int64)
    scores = np.where(reasons == 0, np.float32(VOUCHED_SCORE), np.float32(0))
    weights = scores.copy()
    reasons[chosen], clusters[chosen] = np.where(kept, Reason.NONE, Reason.CUT), result.clusters
    scores[chosen], weights[chosen] = score, np.where(kept, weight, weight * DROPPED_WEIGHT)
    return Verdicts(reasons, scores, weights, clusters, result.graphs)


def texts_of(model: WordModel, reading: Reading, candidates: Ints) -> list[str]:
    """As the whole collection spells them, or else as written here; trusted tags always as written."""
    found, tokens, terms = reading.candidates, reading.reader.tokens, model.terms
    rows = np.where(found.vouched[candidates], -1, reading.row_of_key[found.keys[candidates]])
    pairs = zip(rows.tolist(), found.tokens[candidates].tolist(), strict=True)
    return [terms[row] if row >= 0 else tokens[token].text for row, token in pairs]
