"""Why a word is no keyword, as far as the word alone can tell."""

import re
from enum import IntEnum

from annotator.text.cjk import is_han, is_unspaced

LONGEST_UNSPACED_KEYWORD = 12


class Reason(IntEnum):
    """Why a candidate was dropped. Its name, in lower case, is what users read."""

    NONE = 0
    STOP_WORD = 1
    NUMBER_OR_CODE = 2
    MACHINE_TAG = 3
    ADDRESS = 4
    FILE_NAME = 5
    LICENCE_OR_CREDIT = 6
    CAMERA_GEAR = 7
    PRAISE = 8
    ABOUT_THE_PICTURE_OR_PAGE = 9
    SAYS_LITTLE = 10
    TOO_SHORT_OR_LONG = 11
    NEGATED = 12
    BOILERPLATE = 13
    BANNED = 14
    TOO_MANY_CANDIDATES = 15
    CUT = 16
    PLACEHOLDER = 17
    STOCK_TITLE = 18

    @property
    def text(self) -> str:
        return self.name.lower().replace("_", " ") if self else ""


_WHOLE = {
    Reason.ADDRESS: r"(https?://|www\.)\S+|[^\s@]*@\w\S*|[\w.-]+\.(com|org|net)(/\S*)?",
    Reason.MACHINE_TAG: r"\w+:\w+=.*",
    Reason.LICENCE_OR_CREDIT: r"cc[-_ ]?(0|zero|by([-_ ]?(nc|nd|sa))*)([-_ ]?\d\.\d)?|pd-\w+|(©|\(c\)).+",
    Reason.FILE_NAME: r"(img|imgp|dsc[nf]?|pxl|p)[-_ ]?\d{3,}[\w.]*|(file|image|datei|fichier):"
    r"|(?-i:[A-Z_]{4})(?!19|20)\d{4}(-\d|\.\w+)?",  # as cameras name their files, but EXPO2020 is a word and a year
    Reason.CAMERA_GEAR: r"f/?\d+(\.\d)?|[\d.-]+ ?mm|iso ?\d+"
    r"|(canon|nikon|pentax|olympus|fuji|sony) ?(eos ?|[a-z]{0,3})\d.*",
}
_WHOLE_PATTERN = re.compile("|".join(f"(?P<{reason.name}>{rule})" for reason, rule in _WHOLE.items()), re.IGNORECASE)
_LONGEST_WHOLE = 300
_DIGIT = re.compile(r"\d")
# In any case up to 39; beyond that in capitals alone, since Liv and Li are names.
_ROMAN_NUMERAL = re.compile("(?=..)(?:(?i:X{0,3}(?:IX|IV|V?I{0,3}))|C{0,3}(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3}))")
WIKI_PREFIX = re.compile(r"(file|datei|fichier|archivo):(?=[^\s/])", re.IGNORECASE)


def junk_as_a_whole(text: str) -> Reason:
    """For a tag, or a stretch of text between spaces, before it is split into words."""
    text = text[:_LONGEST_WHOLE].strip("().,;")
    found = None if text.isalpha() or text.isdigit() else _WHOLE_PATTERN.fullmatch(text)
    return Reason[found.lastgroup] if found and found.lastgroup else Reason.NONE


def junk_by_shape(word: str, written: str) -> Reason:
    """For one word, by its key and as it was written."""
    if _DIGIT.search(word) or _ROMAN_NUMERAL.fullmatch(written):
        return Reason.NUMBER_OR_CODE
    if (len(word) == 1 and not is_unspaced(word)) or (len(word) > LONGEST_UNSPACED_KEYWORD and is_unspaced(word)):
        return Reason.TOO_SHORT_OR_LONG
    if len(word) == 1 and not is_han(word) and word < "\uac00":
        return Reason.TOO_SHORT_OR_LONG
    return Reason.NONE
