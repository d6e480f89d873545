import gzip
import io
import json
import os
import threading
import tracemalloc
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from annotator.errors import PicdexError
from indexer.sources import pieces
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.plan import plan
from tests.indexer.sources.reading import picture, read, save

ROW = "id,title\n{},Heron\n".format
PAGE = "<html><body><article><h1>Herons</h1><figure><img src='{}' width=800 height=600><figcaption>A heron"


@pytest.fixture
def memory(tmp_path):
    yield f"memory://bucket/{tmp_path.name}"
    fsspec.filesystem("memory").rm("/bucket", recursive=True)


def write_rows(path, count):
    rows = [{"id": str(number), "title": f"picture {number} " * 10} for number in range(count)]
    if path.suffix == ".parquet":
        parquet.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [rows[0].keys(), *(row.values() for row in rows)]:
            sheet.append(list(row))
        book.save(path)
    elif path.suffix == ".csv":
        save(path, "id,title\n" + "".join(f'{row["id"]},"{row["title"]}\nmore"\n\n' for row in rows))
    elif path.suffix == ".json":
        save(path, json.dumps({"results": rows}))
    else:
        save(path, gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode() + b"{bad\n", 1))
    return path


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl.gz", "a.parquet"])
def test_shares_of_a_large_file_add_up_to_the_whole(tmp_path, monkeypatch, name):
    path = write_rows(tmp_path / name, 2000)
    monkeypatch.setattr(pieces, "PIECE_SIZE", 1000)
    assert len(plan([str(path)], ReadOptions(), 3, "")) == 3
    whole, shared = read(path), read(path, workers=3)
    assert len(whole.records) == 2000
    assert sorted(shared.records, key=lambda record: record.place.position) == whole.records
    assert (shared.rejects, shared.passed) == (whole.rejects, whole.passed)


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl.gz"])
def test_memory_does_not_grow_with_the_file(tmp_path, name):
    def peak(count):
        (piece,) = plan([str(write_rows(tmp_path / name, count))], ReadOptions(), 1, "")
        tracemalloc.start()
        assert sum(1 for _ in piece.read()) >= count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(30_000) < 1.3 * peak(10_000)


def test_folders_and_globs_are_read_in_order_and_once(tmp_path):
    for name in ("b.csv", "a/c.csv", "a/[1].csv", ".hidden/d.csv", "~$lock.csv", "store/e.csv"):
        save(tmp_path / name, ROW(name))
    save(tmp_path / "README.txt", "Our photos")
    result = read(tmp_path, tmp_path / "b.csv", skip=(str(tmp_path / "store"),))
    assert (result.ids, result.passed) == (["a/[1].csv", "a/c.csv", "b.csv"], 1)
    assert read(tmp_path / "*.csv").ids == ["b.csv"]
    assert read(tmp_path / "**/c.csv").ids == ["a/c.csv"]
    assert read(tmp_path / "a/[1].csv").ids == ["a/[1].csv"]
    assert len(plan([str(tmp_path / "a")], ReadOptions(), 4, "")) == 1


def test_a_link_to_a_folder_is_reported(tmp_path):
    save(tmp_path / "a.csv", ROW(1))
    (tmp_path / "loop").symlink_to(tmp_path)
    result = read(tmp_path)
    assert (result.ids, ["not followed" in reject.reason for reject in result.rejects]) == (["1"], [True])


def test_a_name_that_is_no_text(tmp_path):
    save(tmp_path / os.fsdecode(b"caf\xe9.jpg"), picture())
    (record,) = read(tmp_path).records
    assert record.image_url.endswith("caf%E9.jpg")
    assert record.place.file.encode().endswith(b".jpg")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.csv", r"missing\.csv: no such file"),
        ("*.parquet", r"\*\.parquet: no file matches"),
        ("empty.csv", "has no rows"),
        ("nothing", "no tables, pages"),
        ("photos.zip", "unpack it"),
    ],
)
def test_a_source_with_nothing_to_read_is_one_clear_error(tmp_path, source, message):
    save(tmp_path / "empty.csv", "")
    (tmp_path / "nothing").mkdir()
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as bundle:
        bundle.writestr("a.jpg", picture())
    with pytest.raises(PicdexError, match=message):
        read(tmp_path / source)


def test_an_unusable_table_that_was_only_found_is_listed(tmp_path):
    save(tmp_path / "a.csv", ROW(1))
    save(tmp_path / "budget.csv", "month,cost\nMay,3\n")
    result = read(tmp_path)
    assert result.ids == ["1"]
    assert "month, cost" in result.rejects[0].reason


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl.gz", "a.parquet", "a.xlsx"])
def test_standard_input_is_recognised_by_its_content(tmp_path, monkeypatch, name):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(write_rows(tmp_path / name, 3).read_bytes())))
    result = read("-")
    assert result.ids == ["0", "1", "2"]
    assert result.records[0].place.file.startswith("standard input")


def test_a_pipe_is_read_once_and_its_paths_start_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(save(tmp_path / "work/a.jpg", picture()).parent)
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=["image,title\na.jpg,Heron\n"], daemon=True).start()
    assert read(tmp_path / "pipe").records[0].picture.width == 60


def test_a_remote_table_finds_pictures_beside_it_and_never_local_ones(tmp_path, memory):
    private = save(tmp_path / "private.jpg", picture())
    rows = f"image,title\nimg/a.jpg,Heron\n{private},Path\n{private.as_uri()},Address\n"
    fsspec.filesystem("memory").pipe({f"{memory}/rows.csv": rows.encode(), f"{memory}/img/a.jpg": picture()})
    records = read(memory).records
    assert [bool(record.picture) for record in records] == [True, False, False]
    assert records[0].image_url == f"{memory}/img/a.jpg"


def test_a_table_on_a_web_server_is_fetched_once_and_its_signature_is_not_kept(tmp_path):
    save(tmp_path / "rows.csv", "image,title\nimg/a.jpg,Heron\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        (piece,) = plan([f"{site}/rows.csv?signature=secret"], ReadOptions(), 1, str(tmp_path / "spool"))
        with pytest.raises(PicdexError, match=r"/gone\.csv: no such file"):
            read(f"{site}/gone.csv?signature=secret")
        server.shutdown()
    *_, record = piece.read()  # after what it says of its columns
    assert (record.image_url, record.place.file) == (f"{site}/img/a.jpg", f"{site}/rows.csv")


def test_a_zip_file_is_a_folder_to_fsspec(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as bundle:
        bundle.writestr("rows.csv", "image,title\nimg/a.jpg,Heron\n")
        bundle.writestr("img/a.jpg", picture())
    (record,) = read(f"zip://::{tmp_path}/export.zip").records
    assert (record.texts.title, record.picture.width) == ("Heron", 60)


def test_errors_hold_no_password():
    with pytest.raises(PicdexError) as error:
        read("memory://user:secret@bucket/missing.csv")
    assert "secret" not in str(error.value)


def test_the_fingerprint_follows_the_file_and_the_options(tmp_path):
    def fingerprint(**options):
        return plan([str(tmp_path / "a.csv")], ReadOptions(**options), 1, "")[0].fingerprint

    save(tmp_path / "a.csv", ROW(1))
    before = fingerprint()
    assert before == fingerprint() != fingerprint(columns={"alt": "title"})
    save(tmp_path / "a.csv", ROW(22))
    assert fingerprint() != before


def test_a_spreadsheet_and_its_pictures_give_each_picture_once(tmp_path):
    for name in ("photos/a.jpg", "photos/B 1.jpg", "photos/c.jpg", "photos/1990.4.jpg", "photos/unlisted.jpg"):
        save(tmp_path / name, picture())
    rows = "id,image,title\n1,photos\\a.jpg,A\n2,b 1.JPG,B\n3,https://example.org/x/c.jpg,C\n1990.4,,D\n"
    save(tmp_path / "rows.csv", rows)
    result = read(tmp_path)
    assert sorted(result.files) == ["1990.4.jpg", "B%201.jpg", "a.jpg", "c.jpg", "unlisted.jpg"]
    assert all(record.picture for record in result.records)
    assert not result.rejects


def test_images_are_joined_by_name_or_id_and_the_misses_listed(tmp_path):
    for name in ("a.jpg", "x/1990_7.png", "x/twin.jpg", "y/twin.jpg", "x/only.jpg"):
        save(tmp_path / "scans" / name, picture())
    rows = "id,file,title\n1,C:\\old\\a.tif,A\n1990/7,,B\n3,twin.jpg,C\n4,y/twin.jpg,D\n5,y/only.jpg,E\n"
    result = read(save(tmp_path / "rows.csv", rows), images=str(tmp_path / "scans"))
    assert [record.id for record in result.records if record.picture] == ["1", "1990/7", "4"]
    assert len(result.records) == 5
    misses = [str(reject.place).removeprefix(f"{tmp_path}/") for reject in result.rejects]
    assert misses == ["rows.csv, line 4", "rows.csv, line 6", "scans/x/only.jpg", "scans/x/twin.jpg"]


def test_a_row_outlives_its_damaged_picture(tmp_path):
    save(tmp_path / "a.jpg", b"not a picture")
    result = read(save(tmp_path / "rows.csv", "image,title\na.jpg,Heron\n"))
    assert (result.files, ["without a picture" in reject.reason for reject in result.rejects]) == (["a.jpg"], [True])


@pytest.mark.parametrize("page", ["index.html", "blog/post.html", "blog/post.php?id=3"])
def test_a_saved_site_gives_only_what_its_pages_show_as_content(tmp_path, page):
    save(tmp_path / page, PAGE.format("../" * page.count("/") + "img/heron.jpg"))
    save(tmp_path / "img/heron.jpg", picture((800, 600)))
    save(tmp_path / "theme/logo.png", picture(kind="PNG"))
    save(tmp_path / "manifest.json", json.dumps({"icons": [{"src": "theme/logo.png"}]}))
    result = read(tmp_path)
    assert (result.files, result.records[0].texts.caption) == (["heron.jpg"], "A heron")


def test_a_stray_page_does_not_hide_a_folder_of_photos(tmp_path):
    save(tmp_path / "readme.html", "<p>Our photos")
    save(tmp_path / "Herons.html", PAGE.format("Herons_files/heron.jpg"))
    for name in ("Herons_files/heron.jpg", "Herons_files/logo.jpg", "holiday.jpg"):
        save(tmp_path / name, picture((800, 600)))
    assert sorted(read(tmp_path).files) == ["heron.jpg", "holiday.jpg"]


def test_one_file_does_not_stand_for_two_pictures_of_the_same_name(tmp_path):
    save(tmp_path / "1999/a.jpg", picture())
    rows = "image,title\nhttps://example.org/2000/a.jpg,A\nhttps://example.org/1999/a.jpg,B\n"
    result = read(save(tmp_path / "rows.csv", rows), images=str(tmp_path / "1999"))
    assert [bool(record.picture) for record in result.records] == [False, True]
    assert [reject.place.position for reject in result.rejects] == [2]
