import pytest

from indexer.runtime import spill


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Small partitions, so that small inputs take many tasks; and a scratch folder that tests can look into."""
    folder = tmp_path / "scratch"
    monkeypatch.setattr(spill, "PARTITION_ITEMS", 100)
    monkeypatch.setattr("indexer.runtime.scratch._default_root", lambda: str(folder))
    return folder


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"
