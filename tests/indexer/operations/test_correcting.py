"""A person's corrections: what they change at once, and what they outlive."""

import csv
import json
from itertools import pairwise
from pathlib import Path

import pytest
from openpyxl import load_workbook

from indexer.pipeline.correcting.carrying import with_chosen_classes
from indexer.pipeline.packed import Packed
from search_api.query import Query
from search_api.schema.corrections import filed_label
from taxonomy.recipe import Mined
from taxonomy.view import Class, View
from tests.made_up import collection, exported, jsonl, picdex, records

SPECIAL = [
    {"id": "poodle", "caption": "A poodle and a dog with a leash in a kennel"},
    {"id": "pup", "caption": "A poodle on the grass"},
    {"id": "seal", "caption": "A sea lion on a rock by the sea", "credit": "Rock Hudson"},
    {"id": "snack", "tags": ["hot dog", "dog", "mustard"]},
    {"id": "skiff", "caption": "A boat with a sail in the harbour"},
    {"id": "fuji", "caption": "富士山の夕焼け"},
    *({"id": f"poodle{n}", "caption": "A poodle dog"} for n in range(4)),
]


def fill():
    jsonl(Path("rows.jsonl"), [*records(120), *SPECIAL])
    Path("tree.txt").write_text("Animals > Dog\nAnimals > Cat\nBoat\n")
    picdex("index", "rows.jsonl")
    picdex("view", "create", "mine", "--tree", "tree.txt")


@pytest.fixture
def filled(store):
    fill()
    return store


@pytest.fixture
def folder_store():
    fill()
    return "picdex-store"


def finds(store, id, q="", **fields):
    return id in [image.id for image in collection(store).search(Query(q=q, page_size=1000, **fields)).results]


def keywords(store, id):
    return [each.term for each in collection(store).image(id).keywords]


def class_id(store, view, name):
    return next(each.id for each in collection(store).view(view).walk() if each.name == name)


def assert_counts_agree(store, view):
    """The tree's counts, each class's results and each image's own classes tell the same."""
    images, tree = collection(store).search(Query(view=view, page_size=1000)).results, collection(store).tree(view)
    unseen = list(tree.children)
    while unseen:
        node = unseen.pop()
        unseen += node.children
        listed = collection(store).search(Query(view=view, category=node.id, page_size=1000)).results
        own = {image.id for image in images if any(node.id in path for path in image.category_ids)}
        assert ({image.id for image in listed}, node.count) == (own, len(own)), node.name


def test_a_removed_word_finds_the_image_in_no_tier_until_it_is_undone(filled):
    before = exported(filled)
    picdex("correct", "poodle", "--remove", "Dogs")
    for fields in ({"q": "dog"}, {"q": "dog", "wide": True}, {"q": '"dog"'}, {"q": "dogs leash", "wide": True}):
        assert not finds(filled, "poodle", **fields)
    assert finds(filled, "poodle", "leash -dog")
    assert keywords(filled, "poodle") == [
        each["term"] for each in before["poodle"]["keywords"] if each["term"] != "dog"
    ]
    assert not finds(filled, "poodle", view="mine", category=class_id(filled, "mine", "Dog"))
    assert "removed by a person" in picdex("explain", "poodle").stdout
    picdex("correct", "poodle", "--undo")
    assert exported(filled) == before
    assert finds(filled, "poodle", "dog")


def test_what_a_word_alone_implied_goes_with_it_and_an_added_one_implies_too(folder_store):
    assert finds(folder_store, "pup", "dog")
    picdex("correct", "pup", "--remove", "poodle")
    assert not finds(folder_store, "pup", "dog")
    picdex("correct", "fuji", "--add", "poodle")
    assert finds(folder_store, "fuji", "dog")


def test_phrases_and_their_parts(folder_store):
    picdex("correct", "seal", "--remove", "sea lion", "--remove", "rock")
    picdex("correct", "snack", "--remove", "dog", "--add", "Dog Days Fair; the zeppelin")
    picdex("correct", "fuji", "--remove", "富士山")
    expected = {
        "seal": {"sea lion": False, "sealion": False, "lion": False, "sea": True, "rock": False, "rock hudson": True},
        "snack": {"dog": False, "hot dog": True, '"hot dog"': True, "dog days fair": True, "zeppelins": True},
        "fuji": {"富士山": False, "夕焼け": True},
    }
    assert {id: {q: finds(folder_store, id, q) for q in own} for id, own in expected.items()} == expected
    marks = [(each["term"], each.get("by_person")) for each in exported(folder_store)["snack"]["keywords"]]
    assert marks[:3] == [("Dog Days Fair", True), ("the zeppelin", True), (marks[2][0], None)]


@pytest.mark.parametrize("view", ["default", "mine"])
def test_filing_by_hand_moves_the_image_and_the_counts(filled, view):
    images = collection(filled)
    old, new = images.image("poodle", view).category_ids[0], images.image("skiff", view).category_ids[0]
    picdex(
        "correct",
        "poodle",
        "--not-in",
        old[0],
        "--file-in",
        " > ".join(images.image("skiff", view).categories[0]),
        "--view",
        view,
    )
    image = images.image("poodle", view)
    assert (image.category_ids[0], image.filed_by_person) == (new, new[-1:])
    assert image.filed_because[0] == "A person put it here."
    assert not any(old[0] in path for path in image.category_ids)
    assert_counts_agree(filled, view)
    picdex("correct", "poodle", "--not-in", new[0], "--view", view)
    assert not finds(filled, "poodle", view=view, category=new[-1])
    assert_counts_agree(filled, view)
    picdex("correct", "poodle", "--not-in", old[0], "--view", view, "--undo")
    assert images.image("poodle", view).category_ids[0] == old


def test_corrections_outlive_every_kind_of_run(filled, tmp_path):
    home = collection(filled).image("skiff").category_ids[0][-1]
    picdex("correct", "poodle", "--add", "zeppelin", "--remove", "leash", "--file-in", home)
    picdex("correct", "poodle", "--file-in", "Cat", "--not-in", "Dog", "--view", "mine")
    listed, copy = picdex("corrections", "--json").stdout, str(tmp_path / "copy")
    jsonl(Path("more.jsonl"), [{"id": "poodle", "title": "On a leash"}])
    for run in (["index", "more.jsonl"], ["rebuild"], ["index", "rows.jsonl", "--replace"], ["rebuild", "--to", copy]):
        picdex(*run)
        store = copy if "--to" in run else filled
        assert (finds(store, "poodle", "zeppelin"), finds(store, "poodle", "leash", wide=True)) == (True, False), run
        assert finds(store, "poodle", category=home)
        assert collection(store).image("poodle", "mine").categories == [["Animals", "Cat"]]
        assert finds(store, "poodle", view="mine", category=class_id(store, "mine", "Cat"))
    (entry,) = json.loads(picdex("corrections", "--json", "--store", copy).stdout)
    assert entry | {"label": ""} == json.loads(listed)[0] | {"label": ""}


def test_a_class_that_a_refit_gives_up_stays_for_what_a_person_put_there(folder_store):
    boat = collection(folder_store).image("skiff")
    picdex("correct", "fuji", "--file-in", boat.category_ids[0][-1])
    for rows, count in (
        ([row for n, row in enumerate(records(120)) if n % 6 != 1], 1),
        ([*records(120), SPECIAL[4]], 2),
    ):
        jsonl(Path("rows.jsonl"), [*rows, *SPECIAL[:4], *SPECIAL[5:]])
        for _ in range(count):
            picdex("index", "rows.jsonl", "--replace")
            assert collection(folder_store).image("fuji").categories[0][-1] == boat.categories[0][-1]
            assert_counts_agree(folder_store, "default")


def test_corrections_follow_a_class_that_a_refit_makes_anew_under_another_id():
    def models(id):
        view = View("default", Mined())
        view.attach(Class(id, "Apple"), None)
        return Packed(b"", b"", {"default": (view.to_bytes(), b"")})

    for into in (True, False):
        tree, _ = with_chosen_classes(models("new"), models("old"), [filed_label("default", "old", into)]).views[
            "default"
        ]
        assert (View.from_bytes(tree).get("old").id, View.from_bytes(tree).top) == ("new", ["new"])


def test_replacing_gives_no_correction_to_another_image_of_the_same_id(folder_store):
    picdex("correct", "poodle", "pup", "--add", "zeppelin")
    jsonl(Path("rows.jsonl"), [*records(120), {"id": "poodle", "caption": "A tractor"}])
    assert "2 left out: corrected images" in picdex("index", "rows.jsonl", "--replace").stderr
    assert not finds(folder_store, "poodle", "zeppelin")


def test_a_search_is_corrected_only_after_a_yes(folder_store, refused):
    assert "add --yes to correct 6 images" in refused("correct", "--search", "poodle", "--add", "zeppelin")
    assert collection(folder_store).corrections() == []
    picdex("correct", "--search", "poodle", "--add", "zeppelin", "--yes")
    assert collection(folder_store).search("zeppelin").result_count == 6
    picdex("rebuild")
    assert collection(folder_store).complete("zepp").keywords == ["zeppelin"]
    picdex("correct", "--search", "zeppelin", "--undo", "--yes")
    assert collection(folder_store).manifest().corrected == ()


def test_a_wrong_correction_changes_nothing(folder_store, refused):
    assert "no image with the id 'nobody'" in refused("correct", "pup", "nobody", "--add", "zeppelin")
    assert "--file-in: " in refused("correct", "pup", "--add", "zeppelin", "--file-in", "Nowhere")
    assert "both added and removed" in refused("correct", "pup", "--add", "cats", "--remove", "Cat")
    assert "is no keyword" in refused("correct", "pup", "--add", "?!")
    assert "give either" in refused("correct", "pup")
    assert collection(folder_store).corrections() == []


def test_review_lists_the_least_sure_first_until_a_person_decides(filled):
    for view in ("default", "mine"):
        review = collection(filled).review(view, limit=200)
        scores, first = [each.score for each in review.doubts], review.doubts[0]
        assert len(scores) == review.count > 0
        assert all(later > earlier - 0.1 for earlier, later in pairwise(scores))
        picdex("correct", first.image.id, "--view", view, *(f"--file-in={ids[-1]}" for ids in first.image.category_ids))
        assert collection(filled).review(view).count == review.count - 1


def edit_csv(name, edits, id_column="id"):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(row | edits.get(row[id_column], {}) for row in rows)


def test_a_sheet_counts_for_its_edits_alone_whatever_happened_since_the_export(folder_store, refused):
    picdex("export", "-o", "sheet.csv", "--view", "mine")
    kept = [word for word in keywords(folder_store, "poodle") if word != "leash"]
    edit_csv("sheet.csv", {"poodle": {"keywords": "; ".join([*kept, "zeppelin, kite"]), "categories": "animals>cat"}})
    picdex("correct", "poodle", "pup", "--add", "airship", "--remove", "poodle")
    picdex("rebuild")
    assert "1 left out: edits of keywords" in picdex("index", "sheet.csv").stderr
    assert "another --view" in picdex("correct", "--from", "sheet.csv", check=False).stderr

    preview = picdex("correct", "--from", "sheet.csv", "--view", "mine", "--dry-run").stdout.splitlines()
    assert len(preview) == 2
    assert all(text in preview[1] for text in ("zeppelin; kite", "leash", "Animals > Cat", "Animals > Dog"))
    assert "add --yes" in refused("correct", "--from", "sheet.csv", "--view", "mine")
    assert not finds(folder_store, "poodle", "zeppelin")
    picdex("correct", "--from", "sheet.csv", "--view", "mine", "--yes")
    (made,) = collection(folder_store).corrections("poodle")
    assert (made.added, made.removed) == (["airship", "zeppelin", "kite"], ["poodle", "leash"])
    assert collection(folder_store).image("poodle", "mine").categories == [["Animals", "Cat"]]
    assert "0 with new corrections" in picdex("correct", "--from", "sheet.csv", "--view", "mine").stderr


def test_workbooks_json_lines_and_plain_tables_are_read_too(folder_store, refused):
    for name in ("all.xlsx", "all.jsonl", "all.csv"):
        picdex("export", "-o", name)
        assert "0 with new corrections" in picdex("correct", "--from", name).stderr
    workbook = load_workbook("all.xlsx")
    header, *rows = workbook.active.rows
    row = next(row for row in rows if row[0].value == "pup")
    row[[cell.value for cell in header].index("keywords")].value = None
    workbook.active.row_dimensions[row[0].row].hidden = True
    workbook.save("all.xlsx")
    picdex("correct", "--from", "all.xlsx", "--yes")
    assert keywords(folder_store, "pup") == []

    Path("own.csv").write_text("id,keywords,categories\nfuji,volcano,\nnobody,cat,\nseal,seal,Nowhere\n")
    assert "mend 2 rows" in refused("correct", "--from", "own.csv", "--yes")
    Path("own.csv").write_text("ID,Keywords\nfuji,volcano\n")
    picdex("correct", "--from", "own.csv", "--yes")
    assert keywords(folder_store, "fuji") == ["volcano"]
    assert "needs the columns id" in refused("correct", "--from", "rows.jsonl")


def test_a_long_workbook_is_read_to_its_end_under_the_owners_heading_for_ids():
    Path("own.csv").write_text(
        "Shelf mark,title\n" + "".join(f"{row['id']},{row['caption']}\n" for row in records(150))
    )
    picdex("index", "own.csv", "--column", "id=Shelf mark")
    picdex("export", "-o", "all.xlsx")
    workbook = load_workbook("all.xlsx")
    header, *_, last = workbook.active.rows
    last[[cell.value for cell in header].index("keywords")].value += "; zeppelin"
    workbook.save("all.xlsx")
    picdex("correct", "--from", "all.xlsx", "--yes")
    assert keywords("picdex-store", last[0].value)[0] == "zeppelin"
