"""The direction in which the pictures lie that fit a description."""

from collections.abc import Sequence

import numpy as np

from annotator.arrays import Floats
from annotator.model.sight import Sight
from annotator.model.vectors import unit_rows
from annotator.model.word_model import WordModel
from annotator.query.crossing import english_lemma
from annotator.query.lexicon import Concept
from annotator.text import wordnet
from annotator.text.tokens import BREAK, split
from annotator.text.wordlists import COLOURS, IDENTITIES, SEXES, STOP_WORDS
from annotator.text.wordnet import Kind
from annotator.text.words import NAME
from annotator.vision.pixel_model import load_pixel_model

ANYONE = "person"


def direction_of(model: WordModel, sight: Sight, text: str, concepts: Sequence[Concept]) -> Floats | None:
    """A unit vector, or None if a picture may not answer. The text tower runs unless the text names one known thing."""
    thing = sight.thing_of_key.get(concepts[0].english_key) if len(concepts) == 1 else None
    if thing is not None:
        by_name, prototype = (numbers[thing] * steps[thing] for numbers, steps in (sight.directions, sight.prototypes))
        own = by_name + model.parameters.seeing.prototype_weight * sight.trust[thing] * prototype
    elif prompt := without_identity(model, text):
        own = load_pixel_model(model.settings).encode_texts([prompt])[0] - sight.mean_meaning
    else:
        return None
    return np.asarray(unit_rows(own[None])[0])


def without_identity(model: WordModel, text: str) -> str:
    """The description in English, with no word for who a person is. Empty if it says nothing else."""
    kept: list[str] = []
    for word in filter(None, (_in_prompt(model, words) for words in model.lexicon.groups(split(text)))):
        while word in (ANYONE, "people") and kept and (kept[-1] == ANYONE or kept[-1] in IDENTITIES):
            kept.pop()  # before a person, "black" is no longer a colour
        kept.append(word)
    return " ".join(kept) if set(kept) - {ANYONE, "people"} - STOP_WORDS["en"] else ""


def _in_prompt(model: WordModel, words: Sequence[str]) -> str:
    """What stands for a word or phrase of the query, if anything."""
    lexicon, phrase = model.lexicon, " ".join(words).lower()
    if phrase in STOP_WORDS["en"] or phrase in COLOURS or phrase.isdigit():
        return phrase
    if phrase == BREAK or lexicon.spelling.is_stop_word_here(phrase):
        return ""
    concept, row = lexicon.concepts(phrase)[0], model.vocabulary.rows.get(lexicon.key_of(phrase))
    key, facts = concept.english_key, wordnet.facts_of(concept.english_key)
    if facts is None:  # a word that no dictionary has is likely a name
        return ""
    if facts.kind == Kind.PERSON and key not in COLOURS and key not in lexicon.seen:
        return ANYONE
    is_name = facts.proper or (row is not None and model.vocabulary.traits[row, NAME] > 0)
    if concept.is_identity or key in SEXES or (is_name and facts.kind != Kind.PLACE):
        return ""
    return phrase if english_lemma(words) == key else facts.text
