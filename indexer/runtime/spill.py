"""A shuffle through scratch files: tasks write items by bucket, and later tasks each read a range of buckets.

A run file starts with the byte offset and item number at which each bucket begins, so a range costs two reads.
"""

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from msgspec import Struct, msgpack
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from indexer.runtime.scratch import Scratch

BUCKETS = 4096
RUN_BYTES = 32 << 20
# Partitions follow the data alone, never the number of workers, so that runs repeat exactly.
PARTITION_ITEMS = 3000
PARTITION_BYTES = 8 << 20

_ROW_BYTES = 16
_TABLE_BYTES = (BUCKETS + 1) * _ROW_BYTES
_MSGPACK_ARRAY = b"\xdd"

T = TypeVar("T")


def hash_of(key: str) -> int:
    return xxh3_64_intdigest(key.encode())


def bucket_of(key: str) -> int:
    return hash_of(key) * BUCKETS >> 64


class RunFile(Struct, frozen=True, array_like=True, gc=False):
    """With the range of buckets that it has items in. A stage that keeps its keys writes only its own range."""

    name: str
    start: int
    stop: int


Runs = tuple[RunFile, ...]


class Partition(Struct, frozen=True):
    runs: Runs
    start: int = 0
    stop: int = BUCKETS


class Spill(Struct, frozen=True):
    """The run files of one stream, and its bytes and items in each bucket."""

    runs: Runs = ()
    packed_sizes: bytes = bytes(BUCKETS * _ROW_BYTES)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.frombuffer(self.packed_sizes, "<i8").reshape(BUCKETS, 2)

    def __add__(self, other: "Spill") -> "Spill":
        return Spill(self.runs + other.runs, (self.sizes + other.sizes).tobytes())

    def __len__(self) -> int:
        return int(self.sizes[:, 1].sum())

    @property
    def size(self) -> int:
        return int(self.sizes[:, 0].sum())

    def sizes_only(self) -> "Spill":
        """For sizing the partitions of another stream that is read together with this one."""
        return Spill((), self.packed_sizes)

    def partitions(self, most_items: int = 0) -> list[Partition]:
        most_items = most_items or PARTITION_ITEMS
        partitions: list[Partition] = []
        start = size = items = 0
        for stop, (bucket_size, bucket_items) in enumerate(self.sizes.tolist(), 1):
            size += bucket_size
            items += bucket_items
            if items >= most_items or size >= PARTITION_BYTES or (items and stop == BUCKETS):
                runs = tuple(run for run in self.runs if run.start < stop and start < run.stop)
                partitions.append(Partition(runs, start, stop))
                start, size, items = stop, 0, 0
        return partitions


class SpillWriter:
    def __init__(self, scratch: Scratch, name: str) -> None:
        self._scratch, self._name = scratch, name
        self._spill = Spill()
        self._encode = msgpack.Encoder().encode
        self._buckets: list[int] = []
        self._items: list[bytes] = []
        self._held = 0

    def add(self, bucket: int, item: object) -> None:
        packed = self._encode(item)
        self._buckets.append(bucket)
        self._items.append(packed)
        self._held += len(packed) + 100  # with what Python spends on holding it
        if self._held >= RUN_BYTES:
            self._flush()

    def finish(self) -> Spill:
        if self._items:
            self._flush()
        return self._spill

    def _flush(self) -> None:
        buckets = np.array(self._buckets)
        lengths = np.bincount(buckets, list(map(len, self._items)), BUCKETS)
        sizes = np.column_stack([lengths, np.bincount(buckets, minlength=BUCKETS)]).astype("<i8")
        table = bytes(_ROW_BYTES) + sizes.cumsum(axis=0).tobytes()
        ordered = [self._items[index] for index in np.argsort(buckets, kind="stable").tolist()]
        name = f"{self._name}-{len(self._spill.runs)}"
        self._scratch.write(name, b"".join([table, *ordered]))
        self._spill += Spill((RunFile(name, int(buckets.min()), int(buckets.max()) + 1),), sizes.tobytes())
        self._buckets, self._items, self._held = [], [], 0


class Stream(Generic[T]):
    """Names a kind of spilled item, and reads it back."""

    def __init__(self, name: str, kind: Any) -> None:
        self.name = name
        self._decode = msgpack.Decoder(list[kind]).decode

    def read(self, scratch: Scratch, partition: Partition) -> Iterator[T]:
        """Items come run by run, and within a run by bucket, then in the order written."""
        for run in partition.runs:
            table = scratch.read(run.name, partition.start * _ROW_BYTES, (partition.stop + 1) * _ROW_BYTES)
            (begin, first), (end, last) = np.frombuffer(table, "<i8").reshape(-1, 2)[[0, -1]].tolist()
            if last > first:
                body = scratch.read(run.name, _TABLE_BYTES + begin, _TABLE_BYTES + end)
                yield from self._decode(_MSGPACK_ARRAY + (last - first).to_bytes(4) + body)
