"""Query syntax and site names, with no store."""

import pytest

from annotator.parameters import Expansion
from annotator.query.lexicon import Concept
from search_api.query import MAX_QUERY_WORDS
from search_api.schema.sites import site_name, sites_of_address
from search_api.search.compiling import (
    MAX_CLAUSES,
    compile_words,
    count_clauses,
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


@pytest.mark.parametrize("text", ['fox -"1999"', 'fox -"-a"', 'fox -"a\tb"', '"red barn" -snow -"bare tree"'])
def test_a_query_is_written_as_it_is_read(text):
    assert parse(text).text() == text


def test_a_phrase_set_free_excludes_nothing():
    assert parse(parse('"-red barn" -snow').unquoted().text()) == Parsed(["red", "barn"], [], ["snow"])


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
        synonyms = tuple(f"s{n}" for n in range(60))
        return [
            Concept(w, ((w,), ("a", "b")), apart=(("c", "d"),), implied=(w,), synonyms=synonyms) for w in text.split()
        ]


def test_the_longest_query_stays_under_the_servers_limit_on_clauses():
    words, expansion = [f"w{n}" for n in range(MAX_QUERY_WORDS)], {f"e{n}": 0.5 for n in range(Expansion().most_terms)}
    compiled = compile_words(Parsed(words), WordyLexicon(), lambda _: True, expand=lambda _: expansion)
    assert MAX_CLAUSES / 2 < count_clauses([compiled.tiers[2].own]) < MAX_CLAUSES
