"""What a visitor cannot see: private views, hidden classes, and the words of withdrawn images."""

import pytest
from msgspec import structs

from indexer.library import Execution, Library
from search_api.collection import Collection
from taxonomy import edits
from taxonomy.recipe import terms_recipe, tree_recipe
from tests.made_up import collection, found, index, jsonl, picdex, records
from tests.search_api.web.serving import AUTHORIZED, all_a_visitor_sees, class_ids, finished, served

LOG = "user,query\nann@example.org,dog\nann@example.org,divorce lawyer\nbob@example.org,boat\nbob@example.org,pizza\n"
PERSON = [
    {"id": f"p{number}", "caption": f"Zelda Quarrington with a {thing}", "tags": ["Zelda Quarrington"]}
    for number, thing in enumerate(["trophy", "medal", "trophy", "racket"] * 3)
]


@pytest.fixture
def library(store_address, tmp_path):
    index(store_address, jsonl(tmp_path / "rows.jsonl", [*records(60), *PERSON]))
    return Library(store_address, Execution(workers=0))


@pytest.fixture
def run(library, store_address, tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    return lambda *arguments, **options: picdex(*arguments, "--store", store_address, cwd=tmp_path, **options)


def names(client, **options):
    return {view["name"] for view in client.get("/api/views", **options).json()}


def test_views_from_a_log_are_private_until_published(library, run):
    run("view", "create", "log", "--terms", "log.csv", "--each-user")
    run("view", "create", "hers", "--terms", "log.csv", "--for-user", "ann@example.org")
    run("view", "create", "all", "--terms", "log.csv")
    private = {"log-ann@example.org", "log-bob@example.org", "hers", "all"}
    with served(library) as client:
        seen = all_a_visitor_sees(client, typed=["div", "ann"])
        assert "@example" not in seen and "%40example" not in seen and "divorce" not in seen
        for route in ("/api/views/{}", "/api/images?view={}", "/images/i0?view={}", "/my?edit={}", "/?view={}"):
            there, absent = client.get(route.format("hers")), client.get(route.format("none"))
            assert (there.status_code, there.text.replace("'hers'", "'none'").replace(";hers&", ";none&")) == (
                absent.status_code,
                absent.text,
            )
        assert names(client, headers=AUTHORIZED) == {"default", *private}
        assert client.get("/?view=hers", headers=AUTHORIZED).status_code == 200
        assert client.get("/?view=hers").status_code == 404, "the owner's page is not cached for others"

        run("view", "publish", "all")
        run("rebuild")
        assert names(client) == {"default", "all"}


def test_a_private_view_opens_by_its_link_and_is_edited_by_its_key(library, run):
    run("view", "create", "log", "--terms", "log.csv", "--each-user")
    ann, bob = (Collection(library.store).access(f"log-{user}@example.org") for user in ("ann", "bob"))
    with served(library) as client:
        seen = all_a_visitor_sees(client, [ann.link], ["dog"])
        assert "@example" not in seen and "%40example" not in seen and ann.key not in seen and bob.link not in seen

        def send(key, method, path="", view=ann.link, **body):
            return client.request(
                method, f"/api/views/{view}{path}", headers={"Authorization": f"Bearer {key}"}, json=body
            )

        dog = f"/categories/{class_ids(client, ann.link)['Dog']}"
        for wrong in (bob.key, ann.link):
            assert send(wrong, "PATCH", dog, action="hide").status_code == send(wrong, "DELETE").status_code == 401
        assert send(ann.key, "DELETE", view="log-ann@example.org").status_code == 401
        assert send(ann.key, "PATCH", private=False).status_code == 403
        assert finished(client, send(ann.key, "PATCH", dog, action="rename", name="Hounds"))["state"] == "done"
        run("rebuild")
        assert "Hounds" in class_ids(client, ann.link)
        run("view", "create", "log", "--terms", "log.csv", "--each-user", "--replace", "--yes")
        assert "Dog" in class_ids(client, ann.link)

        assert ann.link not in run("view", "share", "log-ann@example.org", "--new-link").stdout
        assert client.get(f"/api/views/{ann.link}").status_code == 404
        assert finished(client, send(bob.key, "DELETE", view=bob.link))["state"] == "done"
        assert names(client, headers=AUTHORIZED) == {"default", "log-ann@example.org"}


@pytest.mark.parametrize("store_address", ["embedded"], indirect=True)
def test_what_counts_as_a_log_and_what_keeps_a_view_private(library, run, tmp_path):
    files = {"column": "Search term\ndog\nboat\n", "repeats": "dog\nboat\nDog\n", "interests": "dog\nboat\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        run("view", "create", name, "--terms", name)
    run("view", "create", "asked", "--terms", "log.csv", "--public")
    run("view", "create", "column", "--terms", "interests", "--replace")
    (tmp_path / "view.toml").write_text(run("view", "export", "repeats").stdout)
    run("view", "import", "copy", "view.toml")
    assert "home page" in run("view", "create", "default", "--terms", "log.csv", "--replace", check=False).stderr
    assert set(Collection(library.store).for_visitors().view_names()) == {"default", "interests", "asked"}


def test_a_hidden_class_and_its_terms_are_on_no_page(library):
    terms = terms_recipe(["dog", "boat", "pizza", "xyzzy guitar", "xyzzy violin", "plugh"])
    library.create_views({"terms": terms, "tree": tree_recipe([("Dog",), ("Secret plans", "Xyzzy pizza")])})
    with served(library) as client:
        assert "xyzzy" in all_a_visitor_sees(client, ["terms"])
        for each in Collection(library.store).view("terms").walk():
            if any("xyzzy" in term for term in each.terms):
                library.edit_view("terms", lambda view, id=each.id: edits.hide(view, id))
        hidden = class_ids(client, "tree")["Secret plans"]
        library.edit_view("tree", lambda view: edits.hide(view, hidden))

        seen = all_a_visitor_sees(client, ["terms", "tree"], ["xyz", "secr", "pizza"])
        assert [word for word in ("xyzzy", "secret plans", "plugh", hidden) if word in seen] == []
        assert "Secret plans" in client.get("/my?edit=tree", headers=AUTHORIZED).text


@pytest.mark.parametrize("way", ["block", "delete", "rewrite"])
def test_a_withdrawn_person_is_in_no_reply(library, store_address, tmp_path, way):
    tree = tree_recipe([("People", "Zelda Quarrington"), ("Dog",)])
    library.create_views({"tree": tree, "terms": terms_recipe(["zelda quarrington", "dog", "boat"])})
    views, typed, ids = (
        ["default", "tree", "terms"],
        ["zel", "quarr", "quarringten", "trophy"],
        [row["id"] for row in PERSON],
    )
    with served(library) as client:
        assert "quarrington" in client.get("/api/views/default").text.casefold()
        assert "Quarrington" in client.get("/").text
        if way == "rewrite":
            rows = [{"id": id, "caption": "A winner with a trophy", "tags": []} for id in ids]
            index(store_address, jsonl(tmp_path / "rows.jsonl", [*records(60), *rows]), refit=False)
        else:
            getattr(library, way)(ids)
        for _ in ("at once", "after a refit"):
            seen = all_a_visitor_sees(client, views, typed)
            assert "zelda" not in seen and "quarrington" not in seen
            assert "Dog" in class_ids(client, "tree")
            assert "quarrington" not in str(collection(store_address).tree()).casefold()
            library.rebuild()
        assert "Zelda" in str(collection(store_address).tree("tree")), "the owner's own words"


@pytest.mark.parametrize("store_address", ["embedded"], indirect=True)
def test_a_name_that_no_fit_noted_stays_withdrawn_after_a_refit(library):
    """As in a view of format 1, or after a rename."""
    library.create_views({"tree": tree_recipe([("Zelda Quarrington",), ("Dog",)])})
    library.edit_view("tree", lambda view: structs.replace(view, attested=[]))
    library.delete([row["id"] for row in PERSON])
    library.rebuild()
    seen = str(Collection(library.store).for_visitors().tree("tree"))
    assert "Dog" in seen and "Zelda" not in seen


def test_a_withdrawn_common_word_is_neither_suggested_nor_a_correction(store_address, tmp_path):
    word = "automobile"
    cars = [{"id": f"c{number}", "caption": f"a red {word if number < 3 else 'car'}"} for number in range(9)]
    index(store_address, jsonl(tmp_path / "rows.jsonl", [*records(300), *cars]))
    library = Library(store_address, Execution(workers=0))
    library.create_views({"mine": terms_recipe([word, "boat"])})
    with served(library) as client:
        assert client.get("/api/images/c5?view=mine").json()["suggested"][0]["term"] == word
        library.delete(sorted(found(store_address, word)))
        image = client.get("/api/images/c5?view=mine").json()
        assert (image["suggested"], image["filed_because"]) == ([], ["Its text implies what the class is for."])
        assert word not in all_a_visitor_sees(client, typed=[word[:3], f"{word[:-1]}x"])
