"""Where one image stands in one view."""

from typing import Literal

from msgspec import Struct


class Filing(Struct, array_like=True, gc=False):
    """Up to three leaf class ids and the suggested terms, each with its score, best first. No class means unfiled."""

    classes: list[tuple[str, float]]
    suggested: list[tuple[str, float]]


class RankedTerm(Struct, frozen=True):
    """One line of the ranking that joins an image's own keywords with the terms of its classes."""

    term: str
    score: float
    source: Literal["text", "class"]
