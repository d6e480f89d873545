import math
import random

import pytest

from annotator.settings import DEFAULT_ENCODER
from annotator.texts import Texts
from tests.annotator.collection import Collection

SUBJECTS = ["heron", "tractor", "lighthouse", "violin", "tulip", "bridge", "goat", "kite", "canoe", "castle"]
SCENES = ["field", "harbour", "street", "garden", "forest", "beach", "market", "valley"]
both_ways = pytest.mark.parametrize("encoder", [DEFAULT_ENCODER, "none"])


def varied_captions(count):
    choose = random.Random(0).choice
    return [f"A {choose(SUBJECTS)} near the {choose(SCENES)}" for _ in range(count)]


@both_ways
def test_junk_tags_are_dropped_with_a_reason(encoder):
    tags = ("baby goat", "rugby", "by", "cc-by-sa", "geo:lat=51.5", "IMG_2041")
    assert Collection([Texts(tags=tags)], encoder=encoder).reasons(0) == {
        "baby goat": "",
        "rugby": "",
        "by": "stop word",
        "cc-by-sa": "licence or credit",
        "geo:lat=51.5": "machine tag",
        "IMG_2041": "file name",
    }


def test_gear_praise_and_credits_go_but_stay_searchable():
    caption = "A stunning heron, Nikon D90 50mm f/1.8. Photo by Jane Miller. See https://example.org/herons"
    collection = Collection([caption, "A barn. Credit: Tom Baker / Reuters"])
    assert set(collection.keywords(0)) - {"see"} == {"heron"}
    assert collection.keywords(1) == ["barn"]
    assert collection.reasons(0)["stunning"] == "praise"
    assert collection.find("nikon") == collection.find("jane miller") == {0}


def test_names_that_the_text_is_about_stay():
    collection = Collection(["Angela Merkel visits a factory in Dresden", "Sunset over Los Angeles"])
    assert {"angela merkel", "dresden", "factory"} <= set(collection.keywords(0))
    assert "los angeles" in collection.keywords(1)


@pytest.mark.parametrize("field", ["file_name", "page_title", "heading"])
def test_a_word_that_a_site_puts_beside_every_image_is_a_keyword_only_where_a_caption_has_it(field):
    captions = ["Maria on a bike", *varied_captions(199)]
    collection = Collection([Texts(caption=caption, **{field: "maria"}) for caption in captions])
    assert [n for n in range(200) if "maria" in collection.keywords(n)] == [0]
    assert collection.reasons(1)["maria"] == "boilerplate"


def test_a_stock_sentence_is_boilerplate_but_copies_of_one_text_are_not():
    stock = [
        Texts(page_url=f"https://example.org/{n}", caption=text, text="Share it with a friend today!")
        for n, text in enumerate(varied_captions(10))
    ]
    copies = [Texts(caption=text, text="The annual meeting of the board") for text in varied_captions(40)]
    collection = Collection([*stock, *varied_captions(90), *copies])
    assert collection.reasons(0)["friend"] == "boilerplate"
    assert collection.reasons(-1)["board"] != "boilerplate"


@both_ways
def test_phrases(encoder):
    collection = Collection(["non alcoholic beer", "a sea lion on a rock", "two sea lions", "a lion"], encoder=encoder)
    assert collection.keywords(0) == ["beer"]
    assert collection.keywords(1) == ["sea lion", "rock"]
    assert collection.keywords(2) == ["sea lion"]
    assert collection.find("sea lion", exact=False) == {1, 2}
    levels = collection.annotated.levels
    assert levels[3]["lion"] > levels[1]["lion"]


def test_a_large_collection_learns_its_own_phrases():
    collection = Collection([*varied_captions(6000), *(f"A moss ball, {scene}" for scene in SCENES)], encoder="none")
    assert "moss ball" in collection.keywords(-1)


def test_file_names_and_glued_tags():
    items = [Texts(title="File:Old_mill.JPG"), Texts(tags=("redpanda",)), "A red panda", Texts(tags=("mossball",))]
    collection = Collection([*items, "a moss ball"])
    assert "mill" in collection.keywords(0)
    assert not {"file", "jpg"} & set(collection.keywords(0))
    assert collection.find("red panda") == collection.find("redpanda") == {1, 2}
    assert collection.keywords(1) == ["red panda"]
    assert collection.find("moss ball") == {3, 4}


def test_a_lone_image_with_many_tags_keeps_several():
    tags = "sea sand rock sky cloud bird real depth place capture angle island frame crop subject border life water"
    keywords = Collection([Texts(tags=tuple(tags.split()))]).keywords(0)
    assert len(keywords) >= 5
    assert "sea" in keywords
    assert "real" not in keywords


def test_a_word_in_several_fields_comes_first():
    texts = Texts(alt="clownfish", caption="Seaweed and a tree by a clownfish", file_name="clownfish 12")
    assert Collection([texts, *varied_captions(60)]).keywords(0)[0] == "clownfish"


@both_ways
@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("items", [["otter"], ["otter", "", "the", "a red barn", "!!!"], ["otter"] * 5])
def test_tiny_collections(items, method, encoder):
    collection = Collection(items, method=method, encoder=encoder)
    assert collection.keywords(0) == ["otter"]
    assert 0 in collection.find("otter")
    assert all(0 < score <= 1 for keywords in collection.annotated.keywords for _, score in keywords)
    assert math.isfinite(collection.model.embed(collection.annotated.counts).sum())


@both_ways
def test_no_text_at_all(encoder):
    assert Collection([], encoder=encoder).annotated.keywords == []
    assert Collection([""], encoder=encoder).annotated.levels == [{}]


def test_banned_protected_and_synonyms():
    collection = Collection(
        ["Acme boots on a sofa", "A Canon AE 1 by The Who", "a settee", "a love seat"],
        banned=("acme",),
        protected=("canon", "The Who"),
        synonyms=(("couch", "sofa", "settee", "love seat"),),
    )
    assert collection.reasons(0)["acme"] == "banned"
    assert {"canon", "the who"} <= set(collection.keywords(1))
    assert collection.keywords(2) == collection.keywords(3) == ["couch"]
    assert collection.find("sofa") == collection.find("couch") == collection.find("love seat") == {0, 2, 3}


def test_trusted_tags_are_kept_whole():
    tags = ("Alfred the Great, King", "individuals: male", "Horses", "beautiful", *SCENES, *SUBJECTS)
    collection = Collection([Texts(title="A horse", tags=tags, page_tags=("awesome",))], trust_tags=True)
    assert set(collection.keywords(0)) == set(tags)
    assert collection.find("alfred") == collection.find("horse") == {0}


def test_a_long_text_has_a_bounded_number_of_candidates_and_every_word_is_found():
    words = ["zo" + a + b + "x" for a in "abcdefghijklmno" for b in "abcdefghijklmno"]
    collection = Collection([Texts(text=" ".join(words) + " heron heron")], encoder="none")
    assert collection.keywords(0)[0] == "heron"
    assert len(collection.keywords(0)) <= 48
    assert collection.reasons(0)[words[-1]] == "too many candidates"
    assert collection.find(words[-1]) == {0}


@pytest.mark.parametrize(
    "title", ["[blank]", "[title not known]", "Untitled", "Click to enlarge", "No caption available"]
)
def test_a_placeholder_is_no_keyword_and_no_description(title):
    collection = Collection([Texts(title=title, caption="A heron"), "A blank wall"], encoder="none")
    assert (collection.keywords(0), collection.annotated.placeholders) == (["heron"], [["title"], []])
    assert collection.find("blank wall") == {1}


def test_roman_numerals_and_stock_titles_are_no_keywords():
    stock = [Texts(title="Spring Sampler", caption=caption) for caption in varied_captions(20)]
    collection = Collection(["The Kiss II", "Harbour XIV", *stock], encoder="none")
    assert (collection.keywords(0), collection.keywords(1)) == (["kiss"], ["harbour"])
    assert collection.reasons(2)["sampler"] == "stock title"
    assert collection.annotated.placeholders[2] == ["title"]
