import csv
import io
import subprocess

import pytest
from openpyxl import load_workbook

from indexer.operations import exporting
from tests.made_up import PICDEX, collection, index, jsonl, records

ROWS = [
    {"id": "007", "title": "=HYPERLINK(1)", "tags": ["dog", "café"], "=note": "@SUM(A1)", "depth": -4, "box": {"a": 1}},
    {"id": "long", "caption": "dog", "=note": "-2+3\x07" + "x" * 40_000},
]


@pytest.fixture
def store(tmp_path):
    index(tmp_path / "picdex-store", jsonl(tmp_path / "rows.jsonl", [*records(60), *ROWS]))
    return tmp_path / "picdex-store"


def test_csv_has_the_users_columns_and_no_formula(store, run):
    text = run("export", "--format", "csv").stdout
    rows = {row["id"]: row for row in csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))}

    assert len(rows) == 62
    assert (
        list(rows["007"])[-4:] == ["keywords", "suggested", "categories", "picdex_stamp"]
        and "license" not in rows["007"]
    )
    assert [rows["007"][name] for name in ("title", "'=note", "depth", "tags", "box")] == [
        *("'=HYPERLINK(1)", "'@SUM(A1)", "-4", "dog; café", '{"a":1}')
    ]
    assert rows["long"]["'=note"].startswith("'-2+3")
    assert "dog" in rows["007"]["keywords"].split("; ") and rows["i0"]["categories"]


def test_a_workbook_holds_text_as_text_and_says_what_it_cut(store, run, tmp_path):
    done = run("export", "--output", "out.xlsx")
    piped = subprocess.run([PICDEX, "export", "--format", "xlsx"], cwd=tmp_path, capture_output=True, check=True)

    assert "1 cell cut" in done.stderr
    for source in (tmp_path / "out.xlsx", io.BytesIO(piped.stdout)):
        header, *rows = load_workbook(source).active.rows
        row = next({h.value: c.value for h, c in zip(header, r, strict=True)} for r in rows if r[0].value == "007")
        assert (len(rows), row["title"], row["=note"], row["depth"]) == (62, "=HYPERLINK(1)", "@SUM(A1)", -4)
        assert all(cell.data_type != "f" for cells in (header, *rows) for cell in cells)


def test_a_full_sheet_goes_on_in_the_next(store, monkeypatch):
    monkeypatch.setattr(exporting, "SHEET_ROWS", 31)
    file = io.BytesIO()
    exporting.write_xlsx(collection(store).export, file, {})

    assert [sheet.max_row for sheet in load_workbook(file)] == [32, 32]


def test_a_table_comes_back_under_its_own_headings(run, tmp_path):
    header = "Object Number,URL,Description,Keywords,Shelf"
    (tmp_path / "a.csv").write_text(f"{header}\n007,https://a.example/1.jpg,A heron,bird,B2\n")
    run("index", "a.csv", "--encoder", "none")
    run("rebuild")

    (row,) = csv.DictReader(io.StringIO(run("export", "--format", "csv").stdout.removeprefix("\ufeff")))
    own = {"Object Number": "007", "URL": "https://a.example/1.jpg", "Description": "A heron", "Shelf": "B2"}
    assert row.items() >= {**own, "tags": "bird"}.items() and "heron" in row["keywords"]
    assert '"caption":"A heron"' in run("export").stdout

    (tmp_path / "b.csv").write_text("id,caption\n8,An otter\n")
    run("index", "b.csv", "--replace", "--force")
    assert '"id","caption"' in run("export", "--format", "csv").stdout
