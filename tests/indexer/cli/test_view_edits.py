"""Edits to a pasted tree change its classes, and never what fills them."""

import pytest

from tests.made_up import exported, jsonl, records

TREE = "Animals > Dogs\nTransport > Cars\nTransport > Boats\nFood > Pizza\n"
MORE = [
    {"id": f"{name}{number}", "caption": f"{caption} {place}"}
    for name, caption in (("car", "A red car"), ("friends", "Best friends shake hands"))
    for number, place in enumerate(["in a street", "at a garage", "in town", "on a road", "at night"])
]


def members(store, view):
    found = {}
    for id, line in exported(store, view).items():
        for path in line["categories"]:
            found.setdefault(path[-1], set()).add(id)
    return found


@pytest.mark.parametrize(
    ("store_address", "encoder"),
    [("embedded", ()), ("embedded", ("--encoder", "none")), ("server", ("--encoder", "none"))],
    indirect=["store_address"],
)
def test_renamed_and_merged_classes_keep_their_pictures(run, store_address, encoder, tmp_path):
    def picdex(*arguments):
        return run(*arguments, "--store", store_address).stdout

    (tmp_path / "tree.txt").write_text(TREE)
    picdex("index", jsonl(tmp_path / "rows.jsonl", [*records(60), *MORE]), *encoder)
    picdex("view", "create", "mine", "--tree", "tree.txt")
    before = members(store_address, "mine")
    assert "i0" in before["Dogs"] and "i7" in before["Boats"] and "car0" in before["Cars"]
    picdex("view", "rename", "mine", "Dogs", "Best friends")
    picdex("view", "merge", "mine", "Boats", "Cars")
    edited = members(store_address, "mine")
    assert (edited["Best friends"], edited["Cars"]) == (before["Dogs"], before["Cars"] | before["Boats"])

    file = picdex("view", "export", "mine")
    (tmp_path / "view.toml").write_text(file.replace('path = ["Food", "Pizza"]', 'path = ["Food", "Friday"]'))
    picdex("view", "import", "copy", "view.toml")
    picdex("rebuild")
    assert members(store_address, "mine") == edited
    edited["Friday"] = edited.pop("Pizza")
    assert members(store_address, "copy") == edited


@pytest.fixture
def view(run, tmp_path):
    """Runs `picdex view` on a small collection."""
    run("index", jsonl(tmp_path / "rows.jsonl", records(60)), "--encoder", "none", "--store", "store")
    (tmp_path / "tree").write_text("Dog\nOut > Boat\nOut > Pizza\n")
    (tmp_path / "terms").write_text("dog\nboat\npizza\n")
    return lambda *arguments, **options: run("view", *arguments, "--store", "store", **options)


def test_edits_are_not_lost_unasked(view):
    view("create", "mine", "--tree", "tree")
    view("create", "mine", "--tree", "tree", "--replace")
    view("rename", "mine", "Dog", "Friends")
    for command in (["delete", "mine"], ["create", "mine", "--terms", "terms", "--replace"]):
        refused = view(*command, check=False)
        assert refused.returncode and "--yes" in refused.stderr and "Friends" in view("show", "mine").stdout
    view("create", "mine", "--terms", "terms", "--replace", "--yes")
    assert "Friends" not in view("show", "mine").stdout
    assert "Replaced" in view("undo", "mine").stderr and "Friends (10)" in view("show", "mine").stdout
    view("delete", "mine", "--yes")
    assert "mine" not in view("list").stdout


@pytest.mark.parametrize(("name", "first"), [("mine", "tree"), ("default", "terms")])
def test_what_was_hidden_stays_hidden_when_a_view_is_replaced(view, tmp_path, name, first):
    view("create", name, f"--{first}", first, "--replace")
    view("hide", name, "Pizza")
    for kind in (first, "tree", "terms", "tree"):
        view("create", name, f"--{kind}", kind, "--replace")
        assert {"Dog", "Boat"} <= members(tmp_path / "store", name).keys()
        assert "pizza" not in view("show", name, "--json").stdout.casefold()
    assert "hidden" in view("merge", name, "Dog", "Pizza").stderr


def test_a_name_may_be_any_text_that_is_not_taken(view):
    for name in ("Ann's pets", "Garden (2027)", "हिन्दी"):
        view("create", name, "--terms", "terms")
        assert "Dog (10)" in view("show", name).stdout
    for name in ("Main directory", "DEFAULT", "ann's  PETS"):
        assert "is taken" in view("create", name, "--terms", "terms", check=False).stderr
