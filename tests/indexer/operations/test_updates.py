"""What a later table or folder does to stored images."""

import gzip
import json
from pathlib import Path

import pytest

from search_api.stores.address import open_store
from tests.indexer.operations.files import pictures, shown, table
from tests.indexer.pipeline.test_merging import page
from tests.indexer.sources.reading import picture, save
from tests.made_up import collection, exported, found, jsonl, picdex, records

BIRDS, CARS = ("A photo of a heron", "Grey owl", "Two swans"), ("A photo of a Ford", "Red Ferrari", "Old Volvo")
FULL = "id,image_url,title,credit,tags,shelf\n1,https://a.example/1.jpg,Heron,Ada,bird,B2\n"


def listing(titles, folder=""):
    rows = (f"{n},{title}" + f",https://a.example/{folder}/{n}.jpg" * bool(folder) for n, title in enumerate(titles, 1))
    return "\n".join(["id,title" + ",image_url" * bool(folder), *rows])


@pytest.mark.parametrize("has_pictures", [True, False])
def test_two_tables_of_other_things_with_the_same_ids_are_refused(has_pictures, store, refused):
    birds, cars = listing(BIRDS, "birds" * has_pictures), listing(CARS, "cars" * has_pictures)
    assert "birds.csv" in refused("index", table("birds.csv", birds), table("cars.jsonl", cars))
    assert "earlier sheet" in refused("index", table("both.xlsx", birds, cars))
    picdex("index", "birds.csv")
    before = exported(store)

    assert "--force" in refused("index", "cars.jsonl")
    assert exported(store) == before
    picdex("index", "cars.jsonl", "--force")
    assert found(store, "volvo") == {"3"}


def test_the_cure_that_the_refusal_names_keeps_all_six():
    tables = table("birds.csv", listing(BIRDS, "birds")), table("cars.csv", listing(CARS, "cars"))
    picdex("index", *tables, "--column", "id=")
    assert len(shown()) == 6


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (listing(BIRDS, "birds"), listing(CARS, "birds")),  # new texts for the same pictures
        (listing(BIRDS, "birds"), listing(BIRDS, "moved")),
        (listing(BIRDS, "birds"), listing(CARS)),  # one column corrected
        (listing(BIRDS, "birds"), listing(CARS[:1], "cars")),
        (listing(BIRDS), listing([f"{title} at dusk" for title in BIRDS])),
        (listing(BIRDS * 3), listing(CARS)),
    ],
)
def test_updates_under_new_names_are_taken(first, later):
    picdex("index", table("monday.csv", first))
    picdex("index", table("tuesday.csv", later))
    assert shown()["1"]["title"] == later.splitlines()[1].split(",")[1]
    picdex("index", "monday.csv", "tuesday.csv")


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl"])
def test_a_lacking_column_keeps_its_value_and_an_empty_cell_clears(ending, store):
    picdex("index", table(f"all.{ending}", FULL))
    before = exported(store)["1"]
    picdex("index", table(f"tags.{ending}", "id,tags\n1,wader"))
    picdex("index", table(f"credits.{ending}", "id,license,credit\n1,CC0,"))

    after = exported(store)["1"]
    assert (after["tags"], after["license"], after["credit"]) == (["wader"], "CC0", "")
    assert all(after[name] == before[name] for name in ("title", "image_url", "shelf"))
    picdex("index", f"all.{ending}")
    assert exported(store)["1"]["license"] == "CC0"


@pytest.mark.parametrize("page_url", ["", "https://a.example/heron"])
def test_a_table_without_ids_amends_the_image_at_its_address(page_url, store):
    address = "https://a.example/1.jpg"
    picdex(
        "index", table("a.csv", f"image_url,page_url,title,alt,credit,shelf\n{address},{page_url},Heron,Reeds,Ada,B2")
    )
    picdex("index", table("b.csv", f"image_url,tags,alt\n{address},wader,"))

    (line,) = exported(store).values()
    assert [line[name] for name in ("title", "alt", "credit", "shelf", "tags")] == ["Heron", "", "Ada", "B2", ["wader"]]
    assert line["page_url"] == page_url and "1 unchanged" in picdex("index", "b.csv").stderr


def test_a_renamed_table_changes_nothing_and_a_lone_column_keeps_its_field():
    text = "id,title,name,caption,description\n1,Heron,Mrs Smith,In the reeds,Seen in May"
    picdex("index", table("a.csv", text))
    assert "1 unchanged" in picdex("index", table("b.xlsx", text)).stderr
    picdex("index", table("c.csv", "id,name,description\n1,Mr Jones,Seen in June"))

    assert [shown()["1"][name] for name in ("title", "caption", "text")] == ["Heron", "In the reeds", "Seen in June"]


def test_a_picture_read_by_itself_does_not_erase_its_row():
    pictures("scans", "a.jpg")
    picdex("index", table("t.csv", "file,title,credit\nscans/a.jpg,Heron,Ada"))
    picdex("index", "scans")
    assert [(each["title"], each["credit"]) for each in shown().values()] == [("Heron", "Ada")]


def test_a_moved_site_and_a_renamed_picture_lose_their_old_text(store):
    pictures("old", "1.jpg")
    save(Path("old/index.html"), page(("1.jpg", "An otter")))
    save(Path("photos/grey-heron.jpg"), picture(colour="pink"))
    picdex("index", "old", "photos")
    assert found(store, "otter") and found(store, "heron")

    save(Path("old").rename("new") / "index.html", page(("1.jpg", "A beaver")))
    Path("photos/grey-heron.jpg").rename("photos/white-egret.jpg")
    picdex("index", "new", "photos")
    assert [len(found(store, word)) for word in ("otter", "heron", "beaver", "egret")] == [0, 0, 1, 1]
    assert len(exported(store)) == 2 and "/old/" not in str(exported(store))


@pytest.mark.parametrize("name", ["cut.jsonl.gz", "cut.jsonl", "cut.json"])
def test_replace_from_a_file_that_is_cut_short_is_refused(name, store, refused):
    data = jsonl(Path("all.jsonl"), records(600)).read_bytes()
    picdex("index", "all.jsonl")
    data = (
        gzip.compress(data) if name.endswith("gz") else data if "jsonl" in name else json.dumps(records(600)).encode()
    )
    save(Path(name), data[: len(data) * 9 // 10])

    assert "could not be read" in refused("index", name, "--replace")
    assert len(exported(store)) == 600
    picdex("index", name, "--replace", "--force")
    assert 300 < len(exported(store)) < 600


def test_a_dry_run_tells_and_changes_nothing(store):
    first = picdex("index", table("a.csv", "id,name,price\n1,Heron,9\n2,Owl,8\n3,,7"), "--dry-run").stderr
    assert all(words in first for words in ("title: name", "private: price", "3 added", "1 got no keywords"))
    assert open_store(store).manifest() is None and not Path(store).exists()
    assert "1 got no keywords" in picdex("index", "a.csv").stderr
    manifest, before = collection(store).manifest(), exported(store)

    said = picdex("index", table("b.csv", "id,name,price\n1,Heron,9\n2,Barn owl,8\n4,Swan,1"), "--dry-run", "--replace")
    assert all(f"1 {what}" in said.stderr for what in ("added", "updated", "unchanged", "removed"))
    assert "4 images would be" in picdex("index", "b.csv", "--dry-run").stderr
    assert (collection(store).manifest(), exported(store)) == (manifest, before)


def test_replace_notices_a_table_that_has_lost_all_its_bytes(refused):
    table("parts/a.csv", listing(BIRDS))
    table("parts/b.csv", "id,title\n9,Wren")
    picdex("index", "parts")
    table("parts/b.csv", "")
    assert "b.csv" in refused("index", "parts", "--replace")
