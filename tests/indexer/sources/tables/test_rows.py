import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.errors import PicdexError
from indexer.pipeline.documents import source_of
from indexer.record import Place, Record
from indexer.sources.base.addresses import absolute_url, normal_url
from indexer.sources.base.cells import as_tags
from indexer.sources.base.dates import iso_date
from indexer.sources.base.read_options import FIELDS, ReadOptions, parse_columns
from indexer.sources.tables.locating import Locator
from indexer.sources.tables.rows import RowReader
from tests.indexer.sources.reading import read, save

PAGE, IMAGE = "https://example.org/work/1", "https://example.org/a.jpg"


def record_of(row, **columns):
    return RowReader(ReadOptions(columns), Locator()).read(Place("rows"), row)[0]


@pytest.mark.parametrize(
    ("value", "tags"),
    [
        ("boat, sailing; harbour", ("boat, sailing", "harbour")),
        ("boat, sailing | harbour", ("boat, sailing", "harbour")),
        ("boat, baby goat,", ("boat", "baby goat")),
        ("baby goat", ("baby goat",)),
        ("猫，沙发、家", ("猫", "沙发", "家")),
        ("#boat #harbour", ("boat", "harbour")),
        ("R&amp;B, jazz", ("R&B", "jazz")),
        ("['boat', \"St Mary's\"]", ("boat", "St Mary's")),
        ('[{"name": "boat"}]', ("boat",)),
        ('{boat,"baby goat"}', ("boat", "baby goat")),
        (["boat, sailing", " harbour ", "", None, 1984], ("boat, sailing", "harbour", "1984")),
        ([{"id": 4, "name": "boat"}, {"label": "sea", "score": 0.9}], ("boat", "sea")),
        ({"boat": 0.9, "sea": 0.5}, ("boat", "sea")),
        ("N/A", ()),
    ],
)
def test_tags_in_every_shape(value, tags):
    assert as_tags(value) == tags


@pytest.mark.parametrize(
    ("spelling", "iso"),
    [
        *((spelling, "2021-03-25") for spelling in ("25/03/2021", "3/25/21", "25.3.2021", "2021/3/25", "20210325")),
        *((spelling, "2021-03-25") for spelling in ("25 Mar 2021", "March 25th, 2021", "25-Mar-21", "2021年3月25日")),
        (44280, "2021-03-25"),
        ("01.02.2024", "2024-02-01"),
        ("01/02/2024", "2024"),
        ("May 1999", "1999-05"),
        ("1999-05-00", "1999-05"),
        (1999.0, "1999"),
        ("c. 1890-95", "1890"),
        ("1914-18", "1914"),
        ("2021:03:25 14:05:09", "2021-03-25T14:05:09"),
        ("3/25/2021 2:05 PM", "2021-03-25T14:05:00"),
        ("2021-03-25T14:05:09.120+01:00", "2021-03-25T14:05:09+01:00"),
        ("Thu, 25 Mar 2021 14:05:09 GMT", "2021-03-25T14:05:09Z"),
        (1616681109, "2021-03-25T14:05:09Z"),
        (1616681109000, "2021-03-25T14:05:09Z"),
        ("0000-00-00", ""),
        ("unknown", ""),
    ],
)
def test_date_spellings(spelling, iso):
    assert iso_date(spelling) == iso


def test_a_later_date_in_the_file_settles_day_and_month(tmp_path):
    rows = "id,title,date\n" + "1,a,01/02/2024\n" * 300
    assert read(save(tmp_path / "a.csv", rows + "2,b,25/02/2024\n")).records[0].date == "2024-02-01"
    assert read(save(tmp_path / "a.csv", rows + "2,b,02/25/2024\n")).records[0].date == "2024-01-02"


def test_an_ambiguous_date_is_not_guessed(tmp_path):
    path = save(tmp_path / "a.csv", "id,title,date\n1,a,01/02/2024\n")
    result = read(path)
    assert (result.records[0].date, result.records[0].extra) == ("2024", {"date (as typed)": "01/02/2024"})
    assert "--date-order" in result.rejects[0].reason
    assert read(path, date_order="mdy").records[0].date == "2024-01-02"


@pytest.mark.parametrize(
    ("row", "image_url", "page_url"),
    [
        ({"URL": PAGE}, PAGE, ""),
        ({"url": PAGE, "imageUrl": IMAGE}, IMAGE, PAGE),
        ({"url": PAGE, "thumbnailUrl": IMAGE}, IMAGE, PAGE),
        ({"url": IMAGE, "thumbnail": "https://example.org/small.jpg"}, IMAGE, ""),
        ({"image": {"url": IMAGE}, "permalink": PAGE}, IMAGE, PAGE),
        ({"Images": f"{IMAGE}, https://example.org/b.jpg"}, IMAGE, ""),
        ({"image_url": "/a.jpg", "page_url": PAGE}, IMAGE, PAGE),
        ({"image_url": "//example.org/a.jpg"}, IMAGE, ""),
        ({"id": 1, "image_url": "javascript:alert(1)", "page_url": "javascript://example.org/%0aalert(1)"}, "", ""),
    ],
)
def test_which_address_is_the_picture(row, image_url, page_url):
    record = record_of(row)
    assert (record.image_url, record.texts.page_url) == (image_url, page_url)


def test_unmapped_columns_are_kept_and_stay_out_of_the_texts():
    record = record_of({"id": 1, "caption": "A mill", "Description": "By a river", "valuation": 900, "notes": "damp"})
    assert (record.texts.caption, record.texts.text) == ("A mill", "By a river")
    assert record.extra == {"valuation": 900, "notes": "damp"}


def test_what_a_field_cannot_hold_is_kept_as_typed():
    row = {"id": 1, "date": "c. 1890", "Width": "12.5 cm", "images": [IMAGE, PAGE], "text": "<p>A <b>mill</b></p>"}
    record = record_of(row)
    assert (record.date, record.width, record.texts.text) == ("1890", 0, "A mill")
    assert list(record.extra.values()).count("c. 1890") == 1
    assert {name.split()[0]: value for name, value in record.extra.items()} == {k: row[k] for k in row if k != "id"}


def test_chosen_columns_outrank_the_usual_ones():
    row = {
        "id": 1,
        "title": "x",
        "a.b": "Dotted",
        "about": {"Text": "Inside"},
        "labels": [{"en": "sea"}],
        "author": "P",
    }
    record = record_of(row, title="a.b", caption="about.text", tags="labels.en,title", credit="")
    assert (record.texts.title, record.texts.caption, record.texts.tags) == ("Dotted", "Inside", ("sea", "x"))
    assert (record.credit, record.extra["author"]) == ("", "P")


def test_sizes_are_pixels_unless_they_are_an_objects():
    assert [record_of({"id": 1, "width": each}).width for each in ("1,600", "1600.0", "1.6E+03", "1600 px")] == [
        1600
    ] * 4
    painting = record_of({"id": 1, "width": 394, "units": "mm"})
    assert (painting.width, painting.extra["width"]) == (0, 394)


def test_numbered_tag_columns_are_joined():
    assert record_of({"id": 1, "Keyword 1": "boat", "Keyword 2": "sea; sky"}).texts.tags == ("boat", "sea", "sky")


def test_column_options():
    assert parse_columns(["Caption=a=b", "text=x", "text=y"]) == {"caption": "a=b", "text": "x,y"}
    with pytest.raises(PicdexError, match="one of id, image_url"):
        parse_columns(["descr=x"])


def test_text_in_an_unknown_column_is_not_ignored_in_silence(tmp_path):
    path = save(tmp_path / "a.jsonl", json.dumps({"url": IMAGE, "legende": "Un moulin au bord de l'eau"}))
    with pytest.raises(PicdexError, match="--column caption=legende"):
        read(path)
    assert len(read(path, columns={"caption": ""}).records) == 1
    assert len(read(save(tmp_path / "a.csv", f"url\n{IMAGE}\n")).records) == 1


@pytest.mark.parametrize(
    ("spelling", "normal"),
    [
        ("HTTP://user:secret@Example.ORG:80/a/../b%7e%c3%a9 c.jpg?x=1#top", "http://example.org/b~%C3%A9%20c.jpg?x=1"),
        ("https://bücher.example", "https://xn--bcher-kva.example/"),
        ("file:///a/./é.jpg?v=2", "file:///a/%C3%A9.jpg"),
        ("http://[::1:80/", ""),
        ("a.jpg", ""),
    ],
)
def test_one_form_for_an_address(spelling, normal):
    assert normal_url(spelling) == normal == normal_url(normal)


def test_links_are_resolved_in_any_file_system():
    assert absolute_url("../b.jpg", "s3://bucket/site/page.html") == "s3://bucket/b.jpg"


CELLS = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text("a1 /:.[{,&#;<\0\ud800é")
    | st.binary()
    | st.dates(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "url", "x"]), inner),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.dictionaries(st.sampled_from([*FIELDS, "url", "filename", "other"]), CELLS))
def test_any_row_gives_a_storable_record_or_a_reason(row):
    items = RowReader(ReadOptions(), Locator()).read(Place("rows"), {"id": 1, **row})
    stored = msgspec.msgpack.encode(items[0])
    assert msgspec.msgpack.decode(stored, type=type(items[0])) == items[0]
    assert not isinstance(items[0], Record) or items[0].id or items[0].image_url


@pytest.mark.parametrize("cell", ['=IMAGE("{}", 1)', "a.jpg ({})", "![a fox]({})", "<img src='{}'>"])
def test_an_address_is_found_inside_a_formula_or_markup(tmp_path, cell):
    (record,) = read(save(tmp_path / "a.json", json.dumps({"id": 1, "image": cell.format(IMAGE)}))).records
    assert record.image_url == IMAGE


def test_a_word_in_the_picture_column_is_no_address(tmp_path):
    (record,) = read(save(tmp_path / "a.csv", "id,Photo,title\n1,Yes,Heron\n")).records
    assert (record.image_url, record.extra) == ("", {"Photo": "Yes"})


def test_a_second_credit_that_says_there_is_none_is_not_shown(tmp_path):
    table = save(
        tmp_path / "a.csv", "id,title,credit,artist\n1,Boats,Harbour Trust,N/A\n2,Nets,Harbour Trust,Ann Lee\n"
    )
    assert [source_of(each).shown_columns(()) for each in read(table).records] == [{}, {"artist": "Ann Lee"}]
