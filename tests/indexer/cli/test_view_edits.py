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
