"""Changes run one at a time in the background, in the order in which they came."""

import logging
import secrets
import threading
from collections import deque
from collections.abc import Callable
from typing import Literal

from msgspec import Struct, structs

from annotator.errors import PicdexError
from search_api.service import Progress
from search_api.web.limits import TooSoon

MAX_UNFINISHED_JOBS = 8
MAX_REMEMBERED_JOBS = 200

Work = Callable[[Progress], object]

_log = logging.getLogger(__name__)


class Job(Struct, frozen=True):
    """A change to a `view`, or a correction. `done` and `total` count within the `stage`; a total of 0 is unknown."""

    id: str
    view: str
    state: Literal["waiting", "running", "done", "failed"]
    stage: str = ""
    done: int = 0
    total: int = 0
    error: str = ""


class VisitorJob(Job, frozen=True):
    """Makes a visitor's view, whose `view` is its link. Only this first reply tells its `key`."""

    key: str = ""


class Jobs:
    def __init__(self, describe: Callable[[PicdexError], str] = str) -> None:
        self._describe = describe
        self._jobs: dict[str, Job] = {}
        self._unfinished: deque[tuple[str, Work]] = deque()
        self._lock = threading.Lock()

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def unfinished_views(self) -> list[str]:
        with self._lock:
            return [self._jobs[job_id].view for job_id, _ in self._unfinished]

    def submit(self, view: str, work: Work, most_unfinished: int = MAX_UNFINISHED_JOBS) -> Job:
        job = Job(secrets.token_hex(12), view, "waiting")
        with self._lock:
            if len(self._unfinished) >= most_unfinished:
                raise TooSoon(f"The server is busy with {len(self._unfinished)} other changes: try again in a moment.")
            if len(self._jobs) >= MAX_REMEMBERED_JOBS:
                del self._jobs[next(iter(self._jobs))]
            self._jobs[job.id] = job
            self._unfinished.append((job.id, work))
            if len(self._unfinished) == 1:
                # A daemon, so that Ctrl-C need not wait: a store survives a writer that dies.
                threading.Thread(target=self._run_all, name="picdex-jobs", daemon=True).start()
        return job

    def _run_all(self) -> None:
        while True:
            job_id, work = self._unfinished[0]
            error = self._run(job_id, work)
            with self._lock:
                self._unfinished.popleft()
                self._update(job_id, state="failed" if error else "done", error=error)
                if not self._unfinished:
                    return

    def _run(self, job_id: str, work: Work) -> str:
        self._update(job_id, state="running")
        try:
            work(lambda stage, done, total: self._update(job_id, stage=stage, done=done, total=total))
        except PicdexError as error:
            return self._describe(error)
        except Exception:
            _log.exception("Job %s failed", job_id)
            return "The job failed unexpectedly; the server's log has the cause."
        return ""

    def _update(self, job_id: str, **changes: object) -> None:
        self._jobs[job_id] = structs.replace(self._jobs[job_id], **changes)
