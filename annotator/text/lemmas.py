"""From words to keys. Indexing and searching share this, so a query always meets the text's own keys."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from annotator.text import wordnet
from annotator.text.cjk import is_grammar, is_hangul, is_unspaced, korean_stem
from annotator.text.tokens import BREAK, fold, split
from annotator.text.wordlists import STOP_MASKS, STOP_WORDS

if TYPE_CHECKING:
    from simplemma.strategies import DictionaryLookupStrategy

LONGEST_PHRASE = 3
LONGEST_KEY = 100
_ALWAYS_STOP = STOP_WORDS["en"] | STOP_WORDS["zh"] | STOP_WORDS["ko"]
# A trash can is a thing, although "can" alone is a stop word.
_OPEN_ENDS = _ALWAYS_STOP - {"can", "will", "mine"}
EVERYDAY = 0.4  # an English word this familiar is read as English in any collection


class Spelling(Struct):
    """A phrase's key is its words' keys run together, so "surf board" and "surfboard" are one thing."""

    languages: tuple[str, ...] = ("en",)  # the commonest first
    keys: dict[str, str] = {}  # of the collection's words, "" if unchanged; spares a search the dictionaries
    phrases: set[str] = set()  # the collection's own, as keys with spaces between
    glued: dict[str, str] = {}  # tags that are words run together, and those words
    aliases: dict[str, str] = {}  # the user's synonyms: a key, and the term that stands for its group

    def key(self, word: str) -> str:
        known = self.keys.get(word.lower())
        return self.read(word)[1] if known is None else known or word.lower()

    def read(self, word: str) -> tuple[str, str]:
        """A word's readable lemma, and its key."""
        word = word.lower()
        if word.isascii() and not word.isalpha():  # a number or code, of which nearly every image brings a new one
            return word, word
        if is_unspaced(word):
            stem = self.keys.get(word) or (korean_stem(word) if is_hangul(word) else word)
            return stem, stem
        lemma = self._look_up(word)
        key = fold(lemma or word)
        if lemma is None:
            key = wordnet.singular_of_unknown(key)
        # French thé is not English the.
        return lemma or word, lemma or word if key in _ALWAYS_STOP or not key else key

    def _look_up(self, word: str) -> str | None:
        if not word.isalpha() or is_stop_word(word):
            return word
        folded = fold(word)
        lemma = wordnet.forms().get(folded)
        facts = wordnet.facts_of(lemma or folded)
        for language in self.languages:
            if facts and (language == "en" or facts.familiar >= EVERYDAY):
                return lemma or word
            if language != "en" and (found := _dictionaries().get_lemma(word, language)) is not None:
                return "".join(found.lower().split())
        return None

    def key_of(self, term: str) -> str:
        return join_keys([self.key(word) for word in split(term) if word != BREAK])

    def is_stop_word_here(self, word: str) -> bool:
        """Also if it is one in the collection's main language."""
        return is_stop_word(word) or word in STOP_WORDS[self.languages[0]]

    def is_phrase(self, keys: Sequence[str]) -> bool:
        spaced = " ".join(keys)
        if spaced in self.phrases:
            return True
        return keys[0] not in _ALWAYS_STOP and keys[-1] not in _OPEN_ENDS and spaced in wordnet.forms()


@cache
def _dictionaries() -> "DictionaryLookupStrategy":
    """As tries, which simplemma keeps in the user's cache folder: its dicts take a second and 100 MB a language."""
    from simplemma.strategies import DictionaryLookupStrategy
    from simplemma.strategies.dictionaries import TrieDictionaryFactory

    return DictionaryLookupStrategy(TrieDictionaryFactory())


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
