"""How a word or term is written as the name of a class."""

import re
import textwrap

import numpy as np

from annotator.model.word_model import WordModel
from annotator.text.wordnet import Kind
from annotator.text.words import KIND, PHRASE
from taxonomy.arrays import EPSILON, Floats
from taxonomy.features.space import Sample
from taxonomy.features.subjects import words_of_names
from taxonomy.parameters import NameParameters
from taxonomy.recipe import fold

_LONGEST_NAME = 48
_LONGEST_PAIR = 40
_STEM_LENGTH = 4
_LONGEST_ACRONYM = 4
_ALWAYS_COUNTED = (Kind.ANIMAL, Kind.VEHICLE)
_COUNTED = (Kind.PERSON, Kind.PLANT, Kind.CLOTHING, Kind.THING)
_COUNTED_IF_COMMON = (Kind.PLACE, Kind.BODY)
_UNCHANGED = {"sheep", "deer", "cattle", "poultry", "livestock", "fauna", "bison", "salmon", "transport", "mail"}
_IRREGULAR = {"man": "men", "woman": "women", "child": "children", "person": "people"}
_IRREGULAR |= {"mouse": "mice", "goose": "geese", "ox": "oxen", "wolf": "wolves", "calf": "calves"}
_DATE_WORDS = {"jan", "feb", "apr", "jun", "jul", "aug", "sep", "oct", "nov", "dec", "mon", "tue", "wed", "thu", "fri"}
_SMALL_WORDS = {"a", "an", "and", "at", "de", "for", "in", "of", "on", "the", "to", "with"}


def headline(text: str) -> str:
    """With capitals as in a heading. A word that has some already keeps its own."""
    words = text.split()
    name = " ".join(
        word[0].upper() + word[1:] if word.islower() and not (at and word in _SMALL_WORDS) else word
        for at, word in enumerate(words)
    )
    return name if len(name) <= _LONGEST_NAME else textwrap.wrap(name, _LONGEST_NAME - 1)[0] + "…"


def word_name(model: WordModel, word: int, is_common: bool = False) -> str:
    """As the collection spells it, but in the plural where it is clear that the word has one.

    `is_common` says that it is a common noun, whatever capitals titles give it.
    """
    spelling, kind = model.spellings[word], model.vocabulary.traits[word, KIND]
    if model.lexicon.is_foreign(model.keys[word]):  # whose lemma is its name: not "Hunden", nor "Hunds"
        term = model.terms[word]
        return headline(
            spelling if " " in term or (spelling.lower() == term.lower() and not spelling.isupper()) else term
        )
    counted = _COUNTED + _COUNTED_IF_COMMON * is_common
    spelling = spelling.lower() if is_common and spelling.istitle() else spelling
    if is_common and spelling.endswith(("ed", "ing")) and not model.terms[word].endswith(("ed", "ing")):
        spelling = model.terms[word]  # Ruins, though most titles say "ruined"
    start, _, last = spelling.lower().rpartition(" ")
    if last == model.terms[word].rpartition(" ")[2] and last not in _UNCHANGED:
        plural = plural_of(last)
        # Written with a capital, Cricket is no animal.
        is_counted = spelling.islower() and (
            kind in _ALWAYS_COUNTED or (kind in counted and plural in model.lexicon.spelling.keys)
        )
        if is_counted or (not start and plural in words_of_names()):
            spelling = f"{start} {plural}"
    return headline(spelling.lower() if spelling.isupper() and len(spelling) > _LONGEST_ACRONYM else spelling)


def plural_of(noun: str) -> str:
    if noun in _IRREGULAR or noun.endswith(("fish", "craft", "ware", "life", "ment", "ss", "men", "ies")):
        return _IRREGULAR.get(noun, noun)
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def name_fit(covered: Floats, precision: Floats, p: NameParameters) -> Floats:
    """An F-measure: it matters more that a name covers its class than that it covers nothing else."""
    weight = p.coverage_weight
    return np.asarray((1 + weight) * covered * precision / (covered + weight * precision + EPSILON))


def name_merits(sample: Sample) -> Floats:
    """How well each word would serve as a name, from 0 to about 1."""
    model, parameters = sample.model, sample.parameters
    traits, p = model.vocabulary.traits, parameters.names
    nouns = np.minimum(1, model.nounlike / parameters.words.noun_likeness + model.visible)
    merits = p.non_noun_factor + (1 - p.non_noun_factor) * nouns
    merits = merits * (1 - p.invisible_discount + p.invisible_discount * model.visible)
    merits *= 1 + p.phrase_bonus * traits[:, PHRASE]
    merits *= np.where(model.english | (2 * model.english.sum() < len(merits)), 1, p.foreign_factor)
    is_poor = [(len(term) < 3 and term.isascii()) or not _DATE_WORDS.isdisjoint(term.split()) for term in model.terms]
    poor = model.junk | (traits[:, KIND] == Kind.COLOUR) | np.array(is_poor, bool)
    return np.asarray(merits * np.where(poor, p.poor_word_factor, 1))


def pair_name(first: str, second: str) -> str:
    """Empty if the two share a word, or would be hard to read together."""
    stems = [{word[:_STEM_LENGTH] for word in fold(name).split()} - {"&"} for name in (first, second)]
    if not all(stems) or stems[0] & stems[1] or len(first + second) > _LONGEST_PAIR or "," in first + second:
        return ""
    return f"{first}, {second}" if "&" in first + second else f"{first} & {second}"
