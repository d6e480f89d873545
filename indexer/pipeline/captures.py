"""Joins archived pictures to the records that show them, whichever files the two came in."""

from collections.abc import Iterable
from functools import partial

from msgspec import Struct, structs

from indexer.pipeline.reading import CAPTURES, OCCURRENCES, REDIRECTS
from indexer.record import Capture
from indexer.runtime.run import Outcome, Run, Task
from indexer.runtime.spill import Partition, Runs, Spill, Stream
from indexer.sources.base.addresses import loose_url

MAX_REDIRECTS = 3


class Wanted(Struct, frozen=True, array_like=True, gc=False):
    url: str
    key: str
    rank: int  # 0 for the record's best address


class Found(Struct, array_like=True, gc=False):
    wanted: Wanted
    capture: Capture


WANTED: Stream[Wanted] = Stream("wanted", Wanted)
FOUND: Stream[Found] = Stream("found", Found)


def find_captures(run: Run, read: Outcome) -> Spill:
    """The captures that occurrences want, spilled by the occurrences' keys."""
    found = Spill()
    if not read[CAPTURES]:
        return found
    by_address = run.stage("following revisits", _follow_revisits, read[CAPTURES].partitions())[CAPTURES]
    wanted = run.stage("listing addresses", _list_addresses, read[OCCURRENCES].partitions())[WANTED]
    match = partial(_match, by_address.runs, read[REDIRECTS].runs)
    for hops in range(MAX_REDIRECTS + 1):
        if wanted:
            stage = f"following redirect {hops}" if hops else "finding pictures"
            matched = run.stage(stage, match, (wanted + by_address.sizes_only()).partitions())
            found, wanted = found + matched[FOUND], matched[WANTED]
    return found


def best_captures(found: Iterable[Found]) -> dict[str, Capture]:
    worst_first = sorted(found, key=lambda each: (each.wanted.rank, each.wanted.url), reverse=True)
    return {each.wanted.key: each.capture for each in worst_first}


def _follow_revisits(task: Task, partition: Partition) -> None:
    captures = list(task.read(CAPTURES, partition))
    pictures = {capture.digest: capture.picture for capture in captures if capture.picture}
    for capture in captures:
        if picture := pictures.get(capture.digest):
            capture.picture = structs.replace(picture, archived_url=capture.url)
            task.spill(CAPTURES, loose_url(capture.url), capture)
        else:
            task.left_out["revisits of no picture in these files"] += 1


def _list_addresses(task: Task, partition: Partition) -> None:
    for occurrence in task.read(OCCURRENCES, partition):
        record = occurrence.record
        if record.image_url and not record.picture:
            for rank, url in enumerate(map(loose_url, (record.image_url, *record.other_urls))):
                task.spill(WANTED, url, Wanted(url, occurrence.key, rank))


def _match(capture_runs: Runs, redirect_runs: Runs, task: Task, partition: Partition) -> None:
    captures = task.read(CAPTURES, structs.replace(partition, runs=capture_runs))
    oldest_first = sorted(captures, key=lambda each: (each.captured, each.digest, each.url))
    latest = {loose_url(capture.url): capture for capture in oldest_first}
    redirects = task.read(REDIRECTS, structs.replace(partition, runs=redirect_runs))
    targets = dict(sorted((loose_url(each.url), loose_url(each.target)) for each in redirects))
    for wanted in dict.fromkeys(task.read(WANTED, partition)):
        if wanted.url in latest:
            task.spill(FOUND, wanted.key, Found(wanted, latest[wanted.url]))
        elif target := targets.get(wanted.url):
            task.spill(WANTED, target, structs.replace(wanted, url=target))
