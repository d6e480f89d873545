"""Stores, search servers and marks for every test.

PICDEX_TEST_URL names a server to use (plain HTTP, no login). Without it, OpenSearch is installed once into the folder
PICDEX_TEST_OPENSEARCH, by default a temporary one, and started for the session.
"""

import os
import uuid
from contextlib import closing, contextmanager

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.made_up import EXAMPLES, picdex
from tests.servers.opensearch import NoServer, OwnServer, Server
from tests.servers.proxy import Proxy

STORES = ["embedded", "server"]
# A fixture that is parametrised with one of these asks for the server only once it runs.
ON_A_SERVER = ("server", "elasticsearch client", "opensearch client")
MOST_PROCESSES = 4  # each may start an OpenSearch and Dask workers of its own

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
# Hypothesis also draws literals from whichever of our modules are imported, so a seed alone gives other examples after
# an unrelated edit or with another selection of tests. It has no setting for that.
providers._get_local_constants = lambda: providers._local_constants


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """Runs files in parallel unless paths or -n are given: for a few tests, starting processes costs too much."""
    unasked = getattr(config.option, "numprocesses", 0) is None and not hasattr(config, "workerinput")
    if unasked and config.args_source is config.ArgsSource.TESTPATHS:
        config.option.numprocesses, config.option.maxprocesses = "auto", MOST_PROCESSES
        config.option.dist = "loadfile"
    return (yield)


def pytest_itemcollected(item):
    """Derives the marks. A test that starts Dask workers without the fixture `client` marks itself."""
    fixtures = set(item.fixturenames)
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if fixtures & {"server", "own_server"} or any(isinstance(each, str) and each in ON_A_SERVER for each in parameters):
        item.add_marker("server")
    uses_dask = getattr(getattr(item.module, "Client", None), "__module__", "").startswith("distributed")
    if ("client" in fixtures and uses_dask) or item.name.startswith("test_a_killed_"):
        item.add_marker("cluster")
    if "browser" in fixtures:
        item.add_marker("browser")


@pytest.fixture(autouse=True)
def _no_server_without_the_mark(request):
    yield
    assert "server" not in request.fixturenames or request.node.get_closest_marker("server"), "mark this test `server`"


@pytest.fixture(scope="session", autouse=True)
def _without_the_users_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in (
            "STORE",
            "ENCODER",
            "TOKEN",
            "API_KEY",
            "USER",
            "PASSWORD",
            "CA_CERT",
            "CA_FINGERPRINT",
            "CLOUD_ID",
        ):
            patch.delenv(f"PICDEX_{name}", raising=False)
        patch.setenv("PICDEX_PIXELS", "0")  # the tests of pixels ask for them
        yield


@pytest.fixture(scope="session")
def sample_site(tmp_path_factory):
    """The store of examples/gallery with default settings. Tests only read it."""
    folder = tmp_path_factory.mktemp("sample-site")
    picdex("index", EXAMPLES / "gallery", "--scratch", folder / "scratch", cwd=folder)
    return folder / "picdex-store"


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
