"""Search weights are stored as small whole numbers, since the embedded store has a term for each."""

TOP_LEVEL = 15


def level_of(weight: float) -> int:
    """The level of a weight between 0 and 1."""
    return max(1, min(TOP_LEVEL, round(weight * TOP_LEVEL)))
