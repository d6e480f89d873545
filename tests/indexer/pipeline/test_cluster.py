"""Real Dask workers, in processes of their own."""

import gzip
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from distributed import Client

from indexer.library import Execution, Library
from indexer.operations import update
from indexer.runtime import cluster, spill
from search_api.stores.address import open_store
from tests.indexer.pipeline.test_life import with_picture
from tests.made_up import collection, exported, found, index, jsonl, records

WORKER_MEMORY = 700 << 20  # Dask pauses a worker at 80%, and one that has run other tests holds over 400 MB


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """`dask scheduler` and two of `dask worker`, as the manual starts them, on loopback."""
    folder = tmp_path_factory.mktemp("cluster")
    dask = str(Path(sys.executable).with_name("dask"))
    shared = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
    with ExitStack() as stack:
        for arguments in (
            ["scheduler", "--port", "0", "--no-dashboard"],
            ["worker", "--nworkers", "2", "--nthreads", "1", "--no-dashboard", "--memory-limit", str(WORKER_MEMORY)],
        ):
            process = subprocess.Popen([dask, *arguments, *shared], cwd=folder, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.terminate)
        client = stack.enter_context(Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        yield client


def on(client, scratch, **options):
    return Execution(scheduler=client.scheduler.address, scratch=str(scratch), **options)


@pytest.mark.cluster
def test_the_number_of_workers_changes_nothing_and_all_is_on_loopback(tmp_path):
    source, addresses = jsonl(tmp_path / "rows.jsonl", records(1000)), set()

    def note_sockets(*_):
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            addresses.update(each.laddr.ip for each in process.net_connections() if each.status == "LISTEN")

    for workers in (0, 1, 2):
        index(tmp_path / f"on-{workers}", source, execution=Execution(workers=workers, progress=note_sockets))

    assert addresses - {"::ffff:127.0.0.1"} == {"127.0.0.1"}
    assert exported(tmp_path / "on-0") == exported(tmp_path / "on-1") == exported(tmp_path / "on-2")
    assert collection(tmp_path / "on-0").tree() == collection(tmp_path / "on-2").tree()


def test_a_scheduler_indexes_updates_and_rebuilds(client, store_address, tmp_path, scratch):
    index(store_address, jsonl(tmp_path / "1.jsonl", records(500)), execution=on(client, scratch))
    more = jsonl(tmp_path / "2.jsonl", [*records(20, 490, "fresh"), with_picture(tmp_path, "a", "red")])
    index(store_address, more, execution=on(client, scratch))
    Library(store_address, on(client, scratch)).rebuild()

    assert (len(exported(store_address)), len(found(store_address, "fresh"))) == (511, 20)
    assert collection(store_address).thumbnail("a")


def test_workers_never_touch_an_embedded_store(client, store, tmp_path, scratch):
    def watch(folder):
        os.environ["TOUCHED"] = ""

        def note(event, arguments):
            if event in ("open", "sqlite3.connect", "os.scandir") and folder in str(arguments[0]):
                os.environ["TOUCHED"] += f"{arguments[0]} "

        sys.addaudithook(note)

    client.run(watch, str(store))
    for name in "ab":
        rows = [*records(200), with_picture(tmp_path, name, "red"), {"image_url": f"https://a.example/{name}.jpg"}]
        index(store, jsonl(tmp_path / "rows.jsonl", rows), execution=on(client, scratch), refit=True)

    assert len(exported(store)) == 204
    assert set(client.run(lambda: os.environ["TOUCHED"]).values()) == {""}


@pytest.mark.parametrize("replace", [True, False])
def test_a_killed_worker_costs_only_time(replace, client, store_address, tmp_path, scratch):
    index(store_address, jsonl(tmp_path / "old.jsonl", records(100)))
    client.wait_for_workers(2, timeout=60)
    victims = [next(iter(client.run(os.getpid).values()))]

    def kill_one(stage, done, total):
        if (stage, done) == ("cutting and filing", 1):
            os.kill(victims.pop(), signal.SIGKILL)

    source = jsonl(tmp_path / "new.jsonl", records(1500, word="fresh"))
    index(store_address, source, replace=replace, refit=False, execution=on(client, scratch, progress=kill_one))

    assert not victims
    assert len(exported(store_address)) == len(found(store_address, "fresh")) == 1500
    assert len(open_store(store_address).generations()) == 1


def test_a_gzipped_file_five_times_a_workers_memory_completes(client, store, tmp_path, scratch, monkeypatch):
    monkeypatch.setattr(spill, "PARTITION_ITEMS", 3000)
    # A fifth is a column, which each stage carries and no worker could hold. The rest is spaces, to spare the disk.
    rows, notes, spaces = records(10_000), "n" * (WORKER_MEMORY // 10_000), " " * (4 * WORKER_MEMORY // 10_000)
    with gzip.open(tmp_path / "large.jsonl.gz", "wt", compresslevel=1) as file:
        file.writelines(json.dumps(row)[:-1] + f', "ledger": "{notes}"{spaces}}}\n' for row in rows)
    client.wait_for_workers(2, timeout=60)
    before = client.run(os.getpid)

    summary = index(store, tmp_path / "large.jsonl.gz", execution=on(client, scratch))

    assert summary.images == len(rows)
    assert client.run(os.getpid) == before, "a worker over its limit would have been restarted"


@pytest.mark.parametrize(("cores", "gigabytes", "workers"), [(2, 24, 2), (16, 8, 7), (4, 1, 1)])
def test_no_more_workers_start_than_memory_holds(cores, gigabytes, workers, monkeypatch):
    monkeypatch.setattr(cluster, "available_cores", lambda: cores)
    monkeypatch.setattr("distributed.system.MEMORY_LIMIT", gigabytes << 30)
    assert cluster.affordable_workers() == workers


@pytest.mark.cluster
def test_a_long_run_files_on_fresh_workers_with_the_same_result(tmp_path, monkeypatch):
    monkeypatch.setattr(update, "LONG_RUN", 100)
    source, stages = jsonl(tmp_path / "rows.jsonl", records(300)), []
    index(str(tmp_path / "long"), source, execution=Execution(2, progress=lambda *step: stages.append(step)))
    index(str(tmp_path / "plain"), source)
    assert stages.count(("starting workers", 0, 1)) == 2
    assert exported(str(tmp_path / "long")) == exported(str(tmp_path / "plain"))
