"""What one task of any stage is given, and what it hands back."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from msgspec import Struct

from indexer.record import Reject
from indexer.runtime.memory import seldom_collecting
from indexer.runtime.scratch import Scratch
from indexer.runtime.spill import Partition, Spill, SpillWriter, Stream, bucket_of

T = TypeVar("T")
REJECTS: Stream[Reject] = Stream("rejects", Reject)


class Outcome(Struct):
    """Small, whatever the input's size, except for the shipment of a store that workers cannot write to."""

    spills: dict[str, Spill] = {}
    counts: dict[str, int] = {}
    left_out: dict[str, int] = {}
    pages_by_site: dict[str, int] = {}
    shipment: bytes = b""

    def __getitem__(self, stream: Stream[T]) -> Spill:
        return self.spills.get(stream.name, Spill())

    def absorb(self, other: "Outcome") -> None:
        for name, spill in other.spills.items():
            self.spills[name] = self.spills.get(name, Spill()) + spill
        for mine, theirs in (
            (self.counts, other.counts),
            (self.left_out, other.left_out),
            (self.pages_by_site, other.pages_by_site),
        ):
            for key, count in theirs.items():
                mine[key] = mine.get(key, 0) + count


class Task:
    def __init__(self, scratch: Scratch, stage: str, number: int) -> None:
        self.scratch, self.number = scratch, number
        self.counts: Counter[str] = Counter()
        self.left_out: Counter[str] = Counter()
        self.pages_by_site: Counter[str] = Counter()
        self.shipment = b""
        self._name = f"{stage}-{number}"
        self._writers: dict[str, SpillWriter] = {}

    def read(self, stream: Stream[T], partition: Partition) -> Iterator[T]:
        return stream.read(self.scratch, partition)

    def spill(self, stream: Stream[T], key: str | int, item: T) -> None:
        """Items with the same key meet in one partition. A number is the bucket itself."""
        writer = self._writers.get(stream.name)
        if writer is None:
            writer = self._writers[stream.name] = SpillWriter(self.scratch, f"{self._name}-{stream.name}")
        writer.add(bucket_of(key) if isinstance(key, str) else key, item)

    def reject(self, reject: Reject) -> None:
        self.spill(REJECTS, 0, reject)

    def perform(self, work: Callable[["Task", T], None], job: T) -> Outcome:
        with seldom_collecting():
            work(self, job)
        spills = {name: writer.finish() for name, writer in self._writers.items()}
        return Outcome(spills, self.counts, self.left_out, self.pages_by_site, self.shipment)
