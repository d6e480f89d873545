"""Where tasks run: in this process, on a local Dask cluster, or on the user's own."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar, cast

from annotator.errors import PicdexError
from indexer.fetching import Unreadable, cause_of
from indexer.runtime import preflight
from indexer.runtime.memory import exit_quickly
from indexer.runtime.scratch import Scratch
from search_api.service import Progress
from search_api.stores.base import StoreUnavailable

if TYPE_CHECKING:
    from distributed import Client

# Below this much input, starting workers takes longer than they save.
LARGE_JOB_BYTES = 12 << 20
WORKER_MEMORY = 1 << 30
TASKS_IN_FLIGHT_PER_THREAD = 2
FEWEST_TASKS_IN_FLIGHT = 16  # on a user's cluster: an adaptive one grows by the work that it sees waiting
WAIT_FOR_CLUSTER_SECONDS = 20
WAIT_FOR_WORKER_SECONDS = 300  # an adaptive cluster may have to start a machine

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

    def __init__(self, workers: int | None, scheduler: str, scratch: Scratch, progress: Progress) -> None:
        super().__init__()
        self.scheduler = scheduler
        self._automatic = workers is None
        self._workers = workers or 0
        self._scratch, self._progress = scratch, progress
        self._client: Client | None = None
        self._protocols: set[str] = set()
        self._checked: set[str] = set()  # the workers that passed the preflight

    def require(self, addresses: Iterable[str]) -> None:
        """Names, before the first stage, the sources that tasks will open."""
        self._protocols |= preflight.protocols_of(addresses)

    @property
    def capacity(self) -> int:
        """How many tasks could run at once."""
        if self.scheduler:
            with self._reporting():
                return max(1, self._threads(self._connect()))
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
            with self._reporting():
                self._connect()
            progress("starting workers", 1, 1)

    def run(self, calls: Iterable[Callable[[], T]], here: bool = False) -> Iterator[tuple[int, T]]:
        """Yields each call's position and result as it ends. Few are in flight, so results never pile up."""
        if here or not (self._workers or self.scheduler):
            yield from enumerate(call() for call in calls)
            return
        with self._reporting():
            client = self._connect()
            attempts = (partial(_attempt, call) for call in calls)
            for position, result in self._as_they_end(client, attempts):
                if isinstance(result, Exception):
                    raise result
                yield position, result

    def _as_they_end(self, client: "Client", calls: Iterable[Callable[[], Any]]) -> Iterator[tuple[int, Any]]:
        waiting, ended = enumerate(calls), SimpleQueue[Any]()
        flying: dict[Any, int] = {}
        future, manned_at = None, time.monotonic()
        while True:
            threads = self._threads(client)  # so a worker that has just joined is checked before its result is taken
            if threads:
                manned_at = time.monotonic()
            elif time.monotonic() - manned_at > WAIT_FOR_WORKER_SECONDS:
                raise StoreUnavailable(
                    f"no Dask worker came to {self._place} in {WAIT_FOR_WORKER_SECONDS} s: start one, and run again"
                )
            window = max(threads * TASKS_IN_FLIGHT_PER_THREAD, FEWEST_TASKS_IN_FLIGHT if self.scheduler else 1) + 1
            for position, call in islice(waiting, max(0, window - len(flying) + (future is not None))):
                submitted = client.submit(call, pure=False)
                submitted.add_done_callback(ended.put)
                flying[submitted] = position
            if future is not None:
                position, result = flying.pop(future), future.result()
                future.release()
                yield position, result
            if not flying:
                return
            future = None
            with suppress(Empty):
                future = ended.get(timeout=1)

    def _threads(self, client: "Client") -> int:
        """How many the workers have now. Raises PicdexError if one that is new cannot take part."""
        if client.status != "running":
            raise ConnectionError("the connection was closed")
        if not self.scheduler:
            return self._workers
        threads: dict[str, int] = client.nthreads()
        if new := sorted(threads.keys() - self._checked):
            preflight.check_workers(client, new, self._protocols, self._scratch)
            self._checked.update(new)
        return sum(threads.values())

    @property
    def _place(self) -> str:
        return self.scheduler or "the local cluster"

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise StoreUnavailable(
                "one task killed several workers in turn; give them more memory, then run again to resume"
            ) from error
        except Exception as error:  # Dask tells of a lost scheduler in many ways
            is_lost = self._client is not None and self._client.status != "running"
            if is_lost or isinstance(error, CancelledError) or type(error).__name__ == "CommClosedError":
                raise StoreUnavailable(
                    f"the Dask scheduler at {self._place} has gone away: start it, then run again to resume"
                ) from error
            raise

    def run_alone(self, call: Callable[[Progress], T], progress: Progress, meanwhile: Callable[[], None]) -> T:
        """A serial step. A local worker takes it, since its later tasks need what the step loads; the rest get ready.

        The workers of a user's cluster need not have the encoder, so then the step runs here.
        """
        if self.scheduler or not self._workers:
            return call(progress)
        calls: list[Callable[[], Any]] = [partial(call, ignore), *[meanwhile] * (self._workers - 1)]
        return cast(T, dict(self.run(calls))[0])

    def _connect(self) -> "Client":
        if self._client is None:
            from distributed import Client

            self.enter_context(_without_dasks_logs())
            try:
                address = self.scheduler or _deaf_to_ctrl_c(lambda: self.enter_context(self._start_local()))
                client = Client(address, timeout=WAIT_FOR_CLUSTER_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise PicdexError(f"no Dask scheduler answers at {self._place}: {cause_of(error)}") from error
            self._client = client
            self.callback(_close, client)
            if self.scheduler:
                self._await_a_worker(client)
            else:
                client.run(exit_quickly)
        return self._client

    def _await_a_worker(self, client: "Client") -> None:
        preflight.check_scheduler(client, self._protocols)
        if not self._threads(client):
            self._progress("waiting for a worker", 0, 1)
            list(self._as_they_end(client, [int]))  # an adaptive cluster starts no worker until it has a task
            self._progress("waiting for a worker", 1, 1)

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


def _attempt(call: Callable[[], T]) -> T | Exception:
    """Returns a user's error, because Dask would log a raised one with a trace and the task's arguments."""
    try:
        return call()
    except (PicdexError, Unreadable) as error:
        return error


def _close(client: "Client") -> None:
    with suppress(OSError):  # a scheduler that has gone does not answer
        client.close(timeout=2)


def _deaf_to_ctrl_c(start: Callable[[], T]) -> T:
    """A terminal interrupts the workers too, which would each print a trace. They inherit their starter's mask."""

    def masked() -> T:
        if hasattr(signal, "pthread_sigmask"):
            from multiprocessing import resource_tracker

            resource_tracker.ensure_running()  # starting it later would lift the mask
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        return start()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(masked).result()


@contextmanager
def _without_dasks_logs() -> Iterator[None]:
    """Dask logs a trace for each failure that it also raises, and picdex says those in one line."""
    from distributed.utils import silence_logging_cmgr

    with silence_logging_cmgr(logging.CRITICAL + 1), silence_logging_cmgr(logging.CRITICAL + 1, "tornado"):
        yield
