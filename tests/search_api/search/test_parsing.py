"""Query syntax and site names, with no store."""

import pytest

from annotator.query.lexicon import Concept, Related
from search_api.query import MAX_QUERY_WORDS
from search_api.schema.sites import site_name, sites_of_address
from search_api.search.compiling import (
    MAX_CLAUSES,
    QUERY,
    boosting_words,
    compile_words,
    count_clauses,
    is_common,
    within_budget,
)
from search_api.search.parsing import Parsed, parse


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('fox "red barn" -snow -"bare tree"', Parsed(["fox"], ["red barn"], ["snow", "bare tree"])),
        ("black-and-white - photo", Parsed(["black-and-white", "-", "photo"])),
        ("-40 degrees", Parsed(["-40", "degrees"])),
        ('12" record', Parsed(["12", "record"])),
        ('"route 66"', Parsed([], ["route 66"])),
        ('"unclosed quote', Parsed([], ["unclosed quote"])),
        ('"" ', Parsed()),
    ],
)
def test_syntax(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    ("address", "site", "expected"),
    [
        ("https://www.art.example/a.jpg", "art.example", True),
        ("https://ann:pw@ART.example.:8080/a.jpg", "http://art.example/", True),
        ("https://xn--bcher-kva.example/a.jpg", "bücher.example", True),
        ("http://[::1]:80/a.jpg", "[::1]", True),
        ("https://smart.example/a.jpg", "art.example", False),
        ("https://other.example/art.example/a.jpg", "art.example", False),
        ("https://other.example?x=@art.example", "art.example", False),
        ("http://10.0.0.1/a.jpg", "0.1", False),
        ("file:///art.example/a.jpg", "art.example", False),
    ],
)
def test_sites(address, site, expected):
    assert (site_name(site) in sites_of_address(address)) is expected


class WordyLexicon:
    def concepts(self, text):
        related = tuple(Related(f"r{n}", 0.5, f"r{n}", n % 2 == 0) for n in range(60))
        return [Concept(word, ((word,), ("a", "b")), related=related, rivals=("x", "y", "z")) for word in text.split()]

    def key_of(self, term):
        return term

    def guarded(self, term):
        return False


def test_a_large_collection_gives_up_frequent_guesses_and_never_a_sure_word():
    images = {"dog": 1000, "puppy": 500_000, "park": 100_000, "leash": 5000}
    related = (Related("puppy", 0.5, "", True), Related("park", 0.2, "", False), Related("leash", 0.1, "", False))
    dog = Concept("dog", (("dog",),), related=related)
    assert within_budget(dog, 1, lambda key: images[key] / 100) == dog
    large = within_budget(dog, 1, images.get)
    assert [word.key for word in large.related] == ["puppy", "leash"]
    assert [word.key for word in boosting_words([large], images.get)] == ["leash"]


def test_the_longest_query_stays_under_the_servers_limit_on_clauses():
    compiled = compile_words(
        Parsed([f"w{n}" for n in range(MAX_QUERY_WORDS)]), WordyLexicon(), "default", False, [], len
    )
    assert MAX_CLAUSES / 2 < count_clauses([compiled.related]) < MAX_CLAUSES


def test_a_word_is_common_only_past_the_budget():
    dog = [Concept("dog", (("dog",),))]
    assert [is_common(dog, {"dog": QUERY.weighed_images + more}.get) for more in (0, 1)] == [False, True]
