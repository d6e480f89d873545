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
from taxonomy.recipe import Recipe
from taxonomy.view import DEFAULT_VIEW, View, check_view_name


def create(update: Update, recipes: Mapping[str, Recipe], replace: bool) -> None:
    for name in recipes:
        check_view_name(name)
        if name in update.manifest.views and not replace:
            raise PicdexError(f"there is a view {name!r} already: choose another name, or add --replace")
    started = update.start("create views", recipes)
    fit = partial(with_views, packed.fetch(update.store, update.manifest), recipes)
    started.refile(partial(started.fit_on_one_worker, "building views", fit, started.count_before), recipes)


def edit(update: Update, name: str, change: Callable[[View], View]) -> None:
    models = _models_with(update, name)
    tree, filer = models.views[name]
    edited = change(View.from_bytes(tree))
    models = structs.replace(models, views=models.views | {name: (edited.to_bytes(), filer)})
    if _shape(edited) == _shape(View.from_bytes(tree)):
        update.publish(packed.save(update.store, models, update.manifest))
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
