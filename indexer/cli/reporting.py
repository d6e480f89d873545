"""Progress bars while a run works, then its rejects and its counts."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from annotator.errors import PicdexError
from indexer.cli.connecting import store_at
from indexer.cli.options import DEFAULT_REJECTS
from indexer.cli.output import counted, say

if TYPE_CHECKING:
    from indexer.library import Execution, Library
    from indexer.options import Sighting, Summary, TableUse
    from indexer.record import Reject

REJECTS_SHOWN = 10
TABLES_SHOWN = 20
NAMES_SHOWN = 40
SECONDS_BETWEEN_LINES = 60
_REJECT_KEYS = {"file", "line", "row", "record", "offset", "reason"}


class ProgressBars(ExitStack):
    """In a terminal, a bar for each stage. In a log, a line as each stage starts, and one a minute."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__()
        columns = ("{task.description}", progress.BarColumn(), progress.MofNCompleteColumn())
        self._bars = progress.Progress(
            *columns,
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._stages: dict[str, progress.TaskID] = {}
        self._said_at = time.monotonic()

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage not in self._stages:
            if not sys.stderr.isatty():
                say(f"{stage}...")
            elif not self._stages:
                self.enter_context(self._bars)
            self._stages[stage] = self._bars.add_task(stage)
            self._said_at = time.monotonic()
        self._bars.update(self._stages[stage], completed=done, total=total)
        if not sys.stderr.isatty() and time.monotonic() - self._said_at > SECONDS_BETWEEN_LINES:
            self._said_at = time.monotonic()
            if left := self._bars.tasks[self._stages[stage]].time_remaining:
                say(f"{stage}: {done:,} of {total:,}, about {timedelta(seconds=left)} left")


class RejectsFile(ExitStack):
    """Shows the first few rejects and lists all of them. The file is made only if there is one."""

    def __init__(self, path: Path | None) -> None:
        super().__init__()
        self._path = path
        self._file: BinaryIO | None = None
        self._count = 0

    def __exit__(self, *failure: object) -> None:
        super().__exit__(None, None, None)  # the list is wanted most when the run has been refused

    def __call__(self, reject: "Reject") -> None:
        from msgspec import json

        from indexer.operations.outputs import written_aside

        self._count += 1
        if self._count <= REJECTS_SHOWN:
            say(f"rejected: {reject.place}: {reject.reason}")
        if self._count == 1 and self._path:
            try:
                self._file = self.enter_context(written_aside(self._path))
                self.callback(say, f"All rejects are listed in {self._path}")
            except OSError as error:
                say(f"Cannot list the rejects in {self._path} ({error.strerror}): name another file with --rejects")
        if self._file:
            position = {reject.place.unit: reject.place.position} if reject.place.unit else {}
            self._file.write(json.encode({"file": reject.place.file, **position, "reason": reject.reason}) + b"\n")


def check_rejects_file(path: Path, sources: Sequence[str]) -> None:
    """Refuses a file that holds anything to index."""
    from indexer.operations.outputs import holds_input

    is_named = path.is_file() and any(os.path.realpath(source) == os.path.realpath(path) for source in sources)
    if is_named or holds_input(path, lambda columns: {"file", "reason"} <= {*columns} <= _REJECT_KEYS):
        raise PicdexError(f"{path} is a source, or could be one: name another file with --rejects")


@contextmanager
def reported(
    workers: int | None = None,
    scheduler: str = "",
    scratch: str = "",
    rejects: Path | None = DEFAULT_REJECTS,
    sees: bool = True,
) -> Iterator["Execution"]:
    from indexer.library import Execution

    with RejectsFile(rejects) as on_reject, ProgressBars() as progress:
        yield Execution(workers, scheduler, scratch, progress, on_reject, sees)


@contextmanager
def working_on(
    store: str,
    workers: int | None = None,
    scheduler: str = "",
    scratch: str = "",
    rejects: Path | None = DEFAULT_REJECTS,
    sees: bool = True,
) -> Iterator["Library"]:

    from indexer.library import Library

    with reported(workers, scheduler, scratch, rejects, sees) as execution:
        yield Library(store_at(store), execution)


def say_sighting(sighting: "Sighting") -> None:
    if sighting.obstacle:
        say(f"The pictures were not looked at, so the collection stands on its text. {sighting.obstacle}")
    if sighting.seen:
        say(f"{sighting.seen:>11,} pictures seen")
    if sighting.unreadable:
        say(f"{sighting.unreadable:>11,} pictures not seen, since their thumbnails are lost")


def say_summary(summary: "Summary", headline: str) -> None:
    counts = {
        "pages read": summary.pages,
        "added": summary.added,
        "updated": summary.updated,
        "removed": summary.removed,
        "unchanged": summary.unchanged,
        "pictures fetched": summary.fetched,
        "pictures not fetched, which the next run with --fetch-pictures tries again": summary.not_fetched,
        "pictures would be fetched": summary.to_fetch,
        "got no keywords": summary.without_keywords,
        "records merged into others of the same image": summary.merged,
        "rejected": summary.rejected,
        **{f"left out: {reason}": count for reason, count in summary.left_out.items()},
        "tasks taken over from an interrupted run": summary.resumed_tasks,
    }
    for table in summary.tables[:TABLES_SHOWN]:
        _say_columns(table)
    if more := sum(len(table.names) for table in summary.tables[TABLES_SHOWN:]):
        say(f"and {counted(more, 'more table')} with other columns")
    say(f"{counted(summary.images, 'image')} {headline}")
    for what, count in counts.items():
        if count:
            say(f"{count:>11,} {what}")
    if summary.chosen_encoder:
        say(f"The text is not mostly English, so the encoder is {summary.chosen_encoder}. --encoder names another.")
    say_sighting(summary.pictures)


def _say_columns(table: "TableUse") -> None:
    others = len(table.names) - 1
    say(f"Columns of {table.names[0]}" + (f" and {counted(others, 'other table')}:" if others else ":"))
    words = {"file": "image_url", "link": "image_url or page_url"}
    rows = [(words.get(field, field), columns) for field, columns in table.fields.items()]
    for what, columns in (*rows, ("also public", table.public), ("private", table.private)):
        if columns:
            more = f" and {len(columns) - NAMES_SHOWN:,} more" if len(columns) > NAMES_SHOWN else ""
            say(f"{what:>11}: {', '.join(columns[:NAMES_SHOWN])}{more}")
    if table.remembered:
        say(f"{'remembered':>11}: {table.remembered}")
