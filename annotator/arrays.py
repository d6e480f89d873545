"""The kinds of array that annotation passes around."""

from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]

Array = TypeVar("Array", bound=NDArray[Any])


def extended(array: Array, new: NDArray[Any]) -> Array:
    """Like concatenating, but with room to spare behind, which the next call on the result fills."""
    size = len(array) + len(new)
    room: Any = array.base
    if room is None or len(room) < size:
        room = np.empty((size * 3 // 2, *array.shape[1:]), array.dtype)
        room[: len(array)] = array
    room[len(array) : size] = new
    return cast(Array, room[:size])
