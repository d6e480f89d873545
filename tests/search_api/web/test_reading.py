import html
import io
import re

import pytest
from PIL import Image

from search_api.collection import Collection
from search_api.schema.ids import public_id
from search_api.web.addresses import segment
from taxonomy.recipe import tree_recipe
from tests.search_api.web.samples import AWKWARD_IDS
from tests.search_api.web.serving import AUTHORIZED, build, class_ids, served


def search(client, **parameters):
    reply = client.get("/api/images", params=parameters)
    assert reply.status_code == 200, reply.text
    return reply.json()


def ids(reply):
    return [image["id"] for image in reply["results"]]


def test_equal_scores_are_paged_without_repeats(api):
    pages = [search(api, q="lighthouse", exact=True, page_size=20, page=page) for page in (1, 2, 3)]
    assert [len(page["results"]) for page in pages] == [20, 20, 5]
    assert len({id for page in pages for id in ids(page)}) == 45
    assert (pages[0]["result_count"], pages[0]["page_count"], pages[2]["next_cursor"]) == (45, 3, None)


def test_the_cursor_reaches_all_of_a_class_that_page_numbers_do_not(tmp_path, store_address):
    titles = ["red tulip"] * 12_000 + ["steam engine"] * 50
    rows = [{"id": str(id), "title": title} for id, title in enumerate(titles)]
    library = build(tmp_path, rows, store=store_address, encoder="none")
    library.create_views({"two": tree_recipe([["tulip"], ["engine"]])})
    with served(library) as client:
        tulips = {"view": "two", "category": class_ids(client, "two")["tulip"]}
        seen, cursor = [], ""
        while cursor is not None:
            reply = search(client, **tulips, page_size=200, cursor=cursor)
            seen, cursor = seen + ids(reply), reply["next_cursor"]
        assert sorted(map(int, seen)) == list(range(12_000))

        too_deep = client.get("/api/images", params={**tulips, "page": 600})
        assert too_deep.status_code == 422
        assert too_deep.json()["parameter"] == "page"
        assert "cursor" in too_deep.json()["detail"]

        last_numbered = client.get("/", params={**tulips, "page": 166}).text
        onward = html.unescape(re.search(r'rel="next" href="([^"]+)"', last_numbered)[1])
        assert "cursor=" in onward
        assert client.get(onward).text.count("red tulip</span>") == 60


def test_a_site_includes_its_subdomains_alone(api):
    assert set(ids(search(api, site="art.example"))) == {"art.example", "www.art.example"}


@pytest.mark.parametrize(
    "q", ['"unclosed', "a:b AND (", "*", "-", '""', "\0", "\\", "x" * 5000, "猫 " * 2500], ids=lambda q: repr(q[:12])
)
@pytest.mark.parametrize("path", ["/api/images", "/", "/api/completions"])
def test_stray_syntax_gives_results_or_a_clear_refusal(api, path, q):
    reply = api.get(path, params={"q": q})
    assert reply.status_code == (422 if len(q) >= 5000 or q == "\0" else 200)
    assert reply.status_code == 200 or ("Please change it: " if path == "/" else "q: ") in reply.text


def test_private_columns_and_local_paths_are_in_no_reply_or_page(api, api_library):
    exported = {line["id"]: line for line in Collection(api_library.store).export()}
    assert exported["vase"]["valuation"] == "umpteen guineas"
    assert "private-folder" in exported["dog-0"]["image_url"]

    paths = ["/", "/all", "/?q=vase", "/?q=dog", "/my", "/api/images?page_size=200", "/api/views/default/categories"]
    for id in ("vase", "dog-0"):
        paths += [
            f"/images/{id}",
            f"/images/{id}/cut",
            *(f"/api/images/{id}{part}" for part in ("", "/related", "/explanation")),
        ]
    for path in paths:
        reply = api.get(path)
        assert reply.status_code == 200, path
        assert not re.search("valuation|umpteen|private-folder|file:/", reply.text), path
    assert search(api, q="umpteen")["result_count"] == 0
    assert api.get("/api/completions?q=umpt").json()["keywords"] == []

    assert api.get("/api/images/vase").json()["extra"] == {"medium": "porcelain"}
    assert "porcelain" in api.get("/images/vase").text


def test_search_and_browsing_combine(api):
    classes = class_ids(api, "shelves")
    animals = search(api, view="shelves", category=classes["Animals"], q="striped", exact=True)
    assert {"dog-7", "cat-7"} <= set(ids(animals))
    assert "car-7" not in ids(animals)
    for child in animals["categories"]:
        assert (
            search(api, view="shelves", category=child["id"], q="striped", exact=True)["result_count"] == child["count"]
        )
    assert {child["name"] for child in animals["categories"]} == {"Dog", "Cat"}


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        ({"orientation": "portrait"}, {1, 5}),
        ({"min_width": 70}, {3, 7}),
        ({"date_from": "2002", "date_to": "2003-05"}, {2, 3}),
        ({"file_type": "png", "size": "small", "site": ""}, set(range(8))),
        ({"file_type": "jpg"}, set()),
    ],
)
def test_filters(api, filters, numbers):
    assert set(ids(search(api, q="violin", exact=True, **filters))) == {f"violin-{number}" for number in numbers}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("page", "0"),
        ("page", "two"),
        ("page", "9" * 40),
        ("page_size", "201"),
        ("exact", "perhaps"),
        ("orientation", "round"),
        ("date_from", "May"),
        ("min_width", "-1"),
        ("cursor", "nonsense"),
        ("catgory", "x"),
    ],
)
def test_a_bad_parameter_is_named(api, name, value):
    reply = api.get("/api/images", params={name: value})
    assert (reply.status_code, reply.json()["parameter"]) == (422, name)
    assert reply.json()["detail"].startswith(f"{name}: ")


@pytest.mark.parametrize(
    "path",
    [
        "/api/images/absent",
        "/api/images/absent/explanation",
        "/api/images/vase/thumbnail",
        "/api/images?view=absent",
        "/api/images?category=absent",
        "/api/views/default/categories/absent",
        "/api/jobs/absent",
        "/api/absent",
    ],
)
def test_what_is_absent_is_a_404(api, path):
    reply = api.get(path)
    assert reply.status_code == 404
    assert isinstance(reply.json()["detail"], str)


@pytest.mark.parametrize("id", AWKWARD_IDS)
def test_any_id_works_in_an_address(api, id):
    assert api.get(f"/api/images/{segment(id)}").json()["id"] == public_id(id)
    assert api.get(f"/api/images/{segment(public_id(id))}").json()["id"] == public_id(id)
    assert isinstance(api.get(f"/api/images/{segment(id)}/related").json(), list)
    assert f"Walrus {AWKWARD_IDS.index(id)}</h1>" in api.get(f"/images/{segment(id)}").text


def test_slashes_in_an_id_may_stay_unescaped(api):
    assert api.get("/api/images/a/b.jpg").json()["id"] == public_id("a/b.jpg")


def test_a_thumbnail_is_served_and_revalidated(api):
    reply = api.get("/api/images/dog-0/thumbnail")
    assert reply.headers["content-type"] == "image/webp"
    assert Image.open(io.BytesIO(reply.content)).size == (60, 40)
    assert api.get(reply.url, headers={"If-None-Match": reply.headers["etag"]}).status_code == 304


def test_a_class_has_its_breadcrumb_and_a_slash_in_a_name_is_harmless(api):
    category = api.get(f"/api/views/shelves/categories/{class_ids(api, 'shelves')['AC/DC']}").json()
    assert [step["name"] for step in category["breadcrumb"]] == ["Music", "AC/DC"]
    assert api.get("/", params={"view": "shelves", "category": category["id"]}).status_code == 200


def test_completion_and_correction(api):
    found = api.get("/api/completions", params={"q": "gui", "view": "shelves"}).json()
    assert "guitar" in found["keywords"]
    assert [match["path"] for match in found["categories"]] == [["Music", "Guitar"]]
    assert search(api, q="trumpat")["did_you_mean"] == "trumpet"


def test_a_collection_of_one_wordless_image_has_every_page(tmp_path):
    with served(build(tmp_path, [{"id": "only"}], encoder="none")) as client:
        for path in ("/", "/all", "/?category=unfiled"):
            assert 'href="/images/only"' in client.get(path).text, path
        assert "Untitled</h1>" in client.get("/images/only").text
        assert "no words" in client.get("/images/only/cut").text
        assert "no classes" in client.get("/my?edit=default", headers=AUTHORIZED).text
