"""What serving needs from the indexer, which it must not import."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from annotator.explanation import Explanation
from search_api.corrections.change import Change
from taxonomy.recipe import Recipe
from taxonomy.view import View

Progress = Callable[[str, int, int], None]  # a stage, how much of it is done, and its total


class IndexerService(Protocol):
    """Each change returns once it is published, or raises PicdexError."""

    def create_view(self, name: str, recipe: Recipe, progress: Progress) -> None: ...

    def edit_view(self, name: str, edit: Callable[[View], View], progress: Progress) -> None: ...

    def delete_view(self, name: str) -> None: ...

    def correct(self, changes: Mapping[str, Change], progress: Progress) -> None: ...

    def enlarged(self, id: str) -> bytes:
        """A larger WebP than the image's thumbnail, or nothing if its file is not at hand."""

    def thumbnail_of(self, picture: bytes) -> bytes:
        """Of a picture to search by. Raises BadQuery if it cannot be read or is over a limit."""

    def explain(self, id: str, view: str) -> Explanation: ...

    def field_values(self, documents: Sequence[dict[str, Any]], index: str) -> list[dict[str, Any] | None]: ...
