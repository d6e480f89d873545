"""From a batch's candidates to a verdict on each."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from annotator.arrays import Flags, Floats, Hashes, Ints, best_first, rank_within
from annotator.candidates.phrase_filter import hash_texts
from annotator.keywords.cluster_graph import Sides, cut_images
from annotator.keywords.edges import edge_features, from_dropped, word_pairs
from annotator.keywords.features import head_groups, mention_features, repeats, shown_evidence, word_features
from annotator.model.context import Context, find_context
from annotator.model.linear import Features, Weights, fitted_weights, weigh
from annotator.model.reading import Reading
from annotator.model.word_model import WordModel
from annotator.text.junk import Reason
from annotator.text.words import NAME
from annotator.vision.recognising import Viewing

KEPT_FROM = 0.5  # the least score of a keyword; every other word scores less
_STEP = 0.001  # scores are shown to three decimals


@dataclass(frozen=True)
class Judged:
    """What a method makes of the candidates that go to the cut. Arrays have an item for each; numbers run to 1."""

    sides: Sides
    merits: np.ndarray  # its rank among the words on its side
    weights: np.ndarray  # how well its image answers a search for it
    features: Features


@dataclass(frozen=True)
class Verdicts:
    """Arrays have an item for each candidate."""

    reasons: Ints  # 0 for a keyword
    scores: np.ndarray  # as users see them
    weights: Floats
    chosen: Ints  # those that went to the cut
    judged: Judged
    viewing: Viewing | None

    def refuted(self) -> Ints:
        """The candidates that were cut, and that their pictures speak against."""
        return self.chosen[np.flatnonzero(self.judged.features.get("refuted", False))]


def select_keywords(model: WordModel, reading: Reading, cut: bool = True, weights: Weights | None = None) -> Verdicts:
    """Scores a batch's candidates, and keeps or drops each. `weights` replace the shipped ones."""
    found, context, limits = reading.candidates, find_context(model, reading), model.parameters.cut
    chosen, seeds = context.chosen, hash_texts(image.id for image in reading.images)
    viewing = Viewing.of(model.sight, reading.images, model.parameters.seeing)
    if limits.anchored:
        pictured = _by_picture(viewing, reading, context)
        judged = _by_evidence(model, reading, context, pictured, seeds, weights or fitted_weights(), cut)
    else:
        merits, nothing = found.counts[chosen] / (found.counts[chosen] + 1), np.zeros(len(chosen), np.float32)
        sides = cut_images(context.starts, context.alike, context.alike, nothing, seeds, limits)
        kept = sides.kept | (_ranks(found.images[chosen], merits + sides.kept) == 0) | (not cut)
        judged = Judged(sides._replace(kept=kept), merits, merits, {})
    kept = judged.sides.kept

    reasons = found.reasons.copy()
    scores = np.where(reasons == 0, limits.vouched_score, 0.0)
    search_weights = scores.astype(np.float32)
    reasons[chosen] = np.where(kept, Reason.NONE, Reason.CUT)
    scores[chosen] = kept * KEPT_FROM + (KEPT_FROM * judged.merits).clip(_STEP, KEPT_FROM - _STEP)
    search_weights[chosen] = np.where(kept, judged.weights, judged.weights * limits.dropped_weight)
    return Verdicts(reasons, scores.round(3), search_weights, chosen, judged, viewing)


def _by_picture(viewing: Viewing | None, reading: Reading, context: Context) -> Floats:
    """What each candidate's picture says for it. It says nothing of a name: Mount Hood need show no hood."""
    found, chosen = reading.candidates, context.chosen
    if viewing is None:
        return np.zeros(len(chosen), np.float32)
    keys = list(map(reading.table.keys.__getitem__, found.keys[chosen].tolist()))
    return np.asarray(viewing.evidence(found.images[chosen], keys) * (context.traits[:, NAME] == 0))


def _by_evidence(
    model: WordModel, reading: Reading, context: Context, pictured: Floats, seeds: Hashes, weights: Weights, cut: bool
) -> Judged:
    limits, images = model.parameters.cut, reading.candidates.images[context.chosen]
    features = mention_features(model, reading, context) | word_features(model, context)
    features["shown"] = shown = shown_evidence(features, weights)
    groups, subject = head_groups(reading, context), weigh(features, weights["subject"])
    features["repeat"] = repeats(groups, subject)
    features["vague"] *= 1 - features["tag"]  # a tag was chosen, however wide it is
    # Labels cover only nouns that can be seen, so what the other sorts of word cost is not fitted.
    costs = {"no_noun": limits.no_noun_cost, "unseen": limits.unseen_cost, "vague": limits.vague_cost}
    features["cost"] = cost = weigh(features, costs)
    above = shown - np.where(features["tag"], weights["tag"]["threshold"], weights["prose"]["threshold"])
    features["pictured"] = pictured
    features["pull"] = pulls = np.minimum(above, limits.strongest_pull) - cost + pictured

    first, second = word_pairs(context.starts)
    bonds = weigh(edge_features(context, first, second, groups, model.parameters.context), weights["edges"])
    # A cut's edges gain when their ends part. Moving each bond's other half to the anchor makes the two agree.
    anchor_edges = (pulls - np.bincount(first, bonds, len(pulls)) / 2).astype(np.float32)
    sides = cut_images(context.starts, context.alike, bonds / np.float32(2), anchor_edges, seeds, limits)
    features["margin"] = margins = pulls - from_dropped(bonds, first, second, sides.kept)

    # However much its text speaks against them, an image keeps its best few nouns, or else its one best word.
    is_noun = cost < limits.most_cost_of_noun
    ranks = _ranks(images, expit(margins) + is_noun + 2 * sides.kept)
    features["spared"] = ~sides.kept & (ranks < np.where(is_noun, limits.fewest_kept, 1)) & (pictured >= 0)
    kept: Flags = sides.kept | features["spared"] | (not cut)
    features["refuted"] = ~kept & (pictured < 0)
    rank_scores = expit(limits.score_slope * (subject - limits.repeat_cost * features["repeat"]) + limits.score_shift)
    search = {"bias": limits.search_shift, "shown": limits.search_slope, "pictured": limits.picture_slope}
    merits = np.where(kept, rank_scores, 2 * expit(np.minimum(margins, 0)))
    return Judged(sides._replace(kept=kept), merits, expit(weigh(features, search)), features)


def _ranks(images: Ints, scores: np.ndarray) -> Ints:
    ranks = np.empty(len(images), np.int64)
    ranks[best_first(images, scores)] = rank_within(images)
    return ranks


def terms_of(model: WordModel, reading: Reading, candidates: Ints) -> list[str]:
    """As the whole collection spells them, or else as written here; trusted tags always as written."""
    found, tokens, terms = reading.candidates, reading.table.tokens, model.terms
    rows = np.where(found.vouched[candidates], -1, reading.row_of_key[found.keys[candidates]])
    pairs = zip(rows.tolist(), found.tokens[candidates].tolist(), strict=True)
    return [terms[row] if row >= 0 else tokens[token].text for row, token in pairs]
