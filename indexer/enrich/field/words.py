"""Spells an entry's keys as the words that a person types, since the server cannot make keys of a query."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from annotator.query.lexicon import Lexicon
from annotator.text import wordnet
from annotator.text.tokens import BREAK, fold, split

MOST_FORMS = 8  # of one key; a language that has more is stemmed by the server
_CACHED = 100_000


class Forms(NamedTuple):
    words: tuple[str, ...]
    phrases: tuple[str, ...]  # apart from the words, so that a body of water is not found by "body"


class Speller:
    """For one lexicon."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._written: dict[str, list[str]] = defaultdict(list)
        for word, key in lexicon.spelling.keys.items():
            self._written[key or word].append(word)
        self._inflected: dict[str, list[str]] = defaultdict(list)
        for form, lemma in wordnet.forms().items():
            self._inflected[lemma].append(form)
        self._synonyms: dict[str, list[str]] = defaultdict(list)
        for key, term in lexicon.spelling.aliases.items():
            self._synonyms[lexicon.key_of(term)].append(key)
        self.forms = lru_cache(_CACHED)(self._forms)
        self._keyed_words = lru_cache(_CACHED)(self._read)

    def new_words(self, texts: Iterable[str]) -> dict[str, list[str]]:
        """By key, the words of these texts that the fitted sample did not have."""
        found = defaultdict(list)
        for text in texts:
            for chunk in text.split():
                for key, word in self._keyed_words(chunk):
                    found[key].append(word)
        return found

    def _read(self, chunk: str) -> list[tuple[str, str]]:
        spelling = self._lexicon.spelling
        words = (word.lower() for word in split(chunk) if word != BREAK)
        return [(spelling.key(word), word) for word in words if word not in spelling.keys]

    def _forms(self, key: str) -> Forms:
        texts = [text for each in (key, *self._synonyms.get(key, ())) for text in self._spellings(each)]
        texts = list(dict.fromkeys([*texts, *map(fold, (text for text in texts if " " not in text))]))
        phrases = [text for text in texts if " " in text]
        return Forms(tuple(text for text in texts if " " not in text), tuple(phrases))

    def _spellings(self, key: str) -> list[str]:
        lexicon, facts = self._lexicon, wordnet.facts_of(key)
        term = (lexicon.terms[lexicon.rows[key]] if key in lexicon.rows else facts.text if facts else key).lower()
        start, _, last = term.rpartition(" ")
        if start:
            inflected = [f"{start} {form}" for form in self._inflected.get(last, ()) if " " not in form] + [key.lower()]
        else:
            inflected = self._inflected.get(key, [])
        return list(dict.fromkeys([term, *sorted(self._written.get(key, ()), key=_shortest_first), *inflected]))[
            :MOST_FORMS
        ]


def _shortest_first(word: str) -> tuple[int, str]:
    return len(word), word
