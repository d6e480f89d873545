"""What a query's words mean, in the keys that annotation gave each image."""

from msgspec import Struct


class Related(Struct, frozen=True):
    """A word that may stand in for a unit. A `sure` one is a synonym or a kind of it; others only go with it."""

    key: str
    boost: float
    display: str
    sure: bool


class Unit(Struct, frozen=True):
    """One thing that an image must match.

    It matches literally if the image's levels hold all the keys of any of `ways`, or its words hold `sequence`
    in a row. It also matches by a related word, but by an unsure one only if the image has none of `rivals`.
    """

    text: str
    ways: tuple[tuple[str, ...], ...]
    boost: float = 1.0
    sequence: tuple[str, ...] = ()
    related: tuple[Related, ...] = ()
    rivals: tuple[str, ...] = ()
