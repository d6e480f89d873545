"""Orders a class's surest images for a first look: no blanks, no two alike, and not all of one sort."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from search_api.schema.document import Document
from search_api.search.likeness.looks import Look, Looks
from search_api.stores.base import Hit, Position, Reader
from search_api.stores.match import Match


class VarietySettings(Struct, frozen=True):
    screen: int = 60
    window: int = 120  # of the surest images, among which the first are chosen
    run: int = 3  # so many images with the same keywords, or of one subclass, come before the others' turn


VARIETY = VarietySettings()


def sort_out(documents: Sequence[Document], view: str, looks: Looks, wanted: int) -> tuple[list[int], list[int]]:
    """The places of up to `wanted` varied pictures, and of the rest. Pictures are looked at only as far as needed."""
    seen: Counter[object] = Counter()
    turns = []
    for document in documents:
        filing = document.derived.filings.get(view)
        words = frozenset(term for term, _ in document.derived.keywords)
        leaf = filing.classes[0][0] if filing and filing.classes else ""
        is_pictured = document.source.thumbnail or document.source.image_url.startswith("http")
        turns.append((not is_pictured, seen[words] // VARIETY.run, seen[leaf] // min(VARIETY.run, wanted // 4 + 1)))
        seen.update((words, leaf))
    order, chosen, copies, blanks = sorted(range(len(documents)), key=turns.__getitem__), list[int](), [], []
    shown: list[Look] = []
    while order and len(chosen) < wanted:
        batch, order = order[: wanted - len(chosen)], order[wanted - len(chosen) :]
        for place, look in zip(batch, looks.of([documents[place] for place in batch]), strict=True):
            if turns[place][0] or (look and not look.pixels):
                blanks.append(place)
            elif look and any(map(look.resembles, shown)):
                copies.append(place)
            else:
                chosen.append(place)
                shown += [look] if look else []
    return chosen, order + copies + blanks


class FirstScreen:
    """Searches like the reader, but for the order of the first hits, which are given."""

    def __init__(self, reader: Reader, first: Sequence[Hit]) -> None:
        self._reader, self._first = reader, first

    def search(self, match: Match, limit: int, offset: int = 0, after: Position | None = None) -> list[Hit]:
        start = after.passed if after else offset
        if start > VARIETY.window:
            return self._reader.search(match, limit, offset, after)
        hits = list(self._first[start : start + limit])
        if len(hits) < limit and len(self._first) == VARIETY.window:
            hits += self._reader.search(match, limit - len(hits), VARIETY.window)
        return hits
