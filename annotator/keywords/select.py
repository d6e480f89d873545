"""From a batch's candidates to a verdict on each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from annotator.arrays import Floats, Ints, best_first
from annotator.candidates.phrase_filter import hash_texts
from annotator.keywords import features
from annotator.keywords.cluster_graph import cut_images
from annotator.keywords.features import mention_features, shown_evidence, subject_evidence, weigh, word_features
from annotator.model.context import find_context
from annotator.model.reading import Reading
from annotator.model.word_model import WordModel
from annotator.parameters import Cut
from annotator.text.junk import Reason

# What sort of word is worth keeping, on the scale of `shown`. Labels cover only a few nouns, so these are judgement.
WORTH = {"bias": -0.45, "noun": 1.2, "visible": 0.3, "name": 0.5, "tags": -0.35, "vague": -0.8, "modifier": 0.8}
# Softened, so that scores and the few levels of search weight still tell good from better.
SCORE = {"bias": 0.8, "subject": 0.5, "repeat": -1.2}
SEARCH_WEIGHT = {"bias": 0.5, "shown": 0.8, "size": -0.2}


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


def select_keywords(model: WordModel, reading: Reading, cut: bool = True) -> Verdicts:
    """Scores a batch's candidates, and keeps or drops each."""
    found, context = reading.candidates, find_context(model, reading)
    chosen, images, limits = context.chosen, found.images[context.chosen], model.parameters.cut
    if not limits.anchored:
        pulls = np.zeros(len(chosen), np.float32)
        score = weight = found.counts[chosen] / (found.counts[chosen] + 1)
    else:
        mention, words = mention_features(model, reading, context), word_features(model, context)
        shown = shown_evidence(mention, features.fitted_weights())
        subject = subject_evidence(mention, words, shown, features.fitted_weights())
        values = {"shown": shown, "subject": subject} | mention | words
        values["repeat"] = features.repeats(reading, context, subject)
        score, weight = expit(weigh(values, SCORE)), expit(weigh(values, SEARCH_WEIGHT))
        pulls = shown + weigh(values, WORTH) + np.float32(limits.prose_bonus) * (mention["tag"] == 0)
        pulls = _lifted(pulls, images, context.starts, limits).clip(-limits.strongest_pull, limits.strongest_pull)

    result = cut_images(context.starts, context.alike, pulls, hash_texts(image.id for image in reading.images), limits)
    kept = result.kept | (not cut)
    # An image whose words are all cut keeps the best of them.
    best = best_first(images, score)[context.starts[:-1][np.diff(context.starts) > 0]]
    kept[best] |= np.bincount(images, kept)[images[best]] == 0

    reasons, clusters = found.reasons.copy(), np.zeros(len(found.reasons), np.int64)
    scores = np.where(reasons == 0, np.float32(limits.vouched_score), np.float32(0))
    weights = scores.copy()
    reasons[chosen], clusters[chosen] = np.where(kept, Reason.NONE, Reason.CUT), result.clusters
    scores[chosen], weights[chosen] = score, np.where(kept, weight, weight * limits.dropped_weight)
    return Verdicts(reasons, scores, weights, clusters, result.graphs)


def _lifted(pulls: Floats, images: Ints, starts: Ints, limits: Cut) -> Floats:
    """A long list of tags speaks against each of them, but its best are still this image's keywords."""
    ranked = pulls[best_first(images, pulls)]
    sizes = np.diff(starts)
    fewest = np.minimum(sizes, limits.fewest_kept + (limits.least_kept_share * sizes).astype(np.int64))
    marginal = ranked[(starts[:-1] + fewest - 1)[images]]
    return np.asarray(pulls + np.maximum(0, np.float32(limits.least_pull) - marginal))


def terms_of(model: WordModel, reading: Reading, candidates: Ints) -> list[str]:
    """As the whole collection spells them, or else as written here; trusted tags always as written."""
    found, tokens, terms = reading.candidates, reading.table.tokens, model.terms
    rows = np.where(found.vouched[candidates], -1, reading.row_of_key[found.keys[candidates]])
    pairs = zip(rows.tolist(), found.tokens[candidates].tolist(), strict=True)
    return [terms[row] if row >= 0 else tokens[token].text for row, token in pairs]
