"""`enrich` on a real server: its stages against the client's own scan and bulk helpers on the same documents."""

import time
import uuid
from collections import deque
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

from opensearchpy import OpenSearch, helpers

from benchmarks.common import argument_parser, load_records, print_table
from indexer.enrich.enriching import enrich
from indexer.enrich.syncing import EnrichOptions
from indexer.enrich.target import Target
from indexer.enrich.values import FIELD, MAPPING
from indexer.enrich.writing import WriteOptions
from indexer.library import Execution, Library
from indexer.options import Choices
from search_api.stores.elastic.connection import Connection


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(client: OpenSearch, url: str, own: str, peer: str, store: str) -> list[tuple[str, float, str, float]]:
    started: dict[str, float] = {}

    def note(stage: str, done: int, total: int) -> None:
        started.setdefault(stage, time.perf_counter())

    def run(since: str) -> None:
        client.indices.refresh(index=own)
        options = EnrichOptions(since=since, choices=Choices(encoder="none"), write=WriteOptions(rate=1e9))
        enrich(Target(Connection(f"opensearch+{url}/{own}")), Library(store, Execution(0, progress=note)), options)

    run("updated")
    writing = time.perf_counter() - started["writing back"]
    client.indices.refresh(index=own)
    hits: list[dict[str, Any]] = []
    scanning = seconds(lambda: hits.extend(helpers.scan(client, index=own)))
    client.indices.put_mapping(index=peer, body={"properties": {FIELD: MAPPING}})
    updates = [
        {"_op_type": "update", "_index": peer, "_id": hit["_id"], "doc": {FIELD: hit["_source"][FIELD]}} for hit in hits
    ]
    updating = seconds(lambda: deque(helpers.streaming_bulk(client, updates), maxlen=0))
    return [
        ("writing back, with no rate limit", writing, "bulk helper, unguarded updates", updating),
        ("a daily run with nothing to do", seconds(lambda: run("")), "scan helper", scanning),
        ("the same with --since", seconds(lambda: run("updated")), "scan helper", scanning),
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--server", required=True, help="an OpenSearch to make two temporary indices in")
    parser.add_argument("--documents", type=int, default=20_000)
    arguments = parser.parse_args()
    records = load_records(arguments.data / "dmoz")[: arguments.documents]
    client = OpenSearch(arguments.server, timeout=120)
    own, peer = (f"picdex-benchmark-{uuid.uuid4().hex[:12]}" for _ in range(2))
    try:
        for index in (own, peer):
            helpers.bulk(client, ({"_index": index, "_id": r["id"], "text": r["text"], "updated": 1} for r in records))
            client.indices.refresh(index=index)
        with TemporaryDirectory() as folder:
            timed = measure(client, arguments.server, own, peer, f"{folder}/store")
    finally:
        client.indices.delete(index=f"{own},{peer}", ignore_unavailable=True)
    print_table(
        ("stage", "documents/s", "peer", "peer's documents/s", "rate against the peer"),
        (
            (stage, f"{len(records) / took:,.0f}", name, f"{len(records) / other:,.0f}", other / took)
            for stage, took, name, other in timed
        ),
    )


if __name__ == "__main__":
    main()
