"""Array types, steps over items that come in groups (such as each image's candidates), and arrays in msgpack."""

import io
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray
from scipy import sparse

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]

Array = TypeVar("Array", bound=NDArray[Any])

_SCORE_STEPS = 1024  # in a unit
_SCORE_BITS = 18
_DENSE, _SPARSE = 1, 2  # msgpack extension codes


def extended(array: Array, new: NDArray[Any]) -> Array:
    """Like concatenating, but with room to spare behind, which the next call on the result fills."""
    size = len(array) + len(new)
    room: Any = array.base
    if room is None or len(room) < size:
        room = np.empty((size * 3 // 2, *array.shape[1:]), array.dtype)
        room[: len(array)] = array
    room[len(array) : size] = new
    return cast(Array, room[:size])


def spread(starts: Ints, lengths: Ints) -> Ints:
    """Every position of every run."""
    return np.asarray(np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths))


def rank_within(groups: Ints) -> Ints:
    """Each item's place in its group, given groups in order."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    return np.arange(len(groups)) - np.repeat(starts, np.diff(starts, append=len(groups)))


def stable_order(codes: Ints) -> Ints:
    """A stable argsort of numbers from 0 up. Sorting them with their places attached is several times as fast."""
    bits = len(codes).bit_length()
    if int(codes.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(codes, kind="stable")
    return np.sort(codes << bits | np.arange(len(codes))) & ((1 << bits) - 1)


def best_first(groups: Ints, scores: np.ndarray) -> Ints:
    """The order by group, then by falling score to three decimals, then by place."""
    middle = 1 << (_SCORE_BITS - 1)
    steps = np.rint(middle - scores.astype(np.float64) * _SCORE_STEPS).clip(0, 2 * middle - 1).astype(np.int64)
    return stable_order(groups.astype(np.int64) << _SCORE_BITS | steps)


def pack_array(array: Any) -> msgpack.Ext:
    """msgpack's `enc_hook` for dense and CSR arrays. It never pickles."""
    if sparse.issparse(array):
        parts = array.shape, array.data, array.indices, array.indptr
        return msgpack.Ext(_SPARSE, msgpack.encode(parts, enc_hook=pack_array))
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return msgpack.Ext(_DENSE, stream.getvalue())


def unpack_array(code: int, data: memoryview) -> Any:
    """The matching `ext_hook`."""
    if code == _SPARSE:
        shape, *parts = msgpack.decode(data, ext_hook=unpack_array)
        return sparse.csr_array(tuple(parts), shape=tuple(shape))
    return np.load(io.BytesIO(data), allow_pickle=False)
