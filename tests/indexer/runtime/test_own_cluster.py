"""Clusters that differ from the client, grow, stall and die."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

from annotator.errors import PicdexError
from indexer.library import Execution
from indexer.runtime import cluster
from indexer.runtime.run import Run
from indexer.runtime.scratch import Scratch
from tests.made_up import PICDEX, exported, index, jsonl, picdex, records

pytestmark = pytest.mark.cluster
OWN_FOLDER = "/proc/self/cwd"  # one path, and other files for each process that has another working folder
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@contextmanager
def dask(folder, *arguments):
    """A Dask process that works in `folder`, and imports from there first."""
    folder.mkdir(exist_ok=True)
    command = [Path(sys.executable).with_name("dask"), *arguments, *LOOPBACK]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def dask_cluster(folder, workers=1):
    """Its address, and the scheduler's process."""
    file = str(folder / "scheduler.json")
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            dask(folder / "scheduler", "scheduler", "--port", "0", "--scheduler-file", file)
        )
        for _ in range(workers):
            options = ("--scheduler-file", file, "--nthreads", "1", "--no-nanny")
            stack.enter_context(dask(folder / "worker", "worker", *options))
        with Client(scheduler_file=file, set_as_default=False) as client:
            if workers:
                client.wait_for_workers(workers, timeout=120)
            address = client.scheduler.address
        yield address, scheduler


@pytest.fixture(scope="module")
def apart(s3_server, tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("apart")) as (address, _):
        yield address


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return jsonl(tmp_path / "rows.jsonl", records(20))


def refusal(*arguments):
    """The one line with which a run fails before it reads anything."""
    failed = picdex("index", *arguments, "--encoder", "none", check=False)
    (line,) = failed.stderr.splitlines()
    assert failed.returncode == 1 and not Path("picdex-store").exists()
    return line


def test_workers_need_only_an_object_store_and_fail_on_a_file_that_they_lack(apart, s3, rows, store_address):
    bucket = s3.bucket({"rows.jsonl": rows.read_bytes()})
    execution = Execution(scheduler=apart, scratch=f"{bucket}/scratch")
    assert index(store_address, f"{bucket}/*.jsonl", execution=execution).images == 20
    before = exported(store_address)

    with pytest.raises(PicdexError, match=r"rows\.jsonl cannot be read"):
        index(store_address, f"{bucket}/*.jsonl", f"{OWN_FOLDER}/rows.jsonl", execution=execution, replace=True)
    assert exported(store_address) == before


def test_scratch_that_workers_do_not_share_is_said_at_the_start(apart, rows):
    assert "does not share the scratch" in refusal(rows, "--scheduler", apart, "--scratch", f"{OWN_FOLDER}/scratch")


def test_what_a_machine_lacks_is_said_at_the_start(s3, rows, tmp_path):
    for path, text in {
        "scheduler/s3fs.py": "raise ImportError('No module named s3fs')",
        "worker/picdex-9.9.dist-info/METADATA": "Name: picdex\nVersion: 9.9\n",
    }.items():
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(text)
    with dask_cluster(tmp_path) as (address, _):
        line = refusal(s3.bucket({"rows.jsonl": rows.read_bytes()}), "--scheduler", address)
        assert "scheduler" in line and "s3fs" in line
        assert "has picdex 9.9" in refusal(rows, "--scheduler", address)


def in_this_process(workers):
    quiet = {"dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs=quiet,
    )


def test_an_adaptive_cluster_scales_up_and_one_that_never_does_is_given_up(rows, monkeypatch):
    with in_this_process(0) as adaptive:
        execution = Execution(scheduler=adaptive.scheduler_address)
        with monkeypatch.context() as patch, pytest.raises(PicdexError, match="no Dask worker came"):
            patch.setattr(cluster, "WAIT_FOR_WORKER_SECONDS", 0.5)
            index("store", rows, execution=execution)
        adaptive.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        assert index("store", rows, execution=execution).images == 20


def _first_waits_for_the_last(folder, jobs, task, number):
    (folder / str(number)).touch()
    deadline = time.monotonic() + 30
    while number == 0 and not (folder / str(jobs - 1)).exists():
        assert time.monotonic() < deadline, "the other worker stood still"
        time.sleep(0.05)
    task.shipment = bytes([number])


def test_one_slow_task_stops_no_other_worker_and_the_order_stays(tmp_path):
    scratch, accepted, jobs = Scratch(str(tmp_path / "scratch")), [], 60
    with in_this_process(2) as own, cluster.Cluster(None, own.scheduler_address, scratch, cluster.ignore) as workers:
        work = partial(_first_waits_for_the_last, tmp_path, jobs)
        Run(scratch, workers, cluster.ignore).stage("waiting", work, range(jobs), accept=accepted.append)
    assert b"".join(accepted) == bytes(range(jobs))


def last_words(rows, stage, interfere, *options):
    """What the command says after it has begun a stage and is interfered with, and its status."""
    command = [PICDEX, "index", rows, "--encoder", "none", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        assert f"{stage}...\n" in run.stderr
        children = interfere(run) or []
        said = [line for line in run.stderr if not line.endswith("...\n")]
    assert not psutil.wait_procs(children, timeout=10)[1] or all(each.status() == "zombie" for each in children)
    assert not Path("picdex-store").exists()
    return said, run.returncode


def test_a_dead_scheduler_is_one_line(rows, tmp_path):
    with dask_cluster(tmp_path) as (address, scheduler):
        said, status = last_words(rows, "reading", lambda _: scheduler.kill(), "--scheduler", address)
    assert status == 1 and len(said) == 1 and "has gone away" in said[0], said


@pytest.mark.parametrize("stage", ["starting workers", "fitting words"])
def test_ctrl_c_with_workers_is_one_line(stage, rows):
    def press(run):
        while len(children := psutil.Process(run.pid).children()) < 2:
            time.sleep(0.05)
        time.sleep(0.3)
        os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        return children

    said, status = last_words(rows, stage, press, "--workers", "1")
    assert status == 130 and len(said) == 1 and "interrupted" in said[0], said
