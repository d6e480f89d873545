"""Stores and search servers for every test.

PICDEX_TEST_URL names a server to use (plain HTTP, no login). Without it, OpenSearch is installed once into the folder
PICDEX_TEST_OPENSEARCH, by default a temporary one, and started for the session.
"""

import os
import uuid
from contextlib import closing, contextmanager

import pytest

from tests.servers.opensearch import NoServer, OwnServer, Server
from tests.servers.proxy import Proxy

STORES = ["embedded", "server"]


@pytest.fixture(scope="session", autouse=True)
def _without_the_users_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("STORE", "ENCODER", "TOKEN", "API_KEY", "USER", "PASSWORD", "CA_CERT", "CLOUD_ID"):
            patch.delenv(f"PICDEX_{name}", raising=False)
        yield


@pytest.fixture(scope="session")
def own_server():
    """A server that tests may `kill()`, `start()` and `restart()`: never the one in PICDEX_TEST_URL."""
    try:
        server = OwnServer()
    except NoServer as reason:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(reason))
    try:
        server.start()
        yield server
    finally:
        server.remove()


@pytest.fixture(scope="session")
def server(request):
    url = os.environ.get("PICDEX_TEST_URL")
    return Server(url) if url else request.getfixturevalue("own_server")


@contextmanager
def _proxy_to(server):
    with closing(Proxy(server)) as proxy:
        yield proxy
    assert not proxy.objections, "Elasticsearch would have refused a request"


@contextmanager
def _fresh_name(server):
    name = f"picdex-test-{uuid.uuid4().hex[:12]}"
    try:
        yield name
    finally:
        server.delete_indices(name)


@pytest.fixture
def proxy(server):
    with _proxy_to(server) as proxy:
        yield proxy


@pytest.fixture
def index_name(server):
    """A new name. Every index that starts with it is deleted after the test."""
    with _fresh_name(server) as name:
        yield name


@pytest.fixture
def server_address(proxy, index_name):
    """An empty store, reached through `proxy` with the official client."""
    return f"{proxy.url}/{index_name}"


@pytest.fixture
def restartable(own_server):
    """The address of an empty store on `own_server`, and the proxy that it goes through."""
    with _fresh_name(own_server) as name, _proxy_to(own_server) as proxy:
        yield f"{proxy.url}/{name}", proxy


@pytest.fixture(params=STORES)
def store_address(request, tmp_path):
    """An empty store of each kind."""
    return str(tmp_path / "store") if request.param == "embedded" else request.getfixturevalue("server_address")


@pytest.fixture(scope="module", params=STORES)
def module_store_address(request, tmp_path_factory):
    """An empty store of each kind, for a module to fill once and read many times."""
    if request.param == "embedded":
        yield str(tmp_path_factory.mktemp("module") / "store")
        return
    server = request.getfixturevalue("server")
    with _fresh_name(server) as name, _proxy_to(server) as proxy:
        yield f"{proxy.url}/{name}"
