"""A view whose classes are queries over the images' words. The store answers them, so no document names the view."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import chain, compress, repeat

from msgspec import structs

from search_api.query import UNFILED, BadQuery
from search_api.schema.corrections import corrected_filing, is_barred
from search_api.schema.document import Document
from search_api.schema.entries import class_label
from search_api.schema.facts import fact_label
from search_api.search.compiling import MAX_CLAUSES, count_clauses
from search_api.search.corrected import corrected_class
from search_api.stores.base import Reader
from search_api.stores.match import (
    EVERYTHING,
    AllOf,
    Label,
    Mark,
    Match,
    Phrase,
    Term,
    all_of,
    any_of,
    marks_of,
    unscored,
)
from taxonomy.parameters import RuleParameters
from taxonomy.rules.placing import Met, Placer, RuleIndex
from taxonomy.rules.rule import Need, Rule, RuleMaker, seeds_in
from taxonomy.view import DEFAULT_VIEW, View

MAX_VIEW_CLAUSES = 750  # the rest of what a server allows is left for a search within the view
_RANKED_RULES = 24  # only so many of a class's rules order its images, since scoring costs far more than matching
_RELATED_BOOST = 0.5
_ANSWERS_CACHED = 1024
_APART = " \n "  # no key is a line break, so no phrase runs over one


def rule_match(rule: Rule, boost: float = 0.0, facts: Container[Label] | None = None) -> Match:
    """The entries for which `Rule.holds`. If the `facts` that any entry has are given, it asks for no other."""

    def ways(need: Need, boost: float) -> list[Match]:
        found: list[Match] = [Term(key, boost) for key in need.keys]
        found += [Phrase(need.sequence)] * bool(need.sequence)
        return found + [Term(key, boost * _RELATED_BOOST) for key in need.related]

    parts = [any_of(ways(need, boost)) for need in rule.needs]
    if rule.context:
        parts.append(any_of(way for need in rule.context for way in ways(need, 0)))
    barring = [label for label in _facts_against(rule) if facts is None or label in facts]
    return all_of(parts, [*[any_of(barring)] * bool(barring), *map(Term, rule.vetoes)])


def _facts_against(rule: Rule) -> list[Label]:
    keys = dict.fromkeys(key for need in rule.needs for key in (*need.keys, *need.sequence))
    return [Label(fact_label(key)) for key in keys]


class ClassQueries:
    """The query of each class of a view."""

    def __init__(self, view: View, maker: RuleMaker, corrected: Sequence[str] = ()) -> None:
        self.view, self.rules, self._corrected = view, maker.rules(seeds_in(view)), corrected
        self._by_class: dict[str, list[Rule]] = defaultdict(list)
        for rule in self.rules:
            self._by_class[view.get(rule.owner).id].append(rule)
        self.match = lru_cache(_ANSWERS_CACHED)(self._match)

    def _rule_match(self, rule: Rule, boost: float = 0.0) -> Match:
        return rule_match(rule, boost)

    def _match(self, id: str | None, boost: float = 0.0) -> Match:
        """The images in a class or below it; with None, in any class. With a `boost`, the surest score most."""
        if id == UNFILED:
            return AllOf((), (self.match(None),))
        view = self.view
        ids = [*([id] if id else []), *(found.id for found in view.walk(id))]
        boosts, parts = chain(repeat(boost, _RANKED_RULES), repeat(0.0)), []
        for each in filter(self._by_class.__contains__, ids):
            own = any_of(self._rule_match(rule, next(boosts)) for rule in self._by_class[each])
            barring = (rule for below in _hidden_below(view, each) for rule in self._by_class.get(below, ()))
            hidden = map(self._rule_match, barring)
            parts.append((each, all_of([own], hidden)))
        return corrected_class(view, id, parts, self._corrected)


def can_be_saved(view: View, maker: RuleMaker) -> bool:
    """Whether a view can be a saved query. One with a classifier or with many terms must be filed in the documents."""
    if not view.by_words or view.name == DEFAULT_VIEW or len(seeds_in(view)) > MAX_VIEW_CLAUSES:
        return False
    queries = ClassQueries(view, maker)
    hidden = (rule_match(rule) for rule in queries.rules if not view.is_shown(rule.owner))  # it may be shown again
    # As the collection grows, a word that nothing implies yet may gain a clause.
    to_come = sum(not need.related for rule in queries.rules for need in rule.needs)
    return count_clauses([queries.match(None), *hidden]) + to_come <= MAX_VIEW_CLAUSES


def repeats_rules(view: View) -> bool:
    """Whether a class must keep out what a hidden one below it takes. No other edit makes a view's query longer."""
    if not any(found.hidden for found in view.classes.values()):
        return False
    return any(_hidden_below(view, id) for id in {view.get(seed.owner).id for seed in seeds_in(view)})


def _hidden_below(view: View, id: str) -> list[str]:
    return [found.id for found in view.walk(id, hidden=True) if not view.is_shown(found.id)]


class SavedQueries(ClassQueries):
    """One state of a view, over one revision of the collection."""

    def __init__(self, view: View, maker: RuleMaker, reader: Reader, corrected: Sequence[str] = ()) -> None:
        super().__init__(view, maker, corrected)
        self._reader = reader
        self._placer = Placer(view, maker.lexicon.key_of, RuleParameters())
        self._index = RuleIndex(self.rules)
        # Few rules have a word that a credit has too. The others become bare alternatives, which are far quicker.
        labels = list(dict.fromkeys(label for rule in self.rules for label in _facts_against(rule)))
        self._facts = set(compress(labels, reader.count_each(any_of(labels), labels).in_each))
        self._marks = tuple(dict.fromkeys(mark for rule in self.rules for mark in marks_of(self._rule_match(rule))))
        self._cached_counts = lru_cache(_ANSWERS_CACHED)(self._counts)

    def _rule_match(self, rule: Rule, boost: float = 0.0) -> Match:
        return rule_match(rule, boost, self._facts)

    def child_counts(self, parent: str | None, match: Match) -> tuple[int, dict[str, int]]:
        """How many images match, and how many of those are in each class under `parent`, by id."""
        if parent == UNFILED:
            return self._reader.count(match)[0], {}
        ids = tuple(found.id for found in self.view.children(parent))
        return (self._cached_counts if match == EVERYTHING else self._counts)(parent, ids, unscored(match))

    def class_sizes(self, match: Match) -> tuple[int, Counter[str]]:
        """How many images match, and how many of those are in each class, by its label."""
        view = self.view
        total, counts = self._counts(None, tuple(found.id for found in view.walk()), unscored(match))
        parents = {id: None if id == UNFILED else view.classes[id].parent for id in counts}
        return total, Counter({class_label(view.name, parents[id], id): count for id, count in counts.items()})

    def _counts(self, parent: str | None, ids: tuple[str, ...], match: Match) -> tuple[int, dict[str, int]]:
        whole = self.match(parent)
        if parent:  # its children are within it, so their queries need not repeat its clauses
            match = _without_part(match, unscored(whole))
        if count_clauses([match, whole]) >= MAX_CLAUSES:
            raise BadQuery("q", "the query is too long to be counted in this view: leave out some words")
        tally = self._reader.count_each(match, [*map(self.match, ids), *[whole] * bool(parent)])
        counts = dict(zip(ids, tally.in_each, strict=False)) | ({} if parent else {UNFILED: tally.in_none})
        return tally.in_each[-1] if parent else tally.total, {id: count for id, count in counts.items() if count}

    def filed(self, documents: Sequence[Document]) -> list[Document]:
        """Copies of the documents, each with its filing in this view alone."""
        marks = self._reader.having([document.id for document in documents], self._marks)
        filed = []
        for document in documents:
            own = self._met(marks.get(document.id, []))
            own = [each for each in own if not is_barred(document, self.view, each.rule.owner)]
            filing = self._placer.filing(own, document.derived.keywords)
            filings = {self.view.name: corrected_filing(filing, document, self.view)}
            filed.append(structs.replace(document, derived=structs.replace(document.derived, filings=filings)))
        return filed

    def _met(self, marks: list[Mark]) -> list[Met]:
        keys = {mark.key for mark in marks if isinstance(mark, Term)}
        words = _APART.join(" ".join(mark.keys) for mark in marks if isinstance(mark, Phrase))
        met = self._index.met_by(keys, words)
        return [each for each in met if not (self._facts and any(map(marks.__contains__, _facts_against(each.rule))))]


def _without_part(match: Match, part: Match) -> Match:
    if match == part:
        return EVERYTHING
    return (
        AllOf(tuple(each for each in match.parts if each != part), match.without) if isinstance(match, AllOf) else match
    )
