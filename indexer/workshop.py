"""What a running server may ask of the indexer. The heavy modules load at the first such request."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from annotator.explanation import Explanation
from search_api.collection import Collection

from search_api.workshop import Progress
from taxonomy.recipe import Recipe
from taxonomy.view import View

if TYPE_CHECKING:
    from indexer.library import Library


class ServedWorkshop:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def create_view(self, name: str, recipe: Recipe, progress: Progress) -> None:
        self._library(progress).create_views({name: recipe})

    def edit_view(self, name: str, edit: Callable[[View], View], progress: Progress) -> None:
        self._library(progress).edit_view(name, edit)

    def delete_view(self, name: str) -> None:
        self._library(lambda *_: None).delete_view(name)

    def explain(self, id: str, view: str) -> Explanation:

        raise NotImplementedError

    def _library(self, progress: Progress) -> "Library":
        from indexer.library import Execution, Library

        return Library(self._collection.store, Execution(progress=progress))
