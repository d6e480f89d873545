"""How many related words a query can afford. Each is a clause, and a list of images to walk.

A collection of tens of thousands of images affords them all. A far larger one gives up its vaguest guesses, which
would cost many times the search itself and add matches by the hundred thousand. It never gives up a sure word for that.
"""

from collections.abc import Callable, Sequence

from msgspec import Struct, structs

from annotator.query.levels import TOP_LEVEL
from annotator.query.lexicon import Concept, Related


class QuerySettings(Struct, frozen=True):
    """What one query may cost, and how the words that stand in for its own are weighed."""

    clauses: int = 400  # related words and rivals
    guessed_images: int = 20_000  # the most images that its unsure related words may occur in, together
    scored_images: int = 30_000  # the same for its own words and the related words that boost their matches
    weighed_images: int = 5_000  # if its own words occur in more, a related word counts the same in every image
    flat_level: float = TOP_LEVEL / 2  # what it then counts for
    suggestion_boost: float = 0.5  # of a suggested term, as a share of the word's own


QUERY = QuerySettings()

ImagesWith = Callable[[str], float]  # about how many images have a key


def within_budget(concept: Concept, concepts: int, images_with: ImagesWith) -> Concept:
    """One of a query's `concepts` with its best related words. An unsure word is safe only beside all its rivals."""
    guesses = _affordable(
        [word for word in concept.related if not word.sure], QUERY.guessed_images / concepts, images_with
    )
    related = [word for word in concept.related if word.sure or word in guesses]
    return structs.replace(concept, related=tuple(related[: max(0, QUERY.clauses // concepts - len(concept.rivals))]))


def boosting_words(concepts: Sequence[Concept], images_with: ImagesWith) -> list[Related]:
    """The related words that add to the score of a literal match."""
    related = sorted((word for concept in concepts for word in concept.related), key=lambda word: -word.boost)
    return _affordable(related, QUERY.scored_images - _own_images(concepts, images_with), images_with)


def is_common(concepts: Sequence[Concept], images_with: ImagesWith) -> bool:
    """Whether the query's own words occur in too many images to look up each related word's weight in each."""
    return _own_images(concepts, images_with) > QUERY.weighed_images


def _own_images(concepts: Sequence[Concept], images_with: ImagesWith) -> float:
    return sum(images_with(key) for concept in concepts for way in concept.ways for key in way)


def _affordable(words: Sequence[Related], images: float, images_with: ImagesWith) -> list[Related]:
    kept = []
    for word in words:
        if (cost := images_with(word.key)) <= images:
            kept.append(word)
            images -= cost
    return kept
