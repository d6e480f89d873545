"""The one way to read a store: for the command line, the HTTP API and Python."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any, TypeVar

from more_itertools import chunked
from msgspec import structs

from search_api.corrections.change import Change, checked
from search_api.corrections.listing import CorrectedImage, corrected_images, corrections_of, standing_tags
from search_api.corrections.review import Review, review
from search_api.query import NoCollection, NotFound, Query
from search_api.replies import Category, ClassTree, Completions, Filters, Image, SearchReply, ViewSummary
from search_api.schema.entries import SEEN
from search_api.schema.manifest import Manifest
from search_api.search import browsing, completion, searching
from search_api.search.filtering.offering import useful_filters
from search_api.search.likeness.related import images_like, related_images
from search_api.search.presenting import export_line
from search_api.search.snapshot import Blobs, Snapshot
from search_api.stores.base import GenerationGone, Store
from search_api.stores.catalogue import ViewReplaced
from search_api.stores.match import Label
from taxonomy.access import Access
from taxonomy.view import DEFAULT_VIEW, View

COUNTING_THREADS = 40  # as many as the web server has for requests
_EXPORTED_AT_A_TIME = 1000

Answer = TypeVar("Answer")


class Collection:
    """Safe to share between threads. Every call answers from the revision that is published at that moment.

    It is the owner's, and reaches every view. Wherever a view is named, a private view's link will do too.
    """

    def __init__(self, store: Store, replay_url: str = "") -> None:
        self.store = store
        self._visitor = False
        self._replay_url = replay_url
        self._blobs = Blobs(store)
        self._snapshot: Snapshot | None = None
        self._opening = Lock()
        self._counters = ThreadPoolExecutor(COUNTING_THREADS, "picdex-count")

    def for_visitors(self) -> "Collection":
        """The same collection as the public may see it: a private view opens only by its link."""
        public = Collection(self.store, self._replay_url)
        public._visitor, public._blobs = True, self._blobs
        return public

    def manifest(self) -> Manifest:
        manifest = self.store.manifest()
        if manifest is None:
            raise NoCollection(f"There is no collection in {self.store} yet: run `picdex index`, or check --store.")
        return structs.replace(manifest, replay_url=self._replay_url) if self._replay_url else manifest

    def search(self, query: Query | str, varied: bool = False) -> SearchReply:
        """With `varied`, a class without words starts with unlike pictures, and not strictly with its best-filed."""
        asked = Query(q=query) if isinstance(query, str) else query
        return self.answer(lambda now: searching.search(now, asked, self._counters, varied))

    def image(self, id: str, view: str = DEFAULT_VIEW) -> Image:
        return self.answer(lambda now: now.image(now.document(id), now.view(view)))

    def related(self, id: str, view: str = DEFAULT_VIEW, limit: int = 12) -> list[Image]:
        return self.answer(lambda now: related_images(now, id, view, limit))

    def like(self, thumbnail: bytes, view: str = DEFAULT_VIEW, limit: int = 12) -> list[Image]:
        """The images that look like a WebP thumbnail. `Library.search_by_picture` takes any picture."""
        return self.answer(lambda now: images_like(now, thumbnail, view, limit))

    def thumbnail(self, id: str) -> bytes:
        """An image's thumbnail as WebP. Raises NotFound if it has none, or once the image is withdrawn."""
        name = self.answer(lambda now: now.document(id).source.thumbnail)
        found = self.store.get_blobs([name]) if name else {}
        if name not in found:
            raise NotFound(f"The image {id[:80]!r} has no thumbnail.")
        return found[name]

    def pictures_seen(self) -> int:
        """How many images are searched and filed by their pictures too."""
        return self.answer(lambda now: now.cached_count(Label(SEEN))[0] if now.manifest.embedding_tables else 0)

    def views(self, names: Sequence[str] | None = None) -> list[ViewSummary]:
        """Of all views, or of those named."""
        return self.answer(lambda now: browsing.summaries(now, names))

    def revision(self, view: str = DEFAULT_VIEW) -> str:
        """Changes whenever the images or this view do."""
        return self.answer(lambda now: now.manifest.revision + now.view(view).revision)

    def view_names(self) -> list[str]:
        return self.answer(Snapshot.view_names)

    def access(self, view: str) -> Access:
        """Whether a view is private, and if so its link and its key."""
        return self.answer(lambda now: now.access(view))

    def view(self, name: str = DEFAULT_VIEW) -> View:
        return self.answer(lambda now: now.view(name))

    def tree(self, view: str = DEFAULT_VIEW) -> ClassTree:
        return self.answer(lambda now: browsing.tree(now, view))

    def category(self, view: str = DEFAULT_VIEW, id: str = "", covers: int = 4) -> Category:
        """A class with its children, or with no id the top of the directory."""
        return self.answer(lambda now: browsing.category(now, view, id, covers))

    def complete(self, prefix: Query | str, view: str = DEFAULT_VIEW, limit: int = 8) -> Completions:
        """Given a query, completes its `q` within its view, class and filters."""
        typed = Query(q=prefix, view=view) if isinstance(prefix, str) else prefix
        return self.answer(lambda now: completion.complete(now, typed, limit, self._counters))

    def filters(self) -> Filters:
        return self.answer(useful_filters)

    def matching_ids(self, query: Query) -> list[str]:
        """The ids of all a search's results. They are the owner's: one may be a local path."""
        return self.answer(lambda now: searching.matching_ids(now, query))

    def own_ids(self, ids: Sequence[str]) -> list[str]:
        """The owner's ids for these, which may be as visitors see them. Raises NotFound."""
        return self.answer(lambda now: [document.id for _, document in now.documents(ids)])

    def checked(self, change: Change) -> Change:
        """The correction with single words and class ids. Raises BadQuery if it cannot be made."""
        return self.answer(lambda now: checked(change, now.view(change.view), now.lexicon))

    def corrections(self, id: str | None = None) -> list[CorrectedImage]:
        """What people have decided of every corrected image, the latest first; or of this one, corrected or not."""
        return self.answer(lambda now: corrected_images(now) if id is None else [corrections_of(now, now.document(id))])

    def standing_tags(self, id: str) -> list[str]:
        """The image's own tags, but for those that a person removed."""
        return self.answer(lambda now: standing_tags(now, now.document(id)))

    def review(self, view: str = DEFAULT_VIEW, unfiled: bool = False, skip: int = 0, limit: int = 24) -> Review:
        """The filings that no person has confirmed, the least sure first; or else the `unfiled` images."""
        return self.answer(lambda now: review(now, view, unfiled, skip, limit))

    def export(self, view: str = DEFAULT_VIEW) -> Iterator[dict[str, Any]]:
        """Every image with all its columns, the private ones too, in an order that depends on the ids alone."""
        reader, tree, file = self.answer(lambda now: (now.reader, tree := now.view(view), now.filer(tree)))
        batches = map(file, chunked(reader.scan(), _EXPORTED_AT_A_TIME))
        return (export_line(document, tree) for batch in batches for document in batch)

    def answer(self, ask: Callable[[Snapshot], Answer]) -> Answer:
        """Asks the published revision, and asks again if a swap takes that away meanwhile."""
        manifest = self.manifest()
        while True:
            try:
                return ask(self._open(manifest))
            except ViewReplaced:
                manifest = self.manifest()
            except GenerationGone:
                failed, manifest = manifest, self.manifest()
                if manifest.revision == failed.revision:
                    raise

    def _open(self, manifest: Manifest) -> Snapshot:
        with self._opening:
            if self._snapshot is None or self._snapshot.manifest.revision != manifest.revision:
                self._snapshot = Snapshot(self.store, manifest, self._blobs, self._visitor)
            return self._snapshot
