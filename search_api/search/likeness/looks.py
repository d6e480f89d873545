"""Compares pictures by their shrunken thumbnails, and finds the near copies among some results."""

from collections.abc import Callable, Collection, Sequence
from io import BytesIO
from math import dist, hypot
from operator import sub

from msgspec import Struct

from search_api.schema.document import Document


class LookSettings(Struct, frozen=True):
    """Levels go up to 255, and a ratio is a share of the pictures' own contrast."""

    side: int = 8  # of the square to which pictures are shrunk to compare them
    detail_side: int = 24  # the same, to tell a copy from a clock that shows another hour
    blank_side: int = 48  # the same, to see whether there is anything in them
    min_range: int = 16  # of a picture's levels
    resembling_ratio: float = 0.3
    copy_ratio: float = 0.15
    copy_levels: int = 64  # by which a copy may differ in any one spot
    copy_signs: float = 0.22  # the share of its embedding's signs in which a copy may differ
    most_compared: int = 3  # earlier results whose thumbnails are compared with a result's
    cached_looks: int = 10_000


LOOKS = LookSettings()
_SIGNS = bytes(level >> 7 for level in range(256))


class Look(Struct, frozen=True, gc=False):
    """A thumbnail on white, much reduced. A blank one has no pixels."""

    pixels: bytes
    contrast: float = 0
    detail: bytes = b""
    detail_contrast: float = 0

    def resembles(self, other: "Look") -> bool:
        """Whether they are the same at a glance."""
        difference = sum(map(abs, map(sub, self.pixels, other.pixels)))
        return difference <= LOOKS.resembling_ratio * min(self.contrast, other.contrast)

    def is_copy_of(self, other: "Look") -> bool:
        """Whether it is the same picture, if in another size or quality. Blanks are no copies."""
        return (
            bool(self.pixels and other.pixels)
            and self.resembles(other)
            and dist(self.detail, other.detail) <= LOOKS.copy_ratio * min(self.detail_contrast, other.detail_contrast)
            and max(map(abs, map(sub, self.detail, other.detail))) <= LOOKS.copy_levels
        )


def look_of(thumbnail: bytes) -> Look | None:
    """None if it cannot be read."""
    from PIL import Image, ImageStat  # most searches compare no pictures

    try:
        with Image.open(BytesIO(thumbnail), formats=["WEBP"]) as opened:
            small = opened.convert("RGBA").resize((LOOKS.blank_side,) * 2, Image.Resampling.BOX)
    except OSError:
        return None
    on_white = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small).convert("RGB")
    if all(max(levels := band.tobytes()) - min(levels) < LOOKS.min_range for band in on_white.split()):
        return Look(b"")
    pixels = on_white.resize((LOOKS.side,) * 2, Image.Resampling.BOX).tobytes()
    means = [sum(pixels[band::3]) * 3 / len(pixels) for band in range(3)]
    contrast = sum(abs(level - means[at % 3]) for at, level in enumerate(pixels))
    detail = on_white.resize((LOOKS.detail_side,) * 2, Image.Resampling.BOX)
    return Look(pixels, contrast, detail.tobytes(), LOOKS.detail_side * hypot(*ImageStat.Stat(detail).stddev))


class Looks:
    """By the thumbnail's name, which always stands for the same bytes."""

    def __init__(self, get_blobs: Callable[[Collection[str]], dict[str, bytes]]) -> None:
        self._get_blobs, self._known = get_blobs, dict[str, Look | None]()

    def of(self, documents: Sequence[Document]) -> list[Look | None]:
        """None for an image without a thumbnail."""
        if len(self._known) > LOOKS.cached_looks:
            self._known = {}
        known, names = self._known, [document.source.thumbnail for document in documents]
        if missing := {name for name in names if name and name not in known}:
            known.update({name: look_of(data) for name, data in self._get_blobs(missing).items()})
        return [known.get(name) for name in names]

    def originals(self, documents: Sequence[Document]) -> dict[int, int]:
        """By the place of each near copy, that of the earlier image which it repeats. That one is no copy itself."""
        suspects = _suspects(documents)
        places = list({*suspects, *(other for others in suspects.values() for other in others)})
        looks = dict(zip(places, self.of([documents[place] for place in places]), strict=True))
        found: dict[int, int] = {}
        for place, others in suspects.items():
            for first in dict.fromkeys(found.get(other, other) for other in others):
                if (own := looks[place]) and (earlier := looks[first]) and own.is_copy_of(earlier):
                    found[place] = first
                    break
        return found


def _suspects(documents: Sequence[Document]) -> dict[int, list[int]]:
    """By place, the earlier images that one may repeat, as far as can be told without reading a thumbnail."""
    suspects: dict[int, list[int]] = {}
    firsts: dict[str, int] = {}
    seen: list[tuple[int, int]] = []
    for place, document in enumerate(documents):
        digest, embedding = document.source.digest, document.embedding
        if digest and firsts.setdefault(digest, place) != place:
            suspects[place] = [firsts[digest]]
        elif embedding:
            # The share of signs that differ tells the angle between two embeddings, with no NumPy.
            signs, most = int.from_bytes(embedding.translate(_SIGNS)), LOOKS.copy_signs * len(embedding)
            if near := [(apart, other) for other, own in seen if (apart := (signs ^ own).bit_count()) <= most]:
                suspects[place] = [other for _, other in sorted(near)[: LOOKS.most_compared]]
            seen.append((place, signs))
    return suspects
