"""The images whose pictures fit a description or are like a given one, as matches that either store can score."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median_low
from typing import TYPE_CHECKING

from msgspec import Struct

from annotator.query.lexicon import Concept
from search_api.schema.document import Document, Source
from search_api.schema.entries import embedding_label
from search_api.stores.match import Among

if TYPE_CHECKING:
    from annotator.arrays import Floats
    from annotator.model.word_model import WordModel


class PictureSearch(Struct, frozen=True):
    """Fit and likeness are cosines, without what all pictures and all texts share."""

    most_described: int = 1000
    least_fit: float = 0.03
    fit_boost: float = 1000.0  # so that the picture counts for more than words that are only near the query's
    most_alike: int = 200
    highest_usual: float = 0.6  # of the likeness that is put down to what a small collection's pictures all share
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
        keys, fits = self._furthest(direction, PICTURES.least_fit, PICTURES.most_described)
        return scored_labels(list(map(embedding_label, keys)), fits)

    def embed(self, thumbnail: bytes) -> bytes:
        """The embedding that a WebP thumbnail would have in this collection."""
        from annotator.vision.embeddings import pack_embedding
        from annotator.vision.pixel_model import load_pixel_model

        model = load_pixel_model(self._model().settings)
        return pack_embedding(model.encode_picture(thumbnail), model.revision)

    def like(self, embedding: bytes, least: float) -> dict[int, float]:
        """By key and the nearest first, the pictures whose likeness reaches `least`. It is 0 for a usual pair."""
        from annotator.vision.embeddings import embeddings_of

        sight = self._model().sight
        if not (
            sight and (vectors := embeddings_of([Document("", Source(embedding=embedding))], sight.revision)[1]).size
        ):
            return {}
        keys, cosines = self._furthest(sight.centred(vectors)[0], -1, PICTURES.most_alike)
        # A few pictures tell too little of their mean, so any two of them still have much in common.
        usual = min(max(median_low(cosines), 0), PICTURES.highest_usual) if 0 < len(keys) < PICTURES.most_alike else 0
        likenesses = ((cosine - usual) / (1 - usual) for cosine in cosines)
        return {key: likeness for key, likeness in zip(keys, likenesses, strict=True) if likeness >= least}

    def _furthest(self, direction: "Floats", least: float, most: int) -> tuple[list[int], list[float]]:
        from annotator.vision.table import furthest

        sight = self._model().sight
        assert sight is not None
        keys, products = furthest(self._tables(), direction @ sight.axes, least, most)
        return keys.tolist(), products.tolist()


def scored_labels(labels: Sequence[str], cosines: Sequence[float]) -> tuple[Among, ...]:
    """Alternatives that score by the cosines, which must be in falling order."""
    starts = [0]
    while starts[-1] < len(labels):
        starts.append(starts[-1] + 1 + int(starts[-1] * PICTURES.group_growth))
    # In quarters, so that a sum of scores does not depend on the order of adding.
    return tuple(Among(tuple(labels[a:b]), round(4 * PICTURES.fit_boost * cosines[a]) / 4) for a, b in pairwise(starts))
