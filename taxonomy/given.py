"""A person's own tree as it was given. Edits change a view's classes, but never what fills them."""

from collections import defaultdict
from typing import NamedTuple

from taxonomy.recipe import GivenClass, Tree, fold
from taxonomy.view import Class, View, class_id


class Seed(NamedTuple):
    """A name or term by which a class is filled."""

    text: str
    owner: str  # the id of its class as given, which may have been merged into another since
    path: tuple[str, ...]  # where it was given, which settles its sense
    is_name: bool


def lay_out(view: View, recipe: Tree) -> dict[str, GivenClass]:
    """Adds the recipe's classes to an empty view. Returns each one's entry by its id, which is always the same."""
    given = {folded(entry.path): entry for entry in recipe.classes}
    taken = {entry.id for entry in recipe.classes}
    ids: dict[tuple[str, ...], str] = {}
    entries = {}
    for whole, entry in given.items():
        for depth in range(1, len(whole) + 1):
            path = whole[:depth]
            if path not in ids:
                own = given.get(path, GivenClass(entry.path[:depth]))
                ids[path] = own.id or class_id("\n".join(path), taken)
                taken.add(ids[path])
                entries[ids[path]] = own
                view.attach(
                    Class(ids[path], own.path[-1], terms=list(own.terms), hidden=own.hidden), ids.get(path[:-1])
                )
    return entries


def seeds_of(recipe: Tree) -> list[Seed]:
    """Each class's terms and the names that it is `filled_by`; with neither, its own name."""
    view = View("", recipe)
    entries = lay_out(view, recipe)
    seeds = []
    for found in view.walk(hidden=True):
        entry = entries[found.id]
        seeds += [Seed(term, found.id, entry.path, False) for term in entry.terms]
        paths = entry.filled_by or (() if entry.terms else (entry.path,))
        seeds += [Seed(path[-1], found.id, path, True) for path in paths]
    return seeds


def as_given(view: View) -> list[GivenClass]:
    """The entries of a tree that has the view's classes as they are now, each filled as it is now."""
    filled_by = defaultdict(list)
    for seed in seeds_of(view.recipe) if isinstance(view.recipe, Tree) else ():
        if seed.is_name:
            filled_by[view.get(seed.owner).id].append(seed.path)
    return [
        GivenClass(
            tuple(step.name for step in view.path(found.id)),
            found.id,
            tuple(found.terms),
            found.hidden,
            tuple(filled_by[found.id]),
        )
        for found in view.walk(hidden=True)
    ]


def folded(path: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(fold, path))
