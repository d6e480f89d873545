"""Search with class counts over HTTP, against plain BM25 behind a bare FastAPI route on the same index.

The peer reads the same words, counts the same classes in the same way, and returns as many stored documents.
"""

import argparse
import http.client
import random
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from statistics import quantiles
from typing import Any
from urllib.parse import urlencode

import tantivy
import uvicorn
from fastapi import FastAPI, Response
from msgspec import Raw, json

from benchmarks.common import print_table
from search_api.collection import Collection
from search_api.schema.entries import class_label
from search_api.search.snapshot import Blobs
from search_api.stores.address import open_store
from search_api.stores.base import Store
from search_api.stores.elastic.indices import Indices
from search_api.stores.elastic.store import ElasticStore
from search_api.stores.embedded.planning import LabelCounter
from taxonomy.view import DEFAULT_VIEW

PAGE_SIZE = 20
ROWS = ("BM25, any word", "BM25, every word", "picdex", "picdex, exact")
TOP_CLASSES = class_label(DEFAULT_VIEW, None)

Peer = Callable[[list[str], bool], dict[str, Any]]


def embedded_peer(store: Store, generation: str) -> Peer:
    index = tantivy.Index.open(str(Path(str(store), "generations", generation)))
    searcher, schema = index.searcher(), index.schema
    labels = LabelCounter(searcher)

    def search(keys: list[str], every: bool) -> dict[str, Any]:
        terms = [tantivy.Query.term_query(schema, "words", key, "freq") for key in keys]
        query = tantivy.Query.boolean_query(
            [(tantivy.Occur.Must if every else tantivy.Occur.Should, term) for term in terms]
        )
        found: Any = searcher.search(query, PAGE_SIZE)
        results = [Raw(searcher.doc(address)["document"][0]) for _, address in found.hits]
        counts = labels.count(query, TOP_CLASSES, found.count) if found.count else {}
        return {"result_count": found.count, "results": results, "categories": counts}

    return search


def server_peer(store: ElasticStore, generation: str) -> Peer:
    index = Indices(store.connection).of(generation)

    def search(keys: list[str], every: bool) -> dict[str, Any]:
        body = {
            "query": {"match": {"words": {"query": " ".join(keys), "operator": "and" if every else "or"}}},
            "aggs": {"classes": {"terms": {"field": "counted", "include": f'"{TOP_CLASSES}".*', "size": 100}}},
            "size": PAGE_SIZE,
            "_source": ["document"],
            "track_total_hits": True,
        }
        reply = store.connection.search(index, body)
        hits = reply["hits"]
        return {"result_count": hits["total"]["value"], "results": hits["hits"], "categories": reply["aggregations"]}

    return search


def serve_peer(store: Store, port: int) -> None:
    manifest = Collection(store).manifest()
    lexicon, generation = Blobs(store).lexicon(manifest.lexicon), manifest.generation
    peer = server_peer(store, generation) if isinstance(store, ElasticStore) else embedded_peer(store, generation)
    app = FastAPI()

    @app.get("/api/images")
    def images(q: str = "", every: bool = False) -> Response:
        return Response(json.encode(peer([key for key in lexicon.keys(q) if key != "|"], every)))

    uvicorn.run(app, host="127.0.0.1", port=port, log_level="error")


def varied_queries(store: Store, count: int) -> list[str]:
    """Distinct queries of one to three keywords of one image, so frequent words come as often as they are used."""
    sample = [[k["term"] for k in line["keywords"]] for line in islice(Collection(store).export(), 5000)]
    sample, rng, queries = [terms for terms in sample if terms], random.Random(0), Counter[str]()
    for terms in rng.choices(sample, k=count * 20):
        queries[" ".join(rng.sample(terms, min(len(terms), rng.choice([1, 1, 1, 2, 2, 3]))))] += 1
    return list(queries)[:count]


@contextmanager
def serving(*command: str) -> Iterator[http.client.HTTPConnection]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        subprocess.Popen([sys.executable, "-m", *command, "--port", str(port)], **quiet) as server,
        closing(http.client.HTTPConnection("127.0.0.1", port)) as connection,
    ):
        try:
            while True:
                try:
                    socket.create_connection(("127.0.0.1", port)).close()
                    break
                except OSError:
                    if server.poll() is not None:
                        raise SystemExit(f"`python -m {' '.join(command)}` ended before it served") from None
                    time.sleep(0.2)
            yield connection
        finally:
            server.terminate()


def ask(connection: http.client.HTTPConnection, **parameters: str) -> tuple[float, int]:
    """Milliseconds, and the number of matches."""
    start = time.perf_counter()
    connection.request("GET", f"/api/images?{urlencode(parameters)}")
    reply = connection.getresponse()
    body = reply.read()
    elapsed = time.perf_counter() - start
    assert reply.status == 200, body
    return elapsed * 1000, json.decode(body)["result_count"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", required=True, help="a collection that is indexed already")
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--port", type=int, help=argparse.SUPPRESS)  # serve the peer
    arguments = parser.parse_args()
    store = open_store(arguments.store)
    if arguments.port:
        serve_peer(store, arguments.port)
        return

    queries = varied_queries(store, arguments.queries + 50)
    with (
        serving("benchmarks.search_speed", "--store", arguments.store) as peer,
        serving("indexer", "serve", "--store", arguments.store) as picdex,
    ):
        asked = [
            (ask(peer, q=q), ask(peer, q=q, every="true"), ask(picdex, q=q), ask(picdex, q=q, exact="true"))
            for q in queries
        ][50:]
    rows: list[list[Any]] = []
    for name, answers in zip(ROWS, zip(*asked, strict=True), strict=True):
        cuts = quantiles([milliseconds for milliseconds, _ in answers], n=20)
        matches = sum(count for _, count in answers) // len(answers)
        rows.append([name, matches, cuts[9], cuts[18]])
    rows = [[*row, row[3] / rows[0][3], row[3] / rows[1][3]] for row in rows]
    title = f"{Collection(store).tree().count:,} images, {len(asked)} queries"
    print_table([title, "Mean matches", "p50 ms", "p95 ms", "p95 / any word", "p95 / every word"], rows)


if __name__ == "__main__":
    main()
