"""The English words for the common words of other languages, from a table that loads on first use.

It answers a query in words that a collection lacks, so that no search needs a model for that.
"""

from functools import cache
from typing import NamedTuple

from annotator.text.tokens import fold
from annotator.text.wordnet import table_lines

IDENTITY = "!"  # in place of the English key, for a word that says who a person is
UNSURE = "?"  # after the English key


class Translation(NamedTuple):
    english: str = ""  # the key in the English dictionary
    is_sure: bool = False
    is_identity: bool = False


@cache
def _table() -> dict[str, str]:
    """By folded word, its readings, such as "de:poison sv:married"."""
    return dict(line.split("\t") for line in table_lines("translations"))


def words_in(language: str) -> list[str]:
    """All that the table has of this language, folded."""
    return [word for word, readings in _table().items() if f"{language}:" in readings]


def translate(word: str, language: str = "") -> Translation:
    """As a word of this language; without one, of any language, if they all agree."""
    readings = dict(reading.split(":") for reading in _table().get(fold(word), "").split())
    found = {english for code, english in readings.items() if language in ("", code)}
    if IDENTITY in found:
        return Translation(is_identity=True)
    sure = {english for english in found if not english.endswith(UNSURE)}
    if len(sure or found) != 1:
        return Translation()
    return Translation(min(sure or found).removesuffix(UNSURE), bool(sure))
