"""Queries, filters and the directory, on one small collection in each store."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import json

from search_api.query import UNFILED, BadQuery, NotFound, Query
from search_api.replies import ClassCount, Filters
from tests.search_api.search.gallery import fill, found, image, walk

IMAGES = [
    image("dog", "A dog", {"dogs": 0.9}, image_url="https://art.example/dog.jpg", date="1999-05-17"),
    image("dog-sofa", "A brown dog asleep on a sofa in a long room", {"dogs": 0.3}, date="1999"),
    image("dogs", "Two dogs on a beach", {"dogs": 0.6}, page_url="https://www.art.example/beach", date="2001-02"),
    image("puppy", "A puppy on a beach", {"dogs": 0.5}, image_url="https://smart.example/puppy.jpg"),
    image("leash", "A leash on a hook"),
    image("cat-leash", "A cat on a leash", {"cats": 0.8, "dogs": 0.2}),
    image("kitten", "A kitten", {"cats": 0.9}, width=2000, height=1000, file_type="jpg", thumbnail="thumb-1"),
    image("collie", "A collie", {"dogs": 0.4}, ["dog", "farm worker", "maria"], width=300, height=400, file_type="png"),
    image("jaguar", "A jaguar in the forest", {"wild": 0.9}, width=800, height=800, file_type="jpg"),
    image("red-car", "A red car, a Jaguar", {"make": 0.9}),
    image("blue-car", "A blue car under a red sky", {"make": 0.7}),
    image("fuji", "富士山の夕焼け"),
    image("band", "The Who"),
    image("blank"),
    image(
        "vase",
        "A vase",
        image_url="file:///home/ann/secret%20plans/vase%201.jpg",
        page_url="s3://bucket/secret/page.html",
        extra={"valuation": "umpteen guineas", "medium": "porcelain", "keywords": "theirs"},
    ),
    image("old", "A harbour", image_url="http://gone.example/h.jpg", captured="2004-03-02T10:20:30Z"),
]


@pytest.fixture(scope="module")
def collection(module_store_address):
    options = {"public": ("medium",), "replay_url": "https://replay.example/web/"}
    return fill(module_store_address, IMAGES, blobs={"thumb-1": b"webp"}, **options)


def test_literal_matches_come_first_and_related_ones_are_labelled(collection):
    reply = collection.search("dog")
    assert (reply.result_count, reply.exact_count) == (6, 3)
    assert {result.id: result.related_by for result in reply.results[:3]} == {"dog": [], "dogs": [], "dog-sofa": []}
    related = {result.id: result.related_by for result in reply.results[3:]}
    assert related == {"puppy": ["puppy"], "leash": ["leash"], "collie": ["collie"]}


@pytest.mark.parametrize(
    ("q", "exact", "expected"),
    [
        ("DOGS", True, "dog dogs dog-sofa"),
        ("cat", False, "cat-leash kitten"),  # a sofa stands in for no cat where there is a dog
        ("dog beach", False, "dogs puppy"),
        ("dog beach", True, "dogs"),
        ("dog xqzzy", False, ""),
        ("dog -beach", False, "dog dog-sofa leash collie"),
        ('dog -"brown dog"', True, "dog dogs"),
        ('"red car"', False, "red-car"),
        ("“red car” jaguar", False, "red-car"),
        ('"car red"', False, ""),
        ('"dog"', False, "dog dogs dog-sofa"),
        ('"dog asleep on a sofa', False, "dog-sofa"),
        ("farm worker", False, ""),  # a suggested term finds nothing
        ("porcelain", False, "vase"),
        ("maria", False, ""),
        ("富士山", False, "fuji"),
        ("the who", False, "band"),
        ("valuation", False, ""),
        ("umpteen", False, ""),
        ("*", False, ""),
        ("a:b AND (", False, ""),
    ],
)
def test_queries(collection, q, exact, expected):
    reply = collection.search(Query(q=q, exact=exact))
    assert sorted(result.id for result in reply.results) == sorted(expected.split())
    assert reply.result_count == len(reply.results)


def test_a_query_of_exclusions_alone_lists_the_rest(collection):
    assert collection.search("-dog -car").result_count == len(IMAGES) - 5


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"site": "art.example"}, "dog dogs"),
        ({"site": "https://WWW.Art.example/about"}, "dogs"),
        ({"date_from": "1999-05", "date_to": "2001"}, "dog dogs"),
        ({"date_to": "1999"}, "dog dog-sofa"),
        ({"date_from": "2004-03-02"}, "old"),
        ({"size": "large"}, "kitten"),
        ({"orientation": "portrait"}, "collie"),
        ({"orientation": "square", "size": "medium"}, "jaguar"),
        ({"min_width": 800, "max_height": 800}, "jaguar"),
        ({"file_type": ".JPEG"}, "kitten jaguar"),
        ({"q": "dog", "file_type": "png"}, "collie"),
        ({"q": "jaguar", "category": "make"}, "red-car"),
        ({"q": "jaguar", "category": "wild"}, "jaguar"),
        ({"category": UNFILED}, "leash fuji band blank vase old"),
    ],
)
def test_filters(collection, filters, expected):
    assert sorted(found(collection, **filters)) == sorted(expected.split())


@pytest.mark.parametrize(
    "wrong",
    [
        {"q": "x" * 5000},
        {"q": " ".join(f"w{n}x" for n in range(40))},
        {"q": "a\0b"},
        {"q": "caf\udce9"},
        {"page": 0},
        {"page": 2**70},
        {"page_size": 0},
        {"cursor": "nonsense"},
        {"cursor": "é"},
        {"date_from": "last May"},
        {"date_to": "1999-13"},
        {"min_width": 2**70},
        {"site": "/"},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_a_bad_parameter_is_named(collection, wrong):
    with pytest.raises(BadQuery) as caught:
        collection.search(Query(**wrong))
    assert [caught.value.parameter] == list(wrong)


PIECES = st.sampled_from(['"', "-", " ", "dog", "cat", "the", "|", "#", "~", ".", "猫", "\\", "("]) | st.text(
    max_size=3
)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(pieces=st.lists(PIECES, max_size=8))
def test_any_text_gives_consistent_results_or_a_clear_refusal(collection, pieces):
    q = "".join(pieces).replace("\0", "")
    loose, exact = collection.search(Query(q=q)), collection.search(Query(q=q, exact=True))
    assert loose.exact_count == exact.result_count <= loose.result_count == len(loose.results)
    assert [bool(result.related_by) for result in loose.results].count(False) == loose.exact_count


@pytest.mark.parametrize("page_size", [1, 2, 3, 4, 6])
def test_pages_and_cursors_cross_from_literal_to_related(collection, page_size):
    pages = list(walk(collection, Query(q="dog", page_size=page_size)))
    assert [result.id for page in pages for result in page.results] == found(collection, "dog")
    assert [page.page for page in pages] == list(range(1, pages[0].page_count + 1))
    for page in pages:
        assert collection.search(Query(q="dog", page_size=page_size, page=page.page)) == page
    assert found(collection, "dog", page_size=page_size, page=len(pages) + 1) == []


def test_a_cursor_serves_its_own_search_only(collection):
    cursor = collection.search(Query(q="dog", page_size=1)).next_cursor
    with pytest.raises(BadQuery, match="another search"):
        collection.search(Query(q="cat", cursor=cursor))


def test_class_counts_are_of_this_search(collection):
    reply = collection.search("jaguar")
    assert reply.categories == [ClassCount("animals", "Animals", 1), ClassCount("cars", "Cars", 1)]
    assert collection.search("dog").unfiled_count == 1
    reply = collection.search(Query(q="cat", category="animals"))
    assert reply.categories == [ClassCount("cats", "Cats", 2), ClassCount("dogs", "Dogs", 1)]


def test_a_class_lists_its_best_filed_images_first(collection):
    assert found(collection, category="dogs") == ["dog", "dogs", "puppy", "collie", "dog-sofa", "cat-leash"]


def test_the_tree_counts_an_image_once_in_each_class(collection):
    tree = collection.tree()
    assert tree.count == len(IMAGES)
    assert [(top.name, top.count) for top in tree.children] == [("Animals", 8), ("Cars", 2), ("Empty", 0)]
    assert [child.count for child in tree.children[0].children] == [6, 2, 1]
    assert [(view.name, view.class_count, view.unfiled_count) for view in collection.views()] == [("default", 7, 6)]


def test_the_directory(collection):
    top = collection.category(covers=2)
    assert ([card.id for card in top.children], top.unfiled_count) == (["animals", "cars"], 6)
    assert {cover.id for cover in top.children[0].covers} == {"dog", "kitten"}
    assert [child.id for child in top.children[0].children] == ["dogs", "cats", "wild"]
    assert [cover.id for cover in top.children[1].covers] == ["red-car", "blue-car"]
    assert [step.name for step in collection.category(id="make").breadcrumb] == ["Cars", "Jaguar"]
    assert collection.category(id=UNFILED).count == 6
    assert collection.filters() == Filters(True, True, ["jpg", "png"], orientations=True, sites=True, fields=["medium"])


def test_completion_and_correction(collection):
    completions = collection.complete("Jag")
    assert [term.lower() for term in completions.keywords] == ["jaguar"]
    assert [found.path for found in completions.categories] == [["Cars", "Jaguar"], ["Animals", "Jaguar"]]
    assert collection.complete(Query(q="kit", category="cars")).keywords == []
    assert collection.complete("mari").keywords == []  # the lexicon knows it, and no image has it
    assert collection.search("pupy -sofa").did_you_mean == "puppy -sofa"
    assert collection.search("pupy -beach").did_you_mean is None
    assert collection.search('"brwon dog"').did_you_mean == '"brown dog"'
    assert collection.search(Query(q="kiten", category="cats", file_type="jpg")).did_you_mean == "kitten"
    assert collection.search(Query(q="kiten", category="cars")).did_you_mean is None
    assert collection.search("porcelain vaes").did_you_mean == "porcelain vase"


@pytest.mark.parametrize(
    ("typed", "scope", "expected"),
    [
        ("red c", {}, ["red car"]),
        ('"red c', {}, ['"red car"']),
        ("dog -b", {}, ["dog -beach", "dog -brown"]),
        ("b", {"category": "dogs", "site": "art.example"}, ["beach"]),
    ],
)
def test_every_completion_has_results_within_the_class_and_filters(collection, typed, scope, expected):
    completions = collection.complete(Query(q=typed, **scope)).keywords
    assert completions
    assert completions[0] in expected
    assert all(found(collection, text, **scope) for text in completions)


def test_classes_are_completed_within_the_class_and_filters(collection):
    def classes(**scope):
        return [(each.id, each.count) for each in collection.complete(Query(q="jag", **scope)).categories]

    assert (classes(category="cars"), classes(file_type="jpg"), classes(site="none.example")) == (
        [("make", 2)],
        [("wild", 1)],
        [],
    )


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"q": '"car red"'}, {"quotes": 2}),
        ({"q": "puppy -beach -sofa"}, {"-beach": 1}),
        ({"q": "kitten", "category": "cars"}, {"category": 1}),
        ({"q": "kitten", "file_type": "png", "size": "large"}, {"file_type": 1}),
        ({"q": "dog", "exact": True, "file_type": "png"}, {"exact": 1, "file_type": 3}),
        ({"q": "kitten", "category": "cars", "file_type": "png"}, {"all": 1}),
        ({"q": "xqzzy", "category": "cars"}, {}),
    ],
)
def test_an_empty_result_names_the_part_that_emptied_it(collection, asked, expected):
    relaxations = collection.search(Query(**asked)).relaxations
    assert {each.part: each.count for each in relaxations} == expected
    assert [len(found(collection, **asked | each.changes)) for each in relaxations] == list(expected.values())


def test_related_images(collection):
    related = [result.id for result in collection.related("dogs")]
    assert "dogs" not in related
    assert set(related[:3]) == {"dog", "puppy", "dog-sofa"}
    assert collection.related("blank") == []


def test_private_columns_and_paths_are_in_the_export_alone(collection):
    vase = collection.image("vase")
    assert (vase.extra, vase.image_url, vase.page_url) == ({"medium": "porcelain"}, "vase 1.jpg", "page.html")
    replies = json.encode([vase, collection.search("vase")]).decode()
    assert "umpteen" not in replies
    assert "secret" not in replies
    lines = {line["id"]: line for line in collection.export()}
    assert len(lines) == len(IMAGES)
    assert (lines["vase"]["valuation"], lines["vase"]["source_keywords"]) == ("umpteen guineas", "theirs")
    assert lines["vase"]["keywords"][0]["term"] == "vase"
    assert lines["cat-leash"]["categories"] == [["Animals", "Cats"], ["Animals", "Dogs"]]


def test_pictures(collection):
    assert collection.thumbnail("kitten") == b"webp"
    assert (
        collection.image("old").replay_url == "https://replay.example/web/20040302102030im_/http://gone.example/h.jpg"
    )
    assert collection.image("dog").replay_url == ""


def test_what_is_not_there(collection):
    for ask in (
        lambda: collection.image("absent"),
        lambda: collection.image("x" * 100_000),
        lambda: collection.image("caf\udce9"),
        lambda: collection.thumbnail("dog"),
        lambda: collection.tree("absent"),
        lambda: collection.category(id="absent"),
        lambda: found(collection, category="absent"),
    ):
        with pytest.raises(NotFound):
            ask()
