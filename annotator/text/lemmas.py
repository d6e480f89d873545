"""From words to keys. Indexing and searching share this, so a query always meets the text's own keys."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from annotator.text import wordnet
from annotator.text.cjk import is_grammar, is_hangul, is_unspaced, korean_stem
from annotator.text.languages import is_semitic, is_stop_word_in, lemma_as_written, lemma_of, semitic_stem, stem_key
from annotator.text.tokens import BREAK, fold, split
from annotator.text.wordlists import STOP_MASKS, STOP_WORDS

LONGEST_PHRASE = 3
LONGEST_KEY = 100
_ALWAYS_STOP = STOP_WORDS["en"] | STOP_WORDS["zh"] | STOP_WORDS["ko"] | STOP_WORDS["ar"] | STOP_WORDS["he"]
# A trash can is a thing, although "can" alone is a stop word.
_OPEN_ENDS = _ALWAYS_STOP - {"can", "will", "mine"}
EVERYDAY = 0.4  # an English word this familiar is read as English in any collection


class Analysis(NamedTuple):
    lemma: str
    language: str
    is_known: bool = True


class Spelling(Struct):
    """A phrase's key is its words' keys run together, so "surf board" and "surfboard" are one thing."""

    languages: tuple[str, ...] = ("en",)  # the commonest first
    keys: dict[str, str] = {}  # of the collection's words, "" if unchanged; spares a search the dictionaries
    phrases: set[str] = set()  # the collection's own, as keys with spaces between
    glued: dict[str, str] = {}  # tags that are words run together, and those words
    aliases: dict[str, str] = {}  # the user's synonyms: a key, and the term that stands for its group
    stems: bool = False  # format 1 has lemmas for keys in every language
    writes_capitals: bool = False  # so that a German word without one is no noun

    @property
    def other_language(self) -> str:
        """The commonest but English, or none."""
        return next((language for language in self.languages if language != "en"), "")

    def key(self, word: str) -> str:
        known = self.keys.get(word.lower())
        return self.read(word)[1] if known is None else known or word.lower()

    def read(self, word: str) -> tuple[str, str, Analysis | None]:
        """A word's readable lemma and its key; and its analysis, if it has one."""
        word = word.lower()
        if word.isascii() and not word.isalpha():  # a number or code, of which nearly every image brings a new one
            return word, word, None
        if is_unspaced(word):
            stem = self.keys.get(word) or (korean_stem(word) if is_hangul(word) else word)
            return stem, stem, None
        if self.stems and is_semitic(word):
            return word, word if word in _ALWAYS_STOP else semitic_stem(word), None
        found = self.analyse(word)
        if found and found.language != "en":
            return found.lemma, stem_key(found.lemma, found.language), found
        lemma = found.lemma if found and found.is_known else self._look_up(word)
        key = fold(lemma or word)
        if lemma is None:
            key = wordnet.singular_of_unknown(key)
        # French thé is not English the.
        return lemma or word, lemma or word if key in _ALWAYS_STOP or not key else key, found

    def analyse(self, word: str) -> Analysis | None:
        """A lower-case word in a collection that is not all English, where it needs a dictionary.

        The first language that knows the word gives its lemma, and the first that knows the lemma has the last say,
        so that "hands" and "Hände" meet. What none knows is in the main language.
        """
        if (
            not self.stems
            or len(self.languages) == 1
            or not word.isalpha()
            or is_unspaced(word)
            or is_semitic(word)
            or is_stop_word(word)
        ):
            return None
        found = self._first_to_know(word)
        if found and found.language != self.languages[0]:
            again = self._first_to_know(found.lemma.lower())
            found = again if again and again.language != found.language else found
        return found or Analysis(word, self.languages[0], is_known=False)

    def _first_to_know(self, word: str) -> Analysis | None:
        for language in self.languages:
            if language != "en" and (lemma := lemma_of(word, language)):
                return Analysis(lemma, language)
            if language == "en" and wordnet.facts_of(wordnet.forms().get(fold(word), fold(word))):
                return Analysis(wordnet.forms().get(fold(word), word), language)
        return None

    def _look_up(self, word: str) -> str | None:
        if not word.isalpha() or is_stop_word(word):
            return word
        folded = fold(word)
        lemma = wordnet.forms().get(folded)
        facts = wordnet.facts_of(lemma or folded)
        for language in self.languages:
            if facts and (language == "en" or facts.familiar >= EVERYDAY):
                return lemma or word
            if language != "en" and (found := lemma_as_written(word, language)):
                return found.lower()
        return None

    def key_of(self, term: str) -> str:
        return join_keys([self.key(word) for word in split(term) if word != BREAK])

    def is_stop_word_here(self, word: str) -> bool:
        """Also if it is one in the collection's main language."""
        main = self.languages[0]
        return is_stop_word(word) or (is_stop_word_in(word, main) if self.stems else word in STOP_WORDS[main])

    def is_phrase(self, keys: Sequence[str]) -> bool:
        spaced = " ".join(keys)
        if spaced in self.phrases:
            return True
        return keys[0] not in _ALWAYS_STOP and keys[-1] not in _OPEN_ENDS and spaced in wordnet.forms()


def join_keys(keys: Sequence[str]) -> str:
    return "".join(keys)[:LONGEST_KEY]


def is_stop_word(word: str) -> bool:
    """Whether a lower-case word is one in any text. German "hat" is one only among other German."""
    if word in _ALWAYS_STOP or is_grammar(word):
        return True
    return word in STOP_MASKS and word not in wordnet.forms() and not _is_common_english(word)


def _is_common_english(word: str) -> bool:
    facts = wordnet.facts_of(word)
    return facts is not None and len(word) > 2 and facts.familiar > 0 and not facts.proper
