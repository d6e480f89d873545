from datetime import datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from annotator.errors import PicdexError
from indexer.sources.tables import workbooks
from tests.indexer.sources.reading import picture, read, save, save_ods


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_every_sheet_of_images_is_read_and_the_notes_are_counted(tmp_path):
    workbook(
        tmp_path / "a.xlsx",
        Notes=[["Read this first"]],
        Spring=[["Our photos"], [], [None, "ID", "Title", "Date"], [None, 12.0, "Heron", datetime(2021, 4, 5)]],
        Autumn=[["id", "title", "price"], ["007", 1984, 12.5]],
    )
    result = read(tmp_path / "a.xlsx")
    found = [(record.id, record.texts.title, record.date, record.extra) for record in result.records]
    assert found == [("12", "Heron", "2021-04-05", {}), ("007", "1984", "", {"price": 12.5})]
    assert str(result.records[0].place).endswith("a.xlsx, sheet Spring, row 4")
    assert result.passed == 3


def test_a_hidden_sheet_is_counted_and_not_published(tmp_path):
    book = workbook(tmp_path / "a.xlsx", Rows=[["id", "title"], [1, "a"]], Withdrawn=[["id", "title"], [2, "b"]])
    book["Withdrawn"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    result = read(tmp_path / "a.xlsx")
    assert (result.ids, result.passed) == (["1"], 1)


def test_a_number_keeps_the_zeros_that_its_format_shows(tmp_path):
    book = workbook(tmp_path / "a.xlsx", Rows=[["id", "title"], [7, "a"], [1990.1, "b"]])
    book["Rows"]["A2"].number_format, book["Rows"]["A3"].number_format = "0000", "0.00"
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx").ids == ["0007", "1990.10"]


def test_a_stray_cell_far_away_does_not_fill_the_memory(tmp_path):
    book = workbook(tmp_path / "a.xlsx", Rows=[["id", "title"], [1, "a"]])
    book["Rows"]["XFD60000"] = "stray"
    book.save(tmp_path / "a.xlsx")
    result = read(tmp_path / "a.xlsx")
    assert (result.ids, [reject.place.position for reject in result.rejects]) == (["1"], [60000])


def test_a_workbook_without_usable_columns_lists_those_of_its_largest_sheet(tmp_path):
    workbook(tmp_path / "a.xlsx", Notes=[["a"], ["b"]], Rows=[["Nr", "Text"], [1, "a"], [2, "b"]])
    with pytest.raises(PicdexError, match="its columns are Nr, Text"):
        read(tmp_path / "a.xlsx")


def test_workbooks_that_are_damaged_or_too_large_are_refused(tmp_path, monkeypatch):
    workbook(tmp_path / "a.xlsx", Rows=[["id", "title"], [1, "a"]])
    with pytest.raises(PicdexError, match="damaged"):
        read(save(tmp_path / "cut.xlsx", (tmp_path / "a.xlsx").read_bytes()[:2000]))
    monkeypatch.setattr(workbooks, "MAX_HELD_BYTES", 100)
    with pytest.raises(PicdexError, match="save it as CSV"):
        read(tmp_path / "a.xlsx")


def test_text_that_is_named_like_a_workbook(tmp_path):
    assert read(save(tmp_path / "export.xls", "id\ttitle\n1\tHeron\n")).ids == ["1"]


def test_opendocument(tmp_path):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="12"/>'
    rows = "".join(
        f"<table:table-row>{row}</table:table-row>" for row in (text("id") + text("title"), number + text("Heron"))
    )
    save_ods(tmp_path / "a.ods", rows)
    assert [(record.id, record.texts.title) for record in read(tmp_path / "a.ods").records] == [("12", "Heron")]


def test_parquet_types(tmp_path):
    columns = {
        "id": [7.0, None],
        "image": [{"bytes": None, "path": "https://example.org/a.jpg"}, {"bytes": picture(), "path": None}],
        "about": [{"text": "A heron"}, None],
        "tags": [["bird", None], []],
        "date": pa.array([1_600_000_000_123_456_789, None], pa.timestamp("ns")),
        "price": [Decimal("12.50"), None],
    }
    parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    linked, inline = read(tmp_path / "a.parquet", columns={"caption": "about.text"}).records
    assert (linked.id, linked.image_url, linked.date) == ("7", "https://example.org/a.jpg", "2020-09-13T12:26:40")
    assert (linked.texts.caption, linked.texts.tags, linked.extra["price"]) == ("A heron", ("bird",), 12.5)
    assert (inline.id, inline.picture.width) == (inline.picture.digest, 60)
