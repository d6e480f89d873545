"""Only damage in the bytes is a reject. A failure to get them is tried again, and then fails the run."""

import errno
import gzip
import io
import json
import os
from pathlib import Path

import openpyxl
import pyarrow
import pytest
from fsspec import AbstractFileSystem
from fsspec.implementations.memory import MemoryFileSystem
from pyarrow import parquet

from annotator.errors import PicdexError
from indexer import fetching
from indexer.fetching import Unreadable
from indexer.library import Execution
from indexer.sources import pieces
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.plan import plan
from tests.indexer.sources.pages.making import bird_page, bird_record, zipped
from tests.indexer.sources.reading import picture, read, save
from tests.made_up import exported, index, jsonl, picdex, records


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def workbook():
    book, output = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id", "caption"])
    book.active.append(["x", "a crane"])
    book.save(output)
    return output.getvalue()


def columns():
    output = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(records(2, 50)), output)
    return output.getvalue()


FILES = {
    "rows.jsonl.gz": gzip.compress(lines(records(2))),
    "rows.csv": b"id,caption,file\nc,a swan,../elsewhere/swan.jpg\n",
    "rows.xlsx": workbook(),
    "rows.parquet": columns(),
    "crawl.warc.gz": zipped(bird_record("heron")),
    "site/page.html": bird_page("egret"),
    "site/unnamed": bird_page("stork"),
    "loose.jpg": picture(),
    "loose.xmp": b"<x/>",
    "../elsewhere/swan.jpg": picture(colour="white"),
}
IN_FOLDER = {
    os.path.normpath(f"in/{name}"): data.encode() if isinstance(data, str) else data for name, data in FILES.items()
}


@pytest.fixture(scope="module")
def of_every_kind(s3_server):
    return f"{s3_server.bucket(IN_FOLDER)}/in"


def test_a_file_that_is_refused_for_good_fails_a_replace(s3, store_address, tmp_path):
    bucket = s3.bucket({f"{part}.jsonl": lines(records(6, part * 6)) for part in range(3)})
    index(store_address, bucket)
    before = exported(store_address)
    s3.refuse(r"GET .*/1\.jsonl")

    failed = picdex("index", bucket, "--replace", "--store", store_address, cwd=tmp_path, check=False)
    assert failed.returncode == 1 and "1.jsonl cannot be read" in failed.stderr.splitlines()[-1]
    assert exported(store_address) == before and len(before) == 18


@pytest.mark.parametrize("refused", [*(f"GET .*/{key}" for key in IN_FOLDER), "HEAD .*xmp", "HEAD .*swan", "list-type"])
def test_no_failure_of_an_object_store_is_a_reject(refused, s3, of_every_kind):
    s3.refuse(refused)
    with pytest.raises(Unreadable):
        read(of_every_kind)


def test_passing_failures_cost_nothing(s3, of_every_kind, monkeypatch):
    monkeypatch.setattr(fetching, "PATIENCE_SECONDS", 30)
    sources = of_every_kind, *(f"{of_every_kind}/{name}" for name in FILES if name.startswith("rows"))
    whole = read(*sources)
    for refused in (*(f"GET .*/{key}" for key in IN_FOLDER), "list-type"):
        s3.refuse(refused, times=2)
    assert read(*sources) == whole
    assert len(whole.records) == 10 and not whole.rejects and not any(times for *_, times in s3.faults)


@pytest.mark.parametrize("name", [*IN_FOLDER, "in/site/own.jpg"])
def test_no_failure_of_a_disk_is_a_reject(name, tmp_path, monkeypatch):
    own = {"in/site/own.html": '<img src="own.jpg" alt="A tern">', "in/site/own.jpg": picture((400, 300))}
    for key, data in (IN_FOLDER | own).items():
        save(tmp_path / key, data)
    really_open = Path.open

    class Failing(io.FileIO):
        def read(self, size=-1):
            raise OSError(errno.EIO, "Input/output error")

    def open_file(path, *arguments, **options):
        return Failing(path) if path == tmp_path / name else really_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_file)
    with pytest.raises(Unreadable, match="Input/output error"):
        read(tmp_path / "in")


@pytest.mark.parametrize("source", ["", "/*/*.jsonl", "/**/*.jsonl"])
@pytest.mark.parametrize("remote", [False, True])
def test_a_folder_that_cannot_be_listed_is_not_taken_for_empty(source, remote, tmp_path, monkeypatch):
    root = f"memory://{tmp_path}" if remote else str(tmp_path)
    for number, name in enumerate(("open", "shut")):
        path = save(tmp_path / name / "rows.jsonl", lines(records(1, number)))
        MemoryFileSystem().pipe_file(str(path), path.read_bytes())
    assert read(root + source).ids == ["i0", "i1"]
    owner, function = (MemoryFileSystem, "ls") if remote else (os, "scandir")
    really_list = getattr(owner, function)

    def list_folder(*arguments, **options):
        if str(arguments[remote]).endswith("shut"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return really_list(*arguments, **options)

    monkeypatch.setattr(owner, function, list_folder)
    monkeypatch.setattr(MemoryFileSystem, "find", AbstractFileSystem.find)  # as for SFTP, FTP and most others
    with pytest.raises(Unreadable, match="shut"):
        read(root + source)


@pytest.mark.parametrize("change", [Path.unlink, lambda path: path.write_text("")], ids=["vanishes", "is emptied"])
def test_a_file_that_changes_between_its_shares_fails_the_run(change, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_SIZE", 10_000)
    path = jsonl(tmp_path / "rows.jsonl", records(300))
    first, second = plan([str(path)], ReadOptions(), 2, "memory://spool")[:2]
    assert list(first.read())
    change(path)
    with pytest.raises(Unreadable):
        list(second.read())


def test_a_link_is_read_and_one_to_nothing_is_reported(tmp_path):
    save(tmp_path / "in/.keep", "")
    (tmp_path / "in/a.jsonl").symlink_to(jsonl(tmp_path / "rows.jsonl", records(2)))
    (tmp_path / "in/b.jpg").symlink_to(tmp_path / "gone.jpg")
    assert len(read(tmp_path / "in/a.jsonl").records) == len(read(tmp_path / "in/*.jsonl").records) == 2
    assert [reject.reason for reject in read(tmp_path / "in").rejects] == ["it is a link that leads to no file"]


def test_a_rows_path_never_leads_into_another_bucket(s3):
    rows = "id,file,page_url\n1,/images/a.jpg,https://a.example/p\n2,../images/b.jpg,https://a.example/x/p\n"
    s3.refuse("^\\w+ /images", 403)
    found = read(s3.bucket({"rows.csv": rows.encode()})).records
    assert [record.image_url for record in found] == [f"https://a.example/images/{name}.jpg" for name in "ab"]


def test_scratch_needs_no_right_to_the_bucket_itself(s3, tmp_path, monkeypatch):
    bucket = s3.bucket()
    s3.refuse(r"^(PUT|HEAD|DELETE) /\w+/?\?$|^GET /\?|^GET /\w+/?\?(?!.*prefix=team)", 403)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines(records(5)))))
    assert index(tmp_path / "store", "-", execution=Execution(scratch=f"{bucket}/team/scratch")).images == 5
    s3.faults.clear()
    assert not s3.files.find(bucket)


def test_other_users_cannot_read_a_scratch_folder(tmp_path):
    modes = set()

    def note_mode(*_):
        modes.update(folder.stat().st_mode & 0o777 for folder in (tmp_path / "scratch").iterdir())

    index(tmp_path / "store", jsonl(tmp_path / "rows.jsonl", records(5)), execution=Execution(progress=note_mode))
    assert modes == {0o700}


def test_a_mistyped_bucket_is_refused_and_not_made(s3, tmp_path):
    source = jsonl(tmp_path / "rows.jsonl", records(5))
    with pytest.raises(PicdexError, match="no bucket mistyped"):
        index(tmp_path / "store", source, execution=Execution(scratch="s3://mistyped/scratch"))
    assert "mistyped" not in s3.files.ls("")
    assert not (tmp_path / "store").exists()
