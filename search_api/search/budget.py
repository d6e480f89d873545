"""How many related words a query can afford. Each is a clause, and a list of images to walk.

A collection of tens of thousands of images affords them all. A far larger one gives up its vaguest guesses, which
would cost many times the search itself and add matches by the hundred thousand. It never gives up a sure word for that.
"""

from collections.abc import Callable, Sequence

from msgspec import structs

from annotator.query.lexicon import Concept, Related

CLAUSES = 400  # related words and rivals in one query
GUESSED_IMAGES = 20_000  # that the guesses for a query's words may stand in, together
SCORED_IMAGES = 30_000  # that a query's own words and those that lift their matches may stand in, together
WEIGHED_IMAGES = 5_000  # that a query's own word may stand in, for related words to count by their levels

ImagesWith = Callable[[str], float]  # about how many images have a key


def within_budget(concept: Concept, concepts: int, images_with: ImagesWith) -> Concept:
    """One of a query's `concepts` with its best related words. An unsure word is safe only beside all its rivals."""
    guesses = _affordable([word for word in concept.related if not word.sure], GUESSED_IMAGES / concepts, images_with)
    related = [word for word in concept.related if word.sure or word in guesses]
    return structs.replace(concept, related=tuple(related[: max(0, CLAUSES // concepts - len(concept.rivals))]))


def lifting_words(concepts: Sequence[Concept], images_with: ImagesWith) -> list[Related]:
    """The related words that add to the score of a literal match."""
    related = sorted((word for concept in concepts for word in concept.related), key=lambda word: -word.boost)
    return _affordable(related, SCORED_IMAGES - _own_images(concepts, images_with), images_with)


def is_common(concepts: Sequence[Concept], images_with: ImagesWith) -> bool:
    """Whether the query's own words stand in too many images to look up each related word's weight in each."""
    return _own_images(concepts, images_with) > WEIGHED_IMAGES


def _own_images(concepts: Sequence[Concept], images_with: ImagesWith) -> float:
    return sum(images_with(key) for concept in concepts for way in concept.ways for key in way)


def _affordable(words: Sequence[Related], images: float, images_with: ImagesWith) -> list[Related]:
    kept = []
    for word in words:
        if (cost := images_with(word.key)) <= images:
            kept.append(word)
            images -= cost
    return kept
