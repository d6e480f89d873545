"""Kills, outages and refusals: a swap is all or nothing, and other writes are safe to repeat."""

import errno
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from fsspec.implementations.local import LocalFileSystem

from annotator.errors import PicdexError
from indexer.library import Execution, Library
from indexer.options import Choices
from search_api.stores.address import open_store
from tests.made_up import collection, exported, found, index, jsonl, picdex_process, records
from tests.servers.proxy import ENTRY_BULK

OLD, NEW = records(400, word="old"), records(450, first=100, word="fresh")
NEW_IDS = {row["id"] for row in NEW}
FILING = "cutting and filing"


@pytest.fixture
def new(tmp_path):
    return jsonl(tmp_path / "new.jsonl", NEW)


def fill(store, tmp_path):
    index(store, jsonl(tmp_path / "old.jsonl", OLD))
    return exported(store)


def kill_at(stage, done, *arguments, store, scratch):
    script = Path(__file__).with_name("doomed.py")
    command = [sys.executable, script, stage, done, *arguments, "--store", store, "--scratch", scratch]
    assert subprocess.run(list(map(str, command)), capture_output=True).returncode == -signal.SIGKILL


def assert_replaced(store):
    assert exported(store).keys() == found(store, "fresh") == NEW_IDS
    assert len(open_store(str(store)).generations()) == 1


def assert_added(store):
    assert len(exported(store)) == 550
    assert found(store, "fresh") == NEW_IDS


@pytest.mark.parametrize("point", [("merging", 2), (FILING, 2), ("committing", 1)], ids=str)
def test_a_killed_replace_leaves_the_old_collection_and_resumes(point, store_address, new, tmp_path, scratch):
    before = fill(store_address, tmp_path)
    kill_at(*point, "index", new, "--replace", store=store_address, scratch=scratch)
    assert exported(store_address) == before

    again = picdex_index(store_address, new, replace=True)
    assert again.resumed_tasks >= 3
    assert_replaced(store_address)
    assert not list(scratch.iterdir())


def picdex_index(store, source, **options):
    """With the options that the command line gives by default, as a resumed run must have."""
    return index(store, source, choices=Choices(), **options)


def test_a_resumed_run_notices_that_its_input_changed(store_address, new, tmp_path, scratch):
    fill(store_address, tmp_path)
    kill_at(
        FILING, 2, "index", jsonl(new, records(450, word="stale")), "--replace", store=store_address, scratch=scratch
    )

    assert picdex_index(store_address, jsonl(new, NEW), replace=True).resumed_tasks == 0
    assert_replaced(store_address)


def test_a_killed_rebuild_changes_nothing(store_address, tmp_path, scratch):
    before = fill(store_address, tmp_path)
    kill_at(FILING, 3, "rebuild", "--method", "paper", store=store_address, scratch=scratch)
    assert exported(store_address) == before
    with pytest.raises(PicdexError):
        index(store_address, tmp_path / "mistyped.csv")

    assert Library(store_address).rebuild(Choices(method="paper")).resumed_tasks
    assert exported(store_address).keys() == before.keys()
    assert collection(store_address).manifest().settings.method == "paper"


def test_a_killed_first_run_is_taken_up(store_address, new, scratch):
    kill_at(FILING, 2, "index", new, "--encoder", "none", store=store_address, scratch=scratch)

    assert index(store_address, new).resumed_tasks
    assert_replaced(store_address)


@pytest.mark.parametrize("point", [(FILING, 2), ("committing", 1)], ids=str)
def test_a_killed_update_leaves_whole_documents(point, store_address, new, tmp_path, scratch):
    fill(store_address, tmp_path)
    kill_at(*point, "index", new, "--no-refit", store=store_address, scratch=scratch)
    lines = exported(store_address)
    assert {row["id"] for row in OLD} <= lines.keys()
    assert all(line["keywords"] for line in lines.values())

    assert picdex_index(store_address, new, refit=False).images == 550
    assert_added(store_address)


@pytest.mark.parametrize("replace", [True, False])
def test_refused_items_and_lost_replies_lose_and_duplicate_nothing(replace, server_address, proxy, new, tmp_path):
    fill(server_address, tmp_path)
    proxy.reject_items(count=2, status=429, path=ENTRY_BULK)
    proxy.lose_reply(path=ENTRY_BULK)
    proxy.fail(503, path=ENTRY_BULK)
    index(server_address, new, replace=replace, refit=False)

    (assert_replaced if replace else assert_added)(server_address)


def test_a_document_that_is_finally_refused_fails_the_run(server_address, proxy, new, tmp_path):
    before = fill(server_address, tmp_path)
    proxy.reject_items(count=1, status=400, kind="mapper_parsing_exception", path=ENTRY_BULK, skip=1)

    with pytest.raises(PicdexError, match=r"i\d+"):
        index(server_address, new, replace=True)
    assert exported(server_address) == before


@pytest.mark.parametrize("replace", [True, False])
def test_a_write_block_fails_the_run_and_a_rerun_completes_it(replace, server, server_address, proxy, new, tmp_path):
    before, blocked = fill(server_address, tmp_path), []

    def set_block(value):
        server.request("PUT", f"/{blocked[0]}/_settings", {"index.blocks.write": value})

    def block_the_target():
        blocked.append(next(each for each in reversed(proxy.requests) if ".write/" in each.path).path.split("/")[1])
        set_block(True)

    proxy.on_bulk(2, block_the_target, path=ENTRY_BULK)
    with pytest.raises(PicdexError, match="block"):
        index(server_address, new, replace=replace, refit=False)
    assert not replace or exported(server_address) == before

    set_block(False)
    index(server_address, new, replace=replace, refit=False)
    (assert_replaced if replace else assert_added)(server_address)


def test_a_server_restart_in_mid_bulk_loses_nothing(restartable, own_server, new, tmp_path):
    store, proxy = restartable
    fill(store, tmp_path)
    proxy.on_bulk(2, own_server.restart, path=ENTRY_BULK)
    index(store, new, replace=True)

    assert_replaced(store)


def test_a_full_disk_under_the_store_changes_nothing(store, new, tmp_path):
    before = fill(store, tmp_path)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    arguments = ("index", new, "--replace", "--store", store, "--scratch", "memory://scratch")
    failed = picdex_process(*arguments, cwd=tmp_path, check=False, preexec_fn=limit_file_size)
    assert failed.returncode == 1 and str(store) in failed.stderr
    assert exported(store) == before

    index(store, new, replace=True)
    assert_replaced(store)


def test_a_full_scratch_disk_changes_nothing(store, new, tmp_path, monkeypatch):
    before = fill(store, tmp_path)

    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(LocalFileSystem, "pipe_file", no_space)
    with pytest.raises(PicdexError, match=r"No space.*--scratch"):
        index(store, new, replace=True)
    assert exported(store) == before


def test_a_second_run_is_refused_while_the_first_goes_on(store_address, new, tmp_path, scratch):
    fill(store_address, tmp_path)
    second = []

    def start_another(stage, done, total):
        if (stage, done) == (FILING, 2):
            arguments = ("index", tmp_path / "old.jsonl", "--store", store_address, "--scratch", scratch)
            second.append(picdex_process(*arguments, cwd=tmp_path, check=False))

    index(store_address, new, replace=True, execution=Execution(progress=start_another))

    (refused,) = second
    assert refused.returncode == 1 and "is being changed" in refused.stderr, refused.stderr
    assert_replaced(store_address)
