"""A collection remembers how its tables were read, and publishes only what its owner pointed at."""

import shutil
from pathlib import Path

import pytest
import xlwt
from openpyxl import load_workbook

from tests.indexer.operations.files import pictures, shown, table, visible
from tests.indexer.sources.reading import save, save_ods
from tests.made_up import collection, exported, found, jsonl, picdex

HELD = "id,title,description\n1,Heron,Valued by Smithers\n"
ODS_ROW = "<table:table-row {}>{}</table:table-row>"
ODS_CELL = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
SHEET = [["id", "title", "description"], ["1", "Heron", "Smithers"], ["2", "Embargoed", "x"], ["3", "Owl", "y"]]


@pytest.mark.parametrize("text", ["id,title\na,Heron", "id,file,title\n1,a.jpg,Heron", "file,title\na.jpg,Heron"])
def test_the_picture_folder_is_remembered(text, store):
    pictures("scans", "a.jpg")
    picdex("index", table("t.csv", text), "--images", "scans")
    before = exported(store)
    assert "--images" in picdex("index", "t.csv", "--strict").stderr
    picdex("index", table("again.xlsx", text), "--replace")

    assert exported(store) == before
    assert all(image["has_thumbnail"] for image in shown().values())


def test_thumbnails_outlast_their_folder(refused):
    pictures("scans", "a.jpg")
    picdex("index", table("t.csv", "id,file,title\n1,a.jpg,Heron"), "--images", "scans")
    shutil.rmtree("scans")

    assert "no longer here" in picdex("index", "t.csv").stderr
    assert "--force" in refused("index", "t.csv", "--replace")
    assert shown()["1"]["has_thumbnail"]


def test_a_column_that_was_held_back_stays_private(store):
    picdex("index", table("c.csv", HELD), "--column", "caption=")
    picdex("export", "-o", "out.csv")
    later = table("new.jsonl", HELD.replace("1,", "2,")), table("part.csv", "id,description\n1,Smithers again")
    for source in ("c.csv", "out.csv", table("c.xlsx", HELD), *later):
        assert "private: description" in picdex("index", source).stderr
        assert "Smithers" not in visible() and not found(store, "smithers")
    assert exported(store)["1"]["description"] == "Smithers again"

    picdex("index", "c.csv", "--column", "caption=description")
    assert found(store, "smithers") == {"1"}
    picdex("index", "c.csv", "--column", "caption=")
    assert not found(store, "smithers")


def test_a_choice_that_publishes_is_not_applied_to_another_table():
    picdex("index", table("a.csv", "id,title,notes\n1,Heron,In the reeds"), "--column", "caption=notes")
    picdex("index", table("b.csv", "id,title,notes\n2,Owl,Smithers"), table("a2.csv", "id,notes\n1,At the weir"))
    assert "Smithers" not in visible() and shown()["1"]["caption"] == "At the weir"


def test_the_encoding_and_date_order_are_remembered_until_the_file_tells():
    text = "id,title,date\n1,Café,01/02/2024\n"
    picdex("index", save(Path("t.csv"), text.encode("mac-roman")), "--encoding", "mac-roman", "--date-order", "dmy")
    assert "1 unchanged" in picdex("index", "t.csv", "--strict").stderr
    assert "1 unchanged" in picdex("index", save(Path("t.csv"), text), "--strict").stderr


@pytest.mark.parametrize("name", ["customers.csv", "lists/people.xlsx", "staff.jsonl"])
def test_a_table_of_other_things_in_a_picture_folder_is_left_out(name, store):
    pictures("photos", "heron.jpg", "owl.jpg")
    table(f"photos/{name}", "id,name,description\n1,Ann Smithers,Pays late\n2,Bo Lind,Pays early")
    table("photos/captions.csv", "id,title\nheron,A wader")

    assert f"left out: photos/{name}" in picdex("index", "photos", "--strict").stderr
    assert len(shown()) == 2 and "Smithers" not in visible() and found(store, "wader")
    picdex("index", f"photos/{name}")
    assert found(store, "smithers")


def hidden_xlsx():
    book = load_workbook(table("a.xlsx", "\n".join(map(",".join, SHEET))))
    book.active.row_dimensions[3].hidden = book.active.column_dimensions["C"].hidden = True
    book.save("a.xlsx")
    return "a.xlsx"


def hidden_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Birds")
    for number, row in enumerate(SHEET):
        for column, cell in enumerate(row):
            sheet.write(number, column, cell)
    sheet.row(2).hidden = sheet.col(2).hidden = True
    book.save("a.xls")
    return "a.xls"


def hidden_ods():
    hide = 'table:visibility="collapse"'
    rows = "".join(ODS_ROW.format(hide * (row[0] == "2"), "".join(map(ODS_CELL.format, row))) for row in SHEET)
    save_ods("a.ods", f'<table:table-column table:number-columns-repeated="2"/><table:table-column {hide}/>{rows}')
    return "a.ods"


@pytest.mark.parametrize("workbook", [hidden_xlsx, hidden_xls, hidden_ods])
def test_hidden_rows_and_columns_are_counted_and_not_published(workbook):
    said = picdex("index", workbook()).stderr
    assert "1 left out: hidden rows" in said and "1 left out: hidden columns" in said
    assert shown().keys() == {"1", "3"} and "Smithers" not in visible()
    assert "Smithers" in picdex("export").stdout


def test_hiding_a_column_withdraws_it():
    picdex("index", table("a.xlsx", HELD))
    picdex("index", hidden_xlsx())
    assert "Smithers" not in visible()


def test_no_reply_shows_the_folder_of_an_id(store):
    ids = ["/home/smithers/a.jpg", r"C:\Users\smithers\a.jpg", "smithers/b.tif", "1990/7"]
    picdex("index", jsonl(Path("a.jsonl"), [{"id": id, "title": "Heron"} for id in ids]))

    assert "smithers" not in visible() and "1990/7" in shown() and not found(store, "smithers")
    assert [collection(store).image(id).id for id in shown()] == list(shown()) and len(shown()) == 4
    assert exported(store).keys() == set(ids)
    picdex("block", next(id for id in shown() if id.startswith("b.tif")))
    picdex("delete", *(id for id in shown() if id.startswith("a.jpg")))
    assert exported(store).keys() == {"1990/7"}


@pytest.mark.parametrize("column", ["image", "filename", "thumbnail"])
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "sparse.jsonl"])
def test_a_url_beside_an_empty_picture_column_is_the_page(column, name):
    table(
        name, f"id,title,url,{column}\n1,Heron,https://a.example/1,https://a.example/1.jpg\n2,Owl,https://a.example/2,"
    )
    if name == "sparse.jsonl":
        save(Path(name), Path(name).read_text().replace(f', "{column}": ""', ""))
    picdex("index", name)
    assert (shown()["2"]["image_url"], shown()["2"]["page_url"]) == ("", "https://a.example/2")


def test_a_hidden_rows_picture_is_not_published_on_its_own():
    pictures("photos", "1.jpg", "2.jpg", "3.jpg")
    Path(hidden_xlsx()).rename("photos/a.xlsx")
    picdex("index", "photos")
    assert shown().keys() == {"1", "3"}


def test_corrections_beside_a_table_are_read_and_customers_with_its_ids_are_not():
    table("shop/a.csv", "id,name,description,image\n1,Kettle,Of copper,https://a.example/1.jpg")
    table("shop/b.csv", "id,tags\n1,kitchen")
    table("shop/c.csv", "id,name,description\n1,Ann Smithers,Pays late")
    picdex("index", "shop")
    assert (shown()["1"]["title"], shown()["1"]["tags"]) == ("Kettle", ["kitchen"])


def test_images_of_no_known_table_keep_their_pictures_and_private_columns(refused, monkeypatch):
    pictures("scans", "a.jpg")
    with monkeypatch.context() as as_in_format_1:
        as_in_format_1.setattr("indexer.sources.tables.rows.table_address", lambda file: "")
        as_in_format_1.setattr("indexer.operations.indexing.remember", lambda *_: ())
        picdex("index", table("t.csv", "file,caption\na.jpg,Smithers"), "--images", "scans", "--column", "caption=")

    assert "--images" in refused("index", "t.csv")
    picdex("index", "t.csv", "--images", "scans")
    assert len(shown()) == 1 and "Smithers" not in visible()
