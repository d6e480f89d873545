"""Adding, changing, deleting, blocking, rebuilding and copying, in both stores."""

import random
import threading

import pytest
from msgspec import structs

from annotator.errors import PicdexError
from indexer.library import Library
from indexer.options import Choices
from search_api.query import NotFound, Query
from search_api.stores.address import open_store
from taxonomy import edits
from taxonomy.recipe import tree_recipe
from tests.indexer.pipeline.test_merging import archive, page, picture
from tests.made_up import collection, exported, found, index, jsonl, records

PETS_AND_PORTS = tree_recipe([("Dog",), ("Harbour",)])


@pytest.fixture
def filled(store_address, tmp_path):
    index(store_address, jsonl(tmp_path / "first.jsonl", records(240)))
    return store_address


def class_counts(store, view):
    return {child.name: child.count for child in collection(store).tree(view).children}


def with_picture(tmp_path, image_id, colour, **fields):
    (tmp_path / f"{image_id}.png").write_bytes(picture(colour))
    return {"id": image_id, "image_url": f"{image_id}.png", "caption": "dog on a leash", **fields}


def test_a_changed_record_is_refiled_with_the_stored_model(filled, tmp_path):
    Library(filled).create_views({"mine": PETS_AND_PORTS})
    index(filled, jsonl(tmp_path / "otter.jsonl", [{"id": "7", "caption": "otter, dog and puppy in a kennel"}]))
    before, counts = collection(filled).manifest(), class_counts(filled, "mine")
    summary = index(filled, jsonl(tmp_path / "beaver.jsonl", [{"id": "7", "caption": "beaver, boat, harbour pier"}]))

    after = collection(filled).manifest()
    assert (summary.updated, summary.images, summary.refitted) == (1, 241, False)
    assert (after.model, after.generation) == (before.model, before.generation)
    assert (found(filled, "otter"), found(filled, "beaver")) == (set(), {"7"})
    assert class_counts(filled, "mine") == {"Dog": counts["Dog"] - 1, "Harbour": counts["Harbour"] + 1}


def test_the_same_input_again_changes_nothing(filled, tmp_path):
    before = exported(filled)
    summary = index(filled, tmp_path / "first.jsonl")

    assert (summary.unchanged, summary.added, summary.updated, summary.refitted) == (240, 0, 0, False)
    assert exported(filled) == before


def test_starting_with_ten_images_does_no_lasting_harm(store_address, tmp_path):
    rows = records(300)
    index(store_address, jsonl(tmp_path / "ten.jsonl", rows[:10]))
    assert index(store_address, jsonl(tmp_path / "rest.jsonl", rows[10:])).refitted
    index(tmp_path / "at-once", jsonl(tmp_path / "all.jsonl", rows))

    grown, at_once = exported(store_address), exported(tmp_path / "at-once")
    assert {key: line["keywords"] for key, line in grown.items()} == {k: v["keywords"] for k, v in at_once.items()}
    assert len(collection(store_address).tree().children) >= 5


def test_input_order_changes_nothing(store, tmp_path):
    rows = records(1000)
    index(store, jsonl(tmp_path / "sorted.jsonl", rows))
    random.Random(1).shuffle(rows)
    index(tmp_path / "other", jsonl(tmp_path / "shuffled.jsonl", rows))

    assert exported(store) == exported(tmp_path / "other")
    assert collection(store).tree() == collection(tmp_path / "other").tree()


def test_replace_refuses_an_empty_file_and_asks_before_it_halves(filled, tmp_path):
    before = exported(filled)
    with pytest.raises(PicdexError):
        index(filled, jsonl(tmp_path / "empty.jsonl", []), replace=True, force=True)
    with pytest.raises(PicdexError, match=r"100 of 240.*--force"):
        index(filled, jsonl(tmp_path / "few.jsonl", records(100)), replace=True)
    assert exported(filled) == before

    index(filled, tmp_path / "few.jsonl", replace=True, force=True)
    assert len(exported(filled)) == 100


def test_views_and_edits_outlive_replace(filled, tmp_path):
    library = Library(filled)
    library.create_views({"mine": PETS_AND_PORTS})
    renamed, generation = collection(filled).tree().children[0].id, collection(filled).manifest().generation
    library.edit_view("default", lambda view: edits.rename(view, renamed, "Favourites"))
    assert collection(filled).manifest().generation == generation, "renaming rewrites nothing"

    index(filled, jsonl(tmp_path / "more.jsonl", records(260)), replace=True)

    assert collection(filled).category(id=renamed).name == "Favourites"
    assert class_counts(filled, "mine")["Harbour"] == len(found(filled, "harbour")) > 0
    library.delete_view("mine")
    assert [view.name for view in collection(filled).views()] == ["default"]


def test_other_views_keep_their_filings_and_a_deleted_one_leaves_none(filled):
    library, before = Library(filled), exported(filled)
    library.create_views({"mine": PETS_AND_PORTS})
    assert exported(filled) == before
    library.create_views({"mine": tree_recipe([("Pizza",)])}, replace=True)
    filed = exported(filled, "mine")
    assert {str(filed[id]["categories"]) for id in found(filled, "pizza")} == {"[['Pizza']]"}

    library.delete_view("mine")
    assert exported(filled) == before
    stored = library.store.reader(collection(filled).manifest().generation).scan()
    assert {name for document in stored for name in document.derived.filings} == {"default"}


def test_moving_and_hiding_classes_moves_their_counts(filled):
    library = Library(filled)
    library.create_views({"mine": PETS_AND_PORTS})
    counts = class_counts(filled, "mine")
    ids = {child.name: child.id for child in collection(filled).tree("mine").children}

    library.edit_view("mine", lambda view: edits.move(view, ids["Dog"], ids["Harbour"]))
    assert class_counts(filled, "mine") == {"Harbour": sum(counts.values())}
    library.edit_view("mine", lambda view: edits.hide(view, ids["Dog"]))
    assert class_counts(filled, "mine") == {"Harbour": counts["Harbour"]}


def test_deleting_takes_an_image_and_its_thumbnail_alone(filled, tmp_path):
    index(filled, jsonl(tmp_path / "twins.jsonl", [with_picture(tmp_path, name, "red") for name in "ab"]))

    assert Library(filled).delete(["a", "nobody"]) == ["a"]
    assert "a" not in exported(filled)
    assert collection(filled).thumbnail("b")
    assert len(list(open_store(filled).blob_names("thumb-"))) == 1


def test_a_blocked_image_or_site_never_comes_back(filled, tmp_path):
    rows = [
        with_picture(tmp_path, "secret", "red"),
        {"id": "on", "image_url": "https://cdn.art.example/1.jpg", "caption": "dog"},
        {"id": "off", "image_url": "https://smart.example/1.jpg", "caption": "dog"},
        {"image_url": "https://b.example/1.jpg", "page_url": "https://www.art.example/", "caption": "rumour"},
        {"image_url": "https://b.example/1.jpg", "page_url": "https://b.example/", "caption": "lighthouse"},
    ]
    source = jsonl(tmp_path / "more.jsonl", rows)
    index(filled, source)
    assert found(filled, "rumour")

    assert Library(filled).block(["secret"], ["art.example"]).withdrawn == 2
    renamed = jsonl(tmp_path / "renamed.jsonl", [with_picture(tmp_path, "disguised", "red")])
    for later in (
        lambda: None,
        lambda: index(filled, source, renamed),
        lambda: index(filled, tmp_path / "first.jsonl", source, replace=True),
    ):
        later()
        assert {"secret", "disguised", "on", "off"} & exported(filled).keys() == {"off"}
        assert found(filled, "lighthouse") and not found(filled, "rumour")
        assert not list(open_store(filled).blob_names("thumb-"))
    with pytest.raises(NotFound):
        collection(filled).thumbnail("secret")

    Library(filled).unblock(["secret"], ["art.example"])
    index(filled, source)
    assert {"secret", "on"} <= exported(filled).keys()


def test_rebuild_copies_everything_between_the_stores(store, server_address, tmp_path):
    source = jsonl(tmp_path / "rows.jsonl", [*records(240), with_picture(tmp_path, "a", "red", valuation=9)])
    index(store, source, choices=Choices(encoder="none", public=("valuation",)))
    Library(str(store)).create_views({"mine": PETS_AND_PORTS})
    source.unlink()

    Library(server_address).rebuild(source=open_store(str(store)))
    Library(str(tmp_path / "back")).rebuild(source=open_store(server_address))

    for copy in (server_address, tmp_path / "back"):
        assert exported(copy, "mine") == exported(store, "mine")
        assert collection(copy).thumbnail("a") == collection(store).thumbnail("a")
        assert collection(copy).image("a").extra == {"valuation": 9}
    with pytest.raises(PicdexError, match="--replace"):
        Library(server_address).rebuild(source=open_store(str(store)))


def test_a_reader_follows_swaps_without_a_failure(filled, scratch):
    reader, counts, stop = collection(filled), [], threading.Event()

    def keep_searching():
        while not stop.wait(0.002):
            try:
                counts.append(reader.search(Query(page=len(counts) % 200 + 1, page_size=1)).result_count)
            except Exception as error:
                counts.append(error)

    thread = threading.Thread(target=keep_searching)
    thread.start()
    try:
        for method in ("paper", "default"):
            Library(filled).rebuild(Choices(method=method))
    finally:
        stop.set()
        thread.join()

    store = open_store(filled)
    assert set(counts) == {240}
    assert len(store.generations()) == 1
    assert len(list(store.blob_names("model-"))) == 4
    assert not list(scratch.iterdir())


def test_a_newer_format_is_refused_and_left_untouched(filled, tmp_path):
    store = open_store(filled)
    with store.lock():
        store.publish(structs.replace(store.manifest(), format=99))
        generations = store.generations()

    for change in (lambda: index(filled, tmp_path / "first.jsonl", replace=True), Library(filled).rebuild):
        with pytest.raises(PicdexError, match="99"):
            change()
    assert store.generations() == generations


def test_new_columns_do_not_grow_the_mapping(server, server_address, index_name, tmp_path):
    def mapping():
        indices = server.request("GET", f"/{index_name}/_mapping")
        return [each["mappings"]["properties"] for each in indices.values()]

    index(server_address, jsonl(tmp_path / "plain.jsonl", records(10)))
    before = mapping()
    rows = [row | {f"column{number}": number} for number, row in enumerate(records(1500))]
    index(server_address, jsonl(tmp_path / "wide.jsonl", rows))

    assert mapping() == before
    assert exported(server_address)["i1499"]["column1499"] == 1499


def test_a_block_takes_every_record_of_a_picture_by_any_of_its_names(store, tmp_path):
    twins = [{"id": name, "image_url": "https://a.example/twin.jpg", "caption": "dog"} for name in "78"]
    sizes = '<figure><img src="/s.jpg" srcset="/s.jpg 320w, /l.jpg 1600w"><figcaption>Tractor</figcaption></figure>'
    pages = archive(tmp_path / "pages.warc.gz", {"https://a.example/": page(more=sizes)})
    index(store, jsonl(tmp_path / "rows.jsonl", [*records(3), *twins, with_picture(tmp_path, "a", "red")]), pages)

    blocked = Library(str(store)).block(
        ["7", "https://a.example/s.jpg", str(tmp_path / "a.png"), "nobody"],
        confirm=lambda reach: reach.images == {"8": "dog"},
    )

    assert (blocked.withdrawn, blocked.unmatched) == (4, ["nobody"])
    assert exported(store).keys() == {"i0", "i1", "i2"}
    with pytest.raises(PicdexError, match="not blocked"):
        Library(str(store)).unblock(["i0"])


def test_blocking_a_site_spares_the_picture_that_it_copied(store, tmp_path):
    responses = {}
    for site, caption in (("adverts", "Casino. Photo: Spam Ltd"), ("good", "Heron. Photo: Marsh Trust")):
        responses |= {f"https://{site}.example/": page(("/1.png", caption)), f"https://{site}.example/1.png": picture()}
    source = archive(tmp_path / "pages.warc.gz", responses)
    index(store, source)
    Library(str(store)).block(sites=["adverts.example"])

    for _ in range(2):
        (line,) = exported(store).values()
        assert line["image_url"] == "https://good.example/1.png"
        assert "Spam" not in str(line) and not found(store, "casino")
        index(store, source)
    assert "Marsh Trust" in line["credit"]


@pytest.mark.parametrize("part", ["model", "lexicon"])
def test_rebuild_mends_a_store_that_lost_part_of_its_model(part, store, tmp_path):
    index(store, jsonl(tmp_path / "rows.jsonl", records(60)))
    open_store(str(store)).delete_blobs([getattr(collection(store).manifest(), part)])
    Library(str(store)).rebuild()

    assert not index(store, jsonl(tmp_path / "more.jsonl", records(1, 60, "otter"))).refitted
    assert found(store, "otter") == {"i60"}
