"""One resumable run: each finished task is noted in scratch, and is not done again."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from msgspec import DecodeError, msgpack

from indexer.record import Reject
from indexer.runtime.cluster import Cluster
from indexer.runtime.scratch import Scratch
from indexer.runtime.spill import Partition, Stream
from indexer.runtime.task import REJECTS, Outcome, Task
from search_api.service import Progress

T = TypeVar("T")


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
        calls = (partial(_perform, self.scratch, slug, n, work, job) for n, job in enumerate(jobs) if n not in finished)
        if len(finished) < len(jobs) and not here:
            self.cluster.start(self.progress)
        fresh = self.cluster.run(calls, here)
        total = Outcome()
        for number in range(len(jobs)):
            self.progress(name, number, len(jobs))
            if number in finished:
                outcome = msgpack.decode(notes.read(str(number)), type=Outcome)
            else:
                outcome = next(fresh)
                notes.write(str(number), msgpack.encode(outcome))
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
        """A step of the client's own. Workers can read its result from scratch under the same name."""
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
