"""A write-back that is cut off, at either end, leaves every document whole, and none written twice."""

import signal
import subprocess

from tests.made_up import PICDEX

COUNT = 20
FIVE_A_REQUEST = ("--rate", "10")


def own_fields(photos):
    hits = photos.hits()
    return {id: {name: value for name, value in hits[id]["_source"].items() if name != "picdex"} for id in hits}


def assert_written_once(photos, before):
    assert own_fields(photos) == before
    assert all(value["keywords"] for value in photos.values().values())
    assert [hit["_version"] for hit in photos.hits().values()] == [2] * COUNT


def test_a_killed_write_back_is_finished_by_the_next_run(photos, tmp_path):
    before = own_fields(photos.create(COUNT))
    arguments = [f"{photos.proxy.url}/{photos.name}", "--store", photos.store, "--scratch", tmp_path / "scratch"]
    photos.proxy.on_bulk(2, lambda: run.kill())
    with subprocess.Popen([PICDEX, "enrich", *arguments, "--encoder", "none", "--write", *FIVE_A_REQUEST]) as run:
        assert run.wait() == -signal.SIGKILL
    assert own_fields(photos) == before
    assert sum(value is not None for value in photos.values().values()) == 10

    assert "10 documents written" in photos.enrich("--write").stderr
    assert_written_once(photos, before)


def test_a_write_back_outlives_a_restart_of_the_server(photos_on_own_server, own_server):
    photos, proxy = photos_on_own_server, photos_on_own_server.proxy
    before = own_fields(photos.create(COUNT))

    def crash_before_the_reply(request):
        proxy.forward(request)
        own_server.restart()

    proxy.inject(crash_before_the_reply, skip=1)
    assert f"{COUNT} documents written" in photos.enrich("--write", *FIVE_A_REQUEST).stderr
    assert_written_once(photos, before)


def test_a_server_may_forbid_expensive_queries(photos_on_own_server, own_server):
    photos = photos_on_own_server.create(COUNT)
    photos.store = f"{photos.proxy.url}/{photos.name}-store"
    own_server.request("PUT", "/_cluster/settings", {"persistent": {"search.allow_expensive_queries": False}})
    try:
        photos.enrich("--write")
        photos.enrich("--write", "--refit")
        assert photos.ranked("dogs")
    finally:
        own_server.request("PUT", "/_cluster/settings", {"persistent": {"search.allow_expensive_queries": None}})
