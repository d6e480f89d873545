"""One revision of a collection, with what has been loaded and counted for it."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache

from annotator.query.lexicon import Lexicon
from search_api.query import NOT_UTF8, UNFILED, NotFound
from search_api.schema.document import Document
from search_api.schema.entries import AGAIN, class_label, view_prefix
from search_api.schema.manifest import Manifest
from search_api.stores.base import GenerationGone, Store
from search_api.stores.match import EVERYTHING, Match
from taxonomy.view import Class, View

_VIEWS_CACHED = 64
_ANSWERS_CACHED = 4096


class Blobs:
    """Decoded blobs by name. A name always stands for the same bytes, so they outlive revisions."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.lexicon: Callable[[str], Lexicon] = lru_cache(1)(lambda name: Lexicon.from_bytes(self.read(name)))
        self.view: Callable[[str], View] = lru_cache(_VIEWS_CACHED)(lambda name: View.from_bytes(self.read(name)))

    def read(self, name: str) -> bytes:
        found = self._store.get_blobs([name])
        if name not in found:
            raise GenerationGone(f"The store {self._store} lacks its part {name}: run `picdex rebuild`.")
        return found[name]


class Snapshot:
    def __init__(self, store: Store, manifest: Manifest, blobs: Blobs) -> None:
        self.manifest = manifest
        self.reader = store.reader(manifest.generation)
        self._blobs = blobs
        # For what the directory asks again and again. Visitors' searches are not kept.
        self.cached_count = lru_cache(_ANSWERS_CACHED)(self.reader.count)
        self.class_sizes = lru_cache(_VIEWS_CACHED)(self._class_sizes)
        self.cached_search = lru_cache(_ANSWERS_CACHED // 4)(self.reader.search)

    @property
    def lexicon(self) -> Lexicon:
        return self._blobs.lexicon(self.manifest.lexicon)

    def images_with(self, key: str) -> float:
        """About how many images have a key: from the model's sample, so it is the same in every store."""
        return self._frequencies.get(key, 0) * self.manifest.fitted_on / max(1, self.lexicon.images)

    @cached_property
    def _frequencies(self) -> dict[str, int]:
        return dict(zip(self.lexicon.term_keys, self.lexicon.frequency, strict=True))

    def view(self, name: str) -> View:
        if name not in self.manifest.views:
            raise NotFound(f"There is no view {name[:80]!r}: `picdex view list` shows the names.")
        return self._blobs.view(self.manifest.views[name].tree)

    def document(self, id: str) -> Document:
        found = {} if NOT_UTF8.search(id) else self.reader.get([id])
        if id not in found:
            raise NotFound(f"There is no image with the id {id[:80]!r}.")
        return found[id]

    def child_counts(self, view: View, parent: str | None, match: Match = EVERYTHING) -> tuple[int, dict[str, int]]:
        """How many images match, and how many of those are in each class under `parent`, by id."""
        prefix = class_label(view.name, parent)
        total, counts = (self.cached_count if match == EVERYTHING else self.reader.count)(match, prefix, parent is None)
        return total, {label.removeprefix(prefix): count for label, count in _unmarked(counts).items()}

    def _class_sizes(self, view: str) -> tuple[int, Counter[str]]:
        """How many images there are, and how many have each class label of a view."""
        total, counts = self.reader.count(EVERYTHING, view_prefix(view))
        return total, _unmarked(counts)


def _unmarked(counts: Mapping[str, int]) -> Counter[str]:
    merged: Counter[str] = Counter()
    for label, count in counts.items():
        merged[label.removesuffix(AGAIN)] += count
    return merged


def find_class(view: View, id: str) -> Class:
    """The visible class with this id; UNFILED counts as one at the top. Raises NotFound."""
    if id == UNFILED:
        return Class(UNFILED, "Unfiled")
    if not view.is_shown(id):
        raise NotFound(f"The view {view.name!r} has no class {id[:80]!r}: `picdex view show` lists the ids.")
    return view.get(id)


def label_of_class(view: View, found: Class) -> str:
    return class_label(view.name, found.parent, found.id)
