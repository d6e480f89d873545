"""Search weights are stored as small whole numbers, since the embedded store has a term for each."""

TOP_LEVEL = 15


def level_of(weight: float) -> int:
    """The level of a weight between 0 and 1."""
    level = round(weight * TOP_LEVEL)
    return 1 if level < 1 else level if level < TOP_LEVEL else TOP_LEVEL  # several times as fast as min and max


def implied_key(key: str) -> str:
    """The key of a word in an image that implies it, but lacks it."""
    return f"~{key}"
