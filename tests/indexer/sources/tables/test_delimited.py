import bz2
import csv
import gzip
import io
import lzma

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.errors import PicdexError
from annotator.texts import Texts
from indexer.sources.tables import grids
from taxonomy.io.delimited import split_table
from tests.indexer.sources.reading import read, save

CLEAN = 'id,title,description,keywords\n007,Café terrace,"Tables, at night",cafe|night\n12,Heron,In the reeds,bird\n'
TEXTS = [
    Texts(title="Café terrace", caption="Tables, at night", tags=("cafe", "night")),
    Texts(title="Heron", caption="In the reeds", tags=("bird",)),
]


def separated_by(separator, **style):
    output = io.StringIO()
    csv.writer(output, delimiter=separator, **style).writerows(csv.reader(io.StringIO(CLEAN)))
    return output.getvalue()


AS_SAVED = {
    "clean": CLEAN,
    "semicolons": separated_by(";"),
    "tabs": separated_by("\t"),
    "bars": separated_by("|"),
    "all quoted": separated_by(",", quoting=csv.QUOTE_ALL),
    "declared separator": "sep=;\n" + separated_by(";"),
    "old line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": separated_by("\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "no-break space": CLEAN.replace("é t", "é\xa0t"),
    "capitals": CLEAN.replace("id,title,description", "ID ,Title, DESCRIPTION"),
    "titles above": "Our photos, spring\nDate,2024-05-01\n\n" + CLEAN,
    "empty rows": CLEAN.replace("night\n", "night\n\n,,,\n  \n"),
    "total": CLEAN + "Total,2,,\n",
    "header again": CLEAN + CLEAN.partition("\n")[0],
    "protected zeros": CLEAN.replace("007", '="007"'),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("way", AS_SAVED)
def test_every_way_of_saving_gives_the_same_records(tmp_path, way):
    result = read(save(tmp_path / "rows.CSV", AS_SAVED[way]))
    assert result.ids == ["007", "12"]
    assert [record.texts for record in result.records] == TEXTS
    assert not result.rejects


@pytest.mark.parametrize("above", ["", "0,IMG_12.jpg\n" * 60, "0,A red boat in the harbour\n" * 60], ids=len)
@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        *(("cp1252", title) for title in ("Café", "São Paulo", "El Niño", "£5 note", "naïve", "Tromsø", "déjà vu")),
        ("cp1250", "Żółta łąka, Łódź"),
        ("cp1251", "Старая мельница у реки"),
        ("cp932", "富士山の夕焼け"),
        ("gbk", "一只猫在沙发上"),
    ],
)
def test_a_few_words_in_a_code_page(tmp_path, encoding, title, above):
    path = save(tmp_path / "a.csv", f"id;title\n{above.replace(',', ';')}1;{title}".encode(encoding))
    assert read(path).records[-1].texts.title == title


def test_one_bad_byte_does_not_garble_the_rest_of_utf8(tmp_path):
    path = save(tmp_path / "a.csv", "id,title\n1,Café crème\n".encode() + b"2,bad \xe9 byte\n")
    with pytest.raises(PicdexError, match=r"line 3 is not UTF-8.*--encoding utf-8"):
        read(path)
    result = read(path, encoding="utf-8")
    assert ([record.texts.title for record in result.records], len(result.rejects)) == (["Café crème"], 1)


def test_a_row_in_another_encoding_is_reported_and_the_option_mends_it(tmp_path):
    path = save(tmp_path / "a.csv", b"id,title\n" + (b"1," + b"x" * 1000 + b"\n") * 1100 + b"2,Caf\xe9\n")
    assert read(path).records[-1].texts.title == "Café"
    path.write_bytes("id,title\n0,Crème\n".encode() + path.read_bytes().partition(b"\n")[2])
    (reject,) = read(path).rejects
    assert (reject.place.position, "--encoding" in reject.reason) == (1103, True)
    assert read(path, encoding="cp1252").records[-1].texts.title == "Café"
    with pytest.raises(PicdexError, match="--encoding latin-99 is not known"):
        read(path, encoding="latin-99")


def test_left_out_rows_are_counted(tmp_path):
    assert read(save(tmp_path / "a.csv", "Photos\n" + CLEAN + "\n,,,\nTotal,2,,\n")).passed == 4


def test_a_damaged_row_costs_only_itself(tmp_path):
    rows = 'id,title,alt\n1,"never closed,a\n2,"two\nlines",b\n3,too,many,cells\n,no id,c\n4,"Old" mill,d\n5,last,e\n'
    result = read(save(tmp_path / "a.csv", rows))
    assert [(record.id, record.place.position) for record in result.records] == [("2", 3), ("4", 7), ("5", 8)]
    assert [reject.place.position for reject in result.rejects] == [2, 5, 6]


def test_a_quoted_cell_whose_lines_look_like_rows_invents_no_record(tmp_path):
    result = read(save(tmp_path / "a.csv", 'id,title\n1,"Mill\n2,Heron"\n3,Weir\n'))
    assert [(record.id, record.texts.title) for record in result.records] == [("1", "Mill\n2,Heron"), ("3", "Weir")]
    assert (result.rejects, result.passed) == ([], 1)


def test_two_stray_quotes_do_not_publish_the_rows_between_them(tmp_path):
    text = 'id,title,price\n1,"Old mill,90\n2,Heron,80\n3,Disk of 5",70\n4,"A list,\n5, and more",60\n'
    result = read(save(tmp_path / "a.csv", text))
    assert (result.ids, [reject.place.position for reject in result.rejects]) == (["4"], [2])


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(grids, "MAX_ROW_LENGTH", 100)
    result = read(save(tmp_path / "a.csv", f"id,title\n1,{'x' * 500}\n2,fine\n"))
    assert (result.ids, [reject.place.position for reject in result.rejects]) == (["2"], [2])


def test_a_cut_off_gzip_keeps_its_rows_and_says_so(tmp_path):
    whole = gzip.compress(("id,title\n" + "".join(f"{n},picture {n * 7919}\n" for n in range(3000))).encode())
    result = read(save(tmp_path / "a.csv.gz", whole[: len(whole) * 3 // 4]))
    assert 1000 < len(result.records) < 3000
    assert ["cut short" in reject.reason for reject in result.rejects] == [True]


def test_columns_without_a_name_of_their_own_are_kept(tmp_path):
    (record,) = read(save(tmp_path / "a.csv", "id,title,note,note,\n1,Mill,a,b,c\n")).records
    assert record.extra == {"note": "a", "note 4": "b", "column 5": "c"}


def test_no_usable_column_lists_the_real_header(tmp_path):
    path = save(tmp_path / "a.csv", "Nummer;Beschreibung;Art\n1;Ein Hund;photo\n2;Eine Katze;photo\n")
    with pytest.raises(PicdexError, match=r"its columns are Nummer, Beschreibung, Art; .*--column id=NAME"):
        read(path)
    result = read(path, columns={"id": "nummer", "caption": "Beschreibung"})
    assert [(record.id, record.texts.caption) for record in result.records] == [("1", "Ein Hund"), ("2", "Eine Katze")]


def written(rows, separator):
    output = io.StringIO()
    csv.writer(output, delimiter=separator, lineterminator="\n").writerows(rows)
    return output.getvalue()


def read_back(rows, separator):
    text = io.StringIO(written([["id", "title"], *rows], separator))
    return [cells for _, cells in split_table(text, lambda cells: len({"id", "title"} & {*cells})).rows]


@settings(max_examples=300)
@given(st.sampled_from(",;\t|"), st.lists(st.lists(st.text('ab,;\t|"\né', max_size=6), min_size=2, max_size=2)))
def test_what_a_csv_writer_wrote_is_read_back(separator, rows):
    assert read_back(rows, separator) == rows


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "https://example.org/a.jpg,A fox\nhttps://example.org/b.jpg,An owl\n", "has no header"),
        ("a.xls", "<html><table><tr><th>id<tr><td>1</table>", "HTML or XML under a workbook's name"),
    ],
)
def test_what_is_no_usable_table_is_refused_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(PicdexError, match=cause):
        read(save(tmp_path / name, content))
