"""What is particular to the store on a server: others' indices, faults, the lease and the alias."""

import json
import math
import threading

import pytest
from msgspec import structs

from annotator.errors import PicdexError
from search_api.stores.address import open_store
from search_api.stores.base import StoreLocked, StoreUnavailable
from search_api.stores.elastic import bulk, connection, state
from search_api.stores.match import EVERYTHING, Term
from tests.search_api.stores.samples import entry, ids, manifest, publish, write
from tests.servers.proxy import ENTRY_BULK
from tests.servers.rules import Rules

TEN = [entry(n, "fox") for n in range(10)]


@pytest.fixture
def store(server_address):
    return open_store(server_address)


def test_429_on_some_items_then_a_lost_reply(store, proxy):
    proxy.reject_items(2, path=ENTRY_BULK)
    proxy.lose_reply(path=ENTRY_BULK)
    proxy.fail(503, path=ENTRY_BULK)
    assert publish(store, TEN).count(EVERYTHING)[0] == 10
    assert [request.body.count(b"\n") // 2 for request in proxy.requests if "_bulk" in request.path] == [10, 2, 2, 2]


def test_every_reply_may_be_lost_once(store, proxy, server, index_name):
    for path in (r"^PUT /[\w-]+picdex$", r"^PUT .*-g1$", "op_type=create", "if_seq_no", "_aliases", "^DELETE"):
        proxy.lose_reply(path=path)
    publish(store, TEN)
    proxy.lose_reply(path="_aliases")
    publish(store, TEN[:3], "g2")
    store.drop("g1")
    assert server.request("GET", f"/{index_name}/_count")["count"] == 3
    assert store.generations() == ["g2"]


@pytest.mark.parametrize("status", [400, 429])
def test_a_document_that_is_finally_refused_fails_the_write(store, proxy, monkeypatch, status):
    monkeypatch.setattr(connection, "WRITE_PATIENCE", 0.3)
    proxy.reject_items(2, status, "some_exception", times=math.inf, path=ENTRY_BULK)
    with pytest.raises(StoreUnavailable, match=r"refused 2 of 10 writes \('0', '1'\): some_exception"):
        publish(store, TEN)
    assert store.manifest() is None


def test_a_write_block_is_reported(store, server, index_name):
    publish(store, TEN)
    server.request("PUT", f"/{index_name}/_settings", {"index.blocks.write": True})
    with pytest.raises(StoreUnavailable, match="cluster_block_exception"):
        publish(store, [entry(11)])
    assert store.reader("g1").count(EVERYTHING)[0] == 10


def test_bulk_requests_are_bounded_and_shrink_if_a_gateway_asks(store, proxy, monkeypatch):
    monkeypatch.setattr(bulk, "MAX_BYTES", 2000)
    proxy.fail(413, path=ENTRY_BULK)
    assert publish(store, [entry(n, "fox") for n in range(100)]).count(EVERYTHING)[0] == 100
    assert max(len(request.body) for request in proxy.requests if "_bulk" in request.path) <= 2000


def test_the_mapping_does_not_grow(store, server, index_name):
    publish(store, TEN)
    before = server.request("GET", f"/{index_name}/_mapping")
    entries = [entry(n, f"word{n}", [f"#class{n}"]) for n in range(1500)]
    for n, item in enumerate(entries):
        item.document.source.extra = {f"column {n}": n}
    publish(store, entries)
    assert server.request("GET", f"/{index_name}/_mapping") == before


def test_totals_over_ten_thousand_are_exact(store):
    reader = publish(store, [entry(n, "fox", ["#a"]) for n in range(10_050)])
    assert reader.count(Term("fox"), "#") == (10_050, {"#a": 10_050})


@pytest.mark.parametrize("suffix", ["", "-picdex", "-picdex-g1", "-aliased"])
def test_an_index_of_the_users_is_left_alone(store, server, index_name, suffix):
    theirs = index_name + suffix
    server.request("PUT", f"/{theirs}", {"aliases": {index_name: {}}} if suffix == "-aliased" else {})
    server.request("PUT", f"/{theirs}/_doc/0?refresh=true", {"mine": True})
    with pytest.raises(PicdexError, match="picdex did not make it"):
        publish(store, TEN)
    store.drop("g1")
    assert store.generations() == []
    assert server.indices(index_name) == [theirs]
    assert [hit["_source"] for hit in server.request("GET", f"/{theirs}/_search")["hits"]["hits"]] == [{"mine": True}]


def test_a_users_copy_of_a_generation_is_theirs(store, server, index_name):
    publish(store, TEN)
    (live,) = server.request("GET", f"/{index_name}/_mapping").values()
    server.request("PUT", f"/{index_name}-picdex-backup", live)
    store.drop("backup")
    assert store.generations() == ["g1"]
    assert f"{index_name}-picdex-backup" in server.indices(index_name)


def test_a_late_write_does_not_bring_a_dropped_index_back(store, server, index_name):
    with store.lock(), store.writer("g1") as writer:
        pass
    with pytest.raises(StoreUnavailable):
        writer.ship(TEN)
    assert server.indices(index_name) == []


def test_the_next_run_mends_the_alias(store, proxy, server, index_name):
    publish(store, TEN)
    proxy.fail(403, path="_aliases")
    with pytest.raises(StoreUnavailable):
        publish(store, TEN[:3], "g2")
    with store.lock():
        assert server.request("GET", f"/{index_name}/_count")["count"] == 3


def test_a_silent_holder_loses_its_lease_and_cannot_publish(store, server_address, monkeypatch):
    publish(store, TEN)
    monkeypatch.setattr(state, "LEASE_SECONDS", 0.5)
    monkeypatch.setattr(state.StateDocument, "_renew", lambda *_: None)
    successor = open_store(server_address)
    with store.lock():
        publish(successor, TEN[:3], "g2")
        for attempt in (lambda: store.publish(manifest()), lambda: store.drop("g2")):
            with pytest.raises(StoreUnavailable, match="does not hold the lock"):
                attempt()
    assert successor.manifest().generation == "g2"
    assert successor.generations() == ["g1", "g2"]


def test_a_process_of_another_host_is_not_taken_for_dead():
    me = state.Holder("a", "here", 1, 1)
    gone = structs.replace(me, token="b", pid=2**22 + 1)
    assert state._is_dead_local_process(gone, me)
    assert not state._is_dead_local_process(structs.replace(gone, host="there"), me)
    assert not state._is_dead_local_process(structs.replace(gone, namespace=2), me)


def test_of_runs_that_start_together_one_gets_the_lock(server_address):
    refused, together = [], threading.Barrier(3)

    def run(generation):
        store = open_store(server_address)
        together.wait()
        try:
            with store.lock():
                write(store, TEN, generation)
                store.publish(manifest(generation=generation))
                together.wait(30)
        except StoreLocked:
            refused.append(generation)
            together.wait(30)

    runs = [threading.Thread(target=run, args=(f"g{n}",)) for n in range(3)]
    for thread in runs:
        thread.start()
    for thread in runs:
        thread.join()
    store = open_store(server_address)
    assert len(refused) == 2
    assert store.generations() == [store.manifest().generation]


def test_an_unreadable_document_is_not_taken_for_absent(store, proxy):
    reader = publish(store, TEN)
    unreadable = {"docs": [{"_id": "1", "error": {"type": "no_shard_available_action_exception"}}]}
    proxy.inject(lambda _: (200, unreadable), path="_mget")
    assert list(reader.get(["1"])) == ["1"]


def test_a_partial_search_is_an_error(store, proxy):
    reader = publish(store, TEN)
    proxy.inject(lambda request: (200, json.loads(proxy.forward(request)[1]) | {"timed_out": True}), path="_search")
    with pytest.raises(StoreUnavailable, match="only a part"):
        reader.search(EVERYTHING, 5)


def test_a_write_outlives_a_restart_of_the_server(restartable, own_server, monkeypatch):
    address, proxy = restartable
    monkeypatch.setattr(bulk, "MAX_BYTES", 2000)
    starter = threading.Thread(target=own_server.start)
    proxy.on_bulk(3, lambda: (own_server.kill(), starter.start()), ENTRY_BULK)
    reader = publish(open_store(address), [entry(n, "fox") for n in range(100)])
    starter.join()
    assert sorted(map(int, ids(reader.search(Term("fox"), 200)))) == list(range(100))


@pytest.mark.parametrize(
    ("method", "target", "body"),
    [
        ("POST", "/a/_search", {"sort": ["_id"]}),
        ("POST", "/a/_bulk", {"levels": {"u.s.": 1}}),
        ("PUT", "/a", {"settings": {"index": {"number_of_replicas": 0}}}),
        ("POST", "/a/_search/point_in_time", {}),
        ("POST", "/a/_search?search_pipeline=x", {}),
        ("GET", "/_cluster/health", {}),
        ("POST", "/a/_forcemerge", {}),
    ],
)
def test_the_proxy_refuses_what_elasticsearch_would(method, target, body):
    rules = Rules()
    assert rules.objection("PUT", "/a", b'{"mappings": {"properties": {"levels": {"type": "rank_features"}}}}') is None
    assert rules.objection(method, target, json.dumps(body).encode())


def test_a_name_that_a_template_keeps_for_data_streams_is_refused(server, proxy, index_name):
    with pytest.raises(PicdexError, match=r"logs-picdex-\* for data streams"):
        publish(open_store(f"{proxy.url}/logs"), [entry(1)])
    assert {request.method for request in proxy.requests} == {"GET"}

    template = f"/_index_template/{index_name}"
    server.request("PUT", template, {"index_patterns": [f"{index_name}-*-*"], "data_stream": {}})
    try:
        with pytest.raises(PicdexError, match="for data streams: give --store a name"):
            publish(open_store(f"{proxy.url}/{index_name}"), [entry(1)])
        assert not server.indices(index_name)
    finally:
        server.request("DELETE", template)


def test_blobs_are_listed_by_their_prefix_across_pages(server_address):
    store, many = open_store(server_address), [f"b-{number:03}" for number in range(120)]
    store.put_blobs(dict.fromkeys(["a-z", "b", "b-", *many, "ba", "c-1"], b"."))
    assert list(store.blob_names("b-")) == ["b-", *many]
    assert (list(store.blob_names("c")), len(list(store.blob_names("")))) == (["c-1"], 125)
