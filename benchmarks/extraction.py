"""Pages a second on one core, against trafilatura, on the news pages held in memory.

Each round is a new process that sees every page once, so that no cache has met a page before.
"""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.common import argument_parser, print_table
from indexer.record import Place
from indexer.sources.pages.parsing import parse
from indexer.sources.pages.reader import read_page
from indexer.sources.warc.framing import RawRecord, read_records
from indexer.sources.warc.reader import Response

Reader = Callable[[str, bytes, str], object]

_WARM_UP = b"<html><body><article><h1>Herons</h1><img src=a.jpg><p>" + b"A heron stands in the reeds. " * 20


def load_pages(data: Path) -> list[tuple[str, bytes, str]]:
    """Each page's address, bytes and content type."""
    with (data / "news" / "pages.warc.gz").open("rb") as stream:
        records = [each for each in read_records(stream) if isinstance(each, RawRecord)]
    responses = ((record.headers["warc-target-uri"], Response.parse(record.block)) for record in records)
    return [(url, response.stored, response.headers["content-type"]) for url, response in responses]


def reader_named(name: str) -> Reader:
    if name == "picdex":
        return lambda url, data, content_type: read_page(data, url, Place(""), content_type)
    if name == "parsing alone":
        return lambda url, data, content_type: parse(data, content_type)
    import trafilatura

    return lambda url, data, content_type: trafilatura.extract(data, url=url, include_images=True)


def pages_a_second(name: str, data: Path) -> float:
    pages, read = load_pages(data), reader_named(name)
    read("https://example.org/", _WARM_UP, "text/html")
    start = time.process_time()
    for page in pages:
        read(*page)
    return len(pages) / (time.process_time() - start)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="the best round of each reader counts")
    arguments = parser.parse_args()
    rates = dict.fromkeys(("trafilatura", "picdex", "parsing alone"), 0.0)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for _ in range(arguments.rounds):
            for name, best in rates.items():
                rates[name] = max(best, pool.submit(pages_a_second, name, arguments.data).result())
    rows = ([name, round(rate), f"{rate / rates['trafilatura']:.1f}"] for name, rate in rates.items())
    print_table(["reader", "pages a second", "times trafilatura"], rows)


if __name__ == "__main__":
    main()
