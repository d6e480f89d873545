"""Times whole commands beside their peers: indexing, scaling, searching, starting, and every other command."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from annotator.settings import MULTILINGUAL_ENCODER
from benchmarks.common import argument_parser, load_records, print_table
from benchmarks.inputs import archive_file, distinct_pages, recombined_records, records_file, text_of
from benchmarks.timing import PICDEX, Timing, fastest, picdex
from indexer.runtime.cluster import available_cores

PEER_TEXTS, PEER_PAGES = 12_000, 832
READING_STAGES = ("reading", "identifying", "merging")
Row = tuple[str, str, str, str]


class Bench:
    def __init__(self, data: Path, folder: Path, server: str, torch: str) -> None:
        self.data, self.folder, self.server, self.torch = data, folder, server, torch
        self.runs: dict[str, Timing] = {}

    def index(self, name: str, source: Path, *options: object) -> Timing:
        """Into a new store of that name, once."""
        if name not in self.runs:
            shutil.rmtree(self.folder / name, ignore_errors=True)
            self.runs[name] = picdex("index", source, "--store", self.folder / name, *options)
        return self.runs[name]

    def index_records(self, count: int) -> Timing:
        return self.index(str(count), records_file(self.data, self.folder, count))


def records(bench: Bench) -> Iterator[Row]:
    ours = 300_000 / bench.index_records(300_000).seconds
    peer = _rate_on_all_cores(_yake, [text_of(each) for each in recombined_records(bench.data, PEER_TEXTS)])
    yield "`index`, 300,000 images", f"{ours:,.0f}/s", f"YAKE on all cores: {peer:,.0f}/s", f"{ours / peer:.1f}x"


def dmoz(bench: Bench) -> Iterator[Row]:
    from benchmarks.bertopic_peer import run_bertopic

    ours = bench.index("dmoz", bench.data / "dmoz" / "records.jsonl.gz").seconds
    peer = run_bertopic([record["text"] for record in load_records(bench.data / "dmoz")]).seconds
    yield "`index`, dmoz", f"{ours:.1f} s", f"BERTopic: {peer:.1f} s", f"{peer / ours:.1f}x"


def german(bench: Bench) -> Iterator[Row]:
    """PyTorch is no dependency: `--torch` names a Python that has it and transformers."""
    if not bench.torch:
        return
    source = bench.data / "german" / "records.jsonl.gz"
    ours = min((bench.index(f"german-{run}", source) for run in range(2)), key=lambda run: run.seconds)
    script = Path(__file__).with_name("transformers_peer.py")
    seconds, processor = map(
        float, subprocess.check_output([bench.torch, script, MULTILINGUAL_ENCODER, source]).split()
    )
    for work, own, peer in (("", ours.seconds, seconds), (", processor time", ours.processor_seconds, processor)):
        yield f"`index`, german{work}", f"{own:.1f} s", f"transformers: {peer:.1f} s", f"{own / peer:.2f}x the time"


def archive(bench: Bench) -> Iterator[Row]:
    ours = 5000 / bench.index("archive", archive_file(bench.data, bench.folder, 5000)).seconds
    peer = _rate_on_all_cores(_trafilatura, [html for _, html in distinct_pages(bench.data, PEER_PAGES)])
    yield (
        "`index`, WARC of 5,000 pages",
        f"{ours:.0f}/s",
        f"trafilatura on all cores: {peer:.0f}/s",
        f"{ours / peer:.1f}x",
    )


def million(bench: Bench) -> Iterator[Row]:
    small, large = bench.index_records(100_000), bench.index_records(1_000_000)
    ours, peer = (f"{each.seconds:.0f} s, {each.megabytes:,} MB" for each in (large, small))
    yield "`index`, 1,000,000 images", ours, f"100,000: {peer}", f"{large.seconds / small.seconds:.1f}x the time"


def page_workers(bench: Bench) -> Iterator[Row]:
    """These pages have too few images to be filed on workers. The stages are short, so the best of three counts."""
    pages, options = archive_file(bench.data, bench.folder, 5000), ("--encoder", "none", "--replace")
    runs: dict[int, list[Timing]] = {1: [], 2: []}
    for workers in [1, 2] * 3:
        runs[workers].append(picdex("index", pages, "--store", bench.folder / "pages", "--workers", workers, *options))
    alone, together = (min(own, key=lambda run: run.stages["reading"]) for own in runs.values())
    yield _speed_up("pages", together, "1 worker", alone, READING_STAGES)


def record_workers(bench: Bench) -> Iterator[Row]:
    """Beside one worker, the embedded store's writer has the second core to itself, unless the run is held to one."""
    rows, stages = records_file(bench.data, bench.folder, 300_000), (*READING_STAGES, "cutting and filing")
    for cores in (2, 1):
        with _held_to(cores):
            alone = bench.index(f"300000-1-worker-{cores}-cores", rows, "--workers", 1)
        yield _speed_up("records", bench.index_records(300_000), f"1 worker on {cores} of 2 cores", alone, stages)


def _speed_up(work: str, together: Timing, peer: str, alone: Timing, stages: tuple[str, ...]) -> Row:
    one, two = (sum(run.stages.get(stage, 0) for stage in stages) for run in (alone, together))
    return f"Parallel stages on 2 workers, {work}", f"{two:.1f} s", f"{peer}: {one:.1f} s", f"{one / two:.2f}x"


@contextmanager
def _held_to(cores: int) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def adding(bench: Bench) -> Iterator[Row]:
    def seconds_to_add(count: int) -> float:
        bench.index_records(count)
        batches = (records_file(bench.data, bench.folder, 100, first) for first in range(2_000_000, 2_000_300, 100))
        return min(picdex("index", batch, "--store", bench.folder / str(count)).seconds for batch in batches)

    small, large = seconds_to_add(10_000), seconds_to_add(1_000_000)
    yield "Adding 100 to 1,000,000", f"{large:.2f} s", f"to 10,000: {small:.2f} s", f"{large / small:.2f}x the time"


def starting(bench: Bench) -> Iterator[Row]:
    bench.index_records(100_000)
    peer = fastest(5, sys.executable, "-c", "import sklearn.cluster")
    for work, ours in (
        ("`picdex --help`", fastest(5, PICDEX, "--help")),
        ("`picdex search`", fastest(5, PICDEX, "search", "red boats", "--store", bench.folder / "100000")),
        ("Sample site, second run, to first page", min(_seconds_to_first_page(bench.folder) for _ in range(3))),
    ):
        yield work, f"{ours:.2f} s", f"importing scikit-learn: {peer:.2f} s", f"{ours / peer:.2f}x the time"


def other_commands(bench: Bench) -> Iterator[tuple[object, ...]]:
    """Seconds for each command, small and large, in the embedded store and on the server."""
    terms = bench.folder / "terms.txt"
    terms.write_text("\n".join({each["tags"][0] for each in recombined_records(bench.data, 3000)}))
    python = "import sys; from indexer.library import Library; Library(sys.argv[1]).index(sys.argv[2:])"
    for count in (1000, 50_000):
        source = records_file(bench.data, bench.folder, count)
        for kind, store in {"embedded": bench.folder / f"other-{count}", "server": bench.server}.items():
            if not store:
                continue
            commands = (
                ("index", source, "--replace", "--force"),
                ("export",),
                ("view", "create", "mine", "--terms", terms),
                ("view", "delete", "mine"),
                ("rebuild",),
            )
            seconds = [picdex(*command, "--store", store).seconds for command in commands]
            seconds.append(fastest(1, sys.executable, "-c", python, store, source))
            yield f"{count:,}", kind, *(f"{each:.1f}" for each in (*seconds, picdex("extract", source).seconds))


@cache
def _yake_extractor() -> Any:
    import yake

    return yake.KeywordExtractor()


def _yake(text: str) -> None:
    _yake_extractor().extract_keywords(text)


def _trafilatura(html: bytes) -> None:
    import trafilatura

    trafilatura.extract(html, include_images=True)


def _rate_on_all_cores(work: Callable[[Any], None], items: list[Any]) -> float:
    with ProcessPoolExecutor(available_cores()) as pool:
        list(pool.map(work, items[: 4 * available_cores()]))  # so that the peer's imports are not timed
        start = time.perf_counter()
        list(pool.map(work, items, chunksize=len(items) // 100))
        return len(items) / (time.perf_counter() - start)


def _seconds_to_first_page(folder: Path) -> float:
    gallery = Path(__file__).parents[1] / "examples" / "gallery"
    command = [PICDEX, "serve", str(gallery), "--port", "0", "--store", str(folder / "sample")]
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.split()[-1] for line in server.stderr or () if line.startswith("Serving at"))
            with urlopen(link.partition("?")[0], timeout=60) as page:
                page.read()
            return time.perf_counter() - start
        finally:
            server.terminate()


COMPARISONS = {
    each.__name__: each
    for each in (records, dmoz, german, archive, million, page_workers, record_workers, adding, starting)
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=[*COMPARISONS, "others"], default=[*COMPARISONS, "others"])
    parser.add_argument("--folder", type=Path, help="keep inputs and stores here; they take about 4 GB")
    parser.add_argument("--server", default="", help="the address of a store on a search server, to be replaced")
    parser.add_argument("--torch", default="", help="a Python with PyTorch and transformers, for the german peer")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(arguments.data, arguments.folder or Path(temporary), arguments.server, arguments.torch)
        bench.folder.mkdir(exist_ok=True)
        bench.index_records(1000)  # downloads the encoder and compiles the kernels, once for an installation
        rows = (row for name in arguments.only if name in COMPARISONS for row in COMPARISONS[name](bench))
        print_table(("Work", "picdex", "Compared with", "Ratio"), rows)
        if "others" in arguments.only:
            commands = ("index", "export", "view create", "view delete", "rebuild", "unchanged, in Python", "extract")
            print_table(("Images", "Store", *commands), other_commands(bench))
        stages = list({stage: None for run in reversed(bench.runs.values()) for stage in run.stages})
        print_table(
            ("Run", "MB", *stages),
            (
                (name, run.megabytes, *(f"{run.stages.get(s, 0):.1f}" for s in stages))
                for name, run in bench.runs.items()
            ),
        )


if __name__ == "__main__":
    main()
