import json
import shutil
import socket
import subprocess
import sys

import pytest

from tests.made_up import PICDEX, exported, index, jsonl, picdex_process, records


@pytest.fixture(scope="module")
def prebuilt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prebuilt")
    rows = [*records(120), {"id": "odd", "title": "[bold]Otter\x1b[2J\nby a river"}, {"id": "blank"}]
    index(folder / "picdex-store", jsonl(folder / "rows.jsonl", rows))
    return folder


@pytest.fixture
def store(prebuilt, tmp_path):
    shutil.copytree(prebuilt, tmp_path, dirs_exist_ok=True)
    return tmp_path / "picdex-store"


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_bad_record_is_skipped_counted_and_listed(run, tmp_path):
    rows = [
        '{"id": "a", "title": "Otter", "shelf": 4}',
        '{"id": "b", "title": ',
        '{"title": "Nameless"}',
        '{"id": "c"}',
    ]
    done = run("index", "-", "--encoder", "none", input="\n".join(rows))

    listed = [json.loads(line) for line in (tmp_path / "picdex-rejects.jsonl").read_text().splitlines()]
    assert done.stdout == ""
    assert "2 added" in done.stderr and "2 rejected" in done.stderr and "line 2" in done.stderr
    assert [each["line"] for each in listed if each["reason"] and each["file"]] == [2, 3]
    assert {line["id"]: line.get("shelf") for line in lines(run("export"))} == {"a": 4, "c": None}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["index", "missing.csv"], "missing.csv"),
        (["index", "useless.csv"], "colour"),
        (["index", "rows.jsonl", "--encoder", "./no/such/folder"], "--encoder none"),
        (["search", "dog", "--store", "elsewhere"], "picdex index"),
        (["search", "dog", "--view", "nobody"], "nobody"),
        (["browse", "No Such Class"], "No Such Class"),
        (["explain", "nobody"], "nobody"),
        (["delete", "nobody"], "nobody"),
        (["view", "create", "mine", "--terms", "missing.txt"], "missing.txt"),
        (["view", "delete", "default"], "default"),
        (["words", "useless.csv"], "useless.csv"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_failure_is_one_line_and_leaves_the_store_alone(arguments, cause, run, store, tmp_path):
    (tmp_path / "useless.csv").write_text("colour,weight\nred,4\n")
    before = exported(store)
    done = run(*arguments, check=False)

    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines()[-1].startswith("picdex: ") and cause in done.stderr.splitlines()[-1]
    assert exported(store) == before
    assert not (tmp_path / "elsewhere").exists()


def test_the_installed_command_fails_with_one_line(tmp_path):
    done = picdex_process("search", "dog", cwd=tmp_path, check=False)

    assert (done.returncode, done.stdout) == (1, "")
    assert len(done.stderr.splitlines()) == 1 and done.stderr.startswith("picdex: ")


def test_an_unreachable_server_is_one_line_without_the_password(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/photos"
        source = jsonl(tmp_path / "rows.jsonl", records(3))
        login = ("--user", "ops", "--password", "hunter2")
        # In this process, pytest would catch what the client library logs.
        done = picdex_process("index", source, "--store", address, *login, cwd=tmp_path, check=False)

    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1 and "127.0.0.1" in done.stderr and "hunter2" not in done.stderr


def test_search_answers_each_query_of_a_file(run, store, tmp_path):
    (tmp_path / "queries.txt").write_text("otters\r\nxyzzy\r\n\r\ndog -puppy\r\n", encoding="utf-16")
    otter, nothing, dogs = lines(run("search", "--queries", "queries.txt", "--json", "--exact", "--limit", 2))

    assert [image["id"] for image in otter["results"]] == ["odd"]
    assert nothing["result_count"] == 0
    assert len(dogs["results"]) == 2 < dogs["result_count"]


def test_tables_show_text_as_text(run, store):
    shown = run("search", "otter").stdout

    assert "[bold]Otter" in shown and "\x1b" not in shown


def test_browsing_takes_an_id_or_a_name(run, store):
    top = json.loads(run("view", "show", "default", "--json").stdout)["children"][0]
    by_id, by_name = (lines(run("browse", which, "--json"))[0] for which in (top["id"], top["name"].upper()))

    assert by_id == by_name and by_id["result_count"] == top["count"]
    assert top["name"] in run("browse").stdout and top["id"] in run("view", "show").stdout
    assert "blank" in run("browse", "unfiled").stdout


def test_a_query_log_gives_a_view_for_each_user(run, store, tmp_path):
    (tmp_path / "log.csv").write_text("user,query\nu1,dog\nu1,puppy\nu2,harbour\nu2,pizza\n")
    run("view", "create", "log", "--terms", "log.csv", "--each-user")

    assert {each["name"] for each in json.loads(run("view", "list", "--json").stdout)} == {
        "default",
        "log-u1",
        "log-u2",
    }
    assert "harbour" in run("view", "export", "log-u2").stdout
    assert "harbour" not in run("view", "export", "log-u1").stdout


def test_word_lists_stay_with_the_collection(run, store, tmp_path):
    printed = run("words").stdout
    (tmp_path / "words.toml").write_text(printed.replace("banned = []", 'banned = ["dog"]'))
    assert any(each["term"] == "dog" for line in exported(store).values() for each in line["keywords"])
    run("words", "words.toml")
    run("index", jsonl(tmp_path / "more.jsonl", [{"id": "new", "caption": "a dog"}]))

    assert not any(each["term"] == "dog" for line in exported(store).values() for each in line["keywords"])
    assert 'banned = ["dog"]' in run("words").stdout


def test_a_closed_pipe_is_no_error(store, tmp_path):
    with subprocess.Popen([PICDEX, "export"], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("arguments", [["--help"], ["search", "dog"], ["browse"]], ids=" ".join)
def test_reading_imports_nothing_heavy(arguments, store, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "indexer", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert "typer" in imported
    assert not imported & {"nltk", "sklearn", "scipy", "numba", "dask", "onnxruntime", "elasticsearch"}


def test_serve_refuses_a_logo_that_is_no_picture_before_it_indexes_anything(run, tmp_path):
    (tmp_path / "logo.txt").write_text("a logo")
    assert "logo.txt is no logo" in run("serve", "nothing.csv", "--logo", "logo.txt", check=False).stderr
