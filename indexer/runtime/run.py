"""A resumable run and its tasks. Each finished task is noted in scratch, and is not done again."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from msgspec import DecodeError, Struct, msgpack

from indexer.record import Reject
from indexer.runtime.cluster import Cluster
from indexer.runtime.memory import rare_garbage_collection
from indexer.runtime.scratch import Scratch
from indexer.runtime.spill import Partition, Spill, SpillWriter, Stream, bucket_of
from search_api.service import Progress

T = TypeVar("T")
REJECTS: Stream[Reject] = Stream("rejects", Reject)


class Outcome(Struct):
    """What tasks spilled and counted. Small, but for `shipment`: entries that the client must write itself."""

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
        for name in ("counts", "left_out", "pages_by_site"):
            sums = getattr(self, name)
            sums.update({key: sums.get(key, 0) + count for key, count in getattr(other, name).items()})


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
        with rare_garbage_collection():
            work(self, job)
        spills = {name: writer.finish() for name, writer in self._writers.items()}
        return Outcome(spills, self.counts, self.left_out, self.pages_by_site, self.shipment)


class Run:
    def __init__(self, scratch: Scratch, cluster: Cluster, progress: Progress) -> None:
        self.scratch, self.cluster, self.progress = scratch, cluster, progress
        self.total = Outcome()
        self.resumed_tasks = 0

    def stage(
        self,
        name: str,
        work: Callable[[Task, T], None],
        jobs: Sequence[T],
        here: bool = False,
        accept: Callable[[bytes], None] | None = None,
    ) -> Outcome:
        """Runs `work` on each job, and sums the outcomes. `here` keeps it in this process."""
        slug = name.replace(" ", "-")
        notes = self._notes(name)
        noted = notes.names()
        finished = {n for n in range(len(jobs)) if str(n) in noted and _recall(notes, str(n), Outcome) is not None}
        self.resumed_tasks += len(finished)
        due = [number for number in range(len(jobs)) if number not in finished]
        calls = (partial(_perform, self.scratch, slug, number, work, jobs[number]) for number in due)
        if due and not here:
            self.cluster.start(self.progress)
        fresh = self.cluster.run(calls, here)
        total = Outcome()
        for number in range(len(jobs)):
            self.progress(name, number, len(jobs))
            if number in finished:
                outcome = msgpack.decode(notes.read(str(number)), type=Outcome)
            # Outcomes are taken in order, so that runs repeat. Those that come early wait in scratch.
            while number not in finished:
                position, outcome = next(fresh)
                notes.write(str(due[position]), msgpack.encode(outcome))
                finished.add(due[position])
            if accept:
                accept(outcome.shipment)
            total.absorb(outcome)
        if jobs:
            self.progress(name, len(jobs), len(jobs))
        self.total.absorb(total)
        return total

    def forget(self, stage: str) -> None:
        self._notes(stage).remove()

    def once(self, name: str, kind: type[T], make: Callable[[], T]) -> T:
        """The value saved in scratch under `name`, made first if it is missing. Workers can read it there."""
        value = _recall(self.scratch, name, kind)
        if value is None:
            value = make()
            self.scratch.write(name, msgpack.encode(value))
        return value

    def rejects(self) -> Iterator[Reject]:
        return self.spilled(REJECTS)

    def spilled(self, stream: Stream[T]) -> Iterator[T]:
        """All that the stages so far have put in a stream."""
        return stream.read(self.scratch, Partition(self.total[stream].runs))

    def _notes(self, stage: str) -> Scratch:
        return self.scratch / f"done-{stage.replace(' ', '-')}"


def _perform(scratch: Scratch, stage: str, number: int, work: Callable[[Task, T], None], job: T) -> Outcome:
    return Task(scratch, stage, number).perform(work, job)


def _recall(scratch: Scratch, name: str, kind: type[T]) -> T | None:
    # A note that was cut short by a kill does not decode, and so counts as missing.
    with suppress(FileNotFoundError, DecodeError):
        return msgpack.decode(scratch.read(name), type=kind)
    return None
