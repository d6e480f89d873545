"""Stores that picdex 0.1.0 wrote (see make.py) open, answer, take changes and lose nothing.

Replies may gain fields. Ranking and related matches are never compared, nor are keywords and mined classes once a store
has been changed.
"""

import csv
import hashlib
import io
import json
import tomllib
from pathlib import Path

import pytest

from tests.compatibility import sources
from tests.compatibility.dumps import FORMAT_1
from tests.compatibility.stores import OldStore
from tests.made_up import collection, exported, found, jsonl, picdex

GUESSED = {"suggested", "related_by"}
DERIVED = {"keywords", "categories", "category_ids", *GUESSED}
MERGED_TRAIN, HIDDEN_PIZZA = "5vmrzwck", "gehi3z56"  # ids of classes in the view `shop`
KEPT_STATUS = ("method", "encoder", "public_columns", "blocked_sites", "blocked_images")


def as_far_as(now, then):
    """`now` without the keys that `then` lacks, at any depth."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then))
    return now


def assert_same_images(now, then, ignoring, added=()):
    now = {image["id"]: image for image in now}
    then = {image["id"]: {key: image[key] for key in image.keys() - ignoring} for image in then}
    assert now.keys() == {*then, *added}
    assert as_far_as(now, then) == then


def classes(view_file):
    return {each["id"]: each for each in tomllib.loads(view_file)["class"]}


def places(view_file):
    return {id: (each["path"], each.get("hidden", False)) for id, each in classes(view_file).items()}


def table(text):
    rows = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    return [{"id": row["Object Number"], **row} for row in rows]


def assert_nothing_lost(address, said, added=()):
    """All that the sources said and the user decided."""
    store = OldStore(address, said)
    assert_same_images(store.lines("export"), said["exports"]["default"], DERIVED, added)
    assert_same_images(table(store.run("export", "--format", "csv").stdout), table(said["table"]), DERIVED, added)
    shown = store.json("search", "--limit", 100)["results"]
    assert_same_images(shown, said["shown"], DERIVED, added)
    assert "donor-" not in str(shown)

    opened = collection(address)
    assert {id: hashlib.sha256(opened.thumbnail(id)).hexdigest() for id in said["thumbnails"]} == said["thumbnails"]
    assert {query: sorted(found(address, query) - {*added}) for query in said["found"]} == said["found"]
    assert found(address, "couch") == found(address, "sofa")

    status, words = store.json("status"), tomllib.loads(said["words"])
    assert [status[name] for name in KEPT_STATUS] == [said["status"][name] for name in KEPT_STATUS]
    assert as_far_as(tomllib.loads(store.run("words").stdout), words) == words
    keywords = {each["term"] for each in exported(address)["001"]["keywords"]}
    assert "nikon" in keywords and "acme" not in keywords

    assert {view["name"] for view in status["views"]} == said["view_files"].keys()
    for view, then in said["view_files"].items():
        now = store.run("view", "export", view).stdout
        if view == "shop":
            assert places(now) == places(then)
        elif view != "default":
            assert terms(now) >= terms(then) > set()
        if view in ("default", "interests"):
            (renamed,) = (id for id, (path, _) in places(then).items() if path == ["Our favourites"])
            assert places(now)[renamed] == (["Our favourites"], False)
    filed = exported(address, "shop")
    assert ["Animals", "Cat"] in filed["005"]["categories"]
    assert opened.category("shop", MERGED_TRAIN).name == "Boat"
    assert not any("Pizza" in path for image in filed.values() for path in image["categories"])


def terms(view_file):
    return {term for each in classes(view_file).values() for term in each.get("terms", ())}


def assert_still_blocks(address):
    """By id, by address, by bytes and by site; and the banner is still known as furniture."""
    before = exported(address).keys()
    later = sources.page("Walk 9", ("/copy.png", "A drake"), ("/otter.png", "An otter"), more=sources.BANNER)
    responses = {"walk-9": later, "copy.png": sources.picture(105), "banner.png": sources.picture(100)}
    sources.write_archive(Path("later.warc.gz"), {f"https://marsh.example/{n}": body for n, body in responses.items()})
    rows = jsonl(Path("blocked.jsonl"), [{"id": "012", "title": "Horse"}])
    picdex("index", rows, "later.warc.gz", "--store", address)
    picdex("index", FORMAT_1 / "crawl.warc.gz", "--store", address)

    after = exported(address)
    assert [after[id]["caption"] for id in after.keys() - before] == ["An otter"]
    assert after.keys() > before


def test_it_exports_what_was_stored(old):
    for view, then in old.said["exports"].items():
        assert_same_images(old.lines("export", "--view", view), then, GUESSED)
        assert as_far_as(old.json("view", "show", view), old.said["trees"][view]) == old.said["trees"][view]
        then = classes(old.said["view_files"][view])
        assert as_far_as(classes(old.run("view", "export", view).stdout), then) == then
    assert_nothing_lost(old.address, old.said)
    assert old.json("status")["format"] == 1, "reading upgrades nothing"


def test_it_takes_new_images_and_keeps_its_blocks(old):
    Path("new.png").write_bytes(sources.picture(200))
    rows = [{"id": "new", "image_url": "new.png", "title": "Dog", "caption": "A dog in a kennel by a windmill"}]
    old.run("index", jsonl(Path("new.jsonl"), rows), "--no-refit")

    assert found(old.address, "windmill") == {"new"}
    assert collection(old.address).thumbnail("new")
    assert ["Animals", "Hounds"] in exported(old.address, "shop")["new"]["categories"]
    assert_nothing_lost(old.address, old.said, added=["new"])
    assert_still_blocks(old.address)


def test_it_takes_edits_and_deletions(old):
    old.run("view", "hide", "shop", HIDDEN_PIZZA, "--undo")
    assert ["Things", "Pizza"] in exported(old.address, "shop")["025"]["categories"]
    old.run("view", "hide", "shop", "Things > Pizza")
    assert_nothing_lost(old.address, old.said)

    old.run("delete", "002")
    assert found(old.address, "dog") == {"001", "003", "004"}


def test_it_is_rebuilt_in_place(old):
    old.run("rebuild")

    assert list(collection(old.address).manifest().views) == ["default"], "the others are saved queries now"
    assert_nothing_lost(old.address, old.said)
    assert_still_blocks(old.address)


def test_its_term_views_are_private_until_they_are_published(old):
    visitors = collection(old.address).for_visitors()
    assert set(visitors.view_names()) == {"default", "shop"}
    old.run("view", "publish", "interests")
    assert old.json("status")["format"] == 2
    logged = next(name for name in old.said["trees"] if name.startswith("log-"))
    old.run("view", "share", logged)
    link = collection(old.address).access(logged).link
    old.run("rebuild")

    assert set(visitors.view_names()) == {"default", "shop", "interests"}
    assert visitors.tree(link).children


def test_its_renamed_and_merged_classes_keep_their_pictures(old):
    def held(images, name):
        return {image["id"] for image in images if any(path[-1] == name for path in image["categories"][:1])}

    old.run("rebuild")
    for name in ("Hounds", "Boat"):
        assert held(old.lines("export", "--view", "shop"), name) >= held(old.said["exports"]["shop"], name) > set()


@pytest.mark.parametrize("kind", ["embedded", "server"])
def test_it_is_rebuilt_into_another_store(old, kind, request, tmp_path):
    copy = str(tmp_path / "copy") if kind == "embedded" else request.getfixturevalue("server_address") + "-copy"
    old.run("rebuild", "--to", copy)

    assert_nothing_lost(copy, old.said)
    assert_still_blocks(copy)
    assert_same_images(old.lines("export"), old.said["exports"]["default"], GUESSED)


def test_its_exported_files_are_read():
    rows = [{"id": id, "caption": caption, "tags": "acme; nikon"} for id, (_, caption) in sources.captions().items()]
    picdex("index", jsonl(Path("rows.jsonl"), rows), "--encoder", "none", "--words", FORMAT_1 / "words.toml")
    picdex("view", "import", "shop", FORMAT_1 / "view.toml")

    assert places(picdex("view", "export", "shop").stdout) == places((FORMAT_1 / "view.toml").read_text())
    words = tomllib.loads((FORMAT_1 / "words.toml").read_text())
    assert as_far_as(tomllib.loads(picdex("words").stdout), words) == words


def documents(server, index):
    """The user's own fields by id, and what picdex wrote."""
    server.request("POST", f"/{index}/_refresh")
    hits = server.request("POST", f"/{index}/_search", {"size": 100})["hits"]["hits"]
    own = {hit["_id"]: hit["_source"] for hit in hits}
    return own, {id: source.pop("picdex", None) for id, source in own.items()}


def test_an_enriched_index_takes_another_write_and_an_undo(enriched, server, index_name):
    index, url = f"{index_name}-photos", f"{enriched.address}-photos"
    then = enriched.said["exports"]["default"]
    assert_same_images(enriched.lines("export"), then, GUESSED)
    server.request("PUT", f"/{index}/_doc/new", {"title": "Dog", "description": "A dog by a windmill", "updated": 2})
    server.request("DELETE", f"/{index}/_doc/002")
    own, _ = documents(server, index)
    enriched.run("enrich", url, "--write", "--since", "updated")

    after, written = documents(server, index)
    assert after == own
    assert all(value["keywords"] for value in written.values()) and "dog" in written["new"]["keywords"]
    assert_same_images(enriched.lines("export"), [each for each in then if each["id"] != "002"], DERIVED, ["new"])
    assert found(enriched.address, "dog") == {"001", "003", "004", "new"}

    picdex("enrich", url, "--undo")
    assert documents(server, index) == (own, dict.fromkeys(own))


def test_a_field_of_the_release_is_upgraded_in_place_and_its_queries_keep_working(enriched, server, index_name):
    index, url = f"{index_name}-photos", f"{enriched.address}-photos"
    fields = ["description", "picdex.keywords.text^3", "picdex.suggested.text^0.5"]
    released = {
        "query": {"multi_match": {"query": "dogs", "type": "most_fields", "fields": fields}},
        "aggs": {"classes": {"terms": {"field": "picdex.categories", "exclude": ".* \\> .*", "size": 30}}},
    }

    def answer(body):
        reply = server.request("POST", f"/{index}/_search", body | {"size": 100})
        return {hit["_id"] for hit in reply["hits"]["hits"]}, reply.get("aggregations")

    (own, before), answered = documents(server, index), answer(released)
    assert "from picdex 0.1.0" in picdex("enrich", url, "--write", "--store", enriched.address).stderr
    after, values = documents(server, index)
    assert after == own and answer(released) == answered and answered[0]
    assert all(values[id].keys() > value.keys() and values[id]["class_ids"] for id, value in before.items())
    printed = picdex("enrich", url, "--show-query", "--store", enriched.address).stdout
    dogs = {image.id for image in collection(enriched.address).search("dogs").results}
    assert answer(json.loads(printed.replace("{{q}}", "dogs")))[0] == dogs != set()


def test_what_the_release_wrote_into_an_index_is_undone(enriched, server, index_name):
    own, written = documents(server, f"{index_name}-photos")
    assert len(own) == 32 and all(written.values())
    picdex("enrich", f"{enriched.address}-photos", "--undo")

    assert documents(server, f"{index_name}-photos") == (own, dict.fromkeys(own))


def test_an_enriched_store_is_rebuilt_and_still_knows_its_index(enriched, server, index_name):
    then = enriched.said["exports"]["default"]
    enriched.run("rebuild")
    assert_same_images(enriched.lines("export"), then, DERIVED)

    server.request("DELETE", f"/{index_name}-photos/_doc/002?refresh=true")
    enriched.run("enrich", f"{enriched.address}-photos")
    assert exported(enriched.address).keys() == {each["id"] for each in then} - {"002"}


def test_it_knows_no_sources_and_still_loses_nothing_to_a_later_table(old):
    header = ",".join([*sources.HEADINGS[:3], "Donor"])
    Path("same.csv").write_text(f"{header}\n001,001.png,Dog,donor-001\n")
    Path("cars.csv").write_text("id,image,title\n001,https://a.example/1.jpg,Ford\n002,https://a.example/2.jpg,Volvo\n")

    assert "--force" in picdex("index", "cars.csv", "--store", old.address, check=False).stderr
    assert "source" in picdex("export", "-o", "same.csv", "--store", old.address, check=False).stderr
    old.run("export", "-o", "all.csv")
    for source in ("same.csv", "all.csv"):
        assert "updated" not in old.run("index", source).stderr
    assert_nothing_lost(old.address, old.said)
