"""Finds the English word that a word of another language means, among a multilingual encoder's vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix

from annotator.arrays import Flags, Floats, Ints
from annotator.model.encoder import Encoder
from annotator.model.multilingual.pivot import Pivot
from annotator.model.vectors import unit_rows
from annotator.parameters import Counterparts
from annotator.text import wordnet
from annotator.text.languages import compound_parts, in_a_phrase, is_noun_in
from annotator.text.tokens import fold
from annotator.text.wordnet import Facts, Kind

_BLOCK = 256  # words at a time, to bound memory


class Match(NamedTuple):
    key: str  # of the best English word; empty if none will do
    cosine: float
    is_sure: bool
    is_identity: bool  # it may say who a person is, and then it has no `key`
    nearest: list[Facts]  # familiar words, which tell what sort of word it is even where none is sure
    as_near: tuple[str, ...] = ()  # the keys of other English words that are as sure: "boat" beside "ship"


class _Candidate(NamedTuple):
    key: str
    facts: Facts
    cosine: float
    is_fit: bool  # no other word, and no part of this one, is much nearer to it


def match_words(
    words: Sequence[str], vectors: Floats, language: str, encoder: Encoder, pivot: Pivot, limits: Counterparts
) -> list[Match]:
    """A match for each lemma of a language. `vectors` are unit rows, less the pivot's mean."""
    facts = [own for key in pivot.keys if (own := wordnet.facts_of(key))]
    familiar = np.array([own.familiar for own in facts], np.float32)
    priors = limits.familiar_bonus * familiar - limits.unfamiliar_cost * (familiar == 0)
    english = unit_rows(pivot.vectors - pivot.mean)
    nearest, cosines, best_of_any = _nearest(vectors, english, priors, limits.candidates)
    fit = cosines >= best_of_any[nearest] - limits.mutual_margin
    fit &= ~_by_modifier(words, language, encoder, pivot, english, nearest, cosines - limits.modifier_margin)

    return [
        _choose(
            word,
            language,
            [_Candidate(pivot.keys[at], facts[at], *rest) for at, *rest in zip(*own, strict=True)],
            limits,
        )
        for word, *own in zip(words, nearest.tolist(), cosines.tolist(), fit.tolist(), strict=True)
    ]


def _choose(word: str, language: str, candidates: list[_Candidate], limits: Counterparts) -> Match:
    near = [each for each in candidates if _may_mean(word, each, limits)]
    familiar = [each.facts for each in near if each.facts.familiar and not each.facts.proper]
    top = max(each.cosine for each in candidates)
    least = max(limits.sure_cosine, top - limits.rival_margin)
    if any(each.cosine >= least and each.facts.familiar and wordnet.is_identity(each.facts) for each in near):
        return Match("", top, False, True, familiar)
    is_noun = is_noun_in(word, language)
    fewest, most = limits.least_noun * bool(is_noun), limits.most_noun if is_noun is False else 1
    best = next((each for each in near if each.is_fit and fewest <= each.facts.noun <= most), None)
    if best is None or wordnet.is_identity(best.facts):
        return Match("", top, False, False, familiar)
    may_be_false_friend = _starts_alike(word, best.facts, limits) and len(word) <= limits.longest_false_friend
    least = limits.doubtful_cosine if may_be_false_friend else limits.sure_cosine
    # A goat that the encoder hardly knows is about as near to a sheep as to a cow.
    rivals = (each for each in near if each.cosine > best.cosine - limits.rival_margin and each.key not in best.key)
    is_torn = best.cosine < limits.doubtful_cosine and any(wordnet.are_siblings(best.key, each.key) for each in rivals)
    is_sure = not is_torn and best.cosine >= max(least, top - limits.most_behind * (not _is_rare(best.facts)))
    least = max(limits.sure_cosine, best.cosine - limits.as_near_margin)
    others = (each for each in near if each is not best and each.is_fit and each.facts.kind == best.facts.kind)
    as_near = tuple(each.key for each in others if each.cosine >= least and _has_many_names(each.facts))
    return Match(best.key, best.cosine, is_sure, False, familiar, as_near)


def _nearest(vectors: Floats, english: Floats, priors: Floats, count: int) -> tuple[Ints, Floats, Floats]:
    """Each word's best English words, best first, and their cosines; and each English word's best cosine."""
    nearest, cosines = np.zeros((len(vectors), count), np.int64), np.zeros((len(vectors), count), np.float32)
    best_of_any = np.zeros(len(english), np.float32)
    for start in range(0, len(vectors), _BLOCK):
        scores = vectors[start : start + _BLOCK] @ english.T
        np.maximum(best_of_any, scores.max(axis=0), out=best_of_any)
        scores += priors
        rows = np.arange(len(scores))
        for place in range(count):  # several times as fast as argpartition
            best = nearest[start + rows, place] = scores.argmax(axis=1)
            cosines[start + rows, place], scores[rows, best] = scores[rows, best] - priors[best], -np.inf
    return nearest, cosines, best_of_any


def _by_modifier(
    words: Sequence[str], language: str, encoder: Encoder, pivot: Pivot, english: Floats, nearest: Ints, least: Floats
) -> Flags:
    """Which candidates a compound's first part alone is as near to: a "Kaffeetasse" is no coffee."""
    modifiers = {at: parts[0] for at, word in enumerate(words) if (parts := compound_parts(word.lower(), language))}
    vectors = unit_rows(encoder.encode([in_a_phrase(word, language) for word in modifiers.values()]) - pivot.mean)
    found = np.zeros(nearest.shape, np.bool_)
    for at, vector in zip(modifiers, vectors, strict=True):
        found[at] = english[nearest[at]] @ vector >= least[at]
    return found


def _has_many_names(facts: Facts) -> bool:
    """Languages divide vessels and hills in their own ways. But a goat is a sheep in none, nor Ireland Dublin."""
    return Kind.VEHICLE <= facts.kind <= Kind.NATURE and not _is_rare(facts) and wordnet.is_plain_noun(facts)


def _is_rare(facts: Facts) -> bool:
    return facts.proper or not (facts.familiar or " " in facts.text)


def _starts_alike(word: str, facts: Facts, limits: Counterparts) -> bool:
    return Prefix.similarity(fold(word), facts.text) >= limits.shared_letters


def _may_mean(word: str, candidate: _Candidate, limits: Counterparts) -> bool:
    """An encoder reads a word that it does not know by its first letters, but "Kissen" is no kiss. Nor is it Andrew."""
    facts = candidate.facts
    if wordnet.is_identity(facts):
        return candidate.cosine >= limits.least_cosine
    if facts.proper and facts.kind not in (Kind.PLACE, Kind.NATURE):
        return False
    if candidate.cosine < (limits.doubtful_cosine if _is_rare(facts) else limits.least_cosine):
        return False
    is_cognate = Levenshtein.normalized_similarity(fold(word), facts.text) >= limits.cognate_likeness
    return is_cognate or not _starts_alike(word, facts, limits)
