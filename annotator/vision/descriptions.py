"""The direction in which the pictures lie that fit a description."""

from collections.abc import Sequence

import numpy as np

from annotator.arrays import Floats
from annotator.model.sight import Sight
from annotator.model.vectors import Quantised, unit_rows
from annotator.model.word_model import WordModel
from annotator.query.lexicon import Concept
from annotator.text import wordnet
from annotator.text.tokens import BREAK, split
from annotator.text.wordlists import IDENTITIES, SEXES
from annotator.text.wordnet import Kind
from annotator.text.words import NAME
from annotator.vision.pixel_model import load_pixel_model

ANYONE = "person"


def direction_of(model: WordModel, sight: Sight, text: str, concepts: Sequence[Concept]) -> Floats | None:
    """A unit vector, or None if a picture may not answer. The text tower runs unless the text names one known thing."""
    thing = sight.thing_of_key.get(concepts[0].ways[0][0]) if len(concepts) == 1 and concepts[0].ways else None
    if thing is not None:
        prototype = Quantised(*sight.prototypes).floats()[thing]
        own = sight.directions[thing] + model.parameters.seeing.prototype_weight * sight.trust[thing] * prototype
    elif prompt := without_identity(model, text):
        own = load_pixel_model(model.settings).encode_texts([prompt])[0] - sight.mean_meaning
    else:
        return None
    return np.asarray(unit_rows(own[None])[0])


def without_identity(model: WordModel, text: str) -> str:
    """The description with no word for who a person is, which pixels must not guess. Empty if nothing else is left."""
    kept, says_more = [], False
    for concept_words in model.lexicon.groups([word for word in split(text) if word != BREAK]):
        phrase = " ".join(concept_words).lower()
        key = model.lexicon.key_of(phrase)
        facts, row = wordnet.facts_of(key), model.vocabulary.rows.get(key)
        if model.lexicon.spelling.is_stop_word_here(phrase) or phrase.isdigit():
            kept.append(phrase)
        elif facts is None or (facts.identity and facts.kind != Kind.COLOUR):
            continue  # a word that no dictionary has is likely a name
        elif facts.kind == Kind.PERSON and not (model.sight and key in model.sight.thing_of_key):
            kept.append(ANYONE)
        elif key in SEXES or (key in IDENTITIES and facts.kind != Kind.COLOUR):
            continue
        elif facts.kind == Kind.PLACE or not (facts.proper or (row is not None and model.vocabulary.traits[row, NAME])):
            kept.append(phrase)
            says_more = True
    return " ".join(kept) if says_more else ""
