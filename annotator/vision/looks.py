"""A picture's vector as it is stored, which is called its look: a mark of the model, then a signed byte a dimension."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh32_digest

from annotator.arrays import Floats, Ints
from annotator.model.vectors import quantise, unit_rows
from annotator.texts import Described


def mark_of(revision: str) -> bytes:
    """What a model's looks start with, so that those of two models never mix."""
    return xxh32_digest(revision.encode())


def pack_look(vector: Floats, revision: str) -> bytes:
    return mark_of(revision) + quantise(vector[None]).numbers.tobytes()


def look_of(image: Described) -> bytes:
    """Empty if its picture was not seen, or it is text alone."""
    return getattr(image, "look", b"")


def looks_of(images: Sequence[Described], revision: str) -> tuple[Ints, Floats]:
    """The places of the images that this model has seen, and a unit row for each of them."""
    mark = mark_of(revision)
    looks = {at: look for at, look in enumerate(map(look_of, images)) if look.startswith(mark)}
    numbers = [np.frombuffer(look, np.int8, offset=len(mark)) for look in looks.values()]
    return np.array(list(looks), np.int64), unit_rows(np.array(numbers, np.float32, ndmin=2))
