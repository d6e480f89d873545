import tarfile

import pytest

from tests.compatibility import dumps
from tests.compatibility.dumps import FORMAT_1
from tests.compatibility.stores import OldStore


def restored(kind, server, proxy, index_name):
    dumps.restore(FORMAT_1 / f"{kind}.json.gz", server, index_name, proxy.url)
    said = dumps.read(FORMAT_1 / f"{kind}.answers.json.gz", index_name, proxy.url)
    return OldStore(f"{proxy.url}/{index_name}", said)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PICDEX_SCRATCH", str(tmp_path / "scratch"))


@pytest.fixture(params=["embedded", "server"])
def old(request, tmp_path):
    if request.param == "server":
        return restored("server", *map(request.getfixturevalue, ("server", "proxy", "index_name")))
    with tarfile.open(FORMAT_1 / "embedded.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return OldStore(str(tmp_path / "store"), dumps.read(FORMAT_1 / "embedded.answers.json.gz"))


@pytest.fixture
def enriched(server, proxy, index_name):
    """The store of the user's index `{index_name}-photos`, which is restored with it."""
    return restored("enriched", server, proxy, index_name)
