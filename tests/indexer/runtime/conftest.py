import pytest

from indexer import fetching


@pytest.fixture(autouse=True)
def _own_scratch_and_little_patience(tmp_path, monkeypatch):
    monkeypatch.setenv("PICDEX_SCRATCH", str(tmp_path / "scratch"))
    monkeypatch.setattr(fetching, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(fetching, "PATIENCE_SECONDS", 0.3)


@pytest.fixture(scope="module")
def s3_server():
    from tests.servers.s3 import running_s3

    with running_s3() as s3:
        yield s3


@pytest.fixture
def s3(s3_server):
    yield s3_server
    s3_server.faults.clear()
