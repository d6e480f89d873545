"""Why an image has the keywords that it has."""

from typing import Literal

from msgspec import Struct


class Candidate(Struct, frozen=True):
    term: str
    fields: tuple[str, ...]  # where it stands
    count: float  # its mentions, weighted by field
    cluster: int | None  # None if it took no part in the cut
    side: Literal["kept", "dropped"]
    score: float  # from 0.5 up if it was kept, and below that if it was dropped
    reason: str  # in plain words


class Edge(Struct, frozen=True):
    """A positive weight pushes two clusters to opposite sides of the cut; a negative one holds them together."""

    source: int
    target: int
    weight: float


class Explanation(Struct, frozen=True):
    """Clusters count from 1. In the default method, cluster 0 is the anchor: noise, and always dropped."""

    method: str
    candidates: list[Candidate]  # the kept first, each side by score
    edges: list[Edge]

    @property
    def keywords(self) -> list[tuple[str, float]]:
        return [(candidate.term, candidate.score) for candidate in self.candidates if candidate.side == "kept"]
