"""Orders a class's surest images for a first look: no blanks, no near copies, and not all of one sort."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from io import BytesIO
from operator import sub

from msgspec import Struct

from search_api.schema.document import Document
from search_api.stores.base import Hit, Position, Reader
from search_api.stores.match import Match


class VarietySettings(Struct, frozen=True):
    screen: int = 60
    window: int = 120  # of the surest images, among which the first are chosen
    run: int = 3  # so many images with the same keywords, or of one subclass, come before the others' turn
    side: int = 8  # of the square to which pictures are shrunk to compare them
    blank_side: int = 48  # the same, to see whether there is anything in them
    min_range: int = 16  # of a picture's levels, out of 255
    copy_ratio: float = 0.3  # of their own contrast: two pictures that differ by less are near copies
    cached_looks: int = 20_000


VARIETY = VarietySettings()


class Look(Struct, frozen=True, gc=False):
    """A thumbnail on white, much reduced. A blank one has no pixels."""

    pixels: bytes
    contrast: float = 0

    def is_copy_of(self, other: "Look") -> bool:
        difference = sum(map(abs, map(sub, self.pixels, other.pixels)))
        return difference <= VARIETY.copy_ratio * min(self.contrast, other.contrast)


def look_of(thumbnail: bytes) -> Look | None:
    """None if it cannot be read."""
    from PIL import Image  # only browsing needs it

    try:
        with Image.open(BytesIO(thumbnail), formats=["WEBP"]) as opened:
            small = opened.convert("RGBA").resize((VARIETY.blank_side,) * 2, Image.Resampling.BOX)
    except OSError:
        return None
    on_white = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small).convert("RGB")
    if all(max(levels := band.tobytes()) - min(levels) < VARIETY.min_range for band in on_white.split()):
        return Look(b"")
    pixels = on_white.resize((VARIETY.side,) * 2, Image.Resampling.BOX).tobytes()
    means = [sum(pixels[band::3]) * 3 / len(pixels) for band in range(3)]
    return Look(pixels, sum(abs(level - means[at % 3]) for at, level in enumerate(pixels)))


class Looks:
    """By the thumbnail's name, which always stands for the same bytes."""

    def __init__(self, get_blobs: Callable[[Collection[str]], dict[str, bytes]]) -> None:
        self._get_blobs, self._known = get_blobs, dict[str, Look | None]()

    def of(self, documents: Sequence[Document]) -> list[Look | None]:
        """None for an image without a thumbnail."""
        if len(self._known) > VARIETY.cached_looks:
            self._known = {}
        known, names = self._known, [document.source.thumbnail for document in documents]
        if missing := {name for name in names if name and name not in known}:
            known.update({name: look_of(data) for name, data in self._get_blobs(missing).items()})
        return [known.get(name) for name in names]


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
            elif look and any(map(look.is_copy_of, shown)):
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
