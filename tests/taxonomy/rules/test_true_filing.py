import pytest

from taxonomy import edits
from taxonomy.access import visitor_name
from taxonomy.builders.build import build_view
from taxonomy.io.files import read_tree
from taxonomy.recipe import terms_recipe
from taxonomy.view import Reason
from tests.taxonomy.gallery import captions, shared_gallery

ZOO = [
    "a lion with a great mane",
    "an elephant on the savanna",
    "an owl in the night",
    "a poodle on a lawn",
    "a dog and a cat on a sofa",
    "two hot dogs with mustard",
    "a steam train at a halt",
    "a red barn on a farm",
    "a crab on the sand",
    "a boy swings a baseball bat",
    "a bat flies out of a cave",
    "a baseball player with his bat",
    "The Kiss II",
    "A speech by Crazy Horse",
    "a horse in a paddock",
    "Soldiers in World War II",
    "they look at each other",
]


def classes(directory, texts):
    return [{" > ".join(directory.names(id)) for id, _ in filing.classes} for filing in directory.file(texts)]


def holding(tree, path):
    directory = shared_gallery(*ZOO).view(read_tree(tree.encode()))
    return [text for text, own in zip(ZOO, classes(directory, ZOO), strict=True) if path in own]


TREE = "Animals > Dogs\nAnimals > Birds\nAnimals > Fish\nTransport > Boats\nTransport > Trains\nChess\nOther"


@pytest.mark.parametrize(
    ("tree", "path", "expected"),
    [
        (TREE, "Animals > Dogs", ["a poodle on a lawn", "a dog and a cat on a sofa"]),
        (TREE, "Animals > Birds", ["an owl in the night"]),
        (TREE, "Transport > Trains", ["a steam train at a halt"]),
        (TREE, "Transport > Boats", []),
        (TREE, "Chess", []),
        (TREE, "Other", []),
        ("Horses", "Horses", ["a horse in a paddock"]),
        ("World War II", "World War II", ["Soldiers in World War II"]),
        ("Lions & Owls", "Lions & Owls", ["a lion with a great mane", "an owl in the night"]),
        ("Animals > Bats", "Animals > Bats", ["a bat flies out of a cave"]),
    ],
)
def test_a_class_holds_what_names_or_implies_it_and_no_more(tree, path, expected):
    assert holding(tree, path) == expected


def test_what_fits_no_child_goes_to_the_parent():
    assert {"a lion with a great mane", "an elephant on the savanna"} <= set(holding(TREE, "Animals"))


def test_a_parent_may_choose_the_rarer_sense():
    assert "a boy swings a baseball bat" in holding("Sports > Bats", "Sports > Bats")


def test_a_filing_says_why_and_suggests_only_what_is_implied():
    directory = shared_gallery(*ZOO).view(terms_recipe(["dog", "chess", "pets"]))
    named, implied, neither = directory.file(["a dog on a lawn", "a poodle on a lawn", "a crab on the sand"])
    assert (list(named.reasons.values()), named.suggested) == ([Reason("dog", True)], [])
    assert (list(implied.reasons.values()), implied.suggested[0][0]) == ([Reason("dog", False)], "dog")
    assert (neither.classes, neither.suggested) == ([], [])


def test_a_hidden_class_does_not_show_through_its_parent():
    directory = shared_gallery(*ZOO).view(read_tree(TREE.encode()))
    hidden = directory.edited(edits.hide, directory.class_of("an owl"))
    assert classes(hidden, ["an owl in the night", "a lion with a great mane"]) == [set(), {"Animals"}]


def test_a_spanning_tree_files_by_likeness_but_not_in_a_thing_or_an_absent_subject():
    gallery = shared_gallery(*captions(100, ["tennis", "soccer", "guitar", "horse"]))
    directory = gallery.view(read_tree(b"Sports > Tennis\nSports > Soccer\nSports > Rowing\nConcerts\nZebras"))
    assert not directory.view.by_words
    assert build_view(visitor_name("mine"), directory.view.recipe, gallery.model, gallery.encoder)[0].by_words
    assert classes(directory, ["an umpire at the tournament"]) == [{"Sports > Tennis"}]
    assert not {"Sports > Rowing", "Zebras"} & set().union(*classes(directory, gallery.texts))
