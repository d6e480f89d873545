"""A picture's vector as it is stored, an embedding: a mark of the model, then a signed byte a dimension."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh32_digest

from annotator.arrays import Floats, Ints
from annotator.model.vectors import quantise, unit_rows
from annotator.texts import Described


def mark_of(revision: str) -> bytes:
    """What a model's embeddings start with, so that those of two models never mix."""
    return xxh32_digest(revision.encode())


def pack_embedding(vector: Floats, revision: str) -> bytes:
    return mark_of(revision) + quantise(vector[None]).numbers.tobytes()


def embedding_of(image: Described) -> bytes:
    """Empty if its picture was not seen, or it is text alone."""
    return getattr(image, "embedding", b"")


def embeddings_of(images: Sequence[Described], revision: str) -> tuple[Ints, Floats]:
    """The places of the images that this model has seen, and a unit row for each of them."""
    mark = mark_of(revision)
    own = {at: each for at, each in enumerate(map(embedding_of, images)) if each.startswith(mark)}
    numbers = [np.frombuffer(each, np.int8, offset=len(mark)) for each in own.values()]
    return np.array(list(own), np.int64), unit_rows(np.array(numbers, np.float32, ndmin=2))
