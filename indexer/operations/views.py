"""Adds, changes and removes the views that are filed in the documents. Most changes write every image again."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from msgspec import structs

from annotator.errors import PicdexError
from indexer.operations import saved_views
from indexer.operations.update import Update
from indexer.pipeline import packed
from indexer.pipeline.fitting import with_views
from indexer.pipeline.packed import Packed
from search_api.schema.migration import decode_view, upgraded
from search_api.search.snapshot import Blobs
from search_api.service import Progress
from search_api.stores.catalogue import Catalogue
from taxonomy.access import Access, visitor_title
from taxonomy.recipe import Recipe
from taxonomy.view import DEFAULT_VIEW, View


def refuse_visitors(names: Iterable[str]) -> None:
    """No visitor may take the writer's lock, have every image written again, or slow down each later run."""
    if any(map(visitor_title, names)):
        raise PicdexError("That is too much for a visitor's directory: use fewer or shorter interests or classes.")


def create(update: Update, recipes: Mapping[str, Recipe], replace: bool) -> None:
    accesses = saved_views.first_accesses(Blobs(update.store), update.manifest, recipes, replace)
    models = packed.fetch(update.store, update.manifest)
    started = update.start("create views", recipes)
    fit = partial(_build, models, recipes, accesses)
    started.refile(partial(started.fit_on_one_worker, "building views", fit, started.count_before), recipes)


def _build(models: Packed, recipes: Mapping[str, Recipe], accesses: Mapping[str, Access], progress: Progress) -> Packed:
    built = with_views(models, recipes, progress)
    for name, access in accesses.items():
        tree, filer = built.views[name]
        built.views[name] = structs.replace(View.from_bytes(tree), access=access).to_bytes(), filer
    return built


def edit(update: Update, name: str, change: Callable[[View], View]) -> None:
    models, catalogue = packed.fetch(update.store, update.manifest), Catalogue(update.store)
    tree, filer = models.views.get(name, (b"", b""))
    edited = change(decode_view(tree) if tree else catalogue.read(saved_views.revision_of(catalogue, name)))
    if edited.needs_fit or not tree:  # or a saved query has outgrown its limit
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
    models = packed.fetch(update.store, update.manifest)
    saved_views.forget(update.store, [name])  # a failed run may have left one, which must not come to light
    others = {other: view for other, view in models.views.items() if other != name}
    update.start("delete view", name).refile(lambda: structs.replace(models, views=others), [name])


def _shape(view: View) -> dict[str, tuple[str | None, bool]]:
    """All that documents hold of a view. Names are no part of it."""
    return {each.id: (each.parent, each.hidden) for each in view.classes.values()}
