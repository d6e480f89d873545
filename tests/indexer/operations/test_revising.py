"""Edits that change what fills a view, and undoing edits, before and after a refit."""

from functools import partial

import pytest

from indexer.library import Library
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
