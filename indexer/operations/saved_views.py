"""Makes, edits and removes the views that are saved queries. Nothing here needs the store's lock, or reads an image."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial

from more_itertools import chunked
from msgspec import structs

from annotator.errors import PicdexError
from annotator.query.lexicon import Lexicon
from indexer.pipeline.fitting import built_views
from indexer.pipeline.packed import Packed
from search_api.collection import Collection
from search_api.query import NotFound
from search_api.schema.manifest import Manifest
from search_api.schema.migration import decode_view
from search_api.search.saved_queries import MAX_VIEW_CLAUSES, can_be_saved, repeats_rules
from search_api.search.snapshot import Blobs
from search_api.service import Progress
from search_api.stores.base import Store
from search_api.stores.catalogue import Catalogue, ViewReplaced, whole_views
from taxonomy.access import PUBLIC, Access, private_access
from taxonomy.builders.lapsing import attest, has_words
from taxonomy.edits import check_may_be_private
from taxonomy.parameters import METHODS, RuleParameters
from taxonomy.recipe import Mined, Recipe, Terms
from taxonomy.rules.rule import RuleMaker
from taxonomy.view import DEFAULT_VIEW, View, check_view_name

_VIEWS_AT_A_TIME = 500


def first_accesses(store: Store, manifest: Manifest, recipes: Mapping[str, Recipe], replace: bool) -> dict[str, Access]:
    """Refuses bad and taken names. A view that replaces a private one keeps its link and key, unless it says public."""
    saved, accesses = Catalogue(store).listing().views, {}
    for name, recipe in recipes.items():
        check_view_name(name)
        if (name in manifest.views or name in saved) and not replace:
            raise PicdexError(f"there is a view {name!r} already: choose another name, or add --replace")
        if name in manifest.views:
            before = Blobs(store).access(manifest.views[name].tree)
        else:
            before = saved[name].access if name in saved else PUBLIC
        asked = None if isinstance(recipe, Mined) else recipe.private
        if is_private := before.private if asked is None else asked:
            check_may_be_private(name)
        accesses[name] = private_access(before) if is_private else PUBLIC
    return accesses


def create(store: Store, recipes: Mapping[str, Recipe], replace: bool, progress: Progress) -> dict[str, Recipe]:
    """Saves the views that can be saved queries. Returns the others' recipes: those must be filed in the documents."""
    blobs = Blobs(store)
    manifest = Collection(store).manifest()
    first_accesses(store, manifest, recipes, replace)
    small = {name: each for name, each in recipes.items() if _may_be_saved(name, each, manifest)}
    built = _build(store, small, progress)
    while built:
        expected = {name: blobs.catalogue.listing().revision_of(name) for name in built} if replace else {}
        accesses = first_accesses(store, manifest, {name: recipes[name] for name in built}, replace)
        views = {name: structs.replace(view, access=accesses[name]) for name, view in built.items()}
        if blobs.catalogue.change(views, dict.fromkeys(built, "") | expected):
            break
    return {name: recipe for name, recipe in recipes.items() if name not in built}


def edit(store: Store, name: str, change: Callable[[View], View], progress: Progress) -> bool:
    """False, with nothing changed, if the view is in the documents or the edit needs it there.

    If somebody else changes the view meanwhile, the edit is made again on their result.
    """
    blobs = Blobs(store)
    while name not in (manifest := Collection(store).manifest()).views:
        with suppress(ViewReplaced):
            revision = revision_of(blobs.catalogue, name)
            edited: View | None = change(blobs.catalogue.read(revision))
            if edited and edited.needs_fit:
                edited = _build(store, {name: edited.recipe}, progress, {name: edited}).get(name)
            elif edited and repeats_rules(edited) and not can_be_saved(edited, blobs.rule_maker(manifest.lexicon)):
                edited = None
            if edited is None:
                return False
            if blobs.catalogue.change({name: edited}, {name: revision}):
                return True
    return False


def delete(store: Store, name: str) -> bool:
    """False, with nothing changed, if the view is in the documents."""
    if name == DEFAULT_VIEW or name in Collection(store).manifest().views:
        return False
    catalogue = Catalogue(store)
    revision_of(catalogue, name)
    return catalogue.change({name: None})


def revision_of(catalogue: Catalogue, name: str) -> str:
    """Raises NotFound."""
    if revision := catalogue.listing().revision_of(name):
        return revision
    raise NotFound(f"there is no view {name!r}: `picdex view list` names them")


def taken_out(store: Store, models: Packed) -> Packed:
    """Saves the views that need not be in the documents any more, and returns the models without them.

    Until a manifest without them is published, readers go on with the manifest's.
    """
    views = [view for tree, _ in models.views.values() if (view := decode_view(tree)).by_words]
    if not views:
        return models
    maker = RuleMaker(Lexicon.from_bytes(models.lexicon), RuleParameters())
    saved = {view.name: view for view in views if can_be_saved(view, maker)}
    Catalogue(store).change(saved)
    return structs.replace(models, views={name: each for name, each in models.views.items() if name not in saved})


def forget(store: Store, names: Iterable[str]) -> None:
    """Removes any saved views of these names."""
    Catalogue(store).change(dict.fromkeys(names))


def before_refit(store: Store, lexicon: bytes) -> dict[str, list[str]]:
    """Notes which of each view's words the outgoing lexicon has. One that the next lacks then counts as withdrawn.

    Returns the unplaced terms, by their view's name.
    """
    is_known = _knower(lexicon)
    unplaced: dict[str, list[str]] = {}
    for views in _read(store):
        _save_unless_edited(store, [view for view in views if lexicon and attest(view, is_known)])
        unplaced |= {view.name: view.unplaced for view in views if view.unplaced}
    return unplaced


def after_refit(store: Store, models: Packed, unplaced: Mapping[str, list[str]], progress: Progress) -> None:
    """Places the terms that now have results. Other views need nothing: their queries are made as they are read."""
    is_known = _knower(models.lexicon)
    names = {name for name, terms in unplaced.items() if name not in models.views and any(map(is_known, terms))}
    for views in _read(store, names):
        grown = _build(store, {view.name: view.recipe for view in views}, progress, {view.name: view for view in views})
        _save_unless_edited(store, list(grown.values()))
    Catalogue(store).remove_strays()


def take_over(store: Store, views: Mapping[str, View], lexicon: bytes, kept: Iterable[str]) -> None:
    """Gives a copy its source's views, with that one's `lexicon`. Of its own, only those `kept` stay."""
    catalogue, is_known = Catalogue(store), _knower(lexicon)
    for view in views.values() if lexicon else ():
        attest(view, is_known)
    given_up = catalogue.listing().views.keys() - set(kept)
    catalogue.change(dict.fromkeys(given_up) | dict(views))


def _knower(lexicon: bytes) -> Callable[[str], bool]:
    decoded = cache(partial(Lexicon.from_bytes, lexicon))
    return cache(lambda text: has_words(decoded(), text))


def _read(store: Store, names: set[str] | None = None) -> Iterator[list[View]]:
    """Batches of the views with these names, or of all."""
    listed = Catalogue(store).listing().views.items()
    for batch in chunked((each.blob for name, each in listed if names is None or name in names), _VIEWS_AT_A_TIME):
        yield list(whole_views(store, batch).values())


def _save_unless_edited(store: Store, views: list[View]) -> None:
    """A view that somebody has changed since it was read keeps their change."""
    changes, expected = {view.name: view for view in views}, {view.name: view.revision for view in views}
    if views and not Catalogue(store).change(changes, expected) and len(views) > 1:
        for view in views:
            _save_unless_edited(store, [view])


def _may_be_saved(name: str, recipe: Recipe, manifest: Manifest) -> bool:
    """What shows before it is built."""
    if isinstance(recipe, Mined) or name in manifest.views or not METHODS[manifest.settings.method].sure_only:
        return False
    return len(recipe.counts if isinstance(recipe, Terms) else recipe.classes) <= MAX_VIEW_CLAUSES


def _build(
    store: Store, recipes: Mapping[str, Recipe], progress: Progress, previous: Mapping[str, View] | None = None
) -> dict[str, View]:
    """Those of the views that can be saved queries."""
    if not recipes:
        return {}
    from annotator.model.word_model import WordModel

    model = WordModel.from_bytes(Collection(store).answer(lambda now: Blobs(store).read(now.manifest.model)))
    maker = RuleMaker(model.lexicon, RuleParameters())
    built = (view for view, _ in built_views(model, recipes, progress, previous))
    return {view.name: view for view in built if can_be_saved(view, maker)}
