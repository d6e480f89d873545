"""Reads a query's word in English, the language in which the words of all others meet."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from annotator.text import wordnet
from annotator.text.lemmas import Spelling
from annotator.text.tokens import fold
from annotator.text.translations import Translation, translate

STRAY_SHARE = 0.15  # of the images of an English word's translation, that may have a word spelt like it


@dataclass(frozen=True)
class Crossing:
    """The parts of a lexicon that lead from one language to another."""

    spelling: Spelling
    rows: Mapping[str, int]
    frequency: Sequence[int]
    counterparts: Mapping[str, str]
    key_by_counterpart: Mapping[str, str]
    identities: Container[str]

    def translate(self, words: Sequence[str], key: str) -> tuple[Translation, tuple[str, ...]]:
        """A word or phrase in English, and the collection's keys for it in other languages than its own."""
        typed = "".join(words).lower()
        if key not in self.rows:
            found = _in_english(words, self.spelling)
        elif typed in self.key_by_counterpart and self._is_stray(key, self.key_by_counterpart[typed]):
            found = Translation(typed, True)  # one "Train" among German captions does not make the word German
        elif english := self.counterparts.get(key):
            return Translation(english, True), (english,) * (english in self.rows)
        else:
            found = Translation(key, True, key in self.identities)
        if not found.is_sure or found.is_identity:
            return found, ()
        own = found.english * (found.english in self.rows), self.key_by_counterpart.get(found.english)
        return found, tuple(other for other in own if other and other != key)

    def _is_stray(self, key: str, beside: str) -> bool:
        return self.frequency[self.rows[key]] <= STRAY_SHARE * self.frequency[self.rows[beside]]


def english_lemma(words: Sequence[str]) -> str:
    """The key of a word or compound in the English dictionary, however another language reads it; or none."""
    forms = wordnet.forms()
    spaced = " ".join(forms.get(word, word) for word in map(fold, words))
    return forms.get(spaced, "") if len(words) > 1 else spaced * (spaced in wordnet.words())


def _in_english(words: Sequence[str], spelling: Spelling) -> Translation:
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
