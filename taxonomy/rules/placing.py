"""From the rules that an image meets to its classes, with the reason for each."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from taxonomy.parameters import RuleParameters
from taxonomy.rules.rule import Rule
from taxonomy.view import Filing, Reason, View


class Met(NamedTuple):
    rule: Rule
    literally: bool


class RuleIndex:
    """Finds the rules that an image meets without trying them all."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._by_key: dict[str, list[int]] = defaultdict(list)
        for at, rule in enumerate(rules):
            need = rule.needs[-1]
            for key in {*need.keys, *need.sequence[:1], *need.related}:
                self._by_key[key].append(at)

    def met_by(self, keys: Collection[str], words: str) -> list[Met]:
        tried = {at for key in (*keys, *words.split()) for at in self._by_key.get(key, ())}
        rules = (self._rules[at] for at in sorted(tried))
        return [Met(rule, rule.holds(keys, words, literally=True)) for rule in rules if rule.holds(keys, words)]


class Placer:
    """For one state of a view."""

    def __init__(self, view: View, key_of: Callable[[str], str], parameters: RuleParameters) -> None:
        self._view, self._key_of, self._p = view, key_of, parameters
        self._shown = {found.id for found in view.walk()}
        self._above = {id: {step.id for step in view.path(id)[:-1]} for id in view.classes}

    def filing(
        self, met: Sequence[Met], keywords: Sequence[tuple[str, float]], alike: tuple[str, float] | None = None
    ) -> Filing:
        """The image enters the deepest classes whose rules it meets, after the one that it is `alike`, with its score.

        What belongs in a hidden class does not come back in the classes above that.
        """
        if not (met or alike):
            return Filing([], [])
        if len(met) > 1:
            places = {self._key_of(term): at for at, (term, _) in reversed(list(enumerate(keywords)))}

            def order(each: Met) -> tuple[bool, int]:
                keys = (key for need in each.rule.needs for key in need.keys)
                return not each.literally, min((places[key] for key in keys if key in places), default=len(keywords))

            met = sorted(met, key=order)
        scores = {self._view.get(alike[0]).id: alike[1]} if alike else {}
        reasons: dict[str, Reason] = {}
        suggested = {}
        for rule, literally in met:
            id = self._view.get(rule.owner).id
            scores.setdefault(id, self._p.named_score if literally else self._p.implied_score)
            reasons.setdefault(id, Reason(rule.text, literally))
            if id in self._shown and not literally:
                suggested[rule.text] = self._p.implied_score
        ids = [id for id in scores if id in self._shown and not any(id in self._above[other] for other in scores)]
        return Filing(
            [(id, scores[id]) for id in ids],
            list(suggested.items())[: self._p.max_suggested],
            {id: reasons[id] for id in ids if id in reasons},
        )
