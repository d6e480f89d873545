"""Makes, edits and removes the views that are saved queries. Nothing here needs the store's lock, or reads an image."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import chain

from more_itertools import chunked
from msgspec import structs

from annotator.errors import PicdexError
from annotator.query.lexicon import Lexicon
from indexer.pipeline.fitting import built_views, sample_in
from indexer.pipeline.packed import Packed
from search_api.collection import Collection
from search_api.query import NotFound
from search_api.schema.manifest import Manifest
from search_api.schema.migration import access_of, decode_view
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
from taxonomy.rules.rule import RuleMaker, seeds_in
from taxonomy.view import DEFAULT_VIEW, View, check_view_name

_VIEWS_AT_A_TIME = 500


class Parts(Blobs):
    """What one change of a view has loaded, kept for the next: reading the word model takes longer than building."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.store = store
        self.sample = lru_cache(1)(lambda name: sample_in(self.read(name)))


def first_accesses(parts: Blobs, manifest: Manifest, recipes: Mapping[str, Recipe], replace: bool) -> dict[str, Access]:
    """Refuses bad and taken names. A view that replaces a private one keeps its link and key, unless it says public."""
    saved, accesses = parts.catalogue.listing().views, {}
    for name, recipe in recipes.items():
        check_view_name(name)
        if (name in manifest.views or name in saved) and not replace:
            raise PicdexError(f"there is a view {name!r} already: choose another name, or add --replace")
        if name in manifest.views:
            before = parts.access(manifest.views[name].tree)
        else:
            before = saved[name].access if name in saved else PUBLIC
        asked = None if isinstance(recipe, Mined) else recipe.private
        if is_private := before.private if asked is None else asked:
            check_may_be_private(name)
        accesses[name] = private_access(before) if is_private else PUBLIC
    return accesses


def create(parts: Parts, recipes: Mapping[str, Recipe], replace: bool, progress: Progress) -> dict[str, Recipe]:
    """Saves the views that can be saved queries. Returns the others' recipes: those must be filed in the documents."""
    manifest = Collection(parts.store).manifest()
    first_accesses(parts, manifest, recipes, replace)
    small = {name: each for name, each in recipes.items() if _may_be_saved(name, each, manifest)}
    built = _build(parts, small, progress)
    while built:
        expected = {name: parts.catalogue.listing().revision_of(name) for name in built} if replace else {}
        accesses = first_accesses(parts, manifest, {name: recipes[name] for name in built}, replace)
        views = {name: structs.replace(view, access=accesses[name]) for name, view in built.items()}
        if parts.catalogue.change(views, dict.fromkeys(built, "") | expected):
            break
    return {name: recipe for name, recipe in recipes.items() if name not in built}


def edit(parts: Parts, name: str, change: Callable[[View], View], progress: Progress) -> bool:
    """False, with nothing changed, if the view is in the documents or the edit needs it there.

    If somebody else changes the view meanwhile, the edit is made again on their result.
    """
    while name not in (manifest := Collection(parts.store).manifest()).views:
        with suppress(ViewReplaced):
            revision = revision_of(parts.catalogue, name)
            edited: View | None = change(parts.catalogue.read(revision))
            if edited and edited.needs_fit:
                edited = _build(parts, {name: edited.recipe}, progress, {name: edited}).get(name)
            elif edited and repeats_rules(edited) and not can_be_saved(edited, parts.rule_maker(manifest.lexicon)):
                edited = None
            if edited is None:
                return False
            if parts.catalogue.change({name: edited}, {name: revision}):
                return True
    return False


def delete(parts: Parts, name: str) -> bool:
    """False, with nothing changed, if the view is in the documents."""
    if name == DEFAULT_VIEW or name in Collection(parts.store).manifest().views:
        return False
    revision_of(parts.catalogue, name)
    return parts.catalogue.change({name: None})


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


def public_terms(store: Store, models: Packed | None) -> list[str]:
    """The names and terms of the public views that people made. A private view's would show in its images' words."""
    filed = [decode_view(tree) for tree, _ in models.views.values() if tree] if models else []
    views = chain(filed, *_read(store, set(Catalogue(store).listing().public)))
    made = [view for view in views if not (isinstance(view.recipe, Mined) or access_of(view).private)]
    placed = {seed.text for view in made for seed in seeds_in(view) if view.is_shown(seed.owner)}
    return sorted(placed.union(*(view.unplaced for view in made)))


def after_refit(store: Store, models: Packed, unplaced: Mapping[str, list[str]], progress: Progress) -> None:
    """Places the terms that now have results. Other views need nothing: their queries are made as they are read."""
    is_known = _knower(models.lexicon)
    names = {name for name, terms in unplaced.items() if name not in models.views and any(map(is_known, terms))}
    parts = Parts(store)
    for views in _read(store, names):
        grown = _build(parts, {view.name: view.recipe for view in views}, progress, {view.name: view for view in views})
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
    parts: Parts, recipes: Mapping[str, Recipe], progress: Progress, previous: Mapping[str, View] | None = None
) -> dict[str, View]:
    """Those of the views that can be saved queries."""
    if not recipes:
        return {}
    sample, maker = Collection(parts.store).answer(
        lambda now: (parts.sample(now.manifest.model), parts.rule_maker(now.manifest.lexicon))
    )
    built = (view for view, _ in built_views(sample, recipes, progress, previous))
    return {view.name: view for view in built if can_be_saved(view, maker)}
