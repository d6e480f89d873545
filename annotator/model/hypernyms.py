"""Which words the dictionary has as synonyms or hypernyms of a collection's terms."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from annotator.arrays import Flags, Ints
from annotator.parameters import Relations
from annotator.text import wordnet
from annotator.text.wordnet import Facts, Kind

Below = dict[int, dict[int, int]]  # by sense: the terms under it, each with 0 by its main sense and 1 by another


def dictionary_pairs(keys: Sequence[str], usable: Flags, limits: Relations) -> tuple[Ints, Ints, Ints, list[str]]:
    """Terms, their targets, and how many of the two meet by a sense that is not their main one.

    Also gives the everyday words that are targets though the collection lacks them, which follow `keys` in number.
    """
    nouns = plain_nouns(keys, usable)
    below: Below = defaultdict(dict)
    for row, facts in nouns.items():
        for doubt, sense in _likely_senses(facts):
            for above in wordnet.ancestors(sense):
                if len(wordnet.ancestors(above)) >= limits.least_depth:
                    below[above].setdefault(row, doubt)
    named = {key for sense in below for key in wordnet.keys_by_main_sense().get(sense, ())}.difference(keys)
    others = {key: own for key in sorted(named) if (own := wordnet.facts_of(key)) and _is_everyday(own, limits)}
    found: dict[tuple[int, int], int] = {}
    for target, facts in (nouns | dict(enumerate(others.values(), len(keys)))).items():
        for own_doubt, sense in _likely_senses(facts):
            for row, doubt in below.get(sense, {}).items():
                # Two terms with one English counterpart need not mean the same: a "Wagen" is often no "Auto".
                if nouns[row].text != facts.text and found.get((row, target), 3) > doubt + own_doubt:
                    found[row, target] = doubt + own_doubt
    terms, targets = np.array(list(found), np.int64).reshape(-1, 2).T
    return terms, targets, np.array(list(found.values()), np.int64), list(others)


def plain_nouns(keys: Sequence[str], usable: Flags) -> dict[int, Facts]:
    """The usable terms that the dictionary has as common nouns, by row."""
    found = ((row, wordnet.facts_of(keys[row])) for row in np.flatnonzero(usable).tolist())
    return {row: facts for row, facts in found if facts and facts.senses and wordnet.is_plain_noun(facts)}


def _likely_senses(facts: Facts) -> list[tuple[int, int]]:
    # By their lesser senses a boy is a man, and a girl a baby.
    senses = facts.senses[:1] if facts.kind == Kind.PERSON else facts.senses
    return [(min(1, place), sense) for place, sense in enumerate(senses)]


def _is_everyday(facts: Facts, limits: Relations) -> bool:
    """Each such word costs an encoding, and a key in every image that implies it."""
    is_known = facts.familiar > 0 or (facts.general >= limits.least_general and facts.text.isalpha())
    return is_known and facts.kind != Kind.ABSTRACT and wordnet.is_plain_noun(facts)
