"""A rule for each name and term of a view: the words that an image must have, or surely imply, to enter its class."""

import re
from collections import defaultdict
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import islice

from msgspec import Struct

from annotator.query.levels import implied_key
from annotator.query.lexicon import Concept, Keys, Lexicon
from annotator.text import wordnet
from taxonomy.given import Seed, folded, seeds_of
from taxonomy.parameters import RuleParameters
from taxonomy.recipe import Tree, fold
from taxonomy.rules.senses import Senses
from taxonomy.view import View

_LIST = re.compile(r"\s+&\s+|,\s+(?:and\s+)?|\s+and\s+|\s+/\s+", re.IGNORECASE)
_LEFTOVERS = frozenset({"other", "others", "misc", "miscellaneous", "general", "various"})
_TEXTS_CACHED = 20_000


class Need(Struct, frozen=True):
    """Met by any of `keys`, by `sequence` in a row, or else by any of the `related` keys."""

    keys: Keys
    sequence: Keys = ()
    related: Keys = ()


class Rule(Struct, frozen=True):
    owner: str  # the id of its class as given, which may have been merged into another since
    text: str
    needs: tuple[Need, ...]  # all of them
    context: tuple[Need, ...] = ()  # any of them, if there are some: the parent, where others have a child of this name
    vetoes: Keys = ()
    names_a_thing: bool = False
    seed: int = 0  # its place among the view's seeds

    def holds(self, keys: Container[str], words: str, literally: bool = False) -> bool:
        """For an image with these keys, and these words in reading order."""

        def is_met(need: Need, literally: bool) -> bool:
            return (
                any(key in keys for key in need.keys)
                or (bool(need.sequence) and f" {' '.join(need.sequence)} " in f" {words} ")
                or (not literally and any(key in keys for key in need.related))
            )

        return (
            all(is_met(need, literally) for need in self.needs)
            and (not self.context or any(is_met(need, False) for need in self.context))
            and not any(key in keys for key in self.vetoes)
        )


def seeds_in(view: View) -> list[Seed]:
    """The names and terms by which a person's view is filled."""
    if isinstance(view.recipe, Tree):
        return seeds_of(view.recipe)
    return [Seed(term, found.id, (), False) for found in view.walk(hidden=True) for term in found.terms]


class RuleMaker:
    """Makes rules in the keys of one lexicon. They are never stored, so a refit leaves no view behind."""

    def __init__(self, lexicon: Lexicon, parameters: RuleParameters) -> None:
        self.lexicon, self._p, self._senses = lexicon, parameters, Senses(lexicon, parameters)
        self.concepts = lru_cache(_TEXTS_CACHED)(lexicon.concepts)

    def rules(self, seeds: Sequence[Seed]) -> list[Rule]:
        parents = defaultdict(set)
        for seed in seeds:
            if seed.is_name:
                parents[fold(seed.text)].add(folded(seed.path[:-1]))
        rules = []
        for at, seed in enumerate(seeds):
            own = folded(seed.path[:-1]) if seed.is_name else folded(seed.path)
            others = sorted(parents[fold(seed.text)] - {own}) if seed.is_name else []
            context, rivals = self._telling_apart(own, others)
            above = tuple(head.english_key for name in own for head in self._head_words(name))
            for text in self._alternatives(seed.text) if seed.is_name else [seed.text]:
                if self._says_something(text):
                    concepts = self.concepts(text)
                    head = concepts[-1].english_key
                    vetoes = islice(self._senses.other_things(head, above), self._p.max_vetoes * (len(concepts) == 1))
                    needs, is_thing = tuple(map(self._need, concepts)), self._senses.names_a_thing(head, above)
                    rules.append(Rule(seed.owner, text, needs, context, (*vetoes, *rivals), is_thing, at))
        return rules

    def _telling_apart(self, own: tuple[str, ...], others: list[tuple[str, ...]]) -> tuple[tuple[Need, ...], Keys]:
        """`Cars > Jaguar` beside `Animals > Jaguar` needs a word for a car, and must not say "animal"."""
        mine = next((name for name in reversed(own) if any(name not in other for other in others)), None)
        if mine is None:
            return (), ()
        context = tuple(self._need(self.concepts(text)[-1]) for text in self._alternatives(mine) if self.concepts(text))
        theirs = (key for other in others for name in other[-1:] if name not in own for key in self._heads(name))
        rivals = dict.fromkeys(key for key in theirs if key not in self._heads(mine))
        return context, tuple(islice(rivals, self._p.max_vetoes))

    def _heads(self, name: str) -> Keys:
        return tuple(key for head in self._head_words(name) for key in head.translated or [_key_of(head)])

    def _head_words(self, name: str) -> list[Concept]:
        return [concepts[-1] for text in self._alternatives(name) if (concepts := self.concepts(text))]

    def _alternatives(self, name: str) -> list[str]:
        """`Cats & Dogs` takes either. `Track and Field` is one thing, and so is `Black and White`."""
        parts = _LIST.split(name)
        if len(parts) == 1 or len(self.concepts(name.replace("&", "and"))) == 1:
            return [name]
        found = (wordnet.facts_of(concepts[-1].english_key) for part in parts if (concepts := self.concepts(part)))
        return (
            parts if all(facts is None or facts.proper or wordnet.is_plain_noun(facts) for facts in found) else [name]
        )

    def _says_something(self, text: str) -> bool:
        """A class called "Other" is not for the images that say "other"."""
        is_stop_word = not text.isupper() and self.lexicon.spelling.is_stop_word_here(text.lower())
        return bool(self.concepts(text)) and not is_stop_word and fold(text) not in _LEFTOVERS

    def _need(self, concept: Concept) -> Need:
        # The words of "hot dog" far apart are no evidence, so they must stand in a row.
        is_phrase = any(len(way) > 1 for way in concept.ways)
        whole = (way[0] for way in concept.ways if len(way) == 1)
        keys = tuple(key for at, key in enumerate(whole) if not at or key in self.lexicon.rows)
        sequence = concept.sequence or (tuple(self.lexicon.keys(concept.text)) if is_phrase else ())
        related = (*map(implied_key, concept.implied), *concept.synonyms[: self._p.max_synonyms])
        return Need(keys, sequence, related)


def _key_of(concept: Concept) -> str:
    return concept.ways[0][0] if concept.ways else ""
