import json
import re
import shutil
from pathlib import Path

import pytest

from annotator.errors import PicdexError
from indexer.enrich import target
from indexer.library import Library
from search_api.corrections.change import Change
from taxonomy import edits
from taxonomy.recipe import Terms
from tests.made_up import collection, exported, found, index, jsonl, picdex

ZEBRA = {"description": "a zebra", "updated": 2}


def versions(photos):
    return {id: hit["_version"] for id, hit in photos.hits().items()}


def test_a_preview_fills_the_store_and_leaves_the_index_alone(photos):
    before = photos.create().hits(), photos.definition()
    result = photos.enrich()
    assert (photos.hits(), photos.definition()) == before
    assert all(
        re.search(r"_search|flat_settings|picdex-model-.*/_mapping", request.path) for request in photos.proxy.requests
    )
    assert exported(photos.store).keys() == before[0].keys()
    assert exported(photos.store)["i0"]["keywords"][0]["term"] in result.stdout
    assert "--write would update 60 documents" in result.stderr


def test_writing_adds_one_field_and_undoing_removes_it(photos):
    properties = {"description": {"type": "text"}, "updated": {"type": "long"}, "x": {"enabled": False}}
    photos.create(mappings={"_meta": {"owner": "cms"}, "dynamic": "strict", "properties": properties})
    photos.put({"odd/ id": {"description": "a dog", "x": {"big": 2**63 + 1, "none": None, "list": [1.5, [], {}, "é"]}}})
    sources, definition = {id: hit["_source"] for id, hit in photos.hits().items()}, photos.definition()
    photos.enrich("--write")
    lines = exported(photos.store)
    for id, hit in photos.hits().items():
        value = hit["_source"].pop("picdex")
        assert hit["_source"] == sources[id]
        assert value["keywords"] == [keyword["term"] for keyword in lines[id]["keywords"]] != []
        assert {" > ".join(path) for path in lines[id]["categories"]} <= set(value["categories"])
    after = photos.definition()
    del after[photos.name]["mappings"]["properties"]["picdex"]
    assert after == definition

    assert "61 values removed" in photos.enrich("--undo").stderr
    assert {id: hit["_source"] for id, hit in photos.hits().items()} == sources


def test_a_daily_run_changes_only_what_changed(photos):
    photos.create().enrich("--write")
    written, before = photos.values(), versions(photos)
    photos.enrich("--write")
    assert not photos.sent("_bulk")

    photos.put({"i0": {"doc": ZEBRA}, "i3": {"doc": {"picdex": {"keywords": ["tampered"]}}}}, verb="update")
    photos.put({"i1": {"description": photos.hits()["i1"]["_source"]["description"], "updated": 1}, "new": ZEBRA})
    photos.delete("i2")
    photos.enrich("--write")
    values = photos.values()
    assert values["i0"]["keywords"] == values["new"]["keywords"] == ["zebra"]
    assert (values["i1"], values["i3"]) == (written["i1"], written["i3"])
    assert {id for id, version in versions(photos).items() if version != before.get(id)} == {"i0", "i1", "i3", "new"}
    assert exported(photos.store).keys() == values.keys()


def test_the_model_is_refitted_only_on_request(photos):
    photos.create(12).enrich()
    photos.put({f"z{number}": ZEBRA for number in range(30)})
    assert "--refit" in photos.enrich().stderr
    assert Library(str(photos.store)).store.manifest().fitted_on == 12
    photos.enrich("--refit")
    assert Library(str(photos.store)).store.manifest().fitted_on == 42


@pytest.mark.parametrize("column", [(), ("--column", "width=updated")], ids=["unmapped", "mapped"])
def test_since_reads_only_changed_documents_yet_restores_and_drops(photos, column):
    photos.create().enrich("--write", "--since", "updated", *column)
    erased = {key: value for key, value in photos.hits()["i1"]["_source"].items() if key != "picdex"}
    photos.put({"i0": ZEBRA, "i1": erased, "late": ZEBRA | {"updated": 0}})
    photos.delete("i2")
    result = photos.enrich("--write", "--since", "updated", *column)
    assert "unchanged" not in result.stderr
    assert found(photos.store, "zebra") == {"i0", "late"}
    assert all(photos.values().values())
    assert exported(photos.store).keys() == photos.values().keys()
    assert "0 documents written" in photos.enrich("--write", "--since", "updated", *column).stderr
    assert len(exported(photos.store)) == 60


def test_other_columns_make_since_read_everything(photos):
    photos.create().enrich("--since", "updated")
    photos.enrich("--since", "updated", "--column", "title=description")
    assert all(line["title"] for line in exported(photos.store).values())


@pytest.mark.parametrize("query", ["description:dog", '{"query": {"match": {"description": "dog"}}}', "@query.json"])
def test_a_query_narrows_the_writing_and_drops_nothing_that_is_still_there(photos, query):
    Path("query.json").write_text('{"match": {"description": "dog"}}')
    photos.create().enrich()
    photos.delete("i1")
    photos.enrich("--query", query, "--write")
    assert {id for id, value in photos.values().items() if value} == found(photos.store, "dog") != set()
    assert exported(photos.store).keys() == photos.values().keys()


def test_images_from_other_sources_are_neither_replaced_nor_dropped(photos, tmp_path):
    index(photos.store, jsonl(tmp_path / "own.jsonl", [{"id": "i0", "title": "otter"}, {"id": "x", "title": "otter"}]))
    photos.create(6).enrich("--write")
    assert f"{photos.name}/i0" in exported(photos.store)
    assert "otter" not in photos.values()["i0"]["keywords"]
    photos.delete("i0")
    photos.enrich()
    assert exported(photos.store).keys() == {"i0", "x", "i1", "i2", "i3", "i4", "i5"}
    assert found(photos.store, "otter") == {"i0", "x"}


def test_an_alias_over_indices_with_routing_and_a_shared_id(photos):
    one, two = f"{photos.name}-1", f"{photos.name}-2"
    photos.create(20, one)
    photos.create(0, two, settings={"number_of_shards": 3}, mappings={"_routing": {"required": True}})
    for user in "abcd":
        photos.put({f"{user}1": {"description": "a boat"}}, two, routing=user)
    photos.put({"i0": ZEBRA}, two, routing="a")
    photos.alias(one, two)
    photos.enrich("--write", "--slices", 3)
    assert len(exported(photos.store)) == photos.search({})["hits"]["total"]["value"] == 25
    assert all(photos.values(one).values()) and all(photos.values(two).values())
    assert photos.values(two)["i0"]["keywords"] == ["zebra"] != photos.values(one)["i0"]["keywords"]
    assert photos.hits(two)["b1"]["_routing"] == "b"

    photos.put({"i0": None}, two, verb="delete", routing="a")
    photos.enrich()
    assert exported(photos.store).keys() == photos.values().keys()


def test_an_alias_may_move_to_a_reindexed_copy_and_hide_documents(photos):
    old, new = f"{photos.name}-old", f"{photos.name}-new"
    photos.create(20, old).alias(old)
    photos.enrich("--write")
    photos.search({})
    photos.server.request("POST", "/_reindex?refresh=true", {"source": {"index": old}, "dest": {"index": new}})
    photos.server.request("DELETE", f"/{old}")
    photos.put({"i0": {"doc": ZEBRA}, "i1": {"doc": {"updated": 0}}}, new, verb="update")
    photos.alias(new, filter={"range": {"updated": {"gt": 0}}})
    assert "1 document written" in photos.enrich("--write").stderr
    assert exported(photos.store).keys() == {f"i{number}" for number in range(20)} - {"i1"}


@pytest.mark.cluster
def test_workers_read_slices_of_many_pages(photos, monkeypatch):
    monkeypatch.setattr(target, "PAGE_SIZE", 7)
    photos.create(300).enrich("--workers", 2, "--write")
    assert {json.loads(each.body).get("slice", {}).get("id") for each in photos.sent("scroll=")} == {None, 0, 1}
    assert len(exported(photos.store)) == sum(map(bool, photos.values().values())) == 300
    assert not photos.server.request("GET", f"/{photos.name}/_stats")["_all"]["total"]["search"]["scroll_current"]


def test_nested_fields_an_id_field_and_bulky_fields(photos):
    photos.create(0, mappings={"properties": {"raw": {"type": "binary"}}})
    photos.put({"1": {"sku": "A-1", "about": {"words": "a zebra"}, "raw": "AAAA", "price": 9}, "2": {"sku": "A-2"}})
    columns = ("--column", "caption=about.words", "--column", "id=sku")
    photos.enrich("--write", *columns)
    line = exported(photos.store)["A-1"]
    assert (line["caption"], line["price"], "raw" in line) == ("a zebra", 9, False)
    assert photos.values()["1"]["keywords"] == ["zebra"]
    photos.enrich("--query", "price:9", *columns)
    assert exported(photos.store).keys() == {"A-1", "A-2"}


def test_a_run_without_options_publishes_no_more_than_the_last(photos):
    shown = {"title": "a dog", "description": "valued by Smith", "type": "public"}
    photos.create(0).put({"a": shown, "b": shown | {"type": "draft"}})
    photos.enrich("--column", "caption=", "--column", "text=", "--query", "type:public")
    assert "last run's --query" in photos.enrich().stderr
    assert exported(photos.store).keys() == {"a"} and not found(photos.store, "smith")

    photos.enrich("--query", "*")
    photos.enrich("--query", "type:public")
    photos.put({"c": shown | {"type": "draft"}})
    photos.enrich()
    assert exported(photos.store).keys() == {"a", "b", "c"} and not found(photos.store, "smith")


def test_a_run_without_a_view_keeps_the_last_ones_classes(photos):
    photos.create(30).enrich()
    Library(str(photos.store)).create_views({"mine": Terms({"dog": 3, "boat": 2})})
    photos.enrich("--view", "mine", "--write")
    assert "0 documents written" in photos.enrich("--write").stderr.splitlines()[-1][:19]


def test_a_blocked_image_loses_its_value(photos):
    photos.create(12).enrich("--write")
    Library(str(photos.store)).block(images=["i0"])
    photos.enrich("--write")
    assert [id for id, value in photos.values().items() if not value] == ["i0"]


def test_a_half_built_index_does_not_empty_the_store(photos):
    photos.create().enrich()
    photos.delete(*(f"i{number}" for number in range(5, 60)))
    with pytest.raises(PicdexError, match=r"55 of 60 images have left .* --force"):
        photos.enrich()
    assert len(exported(photos.store)) == 60
    photos.enrich("--force")
    assert len(exported(photos.store)) == 5


def test_the_store_may_be_on_the_same_server_and_the_other_client_works(photos):
    if not photos.server.is_opensearch:
        pytest.skip("needs OpenSearch")
    photos.store = f"opensearch+{photos.server.url}/{photos.name}-store"
    photos.create(12).enrich("--write", url=f"opensearch+{photos.server.url}/{photos.name}")
    assert exported(photos.store).keys() == {id for id, value in photos.values().items() if value} != set()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--column", "caption=descr"), "caption=descr: no such column; the columns are description, updated"),
        (("--column", "caption=", "--column", "text="), "no field of text"),
        (("--since", "changed"), "--since changed: no such field"),
        (("--query", "description:unicorn"), "no documents that match"),
        (("--query", '{"nonsense": {}}'), "400.*nonsense"),
        (("--query", "{bad"), "--query"),
        (("--view", "missing"), "collection"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(photos, options, message):
    before = photos.create(6).definition()
    with pytest.raises(PicdexError, match=message):
        photos.enrich("--write", *options)
    assert photos.definition() == before
    assert not photos.store.exists()


def test_a_missing_index_is_not_made(photos):
    with pytest.raises(PicdexError, match="no such index or alias"):
        photos.enrich("--write")
    assert not photos.server.indices(photos.name)


def test_a_run_with_nothing_to_do_reads_no_document_and_misses_no_change(photos):
    def is_quick():
        revision = collection(photos.store).revision()
        photos.enrich("--write")
        return collection(photos.store).revision() == revision and all(
            json.loads(each.body)["_source"] is False for each in photos.sent("scroll=")
        )

    photos.create().enrich("--write")
    assert is_quick()
    for change in (
        lambda: photos.put({"i0": {"doc": ZEBRA}}, verb="update"),
        lambda: photos.delete("i1"),
        lambda: Library(str(photos.store)).block(images=["i2"]),
        lambda: photos.enrich("--undo"),
    ):
        change()
        assert not is_quick()
        assert is_quick()
    assert photos.values()["i0"]["keywords"] == ["zebra"] and not photos.values()["i2"]


def test_a_run_after_a_few_changes_reads_only_those(photos):
    photos.create().enrich("--write")
    photos.put({"i0": ZEBRA, "new": ZEBRA})
    photos.put({"i1": {"doc": {"picdex": {"search": {"w6": "tampered"}}}}}, verb="update")
    photos.delete("i2")
    result = photos.enrich("--write")
    assert "3 documents written" in result.stderr and "58 unchanged" in result.stderr
    bodies = [json.loads(each.body) for each in photos.sent("scroll=")]
    assert [each["query"]["bool"]["filter"][0]["ids"]["values"] for each in bodies if each["_source"]] == [
        ["i0", "i1", "new"]
    ]
    assert exported(photos.store).keys() == photos.values().keys()
    assert "--write would update 0 documents" in photos.enrich().stderr


def test_a_settled_document_follows_its_namesake(photos):
    photos.create(0).put({"a": {"sku": "1", "title": "a dog"}})
    photos.enrich("--write", "--column", "id=sku")
    photos.put({"b": {"sku": "1", "title": "a zebra"}})
    photos.enrich("--write")
    assert exported(photos.store).keys() == {f"{photos.name}/a", f"{photos.name}/b"}
    photos.delete("b")
    photos.enrich("--write")
    assert exported(photos.store)["1"]["title"] == "a dog" and photos.values()["a"]["keywords"] == ["dog"]


def test_a_correction_during_the_listing_is_not_missed(photos):
    def correct(request):
        Library(str(photos.store)).correct({"i1": Change(add=("otter",))})
        return photos.proxy.forward(request)

    photos.create(12).enrich("--write")
    photos.put({"i0": ZEBRA})
    photos.proxy.inject(correct, path="scroll=", skip=1)
    photos.enrich("--write")
    assert photos.values()["i1"]["keywords"][0] == "otter"


def test_an_edit_during_the_writing_is_not_taken_for_settled(photos):
    photos.create(12).proxy.on_bulk(1, lambda: photos.put({"i0": {"doc": ZEBRA}}, verb="update"))
    photos.enrich("--write")
    assert "1 document written" in photos.enrich("--write").stderr


def test_the_preview_shows_searches_before_and_after(photos):
    photos.create(30).put({"z": {"description": "two zebras"}})
    assert photos.enrich().stdout.count("Searching for") == 3
    shown = photos.enrich("--try", "zebra", "--try", "unicorn").stdout
    assert re.search(r"before: 0 results by BM25 +after: 1 result by picdex\s+two zebras", shown)
    tried = json.loads(photos.enrich("--json", "--try", "zebras").stdout.splitlines()[-1])
    assert tried["before"] == tried["after"] and tried["after"]["first"][0]["id"] == "z"


@pytest.mark.parametrize("view", ["default", "mine"])
def test_a_model_kept_on_the_server_outlives_the_store(photos, view):
    photos.create().enrich("--column", "title=description")
    library = Library(str(photos.store))
    library.create_views({"mine": Terms({"dog": 3, "boat": 2})})
    library.block(images=["i5"])
    picdex("correct", "i0", "--add", "otter", "--store", photos.store)
    photos.enrich("--write", "--keep-model", "--view", view)
    library.edit_view(view, lambda tree: edits.rename(tree, tree.top[0], "Favourites"))
    photos.enrich("--write")
    assert any("Favourites" in value["categories"] for value in photos.values().values() if value)

    shutil.rmtree(photos.store)
    photos.put({f"z{number}": ZEBRA for number in range(8)})
    result = photos.enrich("--write")
    assert "took the model" in result.stderr and "8 documents written" in result.stderr
    assert exported(photos.store)["i0"]["title"] and not photos.values()["i5"]
    assert photos.values()["i0"]["keywords"][0] == "otter"


def test_a_lost_store_is_noticed_and_anothers_index_is_no_place_for_the_model(photos):
    photos.create(12).enrich("--write")
    shutil.rmtree(photos.store)
    photos.server.request("PUT", f"/picdex-model-{photos.name}", {})
    assert "values from another store" in photos.enrich().stderr
    with pytest.raises(PicdexError, match="picdex did not make it"):
        photos.enrich("--write", "--keep-model")
    assert not photos.hits(f"picdex-model-{photos.name}")
