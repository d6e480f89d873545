"""Personal views as saved queries: the same filing as in the documents, with no image rewritten and no lock."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from indexer.library import Execution, Library
from search_api.collection import Collection
from search_api.query import UNFILED, NotFound, Query
from search_api.search import saved_queries
from search_api.stores.address import open_store
from taxonomy import edits
from taxonomy.history import undo
from taxonomy.io.files import read_tree
from taxonomy.recipe import Terms, terms_recipe
from taxonomy.revising import revise
from tests.made_up import collection, exported, found, index, jsonl, picdex, records

TREE = """Animals > Dogs\nAnimals > Cats & Lions\nAnimals > Jaguar\nCars > Jaguar\nTransport > Boats\nMaterials > Wood
Places > New York\nPlaces > 北京\nRed roses\nChess"""
PHRASES = [
    "a jaguar",
    "a car",
    "a hot dog",
    "a poodle",
    "a lion",
    "a cat",
    "New York",
    "a new boat",
    "York",
    "北京的夜",
    "red",
    "roses",
    "a horse",
]


def rows(count, seed=0):
    chance = random.Random(seed)
    made = [{"id": f"m{number}", "caption": " with ".join(chance.sample(PHRASES, 2))} for number in range(count)]
    return [
        *made,
        {"id": "painter", "caption": "A quiet street", "credit": "Christopher Wood, New York"},
        {"id": "plank", "caption": "A plank of wood", "credit": "Christopher Wood"},
    ]


@pytest.fixture
def library(store_address, tmp_path):
    index(store_address, jsonl(tmp_path / "rows.jsonl", [*records(60), *rows(90)]))
    return Library(store_address, Execution(workers=0))


def id_of(view, name):
    return next(found.id for found in view.walk(hidden=True) if found.name == name)


def edit(library, name, change, *classes, **options):
    library.edit_view(name, lambda view: change(view, *(id_of(view, each) for each in classes), **options))


def answers(store, view):
    """What a reader can ask of a view, without its name."""
    asked = collection(store)
    told = [exported(store, view), asked.tree(view).children, asked.category(view, covers=0).children]
    for category in ("", UNFILED, *(each.id for each in asked.view(view).walk())):
        for words in ("", "dog"):
            reply = asked.search(Query(q=words, view=view, category=category, page_size=200))
            images = {image.id: (image.categories, image.filed_because) for image in reply.results}
            told.append((category, words, reply.result_count, reply.unfiled_count, reply.categories, images))
    return told


def test_a_saved_query_answers_as_a_view_in_the_documents_does(library, store_address, monkeypatch):
    library.create_views({"saved": read_tree(TREE.encode())})
    monkeypatch.setattr(saved_queries, "MAX_VIEW_CLAUSES", 0)
    library.create_views({"filed": read_tree(TREE.encode())})
    assert set(library.store.manifest().views) == {"default", "filed"}
    assert answers(store_address, "saved") == answers(store_address, "filed")
    lines = exported(store_address, "saved")
    assert (lines["painter"]["categories"], lines["plank"]["categories"]) == ([], [["Materials", "Wood"]])
    assert [each.name for each in collection(store_address).tree("saved").children if not each.count] == ["Chess"]

    for name in ("saved", "filed"):
        edit(library, name, edits.merge, "Boats", "Wood")
        edit(library, name, edits.move, "Red roses", "Places")
        monkeypatch.setattr(saved_queries, "MAX_VIEW_CLAUSES", 750 * (name == "saved"))
        edit(library, name, edits.hide, "Dogs")
        monkeypatch.setattr(saved_queries, "MAX_VIEW_CLAUSES", 0)
    assert set(library.store.manifest().views) == {"default", "filed"}
    assert answers(store_address, "saved") == answers(store_address, "filed")


def test_views_change_while_another_run_has_the_lock_and_rewrite_nothing(library, store_address):
    before, reader = library.store.manifest(), collection(store_address)
    with open_store(store_address).lock():
        library.create_views({"mine": terms_recipe(["boat", "pizza"])})
        library.edit_view("mine", lambda view: edits.rename(view, id_of(view, "Boat"), "Ships"))
        assert {each.name for each in reader.tree("mine").children} == {"Ships", "Pizza"}
        library.edit_view("mine", partial(revise, recipe=terms_recipe(["boat", "pizza", "guitar"])))
        assert reader.search(Query(q="guitar", view="mine")).unfiled_count == 0
        library.edit_view("mine", undo)
        assert reader.search(Query(q="guitar", view="mine")).categories == []
        library.delete_view("mine")
    with pytest.raises(NotFound):
        reader.tree("mine")
    assert library.store.manifest() == before and not list(library.store.blob_names("view-"))


def test_edits_at_the_same_time_are_all_kept(library, store_address):
    names = ["Dogs", "Boats", "Wood", "Chess", "Places", "Cars"]
    library.create_views({"mine": read_tree(TREE.encode())})

    def rename(name):
        Library(store_address).edit_view("mine", lambda view: edits.rename(view, id_of(view, name), f"My {name}"))

    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(rename, names))
    view = collection(store_address).view("mine")
    assert {f"My {name}" for name in names} <= {found.name for found in view.walk()}
    assert len(view.history) == len(names) and len(list(library.store.blob_names("view-"))) == 1


def test_new_images_are_in_a_view_at_once_and_a_refit_places_a_waiting_term(library, store_address, tmp_path):
    library.create_views({"mine": terms_recipe(["boat", "zorbling"])})
    assert collection(store_address).view("mine").unplaced == ["zorbling"]
    index(store_address, jsonl(tmp_path / "more.jsonl", records(6, 900, "zorbling boat")), refit=False)
    new = found(store_address, "zorbling")
    assert len(new) == 6 and all(exported(store_address, "mine")[id]["categories"] == [["Boat"]] for id in new)
    library.rebuild()
    assert all(["Zorbling"] in exported(store_address, "mine")[id]["categories"] for id in new)


def test_a_view_that_outgrows_its_query_moves_to_the_documents_and_back(library, store_address):
    few = {"boat": 1, "pizza": 1}
    many = few | {
        f"pizza {first} {second}": 1 for first in ["oven", "basil", "olive", "cheese"] for second in range(40)
    }
    library.create_views({"mine": Terms(few, private=True)})
    visitor, link = Collection(library.store).for_visitors(), collection(store_address).access("mine").link
    for terms, in_documents in ((many, True), (few, False)):
        library.edit_view("mine", partial(revise, recipe=Terms(terms)))
        assert ("mine" in library.store.manifest().views) == in_documents
        assert visitor.search(Query(q="boat", view=link, exact=True)).unfiled_count == 0
        assert (visitor.view_names(), collection(store_address).view_names()) == (["default"], ["default", "mine"])


def test_a_copy_has_the_views_of_its_source_and_none_of_those_that_it_replaced(library, store_address, tmp_path):
    library.create_views({"mine": Terms({"boat": 1}, private=True)})
    index(copy := str(tmp_path / "copy"), jsonl(tmp_path / "few.jsonl", records(20)))
    Library(copy).create_views({"old": terms_recipe(["dog"])})
    Library(copy).rebuild(source=library.store, replace=True)
    assert collection(copy).views()[1:] == collection(store_address).views()[1:]


def test_explain_says_why_an_image_is_in_its_class(library, store_address):
    library.create_views({"mine": read_tree(TREE.encode())})
    said = [picdex("explain", id, "--view", "mine", "--store", store_address).stdout for id in ("plank", "painter")]
    assert "In Materials > Wood: Its text names “Wood”." in said[0] and "Unfiled: nothing shows surely" in said[1]


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"\0" * 20)])
def test_a_lost_list_of_views_is_found_and_made_again(tmp_path, harm):
    index(store := tmp_path / "store", jsonl(tmp_path / "rows.jsonl", records(60)))
    Library(str(store)).create_views({"mine": Terms({"boat": 1}, private=True)})
    before = collection(store).views()[1:]
    harm(store / "views.txt")
    checked = picdex("status", "--check", "--store", store, check=False)
    assert checked.returncode == 1 and "list of personal views" in checked.stdout + checked.stderr
    picdex("rebuild", "--store", store)
    assert collection(store).views()[1:] == before
