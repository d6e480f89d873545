"""Latency and throughput of `picdex serve` on loopback, for each store given.

Each store must hold a collection. Queries are drawn from its own classes' terms, so they vary as visitors' do.
The clients share the machine with the server, and each sends its next request when the last is answered.
"""

import argparse
import asyncio
import json
import random
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import urlopen

from benchmarks.common import print_table

HOST = "127.0.0.1"
START_SECONDS = 60
WARM_UP_REQUESTS = 20


@contextmanager
def served(store: str) -> Iterator[int]:
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("picdex"), "serve", "--store", store, "--port", str(port), "--read-only"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until_healthy(server, port)
            yield port
        finally:
            server.terminate()


def wait_until_healthy(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            fetch_json(port, "/healthz")
            return
        except OSError:
            time.sleep(0.1)
    raise SystemExit("The server did not start.")


def fetch_json(port: int, path: str) -> Any:
    with urlopen(f"http://{HOST}:{port}{path}", timeout=START_SECONDS) as reply:
        return json.load(reply)


def classes_below(tree: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for child in tree["children"]:
        yield child
        yield from classes_below(child)


def workloads(tree: dict[str, Any], requests: int) -> dict[str, list[str]]:
    classes = list(classes_below(tree))
    terms = [term for each in classes for term in each["terms"]]
    if not terms:
        raise SystemExit("The collection is too small to have a directory.")
    chance = random.Random(0)
    return {
        "search": [f"/api/images?{urlencode({'q': term})}" for term in chance.choices(terms, k=requests)],
        "browse": [f"/api/images?category={each['id']}" for each in chance.choices(classes, k=requests)],
        "home page": ["/"] * requests,
    }


async def client(port: int, paths: Iterator[str], seconds: list[float], failed: list[str]) -> None:
    """One kept-alive connection. A general HTTP client would cost more time than the server that it measures."""
    reader, writer = await asyncio.open_connection(HOST, port)
    for path in paths:
        start = time.perf_counter()
        writer.write(f"GET {path} HTTP/1.1\r\nHost: {HOST}:{port}\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.findall(rb"(?i)content-length: (\d+)", head)[0]))
        seconds.append(time.perf_counter() - start)
        if not head.startswith(b"HTTP/1.1 200"):
            failed.append(path)
    writer.close()


async def measure(port: int, paths: Sequence[str], clients: int) -> tuple[str, str, int, int]:
    """The p50 and p95 in milliseconds, requests a second, and failures."""
    seconds: list[float] = []
    failed: list[str] = []
    shared = iter(paths)
    start = time.perf_counter()
    async with asyncio.timeout(600):
        await asyncio.gather(*(client(port, shared, seconds, failed) for _ in range(clients)))
    rate = len(seconds) / (time.perf_counter() - start)
    percentiles = statistics.quantiles(seconds, n=100)
    return f"{1000 * percentiles[49]:.1f}", f"{1000 * percentiles[94]:.1f}", round(rate), len(failed)


def rows(stores: Sequence[str], requests: int) -> Iterator[tuple[object, ...]]:
    for store in stores:
        kind = "OpenSearch" if store.startswith("opensearch+") else "Elasticsearch" if "://" in store else "embedded"
        with served(store) as port:
            tree = fetch_json(port, "/api/views/default")
            for name, paths in workloads(tree, WARM_UP_REQUESTS + 2 * requests).items():
                asyncio.run(measure(port, paths[:WARM_UP_REQUESTS], 1))
                for turn, clients in enumerate((1, 32)):
                    *figures, failed = asyncio.run(measure(port, paths[WARM_UP_REQUESTS + turn :: 2], clients))
                    yield kind, f"{tree['count']:,}", name, clients, *figures, failed
                    if failed:
                        raise SystemExit(f"{failed} requests failed.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", action="append", required=True, help="a store's address; may be repeated")
    parser.add_argument("--requests", type=int, default=1000, help="for each row")
    arguments = parser.parse_args()
    header = ["Store", "Images", "Request", "Clients", "p50 ms", "p95 ms", "Requests/s", "Failed"]
    print_table(header, rows(arguments.store, arguments.requests))


if __name__ == "__main__":
    main()
