"""What people type finds its image, in a collection indexed as users index it."""

import json
import random
from pathlib import Path

import pytest

from annotator.settings import DEFAULT_ENCODER
from search_api.query import BadQuery, Query
from tests.indexer.operations.files import pictures, shown, table, visible
from tests.made_up import collection, exported, found, jsonl, picdex
from tests.search_api.search.gallery import walk

WORKS = """id,title,artist,creditLine,medium,donor,image_url
1974-312,Haystacks,Claude Monet,Bequeathed by Ann Lister,Oil,Smithers,https://art.example/DSC04417.jpg
2003.18.4,A bridge,Claude Monet,Purchased 2003,Chalk,Smithers,https://art.example/IMG_2207.jpg?size=2
2003.4.18,A bridge in snow,Hokusai,Purchased 2003,Ink,Smithers,https://art.example/a4417f.jpg
"""
WORDS = [
    "dog",
    "dogs",
    "RedCar",
    "red",
    "car",
    "sea",
    "lion",
    "T-shirt",
    "e-bike",
    "x-ray",
    "Saint-Étienne",
    "café",
    "New",
    "York",
    "the",
    "of",
    "No.",
    "5",
    "3D",
    "C++",
    "U.S.A.",
    "running",
    "leaves",
    "glasses",
    "Straße",
    "富士山",
    "고양이",
    "собаки",
    "ice",
    "cream",
    "O'Brien",
    "rock'n'roll",
    "black-and-white",
    "who",
    "1920s",
    "747-400",
    "a",
]


def test_what_a_result_shows_can_be_searched_and_is_no_keyword(store):
    picdex("index", table("works.csv", WORKS), "--public", "medium")
    first, second, third = "1974-312", "2003.18.4", "2003.4.18"
    expected = {
        "monet": {first, second},
        "Monet bridge": {second},
        '"claude monet"': {first, second},
        "lister": {first},
        "chalk": {second},
        "smithers": set(),
        **{id: {id} for id in (first, second, third)},
        **{name: {first} for name in ("DSC04417", "dsc04417.JPG", "4417", "04417")},
        **{name: {second} for name in ("IMG_2207.jpg", "2207")},
    }
    assert {query: found(store, query) for query in expected} == expected
    image = shown()[first]
    assert (image["credit"], image["extra"]) == (
        "Bequeathed by Ann Lister",
        {"artist": "Claude Monet", "medium": "Oil"},
    )
    assert [keyword["term"] for keyword in image["keywords"]] == ["haystack"]


def test_a_column_is_found_only_while_it_is_public(store):
    picdex("index", table("works.csv", WORKS))
    assert not found(store, "chalk")
    picdex("index", "works.csv", "--public", "medium", "--no-refit")
    assert found(store, "chalk")
    picdex("index", "works.csv", "--public", "", "--no-refit")
    assert not found(store, "chalk")


def test_a_second_credit_follows_updates_and_is_held_back_with_the_first(store):
    picdex("index", table("works.csv", WORKS))
    picdex("export", "-o", "out.csv")
    for source in ("works.csv", "out.csv", table("part.csv", "id,artist\n2003.4.18,Hiroshige")):
        picdex("index", source)
        assert len(found(store, "monet")) == len(found(store, "purchased")) == 2
    assert found(store, "hiroshige") == {"2003.4.18"}
    picdex("index", "works.csv", "--column", "credit=")
    assert "Monet" not in visible() and not found(store, "monet")


@pytest.mark.parametrize("key", ["id", "image_url"])
def test_correcting_the_first_credit_keeps_the_second(key):
    header, names = "title,artist,creditLine", [f"https://art.example/{n}.jpg" for n in range(2)]
    picdex("index", table("t.csv", f"{key},{header}\n{names[0]},Hay,Monet,Gift\n{names[1]},Wave,Hokusai,Loan"))
    part = table("part.csv", f"{key},creditLine\n{names[0]},Bequest")
    picdex("index", part)
    assert found("picdex-store", "monet") == found("picdex-store", "bequest") != set()
    picdex("index", part, "--column", "credit=")
    assert "Monet" not in visible()


def test_a_second_credit_in_an_export_is_not_called_private():
    picdex("index", table("works.csv", WORKS))
    picdex("export", "-o", "out.csv")
    run = picdex("index", "out.csv")
    assert "credit: creditLine, artist" in run.stdout + run.stderr


def test_a_second_credit_that_is_an_object_shows_its_name_alone():
    author = {"name": "Ann Lee", "email": "ann@hush.example"}
    row = {"id": "1", "credit": "Agency", "author": author, "creator": [author, {"mail": "hush"}], "copyright": True}
    picdex("index", jsonl(Path("rows.jsonl"), [row | {"title": "Fox"}]))
    assert shown()["1"]["extra"] == {"author": "Ann Lee", "creator": ["Ann Lee"]}
    assert found("picdex-store", "lee") and not found("picdex-store", "hush")
    assert exported("picdex-store")["1"]["author"] == author


def test_a_name_is_found_however_it_is_written():
    rows = "red barn,Fox,https://art.example/Cafe%CC%81%201.jpg\nb,A red barn,https://art.example/b.jpg"
    picdex("index", table("t.csv", f"id,title,image_url\n{rows}"))
    assert found("picdex-store", "red barn") == {"red barn", "b"}
    for name in ("Caf\u00e9 1.jpg", "Cafe\u0301 1.jpg", "Cafe%CC%81%201.jpg"):
        assert found("picdex-store", name) == {"red barn"}


def test_punctuation_and_exclusions_do_not_change_what_is_asked():
    picdex("index", table("t.csv", "id,title\na,A red tractor\nb,A cat"))
    assert not found("picdex-store", "🐕 -cat")
    assert collection("picdex-store").search('tracter, red -"1999"').did_you_mean == 'tractor, red -"1999"'


def test_a_wide_search_does_not_tell_what_stood_beside_a_withdrawn_name():
    captions = ["quimby, prison, lawyer", "prison, lawyer", "dog, park", "boat, lake", "cake, plate"] * 3
    picdex("index", jsonl(Path("rows.jsonl"), [{"id": n, "caption": text} for n, text in enumerate(captions)]))
    query = Query(q="quimby", wide=True)
    assert collection("picdex-store").search(query).wide_count
    picdex("block", "0", "5", "10", "--yes")
    assert not collection("picdex-store").search(query).result_count


def test_the_owners_folders_cannot_be_searched():
    pictures("scans/embargo", "heron.jpg")
    picdex("index", table("t.csv", f"id,title\n{Path('scans/embargo/heron.jpg').resolve()},A bird"))
    assert not found("picdex-store", "embargo")
    assert found("picdex-store", next(iter(shown()))) == shown().keys()


def test_a_quoted_phrase_finds_its_words_run_together(store):
    picdex("index", table("t.csv", "id,title\na,RedCar\nb,A red car\nc,A car under a red sky"))
    assert found(store, '"red car"') == found(store, '"redcar"') == {"a", "b"}


def test_a_placeholder_is_shown_only_if_there_is_nothing_else():
    picdex("index", table("t.csv", "id,title,caption\na,[title not known],A heron\nb,[blank],"))
    assert {id: image["label"] for id, image in shown().items()} == {"a": "A heron", "b": "[blank]"}


@pytest.mark.parametrize("seed", range(2))
def test_every_keyword_finds_its_image(seed, store):
    choose = random.Random(seed)

    def text():
        return "".join(word + choose.choice([" ", " ", " ", ", ", "-", ". "]) for word in choose.sample(WORDS, 4))

    rows = [
        {"id": n, "title": text(), "caption": text(), "tags": [text(), *choose.sample(WORDS, 2)]} for n in range(80)
    ]
    picdex("index", jsonl(Path("rows.jsonl"), rows), *["--trust", "tags"] * seed)
    having = {}
    for id, line in exported(store).items():
        for keyword in line["keywords"]:
            having.setdefault(keyword["term"], set()).add(id)
    assert len(having) > 30
    assert {term for term, ids in having.items() if not ids <= found(store, term)} == set()


def test_a_wide_search_goes_on_after_the_related_matches(store):
    captions = [
        "a dog on a leash",
        "a dog",
        "a poodle",
        "a leash and a kennel",
        "a spreadsheet",
        "a woman",
        "a man",
    ] * 3
    rows = [{"id": n, "caption": caption} for n, caption in enumerate(captions)]
    picdex("index", jsonl(Path("rows.jsonl"), rows), "--encoder", DEFAULT_ENCODER)
    images = collection(store)
    usual, wide = images.search("dog"), json.loads(picdex("search", "dog", "--wide", "--json").stdout)

    assert [(image.caption, image.tier) for image in usual.results[6:]] == [("a poodle", "related")] * 3
    assert [image["id"] for image in wide["results"][:9]] == [image.id for image in usual.results]
    assert wide["wide_count"] == wide["result_count"] - 9 >= 3
    guess = wide["results"][9]
    assert (guess["caption"], guess["tier"]) == ("a leash and a kennel", "wide")
    assert "leash" in guess["related_by"]
    paged = [image.id for page in walk(images, Query(q="dog", wide=True, page_size=2)) for image in page.results]
    assert paged == [image["id"] for image in wide["results"]]
    assert {image.caption for image in images.search(Query(q="woman", wide=True)).results} == {"a woman"}
    assert images.search(Query(q="qzxwv", wide=True)).result_count == 0
    with pytest.raises(BadQuery, match="exact"):
        images.search(Query(q="dog", wide=True, exact=True))


def test_a_credit_of_no_known_shape_shows_no_mail_address():
    row = {"id": "a", "title": "Heron", "author": {"first": "Ann", "last": "Lister", "contact": "ann@home.example"}}
    picdex("index", jsonl(Path("rows.jsonl"), [row]))
    assert shown()["a"]["credit"].split() == ["Ann", "Lister"]


def test_a_wide_search_for_a_word_that_is_lacking_offers_no_rival():
    picdex("index", table("t.csv", "id,title\na,A dog\nb,A cat\nc,A kitten"), "--encoder", DEFAULT_ENCODER)
    assert [image.id for image in collection("picdex-store").search(Query(q="puppy", wide=True)).results] == ["a"]
