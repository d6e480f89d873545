"""Whatever the index is like and whatever goes wrong, the user's own data stays as it was."""

import json
import math

import pytest

from annotator.errors import PicdexError
from indexer.enrich import target, writing
from indexer.enrich.indices import Index, check_versions
from indexer.enrich.target import connect_to_index
from search_api.stores.base import Credentials
from tests.made_up import exported


def before_next(photos, path, change):
    """Makes the user's own change just before picdex's next such request arrives."""
    photos.proxy.inject(lambda request: (change(), photos.proxy.forward(request))[1], path=path)


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"mappings": {"_source": {"excludes": ["updated"]}}}, "any update would erase them"),
        ({"mappings": {"_source": {"includes": ["description"]}}}, "any update would erase them"),
        ({"mappings": {"_source": {"enabled": False}}}, "any update would erase them"),
        ({"mappings": {"properties": {"picdex": {"type": "keyword"}}}}, "a field of its own"),
        ({"mappings": {"properties": {"picdex": {"properties": {"keywords": {"type": "text"}}}}}}, "of its own"),
    ],
)
def test_no_index_of_an_alias_is_touched_if_one_could_be_harmed(photos, definition, message):
    photos.create(6, f"{photos.name}-a").create(6, f"{photos.name}-b", first=6, **definition)
    photos.alias(f"{photos.name}-a", f"{photos.name}-b")
    before = photos.hits(), photos.definition()
    with pytest.raises(PicdexError, match=message):
        photos.enrich("--write")
    photos.enrich("--undo")
    assert (photos.hits(), photos.definition()) == before


def test_a_write_block_is_respected_and_the_preview_still_works(photos):
    photos.create(6).server.request("PUT", f"/{photos.name}/_settings", {"index.blocks.write": True})
    with pytest.raises(PicdexError, match=r"index\.blocks\.write"):
        photos.enrich("--write")
    assert len(photos.enrich("--json").stdout.splitlines()) == 6


def test_data_streams_and_indices_without_sequence_numbers_are_refused():
    assert "data stream logs" in Index(".ds-logs-1", {}, {}, "logs").harm()
    with pytest.raises(PicdexError, match="no sequence numbers"):
        check_versions([{"_index": "a", "_id": "1", "_seq_no": -2, "_version": 1}], may_bump=True)


@pytest.mark.parametrize(
    ("created", "legacy", "is_refused"),
    [
        ("8521000", None, True),
        ("8525000", None, False),
        ("9009000", None, False),
        ("9009000", "true", True),
        (None, None, False),
    ],
)
def test_a_legacy_semantic_field_that_is_copied_into_is_refused(created, legacy, is_refused):
    settings = {"index.version.created": created, "index.mapping.semantic_text.use_legacy_format": legacy}
    settings = {name: value for name, value in settings.items() if value}
    semantic = {"about": {"properties": {"meaning": {"type": "semantic_text"}}}}
    copied = semantic | {"title": {"type": "text", "copy_to": ["about.meaning"]}}
    assert ("into about.meaning" in Index("photos", {"properties": copied}, settings, "").harm()) == is_refused
    assert not Index("photos", {"properties": semantic}, settings, "").harm()


def test_external_versions_are_not_raised_unasked(photos):
    photos.create(0).put({"a": {"title": "a dog"}}, version=1700, version_type="external")
    with pytest.raises(PicdexError, match="--bump-versions"):
        photos.enrich("--write")
    photos.put({"a": {"title": "a cat"}}, version=1701, version_type="external")
    photos.enrich("--write", "--bump-versions")
    assert photos.values()["a"]["keywords"] == ["cat"]


def test_the_index_is_not_taken_for_the_store(photos):
    before = photos.create(6).hits(), photos.definition()
    photos.store = f"{photos.proxy.url}/{photos.name}"
    with pytest.raises(PicdexError):
        photos.enrich("--write")
    assert (photos.hits(), photos.definition()) == before


def test_a_value_of_the_users_own_is_never_overwritten(photos):
    photos.create(6, mappings={"dynamic": False}).put({"i0": {"description": "a dog", "picdex": {"rank": 7}}})
    with pytest.raises(PicdexError, match="1 document could not be written"):
        photos.enrich("--write")
    assert "i0" in photos.rejects.read_text()
    assert sum("keywords" in value for value in photos.values().values()) == 5
    photos.enrich("--undo")
    assert [value for value in photos.values().values() if value] == [{"rank": 7}]


def test_their_ingest_pipeline_does_not_run_again(photos):
    pipeline = f"/_ingest/pipeline/{photos.name}"
    photos.server.request("PUT", pipeline, {"processors": [{"append": {"field": "passes", "value": "x"}}]})
    try:
        photos.create(6, settings={"default_pipeline": photos.name, "final_pipeline": photos.name})
        before = [hit["_source"]["passes"] for hit in photos.hits().values()]
        photos.enrich("--write")
        photos.enrich("--undo")
        assert [hit["_source"]["passes"] for hit in photos.hits().values()] == before
    finally:
        photos.server.delete_indices(photos.name)
        photos.server.request("DELETE", pipeline)


@pytest.mark.parametrize("moment", ["_mget", "_bulk"])
def test_concurrent_edits_win(photos, moment):
    def edit():
        photos.put({"i0": {"description": "a zebra"}})
        photos.put({"i1": {"doc": {"likes": 3}}}, verb="update")
        photos.delete("i2")

    before_next(photos.create(12), moment, edit)
    assert "2 were edited or deleted meanwhile" in photos.enrich("--write").stderr
    hits = photos.hits()
    assert hits["i0"]["_source"] == {"description": "a zebra"}
    assert hits["i1"]["_source"]["likes"] == 3 and hits["i1"]["_source"]["picdex"]["keywords"]
    assert "i2" not in hits
    photos.enrich("--write")
    assert photos.values()["i0"]["keywords"] == ["zebra"]


def test_an_index_that_was_dropped_meanwhile_is_not_made_anew(photos):
    before_next(photos.create(12), "_mget", lambda: photos.server.delete_indices(photos.name))
    photos.enrich("--write")
    assert not photos.server.indices(photos.name)


def test_each_document_is_written_once_despite_rejections_and_a_lost_reply(photos):
    photos.create(12)
    photos.proxy.reject_items(count=2)
    photos.proxy.lose_reply()
    assert "12 documents written" in photos.enrich("--write").stderr
    assert [hit["_version"] for hit in photos.hits().values()] == [2] * 12


def test_a_refusal_in_mid_run_stops_it_and_the_next_run_does_the_rest(photos, monkeypatch):
    monkeypatch.setattr(writing, "BATCH_SIZE", 5)
    photos.create(20).proxy.reject_items(count=5, status=403, kind="cluster_block_exception", skip=1)
    with pytest.raises(PicdexError, match="refused all of 5 writes: cluster_block_exception"):
        photos.enrich("--write")
    assert len(photos.sent("_bulk")) == 2
    assert "15 documents written" in photos.enrich("--write").stderr
    assert [hit["_version"] for hit in photos.hits().values()] == [2] * 20


def test_a_lost_page_of_the_listing_drops_nothing(photos, monkeypatch):
    photos.create().enrich()
    monkeypatch.setattr(target, "PAGE_SIZE", 10)
    photos.proxy.lose_reply(path="POST /_search/scroll")
    with pytest.raises(PicdexError, match="left 10 documents out"):
        photos.enrich()
    assert len(exported(photos.store)) == 60


def test_undo_finds_values_that_searches_do_not_see_yet_and_works_without_scripts(photos):
    photos.create(6, settings={"refresh_interval": -1}).enrich("--write")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(photos.server, "request", lambda *_: None)  # no refresh before this run
        photos.proxy.reject_items(count=6, status=400, kind="status_exception")
        photos.enrich("--undo")
    assert list(photos.values().values()) == [None] * 6


def test_writes_keep_to_the_rate(photos, monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    clock, sent = Clock(), []
    monkeypatch.setattr(writing, "time", clock)

    def note(request):
        sent.append((clock.now, sum("update" in json.loads(line) for line in request.body.splitlines())))
        return photos.proxy.forward(request)

    photos.create(20).proxy.inject(note, times=math.inf)
    photos.enrich("--write", "--rate", 10)
    assert sent == [(0.0, 5), (0.5, 5), (1.0, 5), (1.5, 5)]


def test_a_password_reaches_neither_the_store_nor_the_output(photos):
    url = photos.proxy.url.replace("//", "//me:s3cret-word@") + f"/{photos.name}"
    result = photos.create(6).enrich("--write", url=url)
    assert all("authorization" in request.headers for request in photos.proxy.requests)
    assert "s3cret" not in result.output
    assert not any(b"s3cret" in path.read_bytes() for path in photos.store.rglob("*") if path.is_file())


def test_one_secret_is_not_sent_to_two_servers(monkeypatch):
    index, given = "https://a.invalid/photos", Credentials(api_key="general")
    for store in ("folder", "https://a.invalid:443/store"):
        assert connect_to_index(index, store, given).endpoint.credentials == given
    with pytest.raises(PicdexError, match="PICDEX_INDEX_API_KEY"):
        connect_to_index(index, "https://b.invalid/store", given)
    monkeypatch.setenv("PICDEX_INDEX_API_KEY", "own")
    assert connect_to_index(index, "https://b.invalid/store", given).endpoint.credentials.api_key == "own"
