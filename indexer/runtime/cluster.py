"""Where tasks run: in this process, on a local Dask cluster, or on the user's own."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from annotator.errors import PicdexError
from indexer.runtime.memory import exit_quickly
from search_api.service import Progress
from search_api.stores.base import StoreUnavailable

if TYPE_CHECKING:
    from distributed import Client

# Below this much input, starting workers takes longer than they save.
LARGE_JOB_BYTES = 12 << 20
WORKER_MEMORY = 1 << 30
TASKS_IN_FLIGHT_PER_THREAD = 2
WAIT_FOR_CLUSTER_SECONDS = 20

_LOCAL_SETTINGS = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.large-graph-warning-threshold": "1GB",  # a refit's task holds the old model
    # Dask's own threshold makes glibc map and unmap every large array, and page faults then take a fifth of the time.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 64 << 20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 32 << 20,
}

T = TypeVar("T")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def affordable_workers() -> int:
    """One a core, as far as there is memory for them and for this process."""
    from distributed.system import MEMORY_LIMIT

    return max(1, min(available_cores(), MEMORY_LIMIT // WORKER_MEMORY - 1))


class Cluster(ExitStack):
    """`workers` of None leaves the choice to `expect`; 0 means no cluster."""

    def __init__(self, workers: int | None, scheduler: str) -> None:
        super().__init__()
        self.scheduler = scheduler
        self._automatic = workers is None
        self._workers = workers or 0
        self._client: Client | None = None

    @property
    def capacity(self) -> int:
        """How many tasks could run at once."""
        if self.scheduler:
            return max(1, sum(self._connect().nthreads().values()))
        return available_cores() if self._automatic else max(1, self._workers)

    def expect(self, input_bytes: int) -> None:
        """Decides, unless the user has, whether the next stages are worth workers."""
        if self._automatic and not self.scheduler:
            self._workers = affordable_workers() if input_bytes >= LARGE_JOB_BYTES else 0
            if self._workers < 2:
                self._workers = 0
                self.close()

    def close(self) -> None:
        """A later stage may start workers again."""
        super().close()
        self._client = None

    def start(self, progress: Progress) -> None:
        if self._client is None and (self._workers or self.scheduler):
            progress("starting workers", 0, 1)
            self._connect()
            progress("starting workers", 1, 1)

    def run(self, calls: Iterable[Callable[[], T]], here: bool = False) -> Iterator[T]:
        """Yields the calls' results in order. Few are in flight, so results never pile up on the workers."""
        if here or not (self._workers or self.scheduler):
            yield from (call() for call in calls)
            return
        from distributed import KilledWorker

        client, window = self._connect(), self.capacity * TASKS_IN_FLIGHT_PER_THREAD
        flying: deque[Any] = deque()
        try:
            for call in calls:
                flying.append(client.submit(_attempt, call, pure=False))
                if len(flying) > window:
                    yield _result(flying.popleft())
            while flying:
                yield _result(flying.popleft())
        except KilledWorker as error:
            raise StoreUnavailable(
                "one task killed several workers in turn; give them more memory, then run again to resume"
            ) from error

    def run_alone(self, call: Callable[[Progress], T], progress: Progress, meanwhile: Callable[[], None]) -> T:
        """A serial step. A local worker takes it, since its later tasks need what the step loads; the rest get ready.

        The workers of a user's cluster need not have the encoder, so then the step runs here.
        """
        if self.scheduler or not self._workers:
            return call(progress)
        calls: list[Callable[[], Any]] = [partial(call, ignore), *[meanwhile] * (self._workers - 1)]
        result, *_ = self.run(calls)
        return cast(T, result)

    def _connect(self) -> "Client":
        if self._client is None:
            from distributed import Client

            try:
                address = self.scheduler or self.enter_context(self._start_local())
                client = self.enter_context(Client(address, timeout=WAIT_FOR_CLUSTER_SECONDS, set_as_default=False))
                client.wait_for_workers(1, timeout=WAIT_FOR_CLUSTER_SECONDS)
                if not self.scheduler:
                    client.run(exit_quickly)
            except (OSError, ValueError) as error:
                raise PicdexError(f"no Dask worker is at hand at {self.scheduler or 'localhost'}: {error}") from error
            self._client = client
        return self._client

    def _start_local(self) -> Any:
        import dask
        from distributed import LocalCluster

        self.enter_context(dask.config.set(_LOCAL_SETTINGS))
        return LocalCluster(
            n_workers=self._workers,
            threads_per_worker=1,
            memory_limit=0,  # tasks are bounded, and a worker that Dask paused would have nothing to give back
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        )


def ignore(*_: object) -> None:
    pass


def _attempt(call: Callable[[], T]) -> T | PicdexError:
    """Returns a user's error, because Dask would log a raised one with a trace and the task's arguments."""
    try:
        return call()
    except PicdexError as error:
        return error


def _result(future: Any) -> Any:
    result = future.result()
    if isinstance(result, PicdexError):
        raise result
    return result
