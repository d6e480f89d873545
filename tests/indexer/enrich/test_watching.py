"""`--watch`, a step at a time where that can be, so that no test waits."""

import math
from itertools import count
from types import SimpleNamespace

from annotator.errors import PicdexError
from indexer.enrich import feed
from indexer.enrich.syncing import EnrichOptions
from indexer.enrich.target import Target
from indexer.enrich.watching import Timing, Watcher
from indexer.enrich.writing import WriteOptions
from indexer.library import Library
from indexer.options import Choices
from indexer.sources.base.read_options import ReadOptions
from search_api.stores.elastic import connection
from search_api.stores.elastic.connection import Connection
from tests.made_up import exported, picdex

ZEBRA = {"description": "a zebra"}
RARELY = Timing(least_seconds_between_runs=3600)


def watching(photos, timing=RARELY, query=None, **options):
    """A function that lets the watcher look once, and returns what it did."""
    options = EnrichOptions(choices=Choices(encoder="none"), write=WriteOptions(rate=1e5), **options)
    target = Target(Connection(f"{photos.proxy.url}/{photos.name}"), query)
    watcher = Watcher(target, Library(str(photos.store)), options, timing)
    watcher.catch_up()

    def look():
        photos.server.request("POST", f"/{photos.name}*/_refresh")
        turns = count()
        return list(watcher.follow(SimpleNamespace(wait=lambda _: next(turns))))

    look()  # it meets the first run's writes
    return look


def read(events):
    return [event.documents for event in events]


def test_only_what_was_written_is_read_on_any_shard(photos):
    look = watching(photos.create(settings={"number_of_shards": 3}), query={"exists": {"field": "description"}})
    photos.put({"i0": {"doc": ZEBRA}}, verb="update")
    photos.put({f"z{number}": ZEBRA for number in range(5)} | {"outside": {"title": "a dog"}})
    assert read(look()) == [6]
    values = photos.values()
    assert values["i0"]["keywords"] == values["z4"]["keywords"] == ["zebra"] and values["outside"] is None
    assert look() == []
    assert "0 documents written" in photos.enrich("--write").stderr


def test_a_change_to_the_store_reaches_the_field_at_once(photos):
    look = watching(photos.create(12))
    Library(str(photos.store)).block(images=["i0"])
    photos.put({"z": ZEBRA})
    look()
    assert [id for id, value in photos.values().items() if not value] == ["i0"]


def test_a_correction_and_its_undoing_reach_the_field_without_a_whole_run(photos):
    look = watching(photos.create(12))
    before = photos.values()["i0"]
    picdex("correct", "i0", "--add", "zebra", "--remove", before["keywords"][0], "--store", photos.store)
    assert read(look()) == [1]
    assert photos.values()["i0"]["keywords"] == ["zebra", *before["keywords"][1:]]
    assert photos.ranked("zebras") == ["i0"]
    picdex("correct", "i0", "--undo", "--store", photos.store)
    assert read(look()) == [1] and photos.values()["i0"] == before


def test_a_locked_store_only_delays_a_document(photos):
    look = watching(photos.create(12))
    photos.put({"z": ZEBRA})
    with Library(str(photos.store)).store.lock():
        assert look() == []
    assert read(look()) == [1]


def test_deletions_floods_and_other_indices_take_a_whole_run(photos, monkeypatch):
    one, two = f"{photos.name}-1", f"{photos.name}-2"
    photos.create(12, one).alias(one)
    look = watching(photos)
    photos.create(3, two, first=12).alias(two)
    assert read(look()) == [15]
    look()
    monkeypatch.setattr(feed, "PAGE_SIZE", 2)
    monkeypatch.setattr(feed, "MOST_CHANGES", 4)
    photos.put({f"z{number}": ZEBRA for number in range(5)}, two)
    assert read(look()) == [20]

    look = watching(photos, Timing(least_seconds_between_runs=0, share_of_time_in_runs=math.inf))
    photos.put({"i0": None}, one, verb="delete")
    look()
    assert exported(photos.store).keys() == photos.values().keys()


def test_a_document_does_not_take_the_image_of_another_with_its_id(photos):
    photos.create(0).put({"a": {"sku": "1", "title": "a dog"}})
    look = watching(photos, reading=ReadOptions({"id": "sku"}))
    for title in ("a zebra", "a boat"):
        photos.put({"b": {"sku": "1", "title": title}})
        look()
        assert sorted(line["title"] for line in exported(photos.store).values()) == sorted(["a dog", title])
        assert [value["keywords"] for _, value in sorted(photos.values().items())] == [["dog"], [title[2:]]]


def test_it_outlives_a_restart_of_the_server(photos_on_own_server, own_server, monkeypatch):
    photos = photos_on_own_server
    look = watching(photos.create(12))
    photos.put({"before": ZEBRA})
    with monkeypatch.context() as patch:
        patch.setattr(connection, "WRITE_PATIENCE", 0.1)
        patch.setattr(own_server, "request", lambda *_: None)
        own_server.kill()
        failures = look()
    own_server.start()
    assert [isinstance(each, PicdexError) for each in failures] == [True]
    photos.put({"after": ZEBRA})
    assert read(look()) == [2]
    assert all(photos.values().values())
