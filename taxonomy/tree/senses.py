"""What a collection's words stand for: each one's sense in WordNet, checked against its images, and its subject."""

from typing import NamedTuple

import numpy as np

from annotator.text import wordnet
from annotator.text.wordnet import Facts, Kind
from annotator.text.words import IDENTITY, NAME
from taxonomy.arrays import (
    EPSILON,
    Floats,
    Ints,
    as_sparse,
    membership,
)
from taxonomy.features.space import Sample, word_meanings
from taxonomy.features.subjects import Subjects, narrowest_above
from taxonomy.parameters import OutlineParameters
from taxonomy.tree.name_parts import OBJECTS, PEOPLE, PLACES
from taxonomy.tree.naming import Items

_NOWHERE = -1
_BOUND = (Kind.ANIMAL, Kind.PLANT, Kind.FOOD)  # seldom the theme of another subject


class Sense(NamedTuple):
    number: int  # in WordNet
    subject: int
    is_name: bool = False  # of a place
    is_main: bool = True
    is_only: bool = True  # the word has no other likely sense


class _Usage(NamedTuple):
    """A word's share of each subject."""

    support: Floats  # by the word itself and its topics
    own: Floats  # by the word alone
    setting: Floats  # by its topics alone
    company: Floats  # by the other words of its images
    images: float
    coverage: float  # the largest share of a topic that has it


def senses_of_words(sample: Sample, topics: Items, is_pictorial: bool) -> dict[int, Sense]:
    """By row, the words that fall under a subject. A mouse among keyboards is no animal, and Turner is no worker."""
    model, subjects, p = sample.model, topics.subjects, sample.parameters.outline
    if not subjects.names:
        return {}
    traits = model.vocabulary.traits
    usable = ~model.junk & model.english & (traits[:, IDENTITY] == 0)
    usable &= (model.nounlike > 0) | (not model.is_multilingual)  # a verb's counterpart may be a noun too
    found = {row: facts for row in np.flatnonzero(usable).tolist() if (facts := _noun(model.english_keys[row]))}
    rows = np.array(list(found), np.int64)
    counts = as_sparse(topics.counts.T)[rows]
    settings = counts @ topics.shares / (counts.sum(axis=1)[:, None] + EPSILON)
    chooser, senses = _Chooser(topics.subjects, p, is_pictorial), {}
    shares = subjects.own_shares(word_meanings(model, rows))
    supports = p.setting_weight * settings + (1 - p.setting_weight) * shares
    coverage = counts.multiply(1 / topics.sizes.clip(1)).max(axis=1).toarray().ravel()
    companies = _companies(sample, rows, [chooser.heading(facts) for facts in found.values()], len(subjects.names))
    for (row, facts), *usage in zip(
        found.items(), supports, shares, settings, companies, model.frequency[rows], coverage, strict=True
    ):
        if facts.proper:
            sense = chooser.place(facts, _Usage(*usage))
        else:
            sense = None if traits[row, NAME] else chooser.thing(facts, _Usage(*usage))
        is_translated = model.english_keys[row] != model.keys[row]
        if sense and not (is_translated and chooser.is_another_sense(facts, sense, _Usage(*usage))):
            senses[row] = sense
    return senses


def _companies(sample: Sample, words: Ints, headings: list[int], subjects: int) -> Floats:
    """Words by subjects: the share of each among the other words of a word's images, by their main senses."""
    present, own = sample.present[:, words], membership(np.array(headings, np.int64), subjects).T
    met = (present.T @ (present @ own) - own.multiply(sample.model.frequency[words, None])).toarray()
    return np.asarray(met / (met.sum(axis=1, keepdims=True) + sample.parameters.outline.company_prior))


def is_elusive(facts: Facts, p: OutlineParameters) -> bool:
    """Whether a word is often for nothing seen, and is abstract or has many senses, like "desire" or "state"."""
    is_open = facts.kind == Kind.ABSTRACT or count_senses(facts) >= p.many_senses
    return is_open and facts.visible < p.max_elusive_visible and " " not in facts.text


def count_senses(facts: Facts | None) -> int:
    return len(facts.senses + facts.rare_senses) if facts else 1


def _noun(key: str) -> Facts | None:
    facts = wordnet.facts_of(key)
    is_noun = facts and facts.senses and len(key) > 2 and (facts.proper or wordnet.is_plain_noun(facts))
    return facts if is_noun else None


class _Chooser:
    def __init__(self, subjects: Subjects, parameters: OutlineParameters, is_pictorial: bool) -> None:
        self._is_pictorial = is_pictorial
        self._p, self._senses, self._broad = parameters, subjects.senses, subjects.broad.tolist()
        self._is_broad, self._is_field = subjects.is_broad, subjects.is_field
        self._known: dict[int, int] = {}
        self._objects, self._people, self._places = map(subjects.names.index, (OBJECTS, PEOPLE, PLACES))
        self._special = {sense for sense, at in self._senses.items() if self._broad[at] != self._objects}
        artefact = next(sense for sense, at in self._senses.items() if at == self._objects)
        self._with_artefacts = {
            self._broad[at] for each, at in self._senses.items() if artefact in wordnet.ancestors(each)
        } - {self._objects}

    def place(self, facts: Facts, usage: _Usage) -> Sense | None:
        """Other names, of people, brands and series, are no subjects. Nor is North, which is mostly no name."""
        is_place = facts.kind in (Kind.PLACE, Kind.NATURE) and facts.noun >= self._p.min_name_noun and not facts.general
        is_place = is_place and len(facts.rare_senses) < self._p.many_senses
        if not is_place or usage.support[self._places] < self._p.min_support:
            return None
        subject = self._subject(facts.senses[0])
        is_district = subject != _NOWHERE and self._broad[subject] == self._places
        return Sense(facts.senses[0], subject if is_district else self._places, True)

    def is_another_sense(self, facts: Facts, sense: Sense, usage: _Usage) -> bool:
        """Whether a term lacks this sense of its English counterpart: where money is kept, no river flows."""
        heading, p = self._broad[sense.subject], self._p
        if sense.is_name or count_senses(facts) == 1:
            return False
        return bool(usage.own[heading] < p.min_translated_share)

    def heading(self, facts: Facts) -> int:
        subject = self._subject(facts.senses[0])
        return _NOWHERE if subject == _NOWHERE or facts.proper else int(self._broad[subject])

    def thing(self, facts: Facts, usage: _Usage) -> Sense | None:
        p, support = self._p, usage.support
        usual = int((support * self._is_broad).argmax())
        options = [self._weigh(facts, sense, usage, usual) for sense in facts.senses + facts.rare_senses]
        merit, own, sense, subject = max(options, key=lambda option: option[0])
        if subject == _NOWHERE or not merit:
            return None
        heading = self._broad[subject]
        is_outvoted = support[usual] >= p.min_usual_support and own < p.min_support_ratio * support[usual]
        if is_outvoted and support[usual] >= p.overruling_support and not self._is_field[usual]:
            subject = usual  # fruit is food, though the dictionary has it as a part of a plant
        elif self._is_unfounded(facts, usage, heading):
            # Arches among ruins are no part of the body. They go where the word itself and its images both point.
            if (
                usual == heading
                or self._is_field[usual]
                or min(usage.own[usual], usage.setting[usual]) < p.min_own_share
            ):
                return None
            return Sense(sense, usual, is_main=False, is_only=False)
        elif heading == self._objects:
            if is_outvoted and usual == self._places:
                return None  # Cologne among towns is no perfume
        elif heading == self._people:
            if is_outvoted or facts.kind != Kind.PERSON:
                return None  # a nation is people, but its pictures are flags and maps
        elif facts.kind in _BOUND and heading not in self._with_artefacts:
            # A mouse that is only ever among keyboards is no animal, whatever the word suggests.
            is_alone = usage.setting[heading] + usage.company[heading] < p.min_surroundings
            other = (usage.setting * self._is_broad).argmax()
            has_other_use = usage.setting[other] >= p.min_usual_support and usage.own[other] >= p.min_other_use
            is_backdrop = usage.coverage < p.max_backdrop_coverage  # nor is the grass under every cow a subject
            if is_outvoted or (is_alone and (has_other_use or is_backdrop) and usage.images >= p.min_doubted_images):
                return None
        return Sense(sense, subject, is_main=sense == facts.senses[0], is_only=len(facts.senses) == 1)

    def _is_unfounded(self, facts: Facts, usage: _Usage, heading: int) -> bool:
        """Whether a doubtful sense stands under this heading with nothing in the word's images to speak for it."""
        p, around = self._p, usage.setting[heading] + usage.company[heading]
        is_common = usage.images >= p.min_doubted_images
        if heading == self._objects:  # which nothing speaks for, so it must at least be plainly a noun
            is_doubtful = facts.noun < p.min_sure_noun and count_senses(facts) > 1
            return bool(is_doubtful and usage.support[heading] < p.min_support)
        is_unseen = self._is_pictorial and is_elusive(facts, p) and facts.kind != Kind.ACTIVITY
        if is_unseen and usage.company[heading] < p.min_company:
            return True
        is_known = facts.familiar >= p.min_sure_familiarity or " " in facts.text or facts.kind in _BOUND
        # A word for a person is often part of a name, and a place that few texts name is where a thing came from.
        is_suspect = heading == self._people or (heading == self._places and not is_common)
        is_sure = is_known and facts.noun >= p.min_sure_noun and not is_suspect
        return bool(not is_sure and usage.own[heading] < p.min_own_share and around < p.min_founding)

    def _weigh(self, facts: Facts, sense: int, usage: _Usage, usual: int) -> tuple[float, float, int, int]:
        """The sense's merit, its support, itself, and its subject. The word's `usual` subject has most support."""
        p, subject, support, company = self._p, self._subject(sense), usage.support, usage.company
        prior = p.sense_priors[(sense != facts.senses[0]) + (sense not in facts.senses)]
        own = p.neutral_support if subject == _NOWHERE else float(support[self._broad[subject]])
        if subject != _NOWHERE and self._broad[subject] == self._objects:
            is_likely = sense in facts.senses and facts.visible >= p.min_visible
            # To the dictionary a keyboard is a device and no more, but a visitor looks for it under Computing.
            if is_likely and usual in self._with_artefacts and support[usual] >= p.min_usual_support:
                subject, own = usual, float(support[usual])
            else:
                prior *= p.object_prior * (is_likely and facts.visible >= p.min_object_visible)
                own = p.neutral_support
        is_made = subject != _NOWHERE and self._broad[subject] in (self._objects, *self._with_artefacts)
        is_expected = sense == facts.senses[0] or (is_made and sense in facts.senses)
        prior *= is_expected or subject == _NOWHERE or own >= p.min_rare_support
        prior *= p.object_prior if subject == _NOWHERE and sense != facts.senses[0] else 1
        met = p.neutral_support if subject == _NOWHERE else float(company[self._broad[subject]])
        return prior * (own + p.company_weight * met + p.support_prior) ** 2, own, sense, subject

    def _subject(self, sense: int) -> int:
        """A bicycle is a container too, but Objects has only what no other subject does."""
        if sense not in self._known:
            found = narrowest_above(sense, self._special)
            self._known[sense] = self._senses.get(
                narrowest_above(sense, self._senses) if found < 0 else found, _NOWHERE
            )
        return self._known[sense]
