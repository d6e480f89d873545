"""Gives a collection's terms their English counterparts, and with them all that the English dictionary knows."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from annotator.arrays import Floats
from annotator.model.encoder import Encoder
from annotator.model.multilingual.matching import match_words
from annotator.model.multilingual.pivot import Pivot
from annotator.model.vectors import unit_rows
from annotator.model.vocabulary import Vocabulary
from annotator.parameters import Counterparts
from annotator.text import wordnet
from annotator.text.cjk import language_by_script, script_language
from annotator.text.languages import in_a_phrase, is_noun_in
from annotator.text.lemmas import Spelling
from annotator.text.translations import translate
from annotator.text.wordlists import COLOURS
from annotator.text.words import (
    IDENTITY,
    KIND,
    NAME,
    NOUN,
    PHRASE,
    UNKNOWN,
    UNKNOWN_NOUN,
    VAGUE,
    VERB,
    VISIBLE,
    traits_of,
)


def terms_in_phrases(vocabulary: Vocabulary, spelling: Spelling) -> list[str]:
    """The terms as a multilingual encoder reads them best."""
    languages = ("en" if wordnet.facts_of(key) else spelling.other_language for key in vocabulary.keys)
    return list(map(in_a_phrase, vocabulary.terms, languages))


def with_counterparts(
    vocabulary: Vocabulary,
    spelling: Spelling,
    vectors: tuple[Floats, Floats],
    encoder: Encoder,
    pivot: Pivot,
    limits: Counterparts,
) -> Vocabulary:
    """`vectors` are of the commonest terms: by themselves, and as fitted to their texts, which settle their senses."""
    alone, in_texts = unit_rows(vectors[0] - pivot.mean), unit_rows(vectors[1])
    rows = [row for row in range(len(alone)) if not wordnet.facts_of(vocabulary.keys[row])]
    meanings = unit_rows((1 - limits.context_share) * alone[rows] + limits.context_share * in_texts[rows])
    words = [vocabulary.terms[row] for row in rows]
    language = spelling.other_language or language_by_script(vocabulary.terms)
    matches = match_words(words, meanings, language, encoder, pivot, limits)
    traits, counterparts, near = vocabulary.traits.copy(), {}, dict[str, str]()
    for row, word, match in zip(rows, words, matches, strict=True):
        own = traits[row]
        own[IDENTITY] = max(own[IDENTITY], match.is_identity)
        facts = wordnet.facts_of(match.key) if match.is_sure and not own[IDENTITY] else None
        # A word that is written as a name is translated only as a place. Without capitals, that is a mere guess.
        if facts and (facts.proper or not own[NAME] or script_language(word)):
            counterparts[vocabulary.keys[row]], kept = match.key, own[[PHRASE, VAGUE]]
            own[:] = np.frombuffer(traits_of(facts, colour=facts.text in COLOURS), np.float32)
            own[[PHRASE, VAGUE]] = kept
            near |= {english: vocabulary.keys[row] for english in match.as_near if english not in near}
        elif match.nearest and not own[NAME]:  # it is of the sort that its nearest words are
            own[NOUN] = fmean([*[own[NOUN]] * limits.trait_prior, *(each.noun for each in match.nearest)])
            own[VISIBLE] = fmean([*[own[VISIBLE]] * limits.trait_prior, *(each.visible for each in match.nearest)])
        if (is_noun := is_noun_in(word, language)) is not None:  # its own language knows better: "laufen" is no run
            own[[NOUN, VERB, VISIBLE]] = (max(own[NOUN], UNKNOWN_NOUN), 0, own[VISIBLE]) if is_noun else (0, 1, 0)
    for row, head in vocabulary.heads.items():
        if vocabulary.keys[row] not in counterparts and traits[row, NOUN] and not traits[row, NAME]:
            traits[row, [VISIBLE, KIND]] = traits[head, [VISIBLE, KIND]]
            traits[row, IDENTITY] = max(traits[row, IDENTITY], traits[head, IDENTITY])
    return replace(vocabulary, traits=traits, counterparts=counterparts, near_counterparts=near)


def counterparts_by_table(vocabulary: Vocabulary, spelling: Spelling) -> dict[str, str]:
    """For a collection with another language but no encoder that reads it. They serve queries, and nothing else."""
    rows = np.flatnonzero((vocabulary.traits[:, UNKNOWN] > 0) & (vocabulary.traits[:, NAME] == 0)).tolist()
    language = spelling.other_language
    found = {vocabulary.keys[row]: translate(vocabulary.terms[row], language) for row in rows if language}
    return {key: each.english for key, each in found.items() if each.is_sure}
