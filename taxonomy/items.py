"""What a generated tree is made of: a person's terms, or the collection's topics."""

from dataclasses import dataclass

from taxonomy.levels import Linkage
from taxonomy.subjects import Subjects
from taxonomy.vectors import Floats, Sparse


@dataclass(frozen=True)
class Items:
    """Arrays have a row an item."""

    labels: list[str]  # a term, or a topic's best word
    are_terms: bool
    features: Floats
    linkage: Linkage
    sizes: Floats
    counts: Sparse  # by words: how much of the item's size has the word
    subjects: Subjects
    shares: Floats  # by subjects
