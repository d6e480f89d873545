import pytest
from playwright.sync_api import expect

from taxonomy.recipe import tree_recipe
from tests.search_api.web.browsing import chromium
from tests.search_api.web.samples import special_records
from tests.search_api.web.serving import TREE, build, served, themed_records


@pytest.fixture(scope="session")
def api_library(tmp_path_factory):
    """Names hosts that do not exist, so no browser may load it."""
    folder = tmp_path_factory.mktemp("private-folder")
    library = build(folder, [*themed_records(folder), *special_records()], public=("medium",))
    library.create_views({"shelves": tree_recipe(line.split(" > ") for line in TREE)})
    return library


@pytest.fixture(scope="session")
def api(api_library):
    with served(api_library) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=20_000)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def website(library):
    """A server of the module's own `library`."""
    with served(library) as client:
        yield client
