"""An export can be read back, and no output harms another file."""

import errno
from pathlib import Path

import pytest
from openpyxl import load_workbook

from indexer.operations import exporting
from tests.indexer.operations.files import pictures, shown, table
from tests.indexer.pipeline.test_merging import page
from tests.indexer.sources.reading import picture, save
from tests.made_up import exported, found, jsonl, picdex

ROWS = [
    {"id": "-5a", "Headline": "Maria with a heron", "Keywords": ["reeds, tall"], "depth": 2.0, "box": {"a": [1]}},
    {"id": "'=1", "Headline": "=SUM(1)", "summary": "A barn owl", "date": "c. 1890", "name": "Smithers", "ok": True},
    {"id": "007", "image": "a.jpg", "Headline": "Swan", "caption": "<p>On a <b>lake</b></p>", "categories": "mine"},
]


@pytest.fixture
def filled(store):
    pictures(".", "a.jpg")
    save(Path("site/b.jpg"), picture(colour="pink"))
    for number, caption in enumerate(("An otter", "A river bank")):
        save(Path(f"site/{number}.html"), page(("b.jpg", caption)))
    picdex("index", jsonl(Path("rows.jsonl"), ROWS), "site")
    return store


@pytest.mark.parametrize("name", ["x.csv", "x.xlsx", "x.jsonl"])
def test_an_export_read_back_changes_only_what_was_edited(name, filled):
    before = exported(filled)
    picdex("export", "-o", name)
    assert "4 unchanged" in picdex("index", name, "--strict").stderr
    assert exported(filled) == before

    if name.endswith("xlsx"):
        book = load_workbook(name)
        next(cell for row in book.active for cell in row if cell.value == "Maria with a heron").value = "A heron"
        book.save(name)
    else:
        save(Path(name), Path(name).read_text().replace("Maria with a heron", "A heron"))
    assert "3 unchanged" in picdex("index", name).stderr
    assert not found(filled, "maria") and found(filled, "heron") == {"-5a"}
    assert exported(filled)["-5a"]["tags"] == before["-5a"]["tags"]
    picdex("export", "-o", name)


def test_an_export_into_a_new_store_brings_no_keywords_as_tags(refused):
    picdex("index", table("a.csv", "id,title\n-5a,A heron in the reeds"))
    picdex("export", "-o", "x.csv")
    picdex("index", "x.csv", "--store", "other")

    assert exported("other") == exported("picdex-store")
    assert "source" in refused("export", "-o", "x.csv", "--store", "other")


def test_an_export_in_the_folder_does_not_override_its_source(store):
    picdex("index", Path(table("data/a.csv", "id,title\n1,Otter\n2,Vole")).parent)
    picdex("export", "-o", "data/z.csv")
    table("data/a.csv", "id,title\n1,Beaver")
    picdex("delete", "2")

    assert "left out: data/z.csv" in picdex("index", "data").stderr
    assert [image["title"] for image in shown().values()] == ["Beaver"]
    picdex("index", "data/a.csv", "data/z.csv")
    assert shown()["1"]["title"] == "Beaver"


def test_no_output_overwrites_a_source(store, refused):
    pictures("data", "a.jpg")
    text = "id,file,title\n1,a.jpg,Otter\n2,,Vole,and more"
    picdex("index", Path(table("data/a.csv", text)).parent)
    Path("link.csv").symlink_to("data/a.csv")

    for name in ("data/a.csv", "link.csv", "data/a.jpg"):
        assert "source" in refused("export", "-o", name)
        assert "source" in refused("index", "data", "--rejects", name)
        assert "source" in refused("extract", "data", "--rejects", name)
    assert Path("data/a.csv").read_text() == text
    assert "source" in refused("export", "-o", save(Path("blobs.sqlite"), b"SQLite format 3\0"))
    picdex("index", "data")  # over the earlier list of rejects
    picdex("export", "-o", "link.csv", "--force")
    assert "keywords" in Path("data/a.csv").read_text()


def test_a_full_disk_leaves_the_earlier_export(store, refused, monkeypatch):
    def fill_the_disk(lines, file, headings):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    picdex("index", table("a.csv", "id,title\n1,Otter"))
    picdex("export", "-o", "x.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setitem(exporting.WRITERS, "csv", fill_the_disk)

    assert "x.csv" in refused("export", "-o", "x.csv")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_export_is_known_when_only_its_keywords_are_left():
    picdex("index", table("a.csv", "id,title\n1,Maria with a heron in the reeds"))
    terms = "; ".join(each["term"] for each in exported("picdex-store")["1"]["keywords"])
    assert "maria" in terms.lower()
    picdex("index", table("x.csv", f"id,title,keywords\n1,A heron,{terms}"))
    assert not found("picdex-store", "maria")
    picdex("index", table("mine.csv", "id,keywords\n1,wader; marsh"))
    assert shown()["1"]["tags"] == ["wader", "marsh"]
