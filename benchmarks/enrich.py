"""`enrich` on a real server: the printed query against BM25 and picdex's own search, and the speed of its runs."""

import json
import random
import shutil
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean, median, quantiles
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any

from msgspec import structs
from opensearchpy import OpenSearch, helpers

from benchmarks.common import argument_parser, load_records, load_truth, print_table
from indexer.enrich.annotating import Enricher
from indexer.enrich.enriching import Report, enrich
from indexer.enrich.field.mapping import FIELD
from indexer.enrich.field.query import WORDS, plain_query
from indexer.enrich.querying import ranking_query
from indexer.enrich.syncing import EnrichOptions
from indexer.enrich.target import Target
from indexer.enrich.watching import Watcher
from indexer.enrich.writing import WriteOptions
from indexer.evaluation.measures import average_precision, fixed_order
from indexer.library import Execution, Library
from indexer.options import Choices
from search_api.collection import Collection
from search_api.query import Query
from search_api.stores.elastic.connection import Connection

DEPTH = 2000
PAGE = 20
TIMED_SEARCHES = 500  # of each method, after as many again to warm the server
UNENRICHED_SHARE = 0.05
WRITING = EnrichOptions(write=WriteOptions(rate=1e9))

Search = Callable[[str, int], list[str]]  # from words and a number of results to their ids


class Index:
    """Of a user's, with one field of text."""

    def __init__(self, server: str, name: str) -> None:
        self.client, self.name, self.address = OpenSearch(server, timeout=120), name, f"opensearch+{server}/{name}"
        self.target = Target(Connection(self.address))

    def put(self, texts: dict[str, str], updated: int = 1) -> None:
        actions = ({"_id": id, "text": text, "updated": updated} for id, text in texts.items())
        helpers.bulk(self.client, actions, index=self.name)
        self.refresh()

    def refresh(self) -> None:
        self.client.indices.refresh(index=self.name)

    def search(self, body: dict[str, Any], words: str, size: int) -> list[str]:
        filled = json.loads(json.dumps(body).replace(f'"{WORDS}"', json.dumps(words)))
        asked = filled | {"size": size, "_source": ["text"] if size <= PAGE else False}
        return [hit["_id"] for hit in self.client.search(index=self.name, body=asked)["hits"]["hits"]]

    def scan(self) -> list[dict[str, Any]]:
        return list(helpers.scan(self.client, index=self.name))


@contextmanager
def filled_index(server: str, records: list[dict[str, Any]], analyzer: str = "english") -> Iterator[Index]:
    index = Index(server, f"picdex-benchmark-{uuid.uuid4().hex[:12]}")
    text = {"type": "text", "fields": {"stemmed": {"type": "text", "analyzer": analyzer}}}
    index.client.indices.create(index=index.name, body={"mappings": {"properties": {"text": text}}})
    try:
        index.put({each["id"]: text_of(each) for each in records})
        yield index
    finally:
        for name in index.client.indices.get_alias(index=f"*{index.name}*"):
            index.client.indices.delete(index=name)


def text_of(record: dict[str, Any]) -> str:
    return str(record.get("title") or record.get("caption") or record.get("text") or ", ".join(record.get("tags", ())))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def own_search(collection: Collection, words: str, size: int) -> list[str]:
    return [image.id for image in collection.search(Query(q=words, page_size=size)).results]


def ranking(server: str, data_set: Path) -> Iterator[tuple[object, ...]]:
    records, truth = load_records(data_set), load_truth(data_set)
    with filled_index(server, records, "german" if data_set.name == "german" else "english") as index:
        library = Library(f"{index.address}-store", Execution(0))
        enrich(index.target, library, WRITING)
        index.refresh()
        index.client.indices.forcemerge(index=f"{index.name}*", max_num_segments=1)
        methods: dict[str, Search] = {
            "BM25": partial(index.search, {"query": plain_query(["text"])}),
            "BM25, stemmed": partial(index.search, {"query": plain_query(["text.stemmed"])}),
            "the printed query": partial(index.search, ranking_query(index.target, library.store, EnrichOptions())),
            "picdex's own search": partial(own_search, Collection(library.store)),
        }
        queries, shown = truth["queries"], truth["shown"]
        times: dict[str, list[float]] = {name: [] for name in methods}
        chance = random.Random(0)
        for words in chance.choices(list(queries.values()), k=2 * TIMED_SEARCHES):
            for name in chance.sample(list(methods), len(methods)):
                times[name].append(seconds(partial(methods[name], words, PAGE)))
        relevant = {concept: {id for id in shown if concept in shown[id]} for concept in queries}
        for name, search in methods.items():
            found = (average_precision(search(queries[c], DEPTH), relevant[c], fixed_order(shown)) for c in queries)
            p5, *_, p95 = quantiles(times[name][TIMED_SEARCHES:], n=20)
            yield data_set.name, name, fmean(found), f"{1000 * p5:.2f}", f"{1000 * p95:.1f}"

        bare = {each["id"]: text_of(each) for each in chance.sample(records, int(UNENRICHED_SHARE * len(records)))}
        index.put(bare)
        index.client.indices.forcemerge(index=index.name, max_num_segments=1)
        moves = []
        for words in (words for words in queries.values() if " " not in words):
            plain = {id: place for place, id in enumerate(methods["BM25"](words, DEPTH))}
            ranked = [id for id in methods["the printed query"](words, DEPTH) if id in plain]
            moves += [(place - plain[id]) / len(plain) for place, id in enumerate(ranked) if id in bare]
        moved = f"{median(map(abs, moves)):.0%} of the list; {fmean(moves):+.0%} on average"
        yield data_set.name, f"{len(moves)} results that are not enriched move by a median of {moved}", "", "", ""


def speed(server: str, records: list[dict[str, Any]], store: Path) -> Iterator[tuple[object, ...]]:
    started: dict[str, float] = {}
    library = Library(
        str(store), Execution(0, progress=lambda stage, *_: started.setdefault(stage, time.perf_counter()))
    )
    options = structs.replace(WRITING, choices=Choices(encoder="none"), keep_model=True)

    def row(stage: str, took: float, peer: str, other: float) -> tuple[object, ...]:
        return stage, f"{len(records) / took:,.0f} documents/s", peer, f"{len(records) / other:,.0f}/s", other / took

    with filled_index(server, records) as index, filled_index(server, records) as peer:

        def run(since: str = "") -> Report:
            return enrich(index.target, library, structs.replace(options, since=since))

        def after_edits(since: str) -> float:
            index.put({each["id"]: f"{uuid.uuid4()} zebra" for each in records[:8]}, updated=time.time_ns())
            return seconds(partial(run, since))

        run()
        writing = time.perf_counter() - started["writing back"]
        index.refresh()
        for name, work, other in (("enriched", run, index.scan), ("bare", run, peer.scan)):
            pairs = [(seconds(work), seconds(other)) for _ in range(5)]
            took, scanning = map(median, zip(*pairs, strict=True))
            yield row("a run with nothing to do", took, f"scan helper, {name} documents", scanning)
        peer.client.indices.put_mapping(index=peer.name, body=Enricher(library.store).mappings())
        updates = [
            {"_op_type": "update", "_id": hit["_id"], "doc": {FIELD: hit["_source"][FIELD]}} for hit in index.scan()
        ]
        updating = seconds(lambda: deque(helpers.streaming_bulk(peer.client, updates, index=peer.name), maxlen=0))
        yield row("writing back, with no rate limit", writing, "bulk helper, unguarded updates", updating)
        yield row("a run after 8 edits", after_edits(""), "scan helper", seconds(index.scan))
        run("updated")
        yield row("the same with --since", after_edits("updated"), "scan helper", seconds(index.scan))

        shutil.rmtree(store)
        index.put({each["id"]: "a lion" for each in records[:8]})
        yield "a lost store, with --keep-model, after 8 edits", f"{run().written.written} written", "", "", ""
        index.refresh()
        delays = watching_delays(index, Watcher(index.target, library, options))
        yield (
            "--watch, until a search sees the value",
            f"median {median(delays):.1f} s, most {max(delays):.1f} s",
            "",
            "",
            "",
        )


def watching_delays(index: Index, watcher: Watcher) -> list[float]:
    def write_and_wait(id: str) -> None:
        index.client.index(index=index.name, id=id, body={"text": "a heron in the reeds"})
        enriched = {"bool": {"filter": [{"ids": {"values": [id]}}, {"exists": {"field": f"{FIELD}.stamp"}}]}}
        while not index.search({"query": enriched}, "", 1):
            time.sleep(0.05)

    stop = Event()
    watcher.catch_up()
    thread = Thread(target=lambda: deque(watcher.follow(stop), maxlen=0))
    thread.start()
    try:
        return [seconds(partial(write_and_wait, f"new-{number}")) for number in range(10)]
    finally:
        stop.set()
        thread.join()


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--server", required=True, help="an OpenSearch to make temporary indices in")
    parser.add_argument("--sets", nargs="*", default=["tate-titles", "coco", "german", "mirflickr"], help="for ranking")
    parser.add_argument("--documents", type=int, default=20_000, help="for speed; 0 leaves that out")
    arguments = parser.parse_args()
    rows = (row for name in arguments.sets for row in ranking(arguments.server, arguments.data / name))
    print_table(("set", "method", "MAP", "p5, ms", "p95, ms"), rows)
    if records := load_records(arguments.data / "dmoz")[: arguments.documents]:
        with TemporaryDirectory() as folder:
            rows = speed(arguments.server, records, Path(folder, "store"))
            print_table(("work", "picdex", "peer", "peer's rate", "against the peer"), rows)


if __name__ == "__main__":
    main()
