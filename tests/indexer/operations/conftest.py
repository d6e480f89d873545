import pytest

from tests.made_up import picdex


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PICDEX_SCRATCH", str(tmp_path / "scratch"))
    monkeypatch.setenv("PICDEX_ENCODER", "none")


@pytest.fixture
def store(store_address, monkeypatch):
    """An empty store of each kind, which commands use."""
    monkeypatch.setenv("PICDEX_STORE", store_address)
    return store_address


@pytest.fixture
def refused():
    """Runs a command that must fail, and gives its last line."""

    def run(*arguments):
        done = picdex(*arguments, check=False)
        assert done.returncode == 1, done.stderr
        return done.stderr.splitlines()[-1]

    return run
