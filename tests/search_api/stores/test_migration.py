"""The document's three parts, and stores of format 1."""

from contextlib import nullcontext

import pytest
from msgspec import json, structs

from annotator.settings import NO_ENCODER
from indexer.library import Execution, Library
from indexer.options import Choices, IndexOptions
from search_api.collection import Collection
from search_api.schema.document import Corrections
from search_api.schema.entries import Entry
from search_api.schema.migration import decode_document
from tests.search_api.stores.samples import write

CORRECTIONS = Corrections(["vixen"], ["snow"], {"default": ["a"]}, {"mine": ["b"]})
FORMAT_1 = {
    "id": "1",
    "texts": [{"title": "A fox"}],
    "extra": {"source": "a column"},
    "keywords": [["fox", 1]],
    "filings": {"default": [[["a", 0.5]], []]},
}


@pytest.fixture(params=["folder", "server"])
def library(request, tmp_path):
    address = str(tmp_path / "store") if request.param == "folder" else request.getfixturevalue("server_address")
    library = Library(address, Execution(workers=0, scratch=str(tmp_path / "scratch")))
    index(library, tmp_path, "1,A fox in the snow\n2,A boat on a lake")
    return library


def index(library, folder, rows):
    path = folder / f"rows-{hash(rows)}.csv"
    if not path.exists():  # a run resumes only if its input is untouched
        path.write_text(f"id,title\n{rows}\n")
    return library.index([str(path)], IndexOptions(refit=False, choices=Choices(encoder=NO_ENCODER)))


def stored(library):
    return library.store.reader(library.store.manifest().generation).get(["1"])["1"]


def mark_as_format_1(store):
    with store.lock():
        store.publish(structs.replace(store.manifest(), format=1))


def test_a_flat_document_is_sorted_into_its_parts():
    document = decode_document(json.encode(FORMAT_1))
    assert json.decode(json.encode(document)) == {
        "id": "1",
        "source": {name: FORMAT_1[name] for name in ("texts", "extra")},
        "derived": {"keywords": FORMAT_1["keywords"], "filings": {"default": [*FORMAT_1["filings"]["default"], {}]}},
    }
    assert decode_document(json.encode(document)) == document


def test_updates_and_rebuilds_carry_corrections_along(library, tmp_path):
    corrected = structs.replace(stored(library), corrections=CORRECTIONS)
    with library.store.lock():
        write(library.store, [Entry(corrected, "", {}, [], {})], library.store.manifest().generation)
    assert index(library, tmp_path, "1,A fox in the snow").unchanged == 1
    assert index(library, tmp_path, "1,A fox in a wood").updated == 1
    library.rebuild()
    copy = Library(str(tmp_path / "copy"), library.execution)
    copy.rebuild(source=library.store)
    assert stored(library).corrections == stored(copy).corrections == CORRECTIONS


def test_a_store_keeps_its_format_while_no_document_is_written(library, tmp_path):
    mark_as_format_1(library.store)
    assert Collection(library.store).search("fox").result_count == 1
    index(library, tmp_path, "1,A fox in the snow")
    library.delete(["2"])
    assert library.store.manifest().format == 1


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_store_is_marked_before_a_document_is_written(library, tmp_path, monkeypatch, interrupted):
    def interrupt(*_):
        raise InterruptedError

    mark_as_format_1(library.store)
    if interrupted:
        monkeypatch.setattr(type(library.store), "writer", interrupt)
    with pytest.raises(InterruptedError) if interrupted else nullcontext():
        index(library, tmp_path, "3,A heron")
    assert library.store.manifest().format == 2
    monkeypatch.undo()
    assert bool(index(library, tmp_path, "3,A heron").resumed_tasks) == interrupted
