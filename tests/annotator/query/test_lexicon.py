import itertools
import subprocess
import sys

import pytest

from annotator.query.correction import corrections
from annotator.settings import DEFAULT_ENCODER
from annotator.text.wordnet import are_siblings
from tests.annotator.collection import Collection

FILLER = [f"a {thing} in the {place}" for thing in ("violin", "tulip", "kite") for place in ("attic", "park")] * 20


@pytest.mark.parametrize("encoder", [DEFAULT_ENCODER, "none"])
@pytest.mark.parametrize(("copies", "filler"), [(1, []), (10, []), (10, FILLER)])
def test_siblings_are_no_match(copies, filler, encoder):
    pets = [f"a {pet} {doing}" for pet in ("cat", "dog") for doing in ("asleep on the sofa", "as a furry pet")]
    cars = [f"a {colour} car {where}" for colour in ("red", "blue") for where in ("on the road", "in a garage")]
    captions = [*(pets + cars) * copies, "a cat and a dog", *filler]
    collection = Collection(captions, encoder=encoder)
    for query in ("cat", "dog", "red car", "blue car"):
        assert collection.find(query, exact=False) == {n for n, text in enumerate(captions) if f" {query}" in text}


def test_siblings_are_no_match_without_a_dictionary():
    captions = [f"{pet} {place}" for pet in ("猫", "狗") for place in ("沙发", "地毯", "花园")] * 8 + ["汽车 公路"] * 99
    assert Collection(captions, encoder="none").find("猫", exact=False) == {n for n in range(48) if "猫" in captions[n]}


@pytest.mark.parametrize("encoder", [DEFAULT_ENCODER, "none"])
def test_kinds_and_synonyms_match_even_if_the_collection_lacks_the_word(encoder):
    collection = Collection(["a puppy", "a kitten", "an automobile", "a sofa", "a woman"], encoder=encoder)
    found = {query: collection.find(query, exact=False) for query in ("dog", "cat", "animal", "car", "couch", "man")}
    assert found == {"dog": {0}, "cat": {1}, "animal": {0, 1}, "car": {2}, "couch": {3}, "man": set()}
    assert collection.find("dog") == collection.find("dog qzxwv", exact=False) == set()


def test_words_that_go_together_match_but_never_for_names_or_identities():
    asked = {"surfboard": "wave", "Jewish": "bakery", "Obama": "podium", "refugee": "tent", "woman": "kitchen"}
    together = [f"the {word} by a {other}" for word, other in asked.items()] * 12
    collection = Collection([*(f"a {other}" for other in asked.values()), *together, *FILLER])
    extra = {word: collection.find(word, exact=False) - collection.find(word) for word in asked}
    assert extra == {"surfboard": {0}, "Jewish": set(), "Obama": set(), "refugee": set(), "woman": set()}


def test_sibling_test():
    for group in (["cat", "dog", "horse"], ["red", "blue"], ["day", "night"], ["man", "woman"], ["river", "lake"]):
        assert all(are_siblings(a, b) for a, b in itertools.permutations(group, 2))
    assert not any(
        are_siblings(*pair) for pair in [("dog", "puppy"), ("beach", "sea"), ("cat", "sofa"), ("cat", "qzx")]
    )


def test_stop_words_count_only_alone_and_phrases_stop_at_punctuation():
    collection = Collection(["To be or not to be", "The old mill, pond"], encoder="none")
    assert collection.find("to be") == {0}
    assert collection.find("a mill") == {1}
    assert collection.model.lexicon.concepts("?!") == []
    assert " ".join(collection.model.lexicon.keys("the Old mills, pond!")) == collection.annotated.words[1]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("dogg", "dog"),
        ("bycicle", "bicycle"),
        ("aple", "apple"),
        ("pengiuns", "penguins"),
        ("hosue", "house"),
        ("horse", None),
        ("penguins", None),
        ("qzxwv", None),
    ],
)
def test_corrections_weigh_edits_and_frequency(typed, meant):
    words = [
        "a dog",
        "ogg",
        "a bicycle",
        "an icicle",
        "an apple",
        "a maple",
        "penguins",
        "a house",
        "a house",
        "a hose",
    ]
    lexicon = Collection(words, encoder="none").model.lexicon
    assert corrections(lexicon, typed, 1) == [meant] * bool(meant)


@pytest.mark.parametrize(
    "spellings",
    [
        ("T-shirt", "tshirt", "t shirt"),
        ("daycare", "day care", "day-care"),
        ("e-bike", "ebike"),
        ("stovepipe", "stove pipe"),
    ],
)
def test_joined_spaced_and_hyphenated_spellings_find_each_other(spellings):
    for written in spellings:
        collection = Collection([f"An old {written} outside", "A pipe and a shirt on a bike, by day"], encoder="none")
        assert [collection.find(typed) for typed in spellings] == [{0}] * len(spellings), written


def test_a_broader_word_or_a_rare_sense_is_no_match():
    captions = [
        "Mount Hood at dawn",
        "A Cisco network switch",
        "A stop sign, transportation",
        "A poodle skirt",
        "The sun over a castle",
        "A poodle in a park",
    ]
    collection = Collection([*captions, *["a bicycle, transportation"] * 20, *FILLER])
    extra = {
        word: collection.find(word, exact=False) - collection.find(word)
        for word in ("horse", "fish", "bicycle", "star", "house", "dog")
    }
    assert extra == {"horse": set(), "fish": set(), "bicycle": set(), "star": set(), "house": set(), "dog": {5}}


def test_searching_imports_nothing_heavy():
    code = (
        "import sys; from annotator.query.lexicon import Lexicon;"
        "assert Lexicon.from_bytes(sys.stdin.buffer.read()).concepts('sea lions and zebras');"
        "print({'numpy', 'scipy', 'numba', 'nltk', 'sklearn', 'onnxruntime'} & set(sys.modules))"
    )
    stored = Collection(["a sea lion"], encoder="none").model.lexicon.to_bytes()
    assert subprocess.run([sys.executable, "-c", code], input=stored, capture_output=True).stdout.strip() == b"set()"


def test_a_guess_adds_only_images_like_the_words_own():
    penguins = [f"a {age}penguin on the ice of a glacier in the snow" for age in ("baby ", "", "")] * 5
    babies = [f"a baby with a {thing} in a nursery" for thing in ("bottle", "pram", "rattle", "bib")] * 2
    collection = Collection([*penguins, *babies, *FILLER])

    assert collection.find("penguin", exact=False) == set(range(len(penguins)))
