"""The lists in data/lists.toml."""

import tomllib
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"
_LISTS = tomllib.loads((DATA / "lists.toml").read_text(encoding="utf-8"))

SETTING = frozenset(_LISTS["setting"].split())
NEGATIONS = frozenset(_LISTS["negations"].split())
CREDITS = frozenset(_LISTS["credits"].split())
CREDIT_LABELS = frozenset(_LISTS["credit_labels"].split())
PLACEHOLDERS = frozenset(_LISTS["placeholders"].split())
PLACEHOLDER_FILLERS = frozenset(_LISTS["placeholder_fillers"].split())
COLOURS = frozenset(_LISTS["colours"].split())
IDENTITIES = frozenset(_LISTS["identities"].split())
SEXES = frozenset(_LISTS["sexes"].split())
JUNK: dict[str, list[str]] = {reason: terms.split() for reason, terms in _LISTS["junk"].items()}
STOP_WORDS: dict[str, frozenset[str]] = {language: frozenset(text.split()) for language, text in _LISTS["stop"].items()}
MORE_STOP_WORDS = {language: frozenset(text.split()) for language, text in _LISTS["more_stop"].items()}
# A bit for each language in which the word is a stop word. English is the lowest.
STOP_MASKS = {
    word: sum(1 << bit for bit, words in enumerate(STOP_WORDS.values()) if word in words)
    for word in frozenset().union(*STOP_WORDS.values())
}
