"""Damaged stores: each is refused in one line, `status --check` names the loss, and `rebuild` saves the rest."""

import json
import os
import random
import shutil
import tarfile
from pathlib import Path

import pytest

from indexer.library import Library
from search_api.stores.embedded.blobs import BlobFile
from taxonomy.recipe import Terms
from tests.indexer.pipeline.test_life import with_picture
from tests.made_up import collection, exported, found, index, jsonl, picdex, records


def fill(store, folder):
    """300 images, two of them with thumbnails; a block, and a second view."""
    rows = [*records(299), with_picture(folder, "a", "red"), with_picture(folder, "b", "blue")]
    source = jsonl(folder / "rows.jsonl", rows)
    index(store, source)
    Library(str(store)).create_views({"mine": Terms({"dog": 3, "boat": 2, "tulip": 2})})
    picdex("block", "i7", "--store", store)
    return source


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    fill(folder / "store", folder)
    return folder


@pytest.fixture
def store(whole, tmp_path):
    return Path(shutil.copytree(whole / "store", tmp_path / "store"))


def zero(path, at=0.5):
    data = path.read_bytes()
    start = int(max(0, len(data) - 64) * at)
    path.write_bytes(data[:start] + bytes(64) + data[start + 64 :])


def refusal(store, *arguments):
    failed = picdex(*arguments, "--store", store, check=False)
    (line,) = (line for line in failed.stderr.splitlines() if not line.endswith("..."))
    assert failed.returncode == 1 and "damaged" in line and "picdex rebuild" in line
    return line


def findings(store):
    return json.loads(picdex("status", "--check", "--json", "--store", store, check=False).stdout)


def mend(store):
    """What the check said, after which the rebuild must save just that."""
    refusal(store, "status", "--check")
    said = findings(store)
    done = picdex("rebuild", "--encoder", "none", "--store", store)
    assert all(loss in done.stderr for loss in said["lost"])
    assert len(exported(store)) == said["images"]
    assert "is whole" in picdex("status", "--check", "--store", store).stdout
    return said


def assert_as_before(store):
    views, blocked = collection(store).view_names(), [*collection(store).manifest().blocked_images]
    assert (len(exported(store, "mine")), views, blocked) == (300, ["default", "mine"], ["i7"])
    assert collection(store).thumbnail("a") and found(store, "dog")


@pytest.mark.parametrize("damage", [Path.unlink, zero])
def test_a_lost_manifest_is_refused_and_recovered_whole(damage, store, whole):
    damage(store / "manifest.json")
    for arguments in (("index", whole / "rows.jsonl"), ("index", whole / "rows.jsonl", "--replace"), ("search", "dog")):
        refusal(store, *arguments)
    assert not mend(store)["lost"]
    assert_as_before(store)


def test_a_store_of_format_1_has_no_copy_of_its_manifest_and_keeps_its_views(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "compatibility/format-1/embedded.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    store = tmp_path / "store"
    ids, before = exported(store).keys(), collection(store).manifest()
    assert not findings(store)["faults"]
    (store / "manifest.json").unlink()

    (loss,) = mend(store)["lost"]
    after = collection(store).manifest()
    assert "blocked" in loss and exported(store).keys() == ids
    assert (set(collection(store).view_names()), after.settings.banned) == (before.views.keys(), before.settings.banned)


@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_lost_blobs_are_named_and_indexing_again_restores_thumbnails(kept, store, whole):
    path = store / "blobs.sqlite"
    data = path.read_bytes()
    path.unlink() if kept is None else path.write_bytes(data[: int(len(data) * kept)])
    refusal(store, "search", "dog")
    refusal(store, "index", whole / "rows.jsonl", "--refit")

    said = mend(store)
    assert said["images"] == 300
    assert kept or sorted(said["lost_thumbnails"]) == ["a", "b"]
    assert set(said["lost_views"]) == {"default", "mine"} - set(collection(store).view_names())
    index(store, whole / "rows.jsonl")
    assert collection(store).thumbnail("a")


def test_the_blobs_before_a_cut_are_saved(tmp_path):
    blobs, file = {f"thumb-{n}": random.Random(n).randbytes(6000) for n in range(300)}, BlobFile(tmp_path / "cut")
    file.create()
    file.put(blobs)
    os.truncate(tmp_path / "cut", (tmp_path / "cut").stat().st_size // 2)
    saved = file.copy_readable(tmp_path / "copy").get(blobs)
    assert file.fault() and sum(blobs[name] == data for name, data in saved.items()) > 140


def test_zeros_at_the_end_of_the_documents_lose_none_and_revive_no_blocked_one(store):
    zero(next(store.glob("generations/*/*.store")), at=1)
    assert not mend(store)["lost"]
    assert_as_before(store)


def test_wrong_bytes_within_a_blob_are_found(store, whole):
    path = store / "blobs.sqlite"
    thumbnail = collection(store).thumbnail("a")
    path.write_bytes(path.read_bytes().replace(thumbnail, bytes(len(thumbnail))))
    assert mend(store)["lost_thumbnails"] == ["a"]
    index(store, whole / "rows.jsonl")
    assert collection(store).thumbnail("a") == thumbnail


@pytest.mark.parametrize("name", ["*.term", "*.idx", "*.fast", "meta.json", "*.store"])
def test_zeros_in_an_index_file_cost_only_the_images_that_they_hit(name, store, whole):
    before = exported(store)
    zero(next(store.glob(f"generations/*/{name}")))
    for arguments in (("search", "dog"), ("export",), ("index", whole / "rows.jsonl")):
        refusal(store, *arguments)

    said = mend(store)
    assert said["images"] + said["lost_images"] == 300
    assert 0 < said["lost_images"] < 100 if name == "*.store" else not said["lost"]
    assert all(line["caption"] == before[id]["caption"] for id, line in exported(store).items())
    index(store, whole / "rows.jsonl")
    assert_as_before(store)


def test_a_copy_saves_a_damaged_store_and_leaves_it_as_it_is(store, tmp_path):
    (store / "manifest.json").unlink()
    zero(next(store.glob("generations/*/*.idx")))
    files = {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}
    picdex("rebuild", "--store", store, "--to", tmp_path / "copy")
    assert_as_before(tmp_path / "copy")
    assert files == {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}


def test_without_its_images_a_store_keeps_the_rest_for_a_new_run(store_address, tmp_path):
    source = fill(store_address, tmp_path)
    opened = collection(store_address)
    opened.store.drop(opened.manifest().generation)
    refusal(store_address, "search", "dog")
    refusal(store_address, "index", source)
    assert "Lost: all images" in refusal(store_address, "status", "--check")

    assert "index --replace" in picdex("rebuild", "--store", store_address, check=False).stderr
    index(store_address, source, replace=True)
    assert_as_before(store_address)


def test_a_deleted_state_document_and_then_home_index(server, server_address, index_name, tmp_path):
    source = fill(server_address, tmp_path)
    server.request("DELETE", f"/{index_name}-picdex/_doc/picdex.state")
    refusal(server_address, "index", source)
    assert not mend(server_address)["lost"]
    assert_as_before(server_address)

    server.request("DELETE", f"/{index_name}-picdex")
    refusal(server_address, "index", source)
    said = mend(server_address)
    assert (said["images"], sorted(said["lost_thumbnails"])) == (300, ["a", "b"])
    assert "blocked" in said["lost"][0] and "all views" in said["lost"][1]
