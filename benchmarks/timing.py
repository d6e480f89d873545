"""Times a whole command, with the memory of all its processes and the length of each stage."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import psutil

PICDEX = str(Path(sys.executable).with_name("picdex"))


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: int  # the peak of all processes' resident memory, summed
    stages: dict[str, float]
    processor_seconds: float  # of all its processes
    largest_megabytes: int  # the peak of any one process


def timed(*command: object) -> Timing:
    marks = [("starting", time.perf_counter())]
    before = os.times()
    arguments = [str(argument) for argument in command]
    peak, lines, ended = [0, 0], [], threading.Event()
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        threading.Thread(target=_watch_memory, args=(process.pid, peak, ended), daemon=True).start()
        for line in process.stderr or ():
            lines.append(line)
            if line.endswith("...\n"):
                marks.append((line.removesuffix("...\n"), time.perf_counter()))
    marks.append(("", time.perf_counter()))
    ended.set()
    if process.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{''.join(lines[-20:])}")
    stages = {stage: end - start for (stage, start), (_, end) in pairwise(marks)}
    after = os.times()
    processor = after.children_user + after.children_system - before.children_user - before.children_system
    return Timing(marks[-1][1] - marks[0][1], peak[0] >> 20, stages, processor, peak[1] >> 20)


def picdex(*arguments: object) -> Timing:
    return timed(PICDEX, *arguments)


def fastest(repeats: int, *command: object) -> float:
    return min(timed(*command).seconds for _ in range(repeats))


def _watch_memory(pid: int, peak: list[int], ended: threading.Event) -> None:
    while not ended.wait(0.25):
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            sizes = [each.memory_info().rss for each in (root, *root.children(recursive=True))]
            peak[:] = max(peak[0], sum(sizes)), max(peak[1], *sizes)
