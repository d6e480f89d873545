import random

import pytest

from taxonomy import edits
from taxonomy.classify.filer import Filer
from taxonomy.recipe import Mined, terms_recipe, tree_recipe
from taxonomy.view import View
from tests import made_up
from tests.taxonomy.gallery import THEMES, Directory, Gallery, captions, check_browsable, check_links, shared_gallery


def test_each_theme_gets_a_class_named_after_it(mined):
    check_browsable(mined.view)
    ids = {theme: mined.class_of(theme) for theme in THEMES}
    assert len(set(ids.values())) == len(THEMES)
    assert all(theme in " ".join(mined.names(id)).lower() for theme, id in ids.items())


def test_parents_have_names_that_cover_their_children(mined):
    for name, themes in {"Animals": "dog cat horse eagle", "Transport": "boat train car airplane"}.items():
        assert {mined.names(mined.class_of(theme))[0] for theme in themes.split()} == {name}


def test_an_image_of_two_things_is_in_both_classes_with_scores(mined):
    classes = mined.file(["dog with leash, pizza with crust"])[0].classes
    assert {id for id, _ in classes} >= {mined.class_of("dog"), mined.class_of("pizza")}
    assert 1 >= classes[0][1] >= classes[1][1] > 0


def test_copies_share_a_class_and_empty_captions_are_unfiled():
    paths = Gallery(["red tulip"] * 300 + [""] * 5 + captions(10, ["dog", "boat", "pizza"])).view().paths()
    assert len(set(paths[:300])) == 1 and paths[0]
    assert paths[300:305] == [()] * 5
    assert paths[0] not in paths[305:]


@pytest.mark.parametrize("settings", [{}, {"encoder": "none"}, {"method": "paper"}])
def test_three_groups_with_no_common_word_are_each_reachable_once(settings):
    directory = Gallery(captions(40, ["dog", "boat", "pizza"]), **settings).view()
    check_browsable(directory.view)
    tops = [{path[0] for path in directory.paths()[group::3]} for group in range(3)]
    assert [len(own) for own in tops] == [1, 1, 1]
    assert len(set.union(*tops)) == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{}, {"encoder": "none"}, {"method": "paper"}])
@pytest.mark.parametrize(
    "texts", [[""], ["otter"], ["otter", "otter"], ["an otter", "a red barn", "", "富士山", "sky"]]
)
def test_tiny_collections(texts, settings):
    gallery = Gallery(texts, **settings)
    for recipe in (Mined(), terms_recipe(["otter", "zzxqj"]), terms_recipe(["?"]), tree_recipe([["Wild", "Otter"]])):
        first = gallery.view(recipe)
        for directory in (first, gallery.view(recipe, previous=first)):
            check_links(directory.view)
            filings = directory.file()
            assert all(0 < score <= 1 for filing in filings for _, score in filing.classes + filing.suggested)
            if "otter" in texts[0] and recipe != terms_recipe(["?"]):
                assert filings[0].classes


def test_filing_is_the_same_in_any_batches_and_after_storing(mined):
    texts = mined.gallery.texts
    stored = Directory(mined.gallery, View.from_bytes(mined.view.to_bytes()), Filer.from_bytes(mined.filer.to_bytes()))
    assert [
        filing for start in range(0, len(texts), 7) for filing in stored.file(texts[start : start + 7])
    ] == mined.file()
    assert mined.gallery.view().filer.to_bytes() == mined.filer.to_bytes()


def test_input_order_changes_nothing(tmp_path):
    rows = [{"id": f"i{number}", "caption": text} for number, text in enumerate(captions(56)[:1000])]
    made_up.index(tmp_path / "a", made_up.jsonl(tmp_path / "a.jsonl", rows))
    made_up.index(tmp_path / "b", made_up.jsonl(tmp_path / "b.jsonl", random.Random(0).sample(rows, len(rows))))
    first = made_up.exported(tmp_path / "a")
    assert all(line["categories"] for line in first.values())
    assert first == made_up.exported(tmp_path / "b")


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_refit_keeps_ids_and_names(method):
    before = shared_gallery(*captions(), method=method).view()
    after = Gallery(captions(2, seed=1)[:20] + captions(), method=method).view(previous=before)
    check_browsable(after.view)
    for theme in THEMES:
        id = before.class_of(theme)
        assert after.names(id) == before.names(id)
    kept = [old == new for old, new in zip(before.paths(), after.paths(captions()), strict=True)]
    assert sum(kept) >= 0.85 * len(kept)


def test_a_refit_adds_new_themes_and_drops_those_that_are_gone():
    themes = list(THEMES)
    before = Gallery(captions(20, themes[:-2])).view()
    after = Gallery(captions(20, themes[1:])).view(previous=before)
    check_browsable(after.view)
    assert before.class_of("dog") not in after.view.classes
    assert after.class_of("church") not in before.view.classes
    assert "church" in " ".join(after.names(after.class_of("church"))).lower()
    assert after.class_of("boat") == before.class_of("boat")


def test_a_collection_that_outgrows_its_first_tree_gets_levels():
    before = Gallery(["dog with leash", "pizza with cheese", "boat with sail"]).view()
    after = Gallery(captions(40)).view(previous=before)
    check_browsable(after.view)
    assert len({after.class_of(theme) for theme in THEMES}) == len(THEMES)
    assert len(after.view.top) <= 15


def test_edits_outlive_refits(mined):
    dog, cat, cake, pizza, boat, tennis = map(mined.class_of, ["dog", "cat", "cake", "pizza", "boat", "tennis"])
    edited = mined.edited(edits.rename, dog, "Hounds").edited(edits.merge, cake, pizza)
    edited = edited.edited(edits.move, boat, None).edited(edits.hide, tennis)
    once = Gallery(captions(22, seed=2)).view(previous=edited)
    for directory in (edited, once, Gallery(captions(18, seed=3)).view(previous=once)):
        check_links(directory.view)
        assert directory.names(directory.class_of("dog"))[-1] == "Hounds"
        assert directory.view.get(cake).id == pizza and pizza in dict(directory.file(["cake with cream"])[0].classes)
        assert directory.class_of("boat") == boat and boat in directory.view.top
        assert directory.class_of("cat") == cat
        assert directory.paths(["tennis with racket and court"]) == [()]
