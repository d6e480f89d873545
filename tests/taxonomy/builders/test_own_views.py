import random

import pytest

from annotator.errors import PicdexError
from annotator.text import wordnet
from taxonomy import edits
from taxonomy.io.files import export_view, import_view, read_tree
from taxonomy.parameters import LevelParameters, Parameters
from taxonomy.recipe import MAX_TERMS, terms_recipe, tree_recipe
from tests.taxonomy.gallery import THEMES, Gallery, captions, check_browsable, check_links, shared_gallery


def holder(view, term):
    return next(found.id for found in view.walk() if term in found.terms)


@pytest.mark.parametrize("method", ["default", "paper"])
def test_terms_with_like_results_share_a_branch(method):
    groups = [["dog", "leash", "Kennel"], ["boat", "harbour", "mast"], ["pizza", "basil", "oven"]]
    directory = shared_gallery(*captions(), method=method).view(
        terms_recipe(term for group in groups for term in group)
    )
    check_browsable(directory.view)
    tops = [{directory.names(holder(directory.view, term))[0] for term in group} for group in groups]
    assert [len(own) for own in tops] == [1, 1, 1] and len(set.union(*tops)) == 3
    assert directory.paths(["boat with sail"])[0][0] in tops[1]


def test_a_term_without_results_is_placed_by_meaning_or_listed(gallery):
    view = gallery.view(terms_recipe(["dog", "cat", "horse", "zebra", "pizza", "cake", "coffee", "zzxqj"])).view
    assert view.unplaced == ["zzxqj"]
    assert view.path(holder(view, "zebra"))[0] == view.path(holder(view, "horse"))[0]


def test_a_narrow_view_leaves_the_rest_out(gallery):
    paths = gallery.view(terms_recipe(["dog", "pizza"])).paths()
    filed = {(text.split()[0], path) for text, path in zip(gallery.texts, paths, strict=True) if path}
    assert filed == {("dog", ("Dog",)), ("pizza", ("Pizza",))}


def test_a_long_list_is_browsable_and_keeps_every_term(gallery):
    parameters = Parameters(levels=LevelParameters(max_clustered=300))
    terms = random.Random(0).sample([word for word in wordnet.words() if word.isalpha() and len(word) > 4], 900)
    view = gallery.view(terms_recipe(terms), parameters=parameters).view
    check_browsable(view)
    assert {term for found in view.walk() for term in found.terms} | set(view.unplaced) == set(terms)
    assert max(sum(len(found.terms) for found in view.walk(top)) for top in view.top) < 0.6 * len(terms)


def test_too_many_terms_are_refused(gallery):
    with pytest.raises(PicdexError, match="at most 20,000"):
        gallery.view(terms_recipe(f"term {number}" for number in range(MAX_TERMS + 1)))


def test_a_refit_keeps_a_term_tree_and_its_edits(gallery):
    before = gallery.view(terms_recipe(list(THEMES)))
    before = before.edited(edits.rename, holder(before.view, "dog"), "Hounds")
    before = before.edited(edits.merge, holder(before.view, "church"), holder(before.view, "boat"))
    after = Gallery(captions(12, seed=4)).view(before.view.recipe, previous=before)
    for term in THEMES:
        id = holder(before.view, term)
        assert holder(after.view, term) == id and after.names(id) == before.names(id)


def test_a_given_tree_is_filled_with_no_example(gallery):
    tree = read_tree(b"Animals\nGetting about > Railways\nGetting about > Aviation\nSports\nFood\nMusic")
    directory = gallery.view(tree)
    expected = {"horse": "Animals", "train": "Railways", "guitar": "Music", "soccer": "Sports", "pizza": "Food"}
    assert {theme: directory.names(directory.class_of(theme))[-1] for theme in expected} == expected


def test_a_slash_in_a_name_and_one_name_under_two_parents():
    cats = ["a jaguar hunts in the jungle, a wild animal", "a jaguar with spotted fur among jungle animals"]
    cars = ["a jaguar car on the road with a new engine", "a vintage jaguar car with its engine in the garage"]
    gallery = Gallery((cats + cars + ["AC/DC play rock music on stage"]) * 6)
    directory = gallery.view(read_tree(b"Music > AC/DC\nAnimals > Jaguar\nCars > Jaguar"))
    assert all(id.isalnum() for id in directory.view.classes) and len(directory.view.classes) == 6
    expected = [[("Animals", "Jaguar")]] * 2 + [[("Cars", "Jaguar")]] * 2 + [[("Music", "AC/DC")]]
    assert [[directory.names(id) for id, _ in filing.classes] for filing in directory.file()] == expected * 6


def test_a_parent_takes_what_fits_no_child(gallery):
    directory = gallery.view(tree_recipe([["Animals", "Dogs"], ["Animals", "Cats"]]))
    paths = directory.paths(["dog with leash", "horse with saddle", "train with platform"])
    assert paths == [("Animals", "Dogs"), ("Animals",), ()]


def test_an_exported_view_can_be_edited_and_imported(mined):
    hidden = mined.edited(edits.hide, mined.class_of("church"))
    text = export_view(hidden.view).replace('"Animals"', '"Beasts \\"&\\" Birds"')
    imported = mined.gallery.view(import_view(text.encode()))
    check_links(imported.view)
    assert imported.view.classes.keys() == mined.view.classes.keys()
    assert imported.class_of("dog") == mined.class_of("dog")
    assert imported.names(imported.class_of("dog"))[0] == 'Beasts "&" Birds'
    assert not imported.view.is_shown(mined.class_of("church"))
