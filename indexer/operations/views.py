"""Adds, changes and removes a collection's views."""

from collections.abc import Callable, Mapping
from functools import partial

from msgspec import structs

from annotator.errors import PicdexError
from indexer.operations.update import Update
from indexer.pipeline import packed
from indexer.pipeline.fitting import with_views
from indexer.pipeline.packed import Packed
from search_api.query import NotFound
from search_api.schema.migration import access_of, decode_view, upgraded
from search_api.service import Progress
from taxonomy.access import PUBLIC, Access, private_access
from taxonomy.edits import check_may_be_private
from taxonomy.recipe import Mined, Recipe
from taxonomy.view import DEFAULT_VIEW, View, check_view_name


def create(update: Update, recipes: Mapping[str, Recipe], replace: bool) -> None:
    for name in recipes:
        check_view_name(name)
        if name in update.manifest.views and not replace:
            raise PicdexError(f"there is a view {name!r} already: choose another name, or add --replace")
    models = packed.fetch(update.store, update.manifest)
    accesses = {name: _first_access(name, recipe, models) for name, recipe in recipes.items()}
    started = update.start("create views", recipes)
    fit = partial(_build, models, recipes, accesses)
    started.refile(partial(started.fit_on_one_worker, "building views", fit, started.count_before), recipes)


def _first_access(name: str, recipe: Recipe, models: Packed) -> Access:
    """A view that replaces a private one keeps its link and key, and is public only if its recipe says so."""
    before = access_of(View.from_bytes(models.views[name][0])) if name in models.views else PUBLIC
    asked = None if isinstance(recipe, Mined) else recipe.private
    if not (before.private if asked is None else asked):
        return PUBLIC
    check_may_be_private(name)
    return private_access(before)


def _build(models: Packed, recipes: Mapping[str, Recipe], accesses: Mapping[str, Access], progress: Progress) -> Packed:
    built = with_views(models, recipes, progress)
    for name, access in accesses.items():
        tree, filer = built.views[name]
        built.views[name] = structs.replace(View.from_bytes(tree), access=access).to_bytes(), filer
    return built


def edit(update: Update, name: str, change: Callable[[View], View]) -> None:
    models = _models_with(update, name)
    tree, filer = models.views[name]
    edited = change(decode_view(tree))
    if edited.needs_fit:
        started = update.start("refit view", name, edited)
        fit = partial(with_views, models, {name: edited.recipe}, previous={name: edited})
        started.refile(partial(started.fit_on_one_worker, "building views", fit, started.count_before), [name])
        return
    models = structs.replace(models, views=models.views | {name: (edited.to_bytes(), filer)})
    if _shape(edited) == _shape(View.from_bytes(tree)):
        # An older picdex would serve a private view to everyone, so it must refuse the store.
        update.publish(packed.save(update.store, models, upgraded(update.manifest)))
    else:
        update.start("edit view", name, edited).refile(lambda: models, [name])


def delete(update: Update, name: str) -> None:
    if name == DEFAULT_VIEW:
        raise PicdexError("the default view cannot be deleted")
    models = _models_with(update, name)
    others = {other: view for other, view in models.views.items() if other != name}
    update.start("delete view", name).refile(lambda: structs.replace(models, views=others), [name])


def _models_with(update: Update, name: str) -> Packed:
    if name not in update.manifest.views:
        raise NotFound(f"there is no view {name!r}: `picdex view list` names them")
    return packed.fetch(update.store, update.manifest)


def _shape(view: View) -> dict[str, tuple[str | None, bool]]:
    """All that documents hold of a view. Names are no part of it."""
    return {each.id: (each.parent, each.hidden) for each in view.classes.values()}
