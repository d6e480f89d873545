"""What a running server may ask of the indexer. The heavy modules load at the first such request."""

from collections.abc import Callable
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING

from annotator.explanation import Explanation
from search_api.collection import Collection
from search_api.schema.document import Document
from search_api.search.snapshot import Snapshot
from search_api.service import Progress
from taxonomy.recipe import Recipe
from taxonomy.view import RankedTerm, View

if TYPE_CHECKING:
    from indexer.library import Library
    from indexer.pipeline.packed import Models


class LocalService:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._models: Models | None = None
        self._loaded: set[str] = set()
        self._loading = Lock()

    def create_view(self, name: str, recipe: Recipe, progress: Progress) -> None:
        self._library(progress).create_views({name: recipe})

    def edit_view(self, name: str, edit: Callable[[View], View], progress: Progress) -> None:
        self._library(progress).edit_view(name, edit)

    def delete_view(self, name: str) -> None:
        self._library(lambda *_: None).delete_view(name)

    def explain(self, id: str, view: str) -> Explanation:

        from annotator.keywords.explain import explain

        document, models = self._document_and_models(id, view)
        return explain(models.words, document)

    def ranking(self, id: str, view: str) -> list[RankedTerm]:
        """The image's own keywords and the terms of its classes, ranked together."""
        from annotator.keywords.annotate import annotate
        from taxonomy.classify.filer import Filer, rank_terms

        document, models = self._document_and_models(id, view)
        shown = self._collection.view(view)
        tree, filer = (shown, Filer.untrained()) if shown.revision else models.views[shown.name]
        return rank_terms(filer, tree, models.words, annotate(models.words, [document]))

    def _document_and_models(self, id: str, view: str) -> tuple[Document, "Models"]:
        from indexer.pipeline.packed import Models, blob_names, fetch

        store = self._collection.store
        self._collection.view(view)

        def load(now: Snapshot) -> tuple[Document, Models]:
            document = now.document(id)
            with self._loading:
                if self._models is None or self._loaded != blob_names(now.manifest):
                    self._models, self._loaded = Models.unpack(fetch(store, now.manifest)), blob_names(now.manifest)
                return document, self._models

        return self._collection.answer(load)

    def _library(self, progress: Progress) -> "Library":
        from indexer.library import Execution

        return self._shared_library.under(Execution(progress=progress))

    @cached_property
    def _shared_library(self) -> "Library":
        from indexer.library import Library

        return Library(self._collection.store)
