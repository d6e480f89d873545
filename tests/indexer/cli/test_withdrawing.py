"""`block` takes no more than was meant, and finishes what was cut short."""

import os
import pty
import subprocess
from contextlib import contextmanager

import pytest
from PIL import Image

from annotator.errors import PicdexError
from indexer.library import Library
from search_api.stores.address import open_store
from tests.made_up import PICDEX, collection, exported, index, jsonl, records


@pytest.fixture
def rows(store_address, tmp_path):
    for name, colour in (("none", "grey"), ("copy", "grey"), ("own", "red")):
        Image.new("RGB", (80, 60), colour).save(tmp_path / f"{name}.png")
    shown = [("Teapot", "none"), ("Saddle", "none"), ("Lantern", "copy"), ("Kettle", "own")]
    listed = [{"id": str(id), "title": title, "image_url": f"{file}.png"} for id, (title, file) in enumerate(shown, 1)]
    index(store_address, source := jsonl(tmp_path / "rows.jsonl", listed))
    return source


def test_a_block_that_takes_others_is_refused_when_it_cannot_ask(run, rows, store_address):
    refused = run("block", "1", "--store", store_address, check=False)
    assert refused.returncode == 1
    assert all(text in refused.stderr for text in ("Saddle", "Lantern", "--yes")) and "Kettle" not in refused.stderr
    with pytest.raises(PicdexError, match=r"\(2, 3\)"):
        Library(store_address).block(["1"])
    assert len(exported(store_address)) == 4 and not collection(store_address).manifest().blocked_images

    run("block", "1", "--only-ids", "--store", store_address)
    index(store_address, rows)
    assert exported(store_address).keys() == {"2", "3", "4"}
    run("block", "2", "--yes", "--store", store_address)
    assert exported(store_address).keys() == {"4"}


@pytest.mark.parametrize("store_address", ["embedded"], indirect=True)
def test_in_a_terminal_it_asks(rows, store_address):
    for answer, left in ((b"n\n", 4), (b"y\n", 1)):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        done = subprocess.run([PICDEX, "block", "1", "--store", store_address], stdin=terminal, capture_output=True)
        os.close(keyboard)
        os.close(terminal)
        assert b"Saddle" in done.stderr and b"Block them all?" in done.stderr
        assert len(exported(store_address)) == left


def test_blocking_most_of_a_collection_needs_a_yes(run, tmp_path):
    listed = [row | {"image_url": f"https://cdn.photos.example/{row['id']}.jpg"} for row in records(12)]
    index(tmp_path / "picdex-store", jsonl(tmp_path / "rows.jsonl", listed))
    assert "12 of the collection's 12" in run("block", "--site", "photos.example", check=False).stderr
    assert len(exported(tmp_path / "picdex-store")) == 12


def test_a_block_that_is_interrupted_after_its_commit_holds(rows, store_address, monkeypatch):
    store, reading = open_store(store_address), collection(store_address)
    assert reading.tree().count == 4
    writer = type(store).writer

    @contextmanager
    def interrupted(self, generation):
        with writer(self, generation) as opened:
            yield opened
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(store), "writer", interrupted)
        Library(store).block(["4"])
    assert reading.tree().count == 3

    assert Library(store).block(["4"]).unmatched == []
    assert len(list(store.blob_names("thumb-"))) == 3
    index(store_address, rows, jsonl(rows.with_name("again.jsonl"), [{"id": "5", "image_url": "own.png"}]))
    assert exported(store_address).keys() == {"1", "2", "3"}
