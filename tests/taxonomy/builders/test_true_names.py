"""The default view's classes hold what their names say."""

from itertools import chain, permutations

import pytest
from msgspec.structs import replace

from annotator.settings import MULTILINGUAL_ENCODER
from annotator.text import wordnet
from taxonomy import edits
from taxonomy.features.subjects import load_subjects, narrowest_above
from taxonomy.parameters import EvidenceParameters, Parameters, SubjectParameters
from taxonomy.view import Reason
from tests.taxonomy.gallery import THEMES, Gallery, captions, check_browsable, check_links, shared_gallery

PLACES = ["on the ice", "in the snow", "by the sea", "on a rock", "at night", "in the rain"]
DESKS = ["keyboard", "laptop", "computer", "monitor"]
TEXTS = [
    *captions(12, ["dog", "cat", "eagle", "boat", "train", "pizza", "tennis"]),
    *(f"a {thing} {place}" for thing in ("penguin", "bird", "bus") for place in PLACES),
    *(f"a mouse and a {first} by a {second}" for first in DESKS for second in DESKS if first != second),
    *(f"{view} {town}" for town in ("Venice", "Paris") for view in ("Morning in", "Leaving", "Winter in", "Old")),
    *(f"Winston Churchill {doing}" for doing in ("in 1940", "speaking", "at rest", "laughing", "waving", "in 1951")),
    *["Untitled"] * 20,
    "a badger",
]


@pytest.fixture(scope="module")
def directory():
    return shared_gallery(*TEXTS).view()


def paths_of(directory, text):
    return {directory.names(id) for id, _ in directory.file([text])[0].classes}


def all_names(directory):
    return {found.name for found in directory.view.walk()}


def test_a_common_thing_has_a_class_of_its_name_under_its_kind(directory):
    check_browsable(directory.view)
    assert paths_of(directory, "a penguin") == {("Animals", "Birds", "Penguins")}
    assert paths_of(directory, "a bird") == {("Animals", "Birds")}
    assert ("Transport", "Trains") in paths_of(directory, "a train")


def test_a_rare_thing_goes_to_the_parent_that_fits(directory):
    assert paths_of(directory, "a badger") in ({("Animals",)}, {("Animals", "Mammals")})


def test_what_usually_goes_with_a_thing_is_not_that_thing(directory):
    for text, name in [("sofa and cushion", "Cats"), ("an oven", "Pizza"), ("a tunnel", "Trains")]:
        assert name in all_names(directory)
        assert all(name not in path for path in paths_of(directory, text))


def test_a_word_is_taken_in_the_sense_that_its_images_give_it(directory):
    assert all(path[0] != "Animals" for path in paths_of(directory, "a mouse and a keyboard"))


def test_places_have_their_own_branch_and_people_and_placeholders_name_nothing(directory):
    assert {(path[0], path[-1]) for path in paths_of(directory, "Leaving Venice")} == {("Places", "Venice")}
    assert not any(word in name for name in all_names(directory) for word in ("Churchill", "Winston", "Untitled"))
    assert paths_of(directory, "Untitled") == set()


def test_a_filing_gives_the_word_that_led_to_it(directory):
    filing = directory.file(["two penguins"])[0]
    assert filing.reasons == {filing.classes[0][0]: Reason("penguin", literally=True)}


def test_a_hidden_class_passes_its_images_to_no_parent(directory):
    hidden = directory.edited(edits.hide, directory.file(["a penguin"])[0].classes[0][0])
    assert paths_of(hidden, "a penguin") == set()
    assert paths_of(hidden, "a bird") == {("Animals", "Birds")}


def test_a_view_that_was_filed_by_the_vote_keeps_its_names_ids_and_edits():
    gallery = shared_gallery(*captions(), method="default")
    old = gallery.view(parameters=Parameters(subjects=SubjectParameters(used=False)))
    old.filer = replace(old.filer, evidence=None)  # as format 1 stored it
    dog, cat = old.class_of("dog"), old.class_of("cat")
    old = old.edited(edits.rename, dog, "Best friends")
    once = gallery.view(previous=old)
    for new in (once, gallery.view(previous=once)):
        check_links(new.view)
        assert new.class_of("dog") == dog and new.view.get(dog).name == "Best friends"
        assert new.class_of("cat") == cat


def test_a_collection_may_change_its_language_between_fits(directory):
    texts = [f"{a} {b}" for a in ("Hund", "Katze", "Pferd", "Kirche") for b in ("läuft", "schläft", "draußen")] * 4
    after = Gallery(texts).view(previous=directory)
    check_links(after.view)
    assert all(after.paths()) and "Penguins" not in all_names(after)


def test_without_a_dictionary_a_leaf_takes_images_by_its_word_and_its_parent_the_doubtful():
    directory = shared_gallery(*captions(), encoder="none").view()
    filings = directory.file(["dog with leash"])
    assert filings[0].reasons == {directory.class_of("dog"): Reason("dog", literally=True)}
    strict = Parameters(evidence=EvidenceParameters(min_unread_fit=9))
    parent = directory.gallery.view(parameters=strict).paths(["leash"])[0]
    assert parent == directory.names(directory.class_of("dog"))[:-1]


def test_subjects_lead_to_the_senses_that_they_were_derived_from(directory):

    subjects = load_subjects(directory.gallery.encoder, Parameters())
    for word, name in {"sparrow": "Birds", "sofa": "Furniture", "yacht": "Transport"}.items():
        subject = subjects.senses[narrowest_above(wordnet.facts_of(word).senses[0], subjects.senses)]
        assert name in (subjects.names[subject], subjects.names[subjects.broad[subject]])


def test_the_title_of_a_series_names_nothing():
    series = [f"Chipmunk, a free set of flat toolbar icons for the desktop, version two: {word}" for word in THEMES]
    directory = Gallery([*captions(12, ["dog", "cat", "boat", "pizza", "train", "horse"]), *series]).view()
    assert "Dogs" in all_names(directory) and not any("Chipmunk" in name for name in all_names(directory))
    assert all(path[0] != "Animals" for path in paths_of(directory, series[-1]))


@pytest.fixture(scope="module")
def doubtful():
    """Words whose first sense in the dictionary, or whose spelling, leads astray."""
    stones = ["column", "temple", "tomb", "aqueduct", "tower", "wall"]
    return Gallery(
        [
            *captions(12, ["dog", "cat", "boat", "pizza", "church", "mountain"]),
            *(f"{first} and {second} with tux" for first in DESKS for second in DESKS if first != second),
            *(f"a ripe {fruit} from the orchard" for fruit in ("pear", "apple", "plum")),
            *(f"a {state} teddy bear {place}" for place in PLACES for state in ("soft", "worn")),
            *(f"{kind} wares" for kind in ("our", "their", "some", "more", "all", "his")),
            *(f"a {weapon} {place}" for place in PLACES[:3] for weapon in ("gun", "rifle")),
            *(f"{thing} {place}" for thing in ("a plane", "a plane", "an airplane", "airplanes") for place in PLACES),
            *(f"a ruined {stone}" for stone in stones),
            *["ruins"] * 3,
        ]
    ).view()


@pytest.mark.parametrize(("text", "heading"), [("tux", "Clothing"), ("an orchard", "Places"), ("wares", "War")])
def test_a_word_stands_under_no_subject_that_nothing_speaks_for(doubtful, text, heading):
    assert all(path[0] != heading for path in paths_of(doubtful, text))


def test_a_class_has_the_plainest_whole_name_of_its_thing(doubtful):
    names = all_names(doubtful)
    assert {"Teddy Bear", "Airplanes", "Ruins"} <= names and names.isdisjoint(["Teddy", "Planes", "Ruined"])


def test_a_theme_stands_under_religion_only_by_its_words():
    themes = [
        "传说 炉石 传奇 英雄 卡牌",
        "教堂 祈祷 牧师 圣经 基督教",
        "足球 比赛 球员 冠军 教练",
        "赵丽颖 杨幂 唐嫣 郑爽 刘亦菲",
    ]
    games, church, *others = (["，".join(words) for words in permutations(theme.split(), 3)] for theme in themes)
    gallery = shared_gallery(*chain(others[1], games, church, others[0]), encoder=MULTILINGUAL_ENCODER)
    unguarded = replace(Parameters(), outline=replace(Parameters().outline, min_faith_share=0))

    def under_religion(texts, parameters=None):
        return sum(path[:1] == ("宗教",) for path in gallery.view(parameters=parameters).paths(texts))

    assert under_religion(church) == len(church)
    assert under_religion(games) < under_religion(games, unguarded)
