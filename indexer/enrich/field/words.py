"""Spells an entry's keys as the words that a person types, since the server cannot make keys of a query."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from more_itertools import partition

from annotator.query.levels import implied_key
from annotator.query.lexicon import Lexicon
from annotator.text import translations, wordnet
from annotator.text.tokens import BREAK, fold, split

MOST_FORMS = 8  # of one key; a language that has more is stemmed by the server
MOST_STAND_INS = 12  # the collection's own words come first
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
        self._stand_ins = _stand_ins(lexicon)
        self.forms = lru_cache(_CACHED)(self._forms)
        self.stand_ins = lru_cache(_CACHED)(self._forms_of_stand_ins)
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
        if self._lexicon.spelling.other_language:  # an implied English boot must not answer German "Boot"
            own = {key, *self._synonyms.get(key, ())}
            texts = [text for text in texts if " " in text or self._lexicon.key_of(text) in own]
        return _as_forms([*texts, *map(fold, (text for text in texts if " " not in text))])

    def _forms_of_stand_ins(self, key: str) -> Forms:
        """The other words that find an image with this key as a related match: synonyms, and translations."""
        words = self._stand_ins.get(key, [])[:MOST_STAND_INS]
        forms = [
            self.forms(self._lexicon.key_of(word)) for word in words if self._lexicon.key_of(word) in self._lexicon.rows
        ]
        return _as_forms([*words, *(text for each in forms for text in (*each.words, *each.phrases))])

    def _spellings(self, key: str) -> list[str]:
        term = _readable(self._lexicon, key)
        start, _, last = term.rpartition(" ")
        if start:
            inflected = [f"{start} {form}" for form in self._inflected.get(last, ()) if " " not in form] + [key.lower()]
        else:
            inflected = self._inflected.get(key, [])
        return list(dict.fromkeys([term, *sorted(self._written.get(key, ()), key=_shortest_first), *inflected]))[
            :MOST_FORMS
        ]


def _as_forms(texts: Iterable[str]) -> Forms:
    words, phrases = partition(lambda text: " " in text, dict.fromkeys(texts))
    return Forms(tuple(words), tuple(phrases))


def _stand_ins(lexicon: Lexicon) -> dict[str, list[str]]:
    """Asks the lexicon what each word would search for, where that can be more than its own key."""
    language = lexicon.spelling.other_language
    if lexicon.spelling.stems and not (language or lexicon.counterparts):
        return {}
    words = [_readable(lexicon, key) for key in (*lexicon.counterparts, *lexicon.links, *lexicon.key_by_counterpart)]
    found: dict[str, list[str]] = defaultdict(list)
    for word in dict.fromkeys([*words, *(translations.words_in(language) if language else ())]):
        if len(concepts := lexicon.concepts(word)) == 1:
            own = lexicon.key_of(word)
            for key in {*map(implied_key, concepts[0].implied), *concepts[0].synonyms} - {own, implied_key(own)}:
                found[key].append(word)
    return dict(found)


def _readable(lexicon: Lexicon, key: str) -> str:
    facts = wordnet.facts_of(key)
    return (lexicon.terms[lexicon.rows[key]] if key in lexicon.rows else facts.text if facts else key).lower()


def _shortest_first(word: str) -> tuple[int, str]:
    return len(word), word
