"""The write stage: against the client's bare bulk helper on a server, and as CPU time in the embedded store."""

import os
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import elasticsearch.helpers
from msgspec import json, structs

from annotator.keywords.annotate import annotate
from annotator.model.fit import fit_word_model
from annotator.settings import NO_ENCODER, Settings
from annotator.texts import Texts
from benchmarks.common import argument_parser, load_records, print_table
from search_api.schema.document import Document, Source
from search_api.schema.entries import Entry, make_entry
from search_api.stores.address import open_store
from search_api.stores.elastic.schema import source_of
from search_api.stores.match import EVERYTHING
from taxonomy.builders.build import build_view
from taxonomy.recipe import Mined
from tests.servers.opensearch import OwnServer, Server
from tests.servers.proxy import Proxy

BATCH = 2000
ROUNDS = 3

MakeEntries = Callable[[range], list[Entry]]


def prepare(records: Sequence[dict[str, Any]]) -> MakeEntries:
    """Annotates and files the records once. Any number of entries is then made of them, each with a new id."""
    fields = ("title", "caption", "text")
    documents = [Document(str(r["id"]), Source(texts=[Texts(**{f: r[f] for f in fields if f in r})])) for r in records]
    model = fit_word_model(documents, Settings(encoder=NO_ENCODER), None)
    annotated = annotate(model, documents)
    view, filer = build_view("default", Mined(), model, None)
    filings = filer.file(view, model, annotated)
    for document, keywords, filing in zip(documents, annotated.keywords, filings, strict=True):
        document.derived.keywords, document.derived.filings = keywords, {"default": filing}

    def entry(number: int) -> Entry:
        row, url = number % len(documents), f"https://images.example/{number}.jpg"
        document = structs.replace(
            documents[row], id=str(number), source=Source(url, documents[row].texts, aliases=[url])
        )
        return make_entry(document, annotated.words[row], annotated.levels[row], {"default": view}, model.lexicon)

    return lambda numbers: [entry(number) for number in numbers]


def batches(images: int) -> list[range]:
    return [range(start, min(start + BATCH, images)) for start in range(0, images, BATCH)]


def embedded_rows(make: MakeEntries, images: int) -> Iterator[tuple[str, str]]:
    spent = dict.fromkeys(("make entries (worker)", "ship (worker)", "accept (client)"), 0.0)
    with tempfile.TemporaryDirectory() as folder, (store := open_store(folder)).lock():
        start = time.process_time()
        with store.writer("g") as writer:
            for batch in batches(images):
                value: Any = batch
                for step, work in zip(spent, (make, writer.ship, writer.accept), strict=True):
                    before = time.thread_time()
                    value = work(value)
                    spent[step] += time.thread_time() - before
            writer.commit()
        total = time.process_time() - start
    spent |= {"index and merge (client's threads)": total - sum(spent.values()), "all": total}
    return ((step, f"{seconds / images * 1e6:.1f}") for step, seconds in spent.items())


def rate_on_server(url: str, make: MakeEntries, images: int, bare: bool) -> float:
    """The helper is handed finished sources, for an index with the same mapping; picdex makes its entries too."""
    name = f"picdex-bench-{secrets.token_hex(4)}"
    store, index = open_store(f"{url}/{name}"), f"{name}-picdex-g"
    actions = [
        {"_index": index, "_id": entry.document.id, "_source": json.decode(json.encode(source_of(entry)))}
        for entry in make(range(images if bare else 0))
    ]
    with store.lock(), store.writer("g") as writer:  # nothing is published, so the lock's end removes it all
        start = time.perf_counter()
        if bare:
            elasticsearch.helpers.bulk(elasticsearch.Elasticsearch(url, request_timeout=120), actions, chunk_size=BATCH)
        else:
            for batch in batches(images):
                writer.accept(writer.ship(make(batch)))
        writer.commit()
        seconds = time.perf_counter() - start
        assert store.reader("g").count(EVERYTHING)[0] == images
    return images / seconds


@contextmanager
def search_server() -> Iterator[str]:
    """The server of the tests, behind their proxy so that the official client takes it."""
    url = os.environ.get("PICDEX_TEST_URL")
    server = Server(url) if url else OwnServer()
    try:
        if isinstance(server, OwnServer):
            server.start()
        with closing(Proxy(server, strict=False)) as proxy:
            yield proxy.url
    finally:
        if isinstance(server, OwnServer):
            server.remove()


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--images", type=int, default=20_000, help="a round on the server; five times that embedded")
    arguments = parser.parse_args()
    make = prepare(load_records(arguments.data / "coco-long"))
    print_table(["Embedded store", "CPU us an image"], embedded_rows(make, 5 * arguments.images))

    with search_server() as url:
        rounds = [[rate_on_server(url, make, arguments.images, bare) for bare in (True, False)] for _ in range(ROUNDS)]
    helper, picdex = map(max, zip(*rounds, strict=True))
    print_table(
        [f"Server, best of {ROUNDS}", "Images a second", "Ratio"],
        [("bare bulk helper", round(helper), 1.0), ("picdex", round(picdex), picdex / helper)],
    )


if __name__ == "__main__":
    main()
