"""What is particular to the store in a folder."""

import os
import subprocess
import sys

import pytest

from annotator.errors import PicdexError
from search_api.stores.address import open_store
from search_api.stores.match import EVERYTHING
from tests.search_api.stores.samples import entry, manifest, publish, write


@pytest.mark.parametrize("name", ["holiday.jpg", "manifest.json", "generations/g1"])
def test_a_folder_of_the_users_is_left_alone(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    for address in (tmp_path, tmp_path / name):
        store = open_store(str(address))
        for attempt in (store.manifest, store.lock().__enter__, store.writer("g1").__enter__):
            with pytest.raises(PicdexError, match="not a picdex store"):
                attempt()
        with pytest.raises(PicdexError, match="not a picdex store"):
            store.drop("g1")
    assert sorted(tmp_path.rglob("*")) == before


def test_a_failed_first_run_removes_only_the_folders_that_it_made(tmp_path):
    store = open_store(str(tmp_path / "a" / "b"))
    with store.lock():
        write(store, [entry(1)])
        store.put_blobs({"model": b"x"})
    assert list(tmp_path.iterdir()) == []
    with open_store(str(tmp_path)).lock():
        pass
    assert list(tmp_path.iterdir()) == []


def test_a_folder_may_have_any_name(tmp_path):
    store = open_store(str(tmp_path / "my photos #1? 100% é [x]"))
    with store.lock():
        store.put_blobs({"model": b"x"})
        write(store, [entry(1)])
        store.publish(manifest())
    assert (store.get_blobs(["model"]), store.generations()) == ({"model": b"x"}, ["g1"])


def test_a_reader_outlives_its_generation(tmp_path):
    store = open_store(str(tmp_path))
    reader = publish(store, [entry(1)])
    store.drop("g1")
    assert [document.id for document in reader.scan()] == ["1"]


def test_what_is_not_committed_is_dropped(tmp_path):
    store = open_store(str(tmp_path))
    publish(store, [entry(1)])
    with store.lock(), store.writer("g1") as writer:
        writer.accept(writer.ship([entry(2)]))
        writer.delete(["1"])
    assert list(store.reader("g1").get(["1", "2"])) == ["1"]


def test_a_store_can_be_read_by_one_who_may_not_write_it(tmp_path, monkeypatch):
    store = open_store(str(tmp_path))
    publish(store, [entry(1)])
    folder = tmp_path / "generations" / "g1"
    assert (folder / "meta.json").stat().st_mode == (tmp_path / "manifest.json").stat().st_mode
    (folder / ".tantivy-meta.lock").unlink()
    before = sorted(folder.iterdir())
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write whatever the mode
    assert list(store.reader("g1").get(["1"])) == ["1"]
    assert sorted(folder.iterdir()) == before


def test_a_damaged_manifest_is_reported(tmp_path):
    store = open_store(str(tmp_path))
    publish(store, [entry(1)])
    (tmp_path / "manifest.json").write_text('{"format": 1, "revi')
    with pytest.raises(PicdexError, match="damaged"):
        store.manifest()


@pytest.mark.parametrize(
    "step",
    [
        "store.put_blobs({'model': os.urandom(300_000)})",
        "write(store, [entry(n, os.urandom(100).hex()) for n in range(3000)])",
    ],
)
def test_a_write_that_finds_no_room_changes_nothing(tmp_path, step):
    store = open_store(str(tmp_path))
    publish(store, [entry(1)])
    program = f"""
import os, resource, sys
from search_api.stores.address import open_store
from tests.search_api.stores.samples import entry, write
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
store = open_store(sys.argv[1])
with store.lock():
    {step}
"""
    run = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True, check=False)
    assert "StoreUnavailable: Cannot" in run.stderr.splitlines()[-1]
    assert (store.reader("g1").count(EVERYTHING)[0], store.get_blobs(["model"])) == (1, {})
    with store.lock():
        assert write(store, [entry(2)]).count(EVERYTHING)[0] == 2
