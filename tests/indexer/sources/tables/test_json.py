import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.errors import PicdexError
from indexer.sources.tables import json_stream
from indexer.sources.tables.json_stream import JsonStream, Route
from tests.indexer.sources.reading import read, save

ROWS = [
    {"id": "007", "title": "Café", "tags": [{"id": 1, "name": "night"}]},
    {"id": 12, "title": "Heron", "tags": [{"id": 2, "name": "bird"}]},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
AS_SAVED = {
    "lines": LINES,
    "lines with a byte-order mark": LINES.encode("utf-8-sig"),
    "lines in UTF-16": LINES.encode("utf-16"),
    "lines with commas": LINES.replace("\n", ",\n"),
    "lines below a remark": "// exported\n" + LINES,
    "list": json.dumps(ROWS),
    "indented list": json.dumps(ROWS, indent=2),
    "indented objects": "".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped": json.dumps({"count": 2, "results": ROWS}),
    "wrapped twice": json.dumps({"photos": {"page": 1, "photo": ROWS}, "stat": "ok"}, indent=1),
    "beside another list": json.dumps({"licenses": [{"id": 1, "name": "CC0"}], "images": ROWS}),
    "in pages": "".join(json.dumps({"page": 1, "items": [row]}) + "\n" for row in ROWS),
    "by id": json.dumps({row["id"]: {"title": row["title"], "tags": row["tags"]} for row in ROWS}),
}


@pytest.mark.parametrize("name", ["rows.json", "rows.jsonl"])
@pytest.mark.parametrize("way", AS_SAVED)
def test_every_shape_gives_the_same_records(tmp_path, way, name):
    result = read(save(tmp_path / name, AS_SAVED[way]))
    found = [(record.id, record.texts.title, record.texts.tags) for record in result.records]
    assert found == [("007", "Café", ("night",)), ("12", "Heron", ("bird",))]
    assert not result.rejects


def test_one_object_is_one_row_though_it_holds_a_list(tmp_path):
    assert read(save(tmp_path / "a.json", json.dumps(ROWS[0], indent=1))).ids == ["007"]


def test_ids_stay_as_typed(tmp_path):
    typed = ["1.10", "1.1", "12.0", "123456789012345678901234567890", "0", '"1e5"', '{"$oid": "5f2"}']
    result = read(save(tmp_path / "a.jsonl", "".join(f'{{"id": {each}, "title": "x"}}\n' for each in typed)))
    assert result.ids == ["1.10", "1.1", "12", "123456789012345678901234567890", "0", "1e5", "5f2"]


def test_each_bad_line_is_reported_with_its_number(tmp_path):
    lines = [
        b'{"id": 1, "title": "cut',
        b'{"id": 2, "title": "fine", "price": NaN}',
        b"[1, 2]",
        b'{"title": "no id"}',
        b'{"id": 5, "title": "Caf\xe9"}',
        b'{"id": 6, "deep": ' + b"[" * 50 + b"]" * 50 + b"}",
        b'{"id": 7, "deep": ' + b"[" * 50_000 + b"}",
        b'{"id": "' + b"x" * 600 + b'"}',
        rb'{"id": 9, "title": "half \ud83d an emoji"}',
    ]
    result = read(save(tmp_path / "a.jsonl", b"\n".join(lines)))
    assert result.ids == ["2", "9"]
    assert [reject.place.position for reject in result.rejects] == [1, 3, 4, 5, 6, 7, 8]
    assert result.records[1].texts.title.encode() == b"half  an emoji"


def test_a_broken_document_keeps_the_rows_before_the_break(tmp_path):
    result = read(save(tmp_path / "a.json", '[\n{"id": 1, "title": "a"},\n{"id" 2},\n{"id": 3}]'))
    assert result.ids == ["1"]
    assert [(each.place.position, "rest of the file" in each.reason) for each in result.rejects] == [(3, True)]


def test_a_file_of_nothing_but_damage_is_an_error(tmp_path):
    with pytest.raises(PicdexError, match="line 1: not valid JSON"):
        read(save(tmp_path / "a.jsonl", "{'id': 1}\n{'id': 2}\n"))


def test_a_chosen_column_may_first_appear_late(tmp_path):
    rows = '{"id": 1, "title": "a"}\n' * 500 + '{"id": 2, "about": {"text": "late"}}\n'
    path = save(tmp_path / "a.jsonl", rows)
    assert read(path, columns={"caption": "about.text"}).records[-1].texts.caption == "late"
    with pytest.raises(PicdexError, match=r"caption=about\.txet: no such column; the columns are id, title, about"):
        read(path, columns={"caption": "about.txet"})


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\,]}é\n', max_size=30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=2), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(VALUES, max_size=5), VALUES, st.integers(1, 9), st.sampled_from([None, 1]))
def test_streaming_agrees_with_parsing_at_once_wherever_blocks_end(rows, beside, block, indent):
    document = json.dumps({"before": beside, "rows": rows, "after": beside}, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_BLOCK", block)
        assert list(JsonStream(io.StringIO(document)).rows(Route(("rows",)))) == rows


def test_lines_with_lists_of_pictures_are_rows_themselves(tmp_path):
    row = {"title": "Boots", "images": [{"id": 5, "src": "https://example.org/a.jpg", "alt": "Left", "width": 9}]}
    (record,) = read(save(tmp_path / "a.jsonl", json.dumps(row))).records
    assert (record.texts.title, record.image_url) == ("Boots", "https://example.org/a.jpg")


@pytest.mark.parametrize("bad", range(4))
def test_lines_are_known_without_their_extension_whichever_is_cut_short(tmp_path, bad):
    lines = [f'{{"id": {n}, "title": ' + ("" if n == bad else '"x"}') for n in range(4)]
    result = read(save(tmp_path / "a.json", "\n".join(lines)))
    assert result.ids == [str(n) for n in range(4) if n != bad]
    assert [reject.place.position for reject in result.rejects] == [bad + 1]
