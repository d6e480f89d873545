"""What a running server may ask of the indexer. The heavy modules load at the first such request."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from threading import Lock
from typing import TYPE_CHECKING, Any

from annotator.explanation import Explanation
from search_api.collection import Collection
from search_api.corrections.change import Change
from search_api.schema.document import Document
from search_api.schema.manifest import Manifest
from search_api.service import Progress
from taxonomy.recipe import Recipe
from taxonomy.view import RankedTerm, View

if TYPE_CHECKING:
    from indexer.enrich.annotating import Enricher
    from indexer.library import Library
    from indexer.pipeline.packed import Models

_PICTURES_CACHED = 64


class LocalService:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._models: Models | None = None
        self._loaded: set[str] = set()
        self._loading, self._enlarging = Lock(), Lock()

    def create_view(self, name: str, recipe: Recipe, progress: Progress) -> None:
        self._library(progress).create_views({name: recipe})

    def edit_view(self, name: str, edit: Callable[[View], View], progress: Progress) -> None:
        self._library(progress).edit_view(name, edit)

    def delete_view(self, name: str) -> None:
        self._library(lambda *_: None).delete_view(name)

    def correct(self, changes: Mapping[str, Change], progress: Progress) -> None:
        self._library(progress).correct(changes, self._models_of)

    def enlarged(self, id: str) -> bytes:
        source = self._collection.answer(lambda now: now.document(id).source)
        with self._enlarging:  # one at a time, since any visitor may ask and a picture takes much memory
            return self._enlarged(source.image_url, source.digest)

    @cached_property
    def _enlarged(self) -> Callable[[str, str], bytes]:
        from indexer.operations.enlarging import enlarged

        return lru_cache(_PICTURES_CACHED)(enlarged)

    def thumbnail_of(self, picture: bytes) -> bytes:
        from indexer.sources.pictures.uploads import thumbnail_of

        return thumbnail_of(picture)

    def explain(self, id: str, view: str) -> Explanation:

        from annotator.keywords.explain import explain
        from indexer.pipeline.correcting.words import corrected_explanation

        document, models = self._document_and_models(id, view)
        return corrected_explanation(explain(models.words, document), document, models.words.lexicon)

    def field_values(self, documents: Sequence[dict[str, Any]], index: str) -> list[dict[str, Any] | None]:
        return self._enricher.values(documents, index)

    @cached_property
    def _enricher(self) -> "Enricher":
        from indexer.enrich.annotating import Enricher

        return Enricher(self._collection.store)

    def ranking(self, id: str, view: str) -> list[RankedTerm]:
        """The image's own keywords and the terms of its classes, ranked together."""
        from annotator.keywords.annotate import annotate
        from indexer.pipeline.correcting.words import with_corrected_words
        from taxonomy.classify.filer import Filer, rank_terms

        document, models = self._document_and_models(id, view)
        shown = self._collection.view(view)
        tree, filer = (shown, Filer.untrained()) if shown.revision else models.views[shown.name]
        annotated = with_corrected_words(annotate(models.words, [document]), [document])
        return rank_terms(filer, tree, models.words, annotated)

    def _document_and_models(self, id: str, view: str) -> tuple[Document, "Models"]:
        self._collection.view(view)
        return self._collection.answer(lambda now: (now.document(id), self._models_of(now.manifest)))

    def _models_of(self, manifest: Manifest) -> "Models":
        from indexer.pipeline.packed import Models, blob_names, fetch

        with self._loading:
            if self._models is None or self._loaded != blob_names(manifest):
                self._models = Models.unpack(fetch(self._collection.store, manifest))
                self._loaded = blob_names(manifest)
            return self._models

    def _library(self, progress: Progress) -> "Library":
        from indexer.library import Execution

        return self._shared_library.under(Execution(progress=progress))

    @cached_property
    def _shared_library(self) -> "Library":
        from indexer.library import Library

        return Library(self._collection.store)
