"""Runs every step of docs/enrich.md as it is printed, with this test's server and index in place of the page's."""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from indexer.library import Library
from taxonomy import edits
from taxonomy.io.files import read_tree
from tests.made_up import PICDEX, collection, picdex
from tests.search_api.web.browsing import chromium
from tests.search_api.web.serving import TOKEN, served

PAGE = (Path(__file__).parents[3] / "docs/enrich.md").read_text()
TREE = b"Animals > Dog\nAnimals > Puppy\nThings > Boat\nThings > Pizza\nThings > Guitar\nPlants > Rose"
PACKAGES = ["searchkit@4.16.0", "@searchkit/instantsearch-client@4.15.0", "instantsearch.js@4.123.1", "esbuild@0.28.2"]
QUICK = ("--encoder", "none")


def blocks(language, photos):
    for block in re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE):
        yield block.replace("http://localhost:9200", photos.proxy.url).replace("photos", photos.name)


def request_in(block):
    head, _, body = block.partition("\n\n")
    first, *headers = head.replace("TOKEN", TOKEN).splitlines()
    return first.split()[1], dict(line.split(": ") for line in headers), json.loads(body)


def with_own_view(photos):
    """Returns each class's id by its name."""
    photos.create().enrich()
    Library(str(photos.store)).create_views({"own": read_tree(TREE)})
    photos.enrich("--write", "--view", "own")
    return {each.name: each.id for each in collection(photos.store).view("own").walk()}


@contextmanager
def running(arguments):
    with subprocess.Popen([PICDEX, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("Watching") for line in process.stderr)
            yield
        finally:
            process.kill()


def is_enriched_soon(photos, id):
    deadline = time.monotonic() + 30
    while not photos.values()[id] and time.monotonic() < deadline:
        time.sleep(0.1)
    return bool(photos.values()[id])


def test_from_an_index_to_the_query_and_the_watch(photos, request, monkeypatch):
    photos.create().store = Path("picdex-store")
    monkeypatch.setenv("PICDEX_SCRATCH", "scratch")
    commands = [shlex.split(line)[1:] for block in blocks("sh", photos) for line in block.splitlines()]
    preview, write, show_query, save_template, watch, show_mapping, undo = commands
    by_template, _, annotate = map(request_in, blocks("http", photos))

    assert re.search(r"before: 0 results by BM25 +after: [1-9]", picdex(*preview, *QUICK).stdout)
    picdex(*write)
    (example,), value = map(json.loads, blocks("json", photos)), photos.values()["i0"]
    assert example.keys() == value.keys()
    assert all(example[part].keys() == value[part].keys() for part in ("names", "ids", "search"))

    ranked = photos.ranked("animals", picdex(*show_query).stdout)
    picdex(*save_template)
    request.addfinalizer(lambda: photos.server.request("DELETE", f"/_scripts/{save_template[-1]}"))
    picdex(*save_template)
    path, _, body = by_template
    for params, expected in (
        ({}, ranked[:20]),
        ({"from": 1, "size": 2}, ranked[1:3]),
        ({"q": 'animals"\\\n'}, ranked[:20]),
    ):
        hits = photos.server.request("POST", path, body | {"params": body["params"] | params})["hits"]["hits"]
        assert [hit["_id"] for hit in hits] == expected != []

    for id in ("new", "newer"):  # the second watcher starts where the first was killed
        photos.put({f"before-{id}": {"description": "a lion"}})
        with running(watch):
            photos.put({id: {"description": "a zebra"}})
            assert is_enriched_soon(photos, id) and photos.values()[f"before-{id}"]

    names = {}
    exec(*blocks("python", photos), names)
    assert "puppy" in names["value"]["keywords"] and "boat" in photos.values()["p2"]["keywords"]
    with served(Library("picdex-store")) as client:
        path, headers, body = annotate
        assert "rose" in client.post(path, headers=headers, json=body).json()["values"][0]["keywords"]

    declared = photos.definition()[photos.name]["mappings"]["properties"]["picdex"]
    photos.server.request("PUT", f"/{photos.name}-new", {"mappings": json.loads(picdex(*show_mapping).stdout)})
    (new,) = photos.server.request("GET", f"/{photos.name}-new").values()
    assert new["mappings"]["properties"]["picdex"] == declared
    picdex(*undo)
    assert not any(photos.values().values())


def test_a_link_to_a_class_outlives_a_rename_and_a_merge(photos):
    ids = with_own_view(photos)
    path, _, body = request_in(list(blocks("http", photos))[1])
    assert path == f"/{photos.name}/_search"

    def facets(id):
        reply = photos.search(body | {"query": {"term": dict.fromkeys(body["query"]["term"], id)}})
        found = {
            name: {each["key"]: each["doc_count"] for each in own["buckets"]}
            for name, own in reply["aggregations"].items()
        }
        return reply["hits"]["total"]["value"], found["children"], found["labels"]

    animals = collection(photos.store).category("own", ids["Animals"])
    total, children, labels = facets(ids["Animals"])
    assert total == animals.count and f"{ids['Dog']} Dog" in labels
    assert children == {f"{animals.id} > {child.id}": child.count for child in animals.children}

    library = Library(str(photos.store))
    library.edit_view("own", lambda view: edits.rename(view, ids["Animals"], "Pets"))
    library.edit_view("own", lambda view: edits.merge(view, ids["Puppy"], ids["Dog"]))
    photos.enrich("--write")
    assert facets(ids["Animals"])[0] == facets(ids["Puppy"])[0] == total
    assert f"{ids['Animals']} Pets" in facets(ids["Animals"])[2]
    assert {name for value in photos.values().values() for name in value["names"]["lvl0"]} == {
        "Pets",
        "Things",
        "Plants",
    }


@pytest.fixture
def browser():
    if not shutil.which("npm"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no npm on PATH")
    with chromium() as browser:
        yield browser


def test_the_hierarchical_menu_in_searchkit(photos, browser):
    ids = with_own_view(photos)
    Path("query.json").write_text(photos.enrich("--show-query").stdout)
    Path("menu.js").write_text(*blocks("js", photos))
    subprocess.run(
        ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--silent", *PACKAGES], check=True
    )
    bundling = ["node_modules/.bin/esbuild", "menu.js", "--bundle", "--format=esm"]
    script = subprocess.run(bundling, check=True, capture_output=True).stdout
    html = "".join(f'<div id="{id}"></div>' for id in ("words", "classes", "count"))
    html += '<script type="module" src="/menu.js"></script>'
    page = browser.new_page()
    # The page seems to come from the search server, which spares that the settings for other origins.
    page.route(re.compile(r"/app\b"), lambda route: route.fulfill(content_type="text/html", body=html))
    page.route("**/menu.js", lambda route: route.fulfill(content_type="text/javascript", body=script))
    page.route("**/favicon.ico", lambda route: route.abort())
    expect.set_options(timeout=20_000)

    page.goto(f"{photos.proxy.url}/app")
    page.get_by_role("link", name="Animals").click()
    page.get_by_role("link", name="Puppy").click()
    puppies = collection(photos.store).category("own", ids["Puppy"]).count
    expect(page.locator("#count")).to_contain_text(re.compile(f"^{puppies} results"))
    page.wait_for_url(re.compile(ids["Puppy"]))
    link = page.url

    Library(str(photos.store)).edit_view("own", lambda view: edits.rename(view, ids["Puppy"], "Young <dogs>"))
    photos.enrich("--write")
    photos.search({})
    page.goto(link)
    expect(page.get_by_role("link", name="Young <dogs>")).to_contain_text(str(puppies))
    expect(page.locator("#count")).to_contain_text(re.compile(f"^{puppies} results"))

    page.goto(f"{photos.proxy.url}/app")
    page.get_by_role("searchbox").fill("animals")
    expect(page.locator("#count")).to_contain_text(re.compile(f"^{len(photos.ranked('animals'))} results"))
