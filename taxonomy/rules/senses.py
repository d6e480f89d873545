"""Which sense of a word a class means, by the dictionary and the classes above it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from annotator.query.lexicon import Keys, Lexicon
from annotator.text import wordnet
from annotator.text.wordnet import Facts, Kind
from taxonomy.parameters import RuleParameters

_CONCRETE = (Kind.ANIMAL, Kind.PLANT, Kind.FOOD, Kind.VEHICLE, Kind.CLOTHING)
_THINGS = (*_CONCRETE, Kind.THING, Kind.PLACE, Kind.NATURE)


class Senses:
    """`above` holds the keys of the names of a class's ancestors."""

    def __init__(self, lexicon: Lexicon, parameters: RuleParameters) -> None:
        self._lexicon, self._p = lexicon, parameters

    def names_a_thing(self, key: str, above: Keys) -> bool:
        """Whether a picture either shows it or does not, as with a dog, but not with `Sports > Cricket`."""
        facts = wordnet.facts_of(key)
        if not (facts and facts.senses and wordnet.is_plain_noun(facts)):
            return False
        chosen = _senses_under(facts, above)
        if chosen and chosen.isdisjoint(facts.senses):
            return False
        is_everyday = facts.visible >= self._p.min_thing_visibility and facts.familiar >= self._p.min_thing_familiarity
        return facts.kind in _CONCRETE or (facts.kind in _THINGS and is_everyday)

    def other_things(self, key: str, above: Keys) -> Iterator[str]:
        """The collection's words that show `key` to mean something else: a hot dog is no dog, Crazy Horse no horse."""
        lexicon, facts = self._lexicon, wordnet.facts_of(key)
        if not (facts and key in lexicon.rows and wordnet.is_plain_noun(facts)):
            return
        chosen, is_thing = _senses_under(facts, above), self.names_a_thing(key, above)
        for row, modifier in self._compounds.get(key, ()):
            compound = wordnet.facts_of(lexicon.term_keys[row])
            if not compound or _is_under(compound, [*facts.senses, *chosen]):
                continue
            is_name = compound.proper and compound.kind in (Kind.PERSON, Kind.PLACE)
            if not (is_name or (is_thing and _is_another_thing(compound, facts))):
                continue
            # `Sports > Bats` means baseball bats, and `Food > Dogs` hot dogs.
            parts = filter(None, [compound, wordnet.facts_of(modifier)])
            if not chosen and (modifier in above or any(_senses_under(part, above) for part in parts)):
                continue
            yield lexicon.term_keys[row]
            # Where many bats are baseball bats, so is any bat beside "baseball".
            is_usual = lexicon.frequency[row] >= self._p.min_other_sense * lexicon.frequency[lexicon.rows[key]]
            is_noun = (own := wordnet.facts_of(modifier)) and wordnet.is_plain_noun(own)
            if chosen and is_usual and is_noun and _is_under(compound, facts.rare_senses):
                yield modifier

    @cached_property
    def _compounds(self) -> dict[str, list[tuple[int, str]]]:
        """By its head, the row and the modifier of each of the dictionary's phrases in the collection."""
        found, lexicon, known = defaultdict(list), self._lexicon, wordnet.words()
        for row, (key, term) in enumerate(zip(lexicon.term_keys, lexicon.terms, strict=True)):
            if " " in term and key in known and len(keys := lexicon.keys(term)) > 1:
                found[keys[-1]].append((row, keys[-2]))
        return found


def _senses_under(facts: Facts, above: Keys) -> set[int]:
    """The senses of a word that are kinds of one of these."""
    broad = {sense for key in above if (own := wordnet.facts_of(key)) for sense in own.senses + own.rare_senses}
    return {sense for sense in facts.senses + facts.rare_senses if not broad.isdisjoint(wordnet.ancestors(sense))}


def _is_under(facts: Facts, senses: Sequence[int]) -> bool:
    return any(sense in wordnet.ancestors(own) for own in facts.senses + facts.rare_senses for sense in senses)


def _is_another_thing(compound: Facts, head: Facts) -> bool:
    """The dictionary has a black cat as a marten, and a little dog as a constellation. Neither counts."""
    return compound.kind != head.kind and compound.kind in _THINGS and not compound.proper
