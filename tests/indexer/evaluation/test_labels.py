import pytest
from openpyxl import Workbook

from annotator.errors import PicdexError
from indexer.evaluation import labels
from indexer.evaluation.labels import Row, read_sample

ROWS = [Row("007", "", ("café", "red fox"), "animals > wild"), Row("b", "", (), "cars")]
CLEAN = "id,labels,class\n007,café; red fox,Animals > Wild\nb,-,Cars\n"


def read(tmp_path, content, name="labels.csv", columns=()):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_sample(str(tmp_path / name), columns)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        'Our sample\n\nID;Keywords;Category\n007;"café, red fox";ANIMALS>wild\n;;\nb;-;cars\n',
        "id,Label 1,Label 2,class\n007,café,red fox,Animals > Wild\nb,-,,Cars\n",
        "id,tags,keywords,date,labels,class\n007,x,y,01/02/2024,café|red fox,Animals > Wild\nb,x,y,,-,Cars\n",
    ],
)
def test_a_table_as_people_save_it(tmp_path, content):
    assert read(tmp_path, content).rows == ROWS


def test_json_lines_and_workbooks(tmp_path):
    lines = '{"id": "007", "labels": ["café", "red fox"], "class": "Animals > Wild"}\n'
    assert read(tmp_path, lines + '{"id": "b", "labels": ["-"], "class": "Cars"}', "labels.jsonl").rows == ROWS
    book = Workbook()
    for line in CLEAN.splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "labels.xlsx")
    assert read_sample(str(tmp_path / "labels.xlsx")).rows == ROWS


def test_columns_can_be_named(tmp_path):
    content = CLEAN.replace("id,labels,class", "Nr,Shows,Shelf")
    assert read(tmp_path, content, columns=["id=nr", "labels=Shows", "class=Shelf"]).rows == ROWS


def test_a_row_that_nobody_labelled_is_counted_and_not_judged(tmp_path):
    sample = read(tmp_path, "id,labels,class\na,fox,\nb,,\nc,,Cars\n")
    assert sample.rows == [Row("a", "", ("fox",), ""), Row("c", "", None, "cars")]
    assert sample.left_out == {"rows with no label or class": 1}


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        ("", [], "no rows"),
        ("id,labels\na,\n", [], "no row with a label"),
        ("id,notes\na,fox\n", [], "no labels or classes: its columns are id, notes"),
        ("name,labels\na,fox\n", [], "no column of ids"),
        ("id,tags,keywords\na,fox,owl\n", [], "has both tags and keywords"),
        ("id,labels\na,fox\nb,owl,moon\n", [], "line 3: 3 cells under 2 columns"),
        (CLEAN, ["labels=shows"], "no such column"),
        (CLEAN, ["caption=labels"], "FIELD is one of id, image_url, labels, class"),
    ],
)
def test_an_unusable_table_is_refused_with_its_cause(tmp_path, content, columns, cause):
    with pytest.raises(PicdexError, match=cause):
        read(tmp_path, content, columns=columns)


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(labels, "MAX_ROWS", 1)
    with pytest.raises(PicdexError, match="more than 1 labelled rows"):
        read(tmp_path, CLEAN)
