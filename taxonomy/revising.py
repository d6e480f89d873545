"""Gives a view other terms or another tree. Each result `needs_fit`, and can be undone."""

from collections.abc import Iterable
from itertools import takewhile

from msgspec import structs

from annotator.errors import PicdexError
from taxonomy.given import as_given, folded, lay_out, seeds_of
from taxonomy.history import begin_edit
from taxonomy.recipe import GivenClass, Mined, Terms, Tree, checked, fold
from taxonomy.view import Class, View

_NEW_INTERESTS, _NEW_TREE, _REPLACED = "Changed the interests", "Changed the tree", "Replaced the view"


def revise(view: View, recipe: Terms | Tree) -> View:
    """Adds and removes terms or classes. Those that stay keep their ids, their edits and what fills them."""
    if isinstance(recipe, Terms) and isinstance(view.recipe, Terms):
        asked = {fold(term): (term, count) for term, count in view.recipe.counts.items()}
        counts = dict(asked.get(fold(term), (term, count)) for term, count in recipe.counts.items())
        revised = _begin(view, _NEW_INTERESTS, Terms(counts, view.recipe.private))
        _drop_terms(revised, asked.keys() - map(fold, counts))
    elif isinstance(recipe, Tree) and isinstance(view.recipe, Tree):
        present = {folded(entry.path): entry for entry in as_given(view)}
        entries = tuple(_continued(path, present) for path in _with_parents(recipe))
        revised = _begin(view, _NEW_TREE, Tree(entries, view.recipe.private))
        _lay_out_anew(revised)
        for id in revised.classes.keys() & view.classes.keys():
            revised.classes[id].edited = view.classes[id].edited
        revised.merged = {
            old: new for old, new in view.merged.items() if new in revised.classes and old not in revised.classes
        }
    else:
        raise PicdexError(
            "Only a view of terms takes other terms, and only a tree takes another tree: make a new view."
        )
    return revised


def start_afresh(view: View, recipe: Terms | Tree, keep_hidden: bool = True) -> View:
    """Makes the view anew from the recipe, without its edits. With `keep_hidden`, what was hidden stays hidden."""
    if keep_hidden and isinstance(recipe, Tree):
        recipe = _with_hidden(recipe, view)
    fresh = _begin(view, _REPLACED, recipe)
    _lay_out_anew(fresh)
    if keep_hidden and isinstance(recipe, Terms):
        left = {fold(term): term for term in recipe.counts}
        shown = {fold(term) for found in view.walk() for term in found.terms}
        for id, texts in _texts(view, hidden=True).items():
            if terms := [left.pop(text) for text in sorted(texts - shown) if text in left]:
                fresh.attach(Class(id, view.classes[id].name, terms=terms, hidden=True, edited=True), None)
    if isinstance(view.recipe, Mined):
        fresh.history = []  # its topics go with its filer
    return fresh


def has_edits(view: View, but_hiding: bool = False) -> bool:
    """Whether a person renamed, merged, moved or hid any class, or changed the terms or the tree."""
    is_revised = any(
        step.label in (_NEW_INTERESTS, _NEW_TREE)
        for step in takewhile(lambda step: step.label != _REPLACED, view.history[::-1])
    )
    return is_revised or any(not but_hiding if found.hidden else found.edited for found in view.classes.values())


def _begin(view: View, label: str, recipe: Terms | Tree) -> View:
    return structs.replace(begin_edit(view, label), recipe=checked(recipe), needs_fit=True)


def _lay_out_anew(view: View) -> None:
    view.classes, view.top, view.merged, view.unplaced = {}, [], {}, []
    if isinstance(view.recipe, Tree):
        lay_out(view, view.recipe)


def _drop_terms(view: View, dropped: set[str]) -> None:
    """Removes the terms, the classes that held nothing else, and the generated names that may tell of them."""
    emptied: set[str | None] = set()
    for found in reversed(list(view.walk(hidden=True))):
        kept = [term for term in found.terms if fold(term) not in dropped]
        if kept == found.terms and found.id not in emptied:
            continue
        found.terms = kept
        emptied.add(found.parent)
        if not (kept or found.children):
            view.detach(view.classes.pop(found.id))
        elif not found.edited:
            found.name = ""  # the fit names it
    view.merged = {old: new for old, new in view.merged.items() if new in view.classes}


def _with_parents(recipe: Tree) -> Iterable[tuple[str, ...]]:
    paths = (entry.path[:depth] for entry in recipe.classes for depth in range(1, len(entry.path) + 1))
    return {folded(path): path for path in paths}.values()


def _continued(path: tuple[str, ...], present: dict[tuple[str, ...], GivenClass]) -> GivenClass:
    return structs.replace(present.get(folded(path), GivenClass(path)), path=path)


def _texts(view: View, hidden: bool) -> dict[str, set[str]]:
    """The folded name, terms and first names of each hidden class, or of each shown one, by id."""
    texts = {
        found.id: set(map(fold, [found.name, *found.terms]))
        for found in view.walk(hidden=True)
        if view.is_shown(found.id) != hidden
    }
    for seed in seeds_of(view.recipe) if isinstance(view.recipe, Tree) else ():
        texts.get(view.get(seed.owner).id, set()).add(fold(seed.text))
    return texts


def _with_hidden(recipe: Tree, view: View) -> Tree:
    """A name that a shown class has too, as in `Cars > Jaguar` and `Cats > Jaguar`, is told apart by its path."""
    hidden, shown = (set[str]().union(*_texts(view, each).values()) for each in (True, False))
    names = hidden - shown
    paths = {
        folded(path)
        for entry in as_given(view)
        if not view.is_shown(entry.id)
        for path in (entry.path, *entry.filled_by)
    }
    given = {folded(entry.path): entry for entry in recipe.classes}
    entries = (_continued(path, given) for path in _with_parents(recipe))
    classes = (
        structs.replace(entry, hidden=entry.hidden or folded(entry.path) in paths or fold(entry.path[-1]) in names)
        for entry in entries
    )
    return Tree(tuple(classes), recipe.private)
