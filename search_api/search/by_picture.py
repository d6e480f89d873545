"""The images whose pictures fit a description or are like a given one, as matches that either store can score."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from msgspec import Struct

from annotator.query.lexicon import Concept
from search_api.schema.document import Document
from search_api.schema.entries import embedding_label
from search_api.stores.match import Among

if TYPE_CHECKING:
    from annotator.arrays import Floats
    from annotator.model.word_model import WordModel


class PictureSearch(Struct, frozen=True):
    """Fit and likeness are cosines, without what all pictures and all texts share."""

    most_described: int = 2000
    least_fit: float = 0.03
    fit_boost: float = 1000.0  # so that the picture counts for more than words that are only near the query's
    most_alike: int = 200
    least_likeness: float = 0.2
    likeness_boost: float = 300.0
    group_growth: float = 0.08  # the nearest score one by one, and the later in groups of this share of their place


PICTURES = PictureSearch()


class PictureIndex:
    """Of one revision. The model, the tables and the heavy libraries load at the first question."""

    def __init__(self, model: Callable[[], "WordModel"], tables: Callable[[], Sequence[bytes]]) -> None:
        self._model, self._tables = model, tables

    def described_by(self, text: str, concepts: Sequence[Concept]) -> tuple[Among, ...]:
        from annotator.vision.descriptions import direction_of

        model = self._model()
        direction = direction_of(model, model.sight, text, concepts) if model.sight else None
        if direction is None:
            return ()
        return self._furthest(direction, PICTURES.least_fit, PICTURES.most_described, PICTURES.fit_boost)

    def like(self, document: Document) -> tuple[Among, ...]:
        """The document itself is among them, if it is stored."""
        from annotator.model.vectors import unit_rows
        from annotator.vision.embeddings import embeddings_of

        sight = self._model().sight
        if not (sight and len(vectors := embeddings_of([document], sight.revision)[1][:1].ravel())):
            return ()
        direction = unit_rows(vectors[None] - sight.mean_picture)[0]
        return self._furthest(direction, PICTURES.least_likeness, PICTURES.most_alike, PICTURES.likeness_boost)

    def _furthest(self, direction: "Floats", least: float, most: int, boost: float) -> tuple[Among, ...]:
        from annotator.vision.table import furthest

        sight = self._model().sight
        assert sight is not None
        keys, products = furthest(self._tables(), direction @ sight.axes, least, most)
        labels, starts = list(map(embedding_label, keys.tolist())), [0]
        while starts[-1] < len(labels):
            starts.append(starts[-1] + 1 + int(starts[-1] * PICTURES.group_growth))
        # In quarters, so that a sum of scores does not depend on the order of adding.
        return tuple(Among(tuple(labels[a:b]), round(4 * boost * float(products[a])) / 4) for a, b in pairwise(starts))
