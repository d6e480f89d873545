"""Keeps the words of withdrawn images and hidden classes out of a view, which was fitted while they were there."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, count

from annotator.query.levels import implied_key
from annotator.query.lexicon import Concept, Lexicon
from annotator.text import wordnet
from search_api.schema.manifest import Manifest
from search_api.search.compiling import literal_match
from search_api.stores.base import Reader
from search_api.stores.match import EVERYTHING, Match, Term, all_of, any_of, unscored
from taxonomy.recipe import Mined, Tree, fold
from taxonomy.tree.name_parts import NAMELESS, is_stock_name, joins_parts, name_parts
from taxonomy.view import Class, View

_WORDS_CACHED = 50_000


class WithdrawnWords:
    """Finds the words that the collection had and that no image has now. While nothing was lost, it asks nothing."""

    def __init__(self, manifest: Manifest, reader: Reader, lexicon: Callable[[], Lexicon]) -> None:
        self._manifest, self._reader, self._lexicon = manifest, reader, lexicon
        self._is_absent = lru_cache(_WORDS_CACHED)(lambda word: not reader.count(self._having(word))[0])
        self._concepts = lru_cache(_WORDS_CACHED)(lambda text: lexicon().concepts(text))

    def _having(self, word: Concept) -> Match:
        """A word that pictures show is in the lexicon though no text need ever have had it."""
        seen = (Term(implied_key(key)) for key in word.implied if key in self._lexicon().seen)
        return unscored(any_of([literal_match(word), *seen]))

    @cached_property
    def most_lost(self) -> int:
        """At least as many as the images that were removed or rewritten since the fit. Added ones cancel out."""
        manifest = self._manifest
        if not (manifest.changed_since_fit or manifest.blocked_images or manifest.blocked_sites):
            return 0
        return max(0, manifest.changed_since_fit + manifest.fitted_on - self._reader.count(EVERYTHING)[0])

    def may_have_had(self, words: Sequence[Concept]) -> bool:
        """Whether only withdrawn images can have had all these words together."""
        return bool(self.most_lost) and not self._reader.count(all_of(map(self._having, words)))[0]

    def includes(self, word: Concept) -> bool:
        return 0 < self._lexicon().images_with(word) <= self.most_lost and self._is_absent(word)

    def within(self, text: str, view: View) -> list[Concept]:
        """The withdrawn words in one of a view's names or terms."""
        has_lapsed = bool(view.lapsed) and fold(text) in view.lapsed
        if not (has_lapsed or self.most_lost):
            return []
        return list(filter(self._is_absent if has_lapsed else self.includes, self._concepts(text)))


def shown_view(view: View, withdrawn: WithdrawnWords, is_empty: Callable[[Class], bool], visitor: bool) -> View:
    """The view with no withdrawn word in a name. The owner still sees the names that a person chose."""
    is_mined = isinstance(view.recipe, Mined)
    hidden = _hidden_texts(view)
    if not (visitor or is_mined) or not (hidden or view.lapsed or withdrawn.most_lost):
        return view

    def may_stay(part: str, found: Class) -> bool:
        is_generated = not (found.edited or isinstance(view.recipe, Tree))
        if not (visitor or is_generated):
            return True
        if is_generated and fold(part) in hidden and joins_parts(found.name):
            return False
        if is_stock_name(part) or not (words := withdrawn.within(part, view)):
            return True
        # A person's "Dogs" is still a true name for the puppies that are left.
        return not ((is_mined and is_generated) or is_empty(found) or any(map(_may_be_a_name, words)))

    shown = view.copy()
    for found in reversed(list(shown.walk())):  # children first, since a parent may take a name from them
        parts = name_parts(found.name)
        kept = [part for part in parts if may_stay(part, found)]
        if kept == parts:
            continue
        terms = (term[:1].upper() + term[1:] for term in found.terms if not withdrawn.within(term, view))
        below = (f"{name_parts(child.name)[0]} etc." for child in shown.children(found.id))
        found.name = _unused(" & ".join(kept) or next(chain(terms, below), NAMELESS), found, shown)
        found.hidden = visitor and not kept and is_empty(found)
    return shown


def _hidden_texts(view: View) -> set[str]:
    """The names and terms that only hidden classes have. A parent may have been named after them."""
    shown = {found.id for found in view.walk()}
    hidden = (found for found in view.classes.values() if found.id not in shown)
    return {fold(text) for found in hidden for text in (*name_parts(found.name), *found.terms)}


def _may_be_a_name(word: Concept) -> bool:
    facts = [wordnet.facts_of(key) for way in word.ways[:1] for key in way]
    return not facts or any(each is None or each.proper for each in facts)


def _unused(name: str, found: Class, view: View) -> str:
    taken = {fold(sibling.name) for sibling in view.children(found.parent) if sibling is not found}
    return next(each for each in chain([name], (f"{name} ({n})" for n in count(2))) if fold(each) not in taken)
