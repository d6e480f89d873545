"""How a word or term is written as the name of a class."""

import textwrap

import numpy as np

from annotator.english import Kind
from annotator.model import WordModel
from annotator.traits import KIND, PHRASE
from taxonomy.vectors import Floats

_LONGEST_NAME = 48
_SMALL_WORDS = {"a", "an", "and", "at", "de", "for", "in", "of", "on", "the", "to", "with"}


def headline(text: str) -> str:
    """With capitals as in a heading. A word that has some already keeps its own."""
    words = text.split()
    name = " ".join(
        word[0].upper() + word[1:] if word.islower() and not (at and word in _SMALL_WORDS) else word
        for at, word in enumerate(words)
    )
    return name if len(name) <= _LONGEST_NAME else textwrap.wrap(name, _LONGEST_NAME - 1)[0] + "…"


def word_name(model: WordModel, word: int) -> str:
    return headline(model.spellings[word])


def name_merits(model: WordModel) -> Floats:
    """How well each word would serve as a name, from 0 to a little over 1."""
    traits = model.vocabulary.traits
    merits = (0.3 + 0.7 * np.minimum(1, 1.5 * model.nounlike)) * (0.85 + 0.15 * model.visible)
    merits *= 1 + 0.2 * traits[:, PHRASE]
    return np.asarray(merits * np.where(model.junk | (traits[:, KIND] == Kind.COLOUR), 0.3, 1))
