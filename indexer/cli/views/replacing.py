"""Makes views from the command line, and asks before a person's work is lost."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from typer import confirm

from annotator.errors import PicdexError

if TYPE_CHECKING:
    from indexer.library import Library
    from search_api.collection import Collection
    from taxonomy.recipe import Terms, Tree
    from taxonomy.view import View

_MOST_NAMED = 5


def edited_views(collection: "Collection", names: Sequence[str]) -> dict[str, "View"]:
    """Those of the named views that exist and that a person has edited."""
    from taxonomy.revising import has_edits

    present = set(collection.view_names())
    views = (collection.view(name) for name in names if name in present)
    return {view.name: view for view in views if has_edits(view)}


def ask_to_lose(names: Sequence[str], action: str) -> None:
    """Raises unless a person at a terminal agrees."""
    listed = ", ".join(map(repr, names[:_MOST_NAMED])) + (" and others" if len(names) > _MOST_NAMED else "")
    loss = f"{action} {listed} loses what a person made of it"
    if names and not (sys.stdin.isatty() and confirm(f"{loss[0].upper()}{loss[1:]}. Go on?", err=True)):
        raise PicdexError(f"{loss}: `picdex view export` saves that; add --yes to go on")


def make_views(
    library: "Library",
    recipes: Mapping[str, "Terms | Tree"],
    replace: bool,
    edited: Mapping[str, "View"],
    keep_hidden: bool,
) -> None:
    """An `edited` view is replaced by one more edit, so it can be undone, and what it hides never shows meanwhile."""
    if others := {name: recipe for name, recipe in recipes.items() if name not in edited}:
        library.create_views(others, replace)
    for name in edited:
        library.edit_view(name, partial(_replaced, recipe=recipes[name], keep_hidden=keep_hidden))


def _replaced(view: "View", recipe: "Terms | Tree", keep_hidden: bool) -> "View":
    from taxonomy import edits
    from taxonomy.revising import start_afresh

    fresh = start_afresh(view, recipe, keep_hidden)
    if recipe.private is None:
        return fresh
    return edits.make_private(fresh) if recipe.private else edits.publish(fresh)
