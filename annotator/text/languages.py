"""Words of the spaced languages other than English: their lemmas, stems, stop words and compounds."""

import re
from functools import cache
from typing import TYPE_CHECKING

from annotator.text.cjk import is_chinese_noun, is_han, script_language
from annotator.text.tokens import fold
from annotator.text.wordlists import MORE_STOP_WORDS, STOP_WORDS

if TYPE_CHECKING:
    from simplemma.strategies import DictionaryLookupStrategy
    from tantivy import Filter, TextAnalyzer

# By code, the name that Snowball has for it. simplemma has a dictionary for each.
_WITH_STOP_LIST = {
    "da": "danish",
    "de": "german",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "pt": "portuguese",
    "ru": "russian",
    "sv": "swedish",
}
_WITH_STEMMER = _WITH_STOP_LIST | {"el": "greek", "ro": "romanian", "tr": "turkish"}
# "With" in each language; model-labelled.
_WITH = {
    **{"cs": "s", "da": "med", "de": "mit", "el": "με", "en": "with", "es": "con", "fr": "avec", "it": "con"},
    **{"nl": "met", "pl": "z", "pt": "com", "ro": "cu", "ru": "с", "sv": "med", "uk": "з"},
    **{"fi": "tämä on", "hu": "ez egy", "tr": "bu bir"},  # "this is", where "with" is an ending
}
COMPOUNDING = frozenset({"da", "de", "fi", "hu", "nl", "sv"})
SHORTEST_STEM = 3
SHORTEST_PART, SHORTEST_COMPOUND = 3, 7

_SPELT_UMLAUT = re.compile("(?<=[ao])e|(?<=u)(?<![aeq]u)e")
_LINKING_LETTERS = ("", "s", "n", "e", "en", "es", "er")
_SEMITIC = re.compile("[\u05d0-\u05ea\u0621-\u064a\u0671]")
_SEMITIC_LETTERS = str.maketrans(
    dict.fromkeys(map(chr, [*range(0x591, 0x5C8), *range(0x610, 0x61B), 0x640, *range(0x64B, 0x660), 0x670]), "")
    | dict(zip("أإآٱىةךםןףץ", "اااايهכמנפצ", strict=True))
)
# The article with what may stand before it, then endings of number and gender. Each leaves two letters.
_SEMITIC_ARTICLE = re.compile("^(?:[وف]?(?:[بك]?ال|لل)|[ושמ]?ה+)(?=..)")
_SEMITIC_ENDING = re.compile("(?<=...)(?:ات|ون|ين|ه|ימ|ות|ה)$")


@cache
def _dictionaries() -> "DictionaryLookupStrategy":
    """As tries, which simplemma keeps in the user's cache folder: its dicts take a second and 100 MB a language."""
    from simplemma.strategies import DictionaryLookupStrategy
    from simplemma.strategies.dictionaries import TrieDictionaryFactory

    return DictionaryLookupStrategy(TrieDictionaryFactory())


@cache
def _snowball(step: str, name: str) -> "TextAnalyzer":
    import tantivy

    chosen: Filter = getattr(tantivy.Filter, step)(name)
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(chosen).build()


def lemma_as_written(word: str, language: str) -> str | None:
    """The dictionary's lemma, if it has the word. Letter case counts: "wiese" is a form of "weisen"."""
    found = _dictionaries().get_lemma(word, language)
    return found and "".join(found.split())


def lemma_of(word: str, language: str) -> str | None:
    """The same for a lower-case word, which in German is taken for a noun if it can be one.

    Some lemmas are forms of another, so the dictionary is asked twice.
    """
    found = None
    for _ in range(2):
        lemma = lemma_as_written(word.capitalize() if language == "de" else word, language)
        if not (lemma and lemma.isalpha()):
            break
        found, word = lemma, lemma.lower()
    return found


def stem_key(lemma: str, language: str) -> str:
    """The key of a lemma. It has a capital, so that German "Gift" never meets the English dictionary's."""
    word = lemma.lower()
    if language == "de":
        word = _SPELT_UMLAUT.sub("", fold(word))
    stems = _snowball("stemmer", _WITH_STEMMER[language]).analyze(word) if language in _WITH_STEMMER else []
    key = fold(stems[0] if stems and len(stems[0]) >= SHORTEST_STEM else word) or word
    return key.capitalize() if key[0].isascii() else key


def is_stop_word_in(word: str, language: str) -> bool:
    in_list = language in _WITH_STOP_LIST and not _snowball("stopword", _WITH_STOP_LIST[language]).analyze(word)
    return in_list or word in STOP_WORDS[language] or word in MORE_STOP_WORDS.get(language, ())


def compound_parts(word: str, language: str) -> tuple[str, str] | None:
    """The lemma of a lower-case compound's modifier, and its head: the longest that leaves a word before it."""

    def is_word(part: str) -> bool:
        return len(part) >= SHORTEST_PART and not is_stop_word_in(part, language) and bool(lemma_of(part, language))

    if language not in COMPOUNDING or len(word) < SHORTEST_COMPOUND:
        return None
    for cut in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1):
        first, head = word[:cut], word[cut:]
        is_noun = is_word(head) and (language != "de" or (lemma_of(head, language) or "").istitle())
        modifiers = (first.removesuffix(link) for link in _LINKING_LETTERS if first.endswith(link))
        if is_noun and (modifier := next(filter(is_word, modifiers), None)):
            return lemma_of(modifier, language) or modifier, head
    return None


def is_noun_in(lemma: str, language: str) -> bool | None:
    """Whether a lemma is a noun, where its language shows that."""
    if is_han(lemma):
        return None if language == "ja" else is_chinese_noun(lemma)
    return lemma[0].isupper() if language == "de" and " " not in lemma else None


def in_a_phrase(word: str, language: str) -> str:
    """The word with one before it that shows its language. Alone, "Berg" and "Strand" look English to an encoder."""
    return f"{_WITH[language]} {word}" if language in _WITH and not script_language(word) else word


def is_semitic(word: str) -> bool:
    """Arabic and Hebrew are told by their letters, in any collection."""
    return not word.isascii() and bool(_SEMITIC.match(word))


def semitic_stem(word: str) -> str:
    """Without vowel marks, the article and the commonest endings."""
    return _SEMITIC_ENDING.sub("", _SEMITIC_ARTICLE.sub("", word.translate(_SEMITIC_LETTERS)))
