"""Text to words, and words to the folded form that keys are made of."""

import re
import unicodedata

from annotator.text.cjk import UNSPACED, is_unspaced, segment

BREAK = "|"
LONGEST_WORD = 40

# Python's \w leaves out the vowel signs of Indic scripts, Hebrew and Arabic, which would split their words.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0610-\u061a\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKENS = re.compile(
    f'([{UNSPACED}]+)|((?:[^\\W_{UNSPACED}]|[{_MARKS}])+|©)|[.,;:!?()\\[\\]{{}}|/"“”«»–—•·、。「」《》【】]'
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff™®]")
_CLITIC = re.compile(r"(?<=\w)['’](?:s|d|m|ll|re|ve)\b|\b[a-z]{1,6}n['’]t\b", re.IGNORECASE)
_ABBREVIATION = re.compile(r"\b(?:[^\W\d_]\.){2,}|\b(?:St|Mt|Dr|Mr|Mrs|Ms)\.")
_SYMBOLIC_NAME = re.compile(r"\b([A-Za-z])(\+\+|#)(?!\w)")
_ACCENTS = re.compile("(?<=[a-zα-ωе])[\u0300-\u036f]+")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def split(text: str) -> list[str]:
    """The words as written, with a BREAK for each mark that ends a phrase."""
    if text.isascii() and text.isalnum():
        return [text[:LONGEST_WORD]]
    if len(text) > len("Mrs.") and text[-1] in ".,:;!?" and text.isascii() and text[:-1].isalnum():
        return [text[:-1][:LONGEST_WORD], BREAK]
    text = _CLITIC.sub("", unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)))
    text = _ABBREVIATION.sub(lambda found: found[0].replace(".", "") + " ", text)
    text = _SYMBOLIC_NAME.sub(lambda found: found[1] + ("sharp" if found[2] == "#" else "pp"), text)
    words: list[str] = []
    for unspaced, word in _TOKENS.findall(text):
        words += segment(unspaced) if unspaced else [word[:LONGEST_WORD] or BREAK]
    return words


def fold(word: str) -> str:
    """Without case or accents."""
    if word.isascii():
        return word.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_LETTERS)[:LONGEST_WORD]


def in_sequence(key: str) -> str:
    """A key as phrase search sees it. Unspaced scripts go by character, so that no segmenting can hide a match."""
    return " ".join(key) if is_unspaced(key) else key


def is_latin(text: str) -> bool:
    """Whether all its letters are Latin. To an English encoder, words in other scripts all look alike."""
    return text.isascii() or all(letter < "\u0250" for letter in text if letter.isalpha())
