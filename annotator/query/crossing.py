"""Reads a query's word in English, the language in which the words of all others meet."""

from collections.abc import Sequence

from annotator.text import wordnet
from annotator.text.lemmas import Spelling
from annotator.text.tokens import fold
from annotator.text.translations import Translation, translate


def english_lemma(words: Sequence[str]) -> str:
    """The key of a word or compound in the English dictionary, however another language reads it; or none."""
    forms = wordnet.forms()
    spaced = " ".join(forms.get(word, word) for word in map(fold, words))
    return forms.get(spaced, "") if len(words) > 1 else spaced * (spaced in wordnet.words())


def in_english(words: Sequence[str], spelling: Spelling) -> Translation:
    """For a word or phrase that is no term. The collection's language has the first say, then English."""
    english = english_lemma(words)
    if len(words) > 1:
        return Translation(english, bool(english))
    word = words[0].lower()
    if not word.isalpha() or (word in spelling.keys and not spelling.other_language and not english):
        return Translation()
    lemma, _, analysis = spelling.read(word)
    language = analysis.language if analysis and analysis.is_known and analysis.language != "en" else ""
    own = translate(lemma, language) if language else Translation()
    if own.is_sure or own.is_identity or not (facts := wordnet.facts_of(english)):
        return own if language else translate(word)
    return own if language and not facts.familiar else Translation(english, True, wordnet.is_identity(facts))
