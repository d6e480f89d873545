"""Edits that change what fills a view, and undoing edits, before and after a refit."""

from functools import partial

import pytest

from annotator.errors import PicdexError
from annotator.settings import DEFAULT_ENCODER
from indexer.library import Library
from indexer.options import Choices
from taxonomy import edits
from taxonomy.history import undo
from taxonomy.recipe import terms_recipe, tree_recipe
from taxonomy.revising import revise
from tests.made_up import collection, exported, index, jsonl, records

RECIPES = {"terms": terms_recipe, "tree": lambda names: tree_recipe([name] for name in names)}


@pytest.mark.parametrize("kind", RECIPES)
def test_a_view_is_revised_and_every_edit_is_undone(store_address, tmp_path, kind):
    def members():
        found = {}
        for id, line in exported(store_address, "mine").items():
            for path in line["categories"]:
                found.setdefault(path[-1], set()).add(id)
        return found

    def id_of(name):
        return next(each.id for each in collection(store_address).view("mine").walk() if each.name == name)

    index(store_address, jsonl(tmp_path / "rows.jsonl", records(60)))
    library = Library(store_address)
    edit = partial(library.edit_view, "mine")
    library.create_views({"mine": RECIPES[kind](["Dog", "Boat", "Pizza"])})
    first, dog, boat = members(), id_of("Dog"), id_of("Boat")

    edit(lambda view: edits.rename(view, dog, "Friends"))
    edit(lambda view: revise(view, RECIPES[kind](["Dog" if kind == "terms" else "Friends", "Boat", "Guitar"])))
    revised = members()
    assert revised.keys() == {"Friends", "Boat", "Guitar"} and id_of("Friends") == dog
    assert {int(id[1:]) % 6 for id in revised["Guitar"]} == {5} and revised["Friends"] & first["Dog"]

    edit(lambda view: edits.merge(view, boat, dog))
    library.rebuild()
    assert "Boat" not in members()
    edit(undo)
    assert members() == revised
    edit(undo)
    edit(undo)
    assert members() == first and not collection(store_address).view("mine").history


@pytest.mark.parametrize("encoder", ["none", DEFAULT_ENCODER])
def test_a_merge_in_the_default_view_is_undone_after_a_refit(tmp_path, encoder):
    def places():
        return {id: line["categories"] for id, line in exported(store).items()}

    store = tmp_path / "store"
    index(store, jsonl(tmp_path / "rows.jsonl", records(60)), choices=Choices(encoder=encoder))
    library, first = Library(str(store)), places()
    dog, boat = (collection(store).image(id).category_ids[0][-1] for id in ("i0", "i1"))
    library.edit_view("default", lambda view: edits.merge(view, dog, boat))
    library.rebuild()
    assert collection(store).image("i0").category_ids[0][-1] == boat

    library.edit_view("default", undo)
    assert collection(store).image("i0").category_ids[0][-1] == dog
    assert places() == first


def test_the_default_view_does_not_remember_a_class_of_withdrawn_images(tmp_path):
    store, rows = tmp_path / "store", records(60)
    index(store, jsonl(tmp_path / "rows.jsonl", rows))
    library, boat = Library(str(store)), collection(store).image("i1").category_ids[0][-1]
    library.edit_view("default", lambda view: edits.rename(view, boat, "Afloat"))
    library.delete([row["id"] for row in rows[::6]])
    library.rebuild()
    with pytest.raises(PicdexError, match="no edit to undo"):
        library.edit_view("default", undo)
