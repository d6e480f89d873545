"""Parses a query: its words, "a phrase", -word and -"a phrase", and its filters. Everything else is plain text."""

import re
from collections.abc import Mapping
from datetime import date

from msgspec import Struct

from search_api.query import BadQuery, Query
from search_api.schema.entries import MAX_SIDE, day_number, file_type_label, shape_label, site_label
from search_api.schema.sites import site_name
from search_api.stores.match import Between, Label, Match

_QUOTES = str.maketrans(dict.fromkeys("“”„«»＂", '"'))
# A minus counts at the start of a word only, and not before a number. An unclosed quote runs to the end.
_PART = re.compile(r'(?P<minus>(?<!\S)-(?=[^\s\d-]))?(?:"(?P<phrase>[^"]*)"?|(?P<word>[^\s"]+))')
_LETTERS = re.compile(r"(?<![^\s(\[])[^\W\d_]+(?=[,.;:!?)\]]*(?!\S))")
_BARE = re.compile(r"[^\s\d-]\S*")  # what a minus excludes without quotes
_INCHES = re.compile(r'(?<=\d)"')


class Parsed(Struct):
    words: list[str] = []
    phrases: list[str] = []
    excluded: list[str] = []  # words and phrases alike

    def text(self) -> str:
        """As it would be typed."""
        excluded = [f"-{text}" if _BARE.fullmatch(text) else f'-"{text}"' for text in self.excluded]
        return " ".join([*self.words, *(f'"{phrase}"' for phrase in self.phrases), *excluded])

    def unquoted(self) -> "Parsed":
        """With the words of its phrases set free. None of them becomes an exclusion."""
        freed = (word.lstrip("-") or word for phrase in self.phrases for word in phrase.split())
        return Parsed([*self.words, *freed], [], self.excluded)

    def respelt(self, spellings: Mapping[str, str]) -> "Parsed":
        """With some of its free and quoted words replaced."""

        def respell(text: str) -> str:
            return _LETTERS.sub(lambda word: spellings.get(word[0], word[0]), text)

        return Parsed(list(map(respell, self.words)), list(map(respell, self.phrases)), self.excluded)

    def spelt_words(self) -> list[str]:
        """The free and quoted words that may be misspelt, without the punctuation around them."""
        return list(dict.fromkeys(_LETTERS.findall(" ".join([*self.words, *self.phrases]))))


def parse(text: str) -> Parsed:
    text = text.translate(_QUOTES)
    if text.count('"') % 2:
        text = _INCHES.sub(" ", text, count=1)
    parsed = Parsed()
    for part in _PART.finditer(text):
        if part["minus"]:
            parsed.excluded.append(part["word"] or part["phrase"])
        elif part["word"]:
            parsed.words.append(part["word"])
        elif part["phrase"].strip():
            parsed.phrases.append(part["phrase"])
    return parsed


def filters_of(query: Query) -> list[Match]:
    filters: list[Match] = [Label(shape_label(shape)) for shape in (query.size, query.orientation) if shape]
    if query.site:
        if not re.fullmatch(r"\S{1,253}", site_name(query.site)):
            raise BadQuery("site", "give a host name, such as art.example")
        filters.append(Label(site_label(query.site)))
    if query.file_type:
        filters.append(Label(file_type_label(query.file_type)))
    if query.date_from or query.date_to:
        first, last = _day("date_from", query.date_from, "01"), _day("date_to", query.date_to, "99")
        filters.append(Between("date", first, last))
    for side, low, high in (
        ("width", query.min_width, query.max_width),
        ("height", query.min_height, query.max_height),
    ):
        if low or high:
            filters.append(Between(side, _pixels(f"min_{side}", low), _pixels(f"max_{side}", high)))
    return filters


def _day(parameter: str, text: str, missing: str) -> int | None:
    if not text:
        return None
    try:
        if re.fullmatch(r"\d{4}(-\d\d){0,2}", text):
            date.fromisoformat(f"{text}-01-01"[:10])
            return day_number(text, missing)
    except ValueError:
        pass
    raise BadQuery(parameter, "give a date as 1999, 1999-05 or 1999-05-17")


def _pixels(parameter: str, value: int) -> int | None:
    if not 0 <= value < MAX_SIDE:
        raise BadQuery(parameter, f"give a number of pixels from 0 to {MAX_SIDE - 1:,}")
    return value or None
