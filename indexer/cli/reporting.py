"""Progress bars while a run works, then its rejects and its counts."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from indexer.cli.connecting import store_at
from indexer.cli.options import DEFAULT_REJECTS
from indexer.cli.output import counted, say

if TYPE_CHECKING:
    from indexer.library import Execution, Library
    from indexer.options import Summary
    from indexer.record import Reject

REJECTS_SHOWN = 10


class ProgressBars(ExitStack):
    """In a terminal, a bar for each stage. In a log, a line as each stage starts."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__()
        columns = ("{task.description}", progress.BarColumn(), progress.MofNCompleteColumn())
        self._bars = progress.Progress(
            *columns, progress.TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self._stages: dict[str, progress.TaskID] = {}

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage not in self._stages:
            if not sys.stderr.isatty():
                say(f"{stage}...")
            elif not self._stages:
                self.enter_context(self._bars)
            self._stages[stage] = self._bars.add_task(stage)
        self._bars.update(self._stages[stage], completed=done, total=total)


class RejectsFile(ExitStack):
    """Shows the first few rejects and lists all of them. The file is made only if there is one."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._file: BinaryIO | None = None
        self._count = 0

    def __call__(self, reject: "Reject") -> None:
        from msgspec import json

        self._count += 1
        if self._count <= REJECTS_SHOWN:
            say(f"rejected: {reject.place}: {reject.reason}")
        if self._count == 1:
            try:
                self._file = self.enter_context(self._path.open("wb"))
                self.callback(say, f"All rejects are listed in {self._path}")
            except OSError as error:
                say(f"Cannot list the rejects in {self._path} ({error.strerror}): name another file with --rejects")
        if self._file:
            position = {reject.place.unit: reject.place.position} if reject.place.unit else {}
            self._file.write(json.encode({"file": reject.place.file, **position, "reason": reject.reason}) + b"\n")


@contextmanager
def reported(
    workers: int | None = None, scheduler: str = "", scratch: str = "", rejects: Path = DEFAULT_REJECTS
) -> Iterator["Execution"]:
    from indexer.library import Execution

    with RejectsFile(rejects) as on_reject, ProgressBars() as progress:
        yield Execution(workers, scheduler, scratch, progress, on_reject)


@contextmanager
def working_on(
    store: str, workers: int | None = None, scheduler: str = "", scratch: str = "", rejects: Path = DEFAULT_REJECTS
) -> Iterator["Library"]:

    from indexer.library import Library

    with reported(workers, scheduler, scratch, rejects) as execution:
        yield Library(store_at(store), execution)


def say_summary(summary: "Summary", headline: str) -> None:
    counts = {
        "pages read": summary.pages,
        "added": summary.added,
        "updated": summary.updated,
        "unchanged": summary.unchanged,
        "records merged into others of the same image": summary.merged,
        "rejected": summary.rejected,
        **{f"left out: {reason}": count for reason, count in summary.left_out.items()},
        "tasks taken over from an interrupted run": summary.resumed_tasks,
    }
    say(f"{counted(summary.images, 'image')} {headline}")
    for what, count in counts.items():
        if count:
            say(f"{count:>11,} {what}")
