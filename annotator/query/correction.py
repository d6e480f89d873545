"""Spelling correction from the collection's own words, by edit distance and frequency."""

import math

from annotator.query.lexicon import Lexicon
from annotator.text import wordnet
from annotator.text.lemmas import is_stop_word
from annotator.text.tokens import fold

SHORTEST_CORRECTED = 3
SHORTEST_WITH_TWO_EDITS = 6
# A candidate scores the logarithm of its frequency, less these. People seldom get the first letter wrong.
EDIT_COST, FIRST_LETTER_COST, NEW_LETTER_COST = 6.0, 4.0, 1.5


def corrections(lexicon: Lexicon, word: str, limit: int) -> list[str]:
    """The likeliest terms that a word was meant to be, best first. None for a familiar word, or the collection's."""
    wrong = fold(word)
    if len(wrong) < SHORTEST_CORRECTED or not word.isalpha() or is_stop_word(wrong):
        return []
    if word.lower() in lexicon.spelling.keys or lexicon.key_of(word) in lexicon.rows:
        return []
    if (facts := wordnet.facts_of(lexicon.key_of(word))) and facts.familiar:  # who types "horse" means no house
        return []

    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    rows = lexicon.listed_forms
    edits = 1 + (len(wrong) >= SHORTEST_WITH_TWO_EDITS)
    scores: dict[str, float] = {}
    for form, distance, _ in process.extract(wrong, rows.keys(), scorer=OSA.distance, score_cutoff=edits, limit=None):
        cost = EDIT_COST * distance + FIRST_LETTER_COST * (form[0] != wrong[0])
        score = math.log(lexicon.frequency[rows[form]]) - cost - NEW_LETTER_COST * len(set(form) ^ set(wrong))
        text = lexicon.terms[rows[form]] if form in lexicon.listed else form
        scores[text] = max(score, scores.get(text, score))
    return sorted(scores, key=lambda text: (-scores[text], text))[:limit]
