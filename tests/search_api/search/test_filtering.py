"""Filters by credit, licence and public columns, their counts, and the order by date."""

import random

import pytest
from msgspec import structs

from annotator.errors import PicdexError
from search_api.query import BadQuery, Query
from search_api.schema.ids import rank_of
from tests.search_api.search.gallery import fill, found, image, walk

SECRET = "umpteen guineas"


def painting(number):
    extra = {
        "medium": ["Oil", "oil ", "Chalk; Ink", ["Ink", {"name": "Wash"}]][number % 4],
        "dc:type": "a:b" if number < 3 else "",
        "framed": number % 2 == 0,
        "inventory": f"N{number}",
        "valuation": SECRET,
        "artist": "Morisot" if number < 5 else "",
    }
    return image(
        f"p{number}",
        "a bridge" if number % 2 else "a garden",
        credit="Monet" if number < 10 else f"Painter {number % 15}",
        license="CC0",
        date=random.Random(number).choice(["", "1890", "1890", "1890", "1901-05", f"19{number:02}-02-03T10:00:00"]),
        extra=extra,
        credit_columns=("artist",),
    )


PAINTINGS = [painting(number) for number in range(40)]


@pytest.fixture(scope="module")
def museum(module_store_address):
    public = ("medium", "dc:type", "framed", "inventory")
    return fill(module_store_address, PAINTINGS, public=public, headings={"credit": "Maker"})


def counts(collection, **fields):
    reply = collection.search(Query(**{"facets": 5, **fields}))
    return {facet.field: {each.value.casefold(): each.count for each in facet.values} for facet in reply.facets}


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        (["credit:monet"], range(10)),
        (["Maker:Monet"], range(10)),
        (["credit:Morisot"], []),
        (["creator:Morisot"], range(5)),
        (["licence:cc0"], range(40)),
        (["medium:OIL"], [n for n in range(40) if n % 4 < 2]),
        (["medium:Chalk; Ink"], range(2, 40, 4)),
        (["medium:chalk", "medium:wash"], [n for n in range(40) if n % 4 > 1]),
        (["medium:ink", "creator:Monet", "framed:true"], [2, 6]),
        (["dc:type:a:b"], range(3)),
        (["inventory:N7"], [7]),
        (["medium:Oi"], []),
    ],
)
def test_values_of_one_field_are_alternatives_and_all_fields_must_hold(museum, filters, numbers):
    assert set(found(museum, filter=tuple(filters))) == {f"p{number}" for number in numbers}


def test_counts_are_within_the_search_but_for_the_fields_own_filter(museum):
    counted = counts(museum, q="bridge", filter=("creator:Monet", "medium:oil"))
    assert counted["medium"] == {"oil": 3, "ink": 2, "wash": 2}
    assert counted["license"] == {"cc0": 3}
    assert counted["credit"]["monet"] == 3
    assert len(counted["credit"]) == 5
    assert "inventory" not in counted


def test_each_count_is_what_its_filter_finds(museum):
    for facet in museum.search(Query(q="garden", facets=100)).facets:
        assert not facet.has_more
        for each in facet.values:
            assert len(found(museum, "garden", filter=(f"{facet.field}:{each.value}",))) == each.count


def test_a_private_column_is_answered_like_one_that_does_not_exist(museum):
    def refusal(text):
        with pytest.raises(BadQuery) as error:
            museum.search(Query(filter=(text,)))
        return str(error.value)

    assert refusal(f"valuation:{SECRET}") == refusal("valuation:other") == refusal("nothing:other") == refusal("x")
    assert "valuation" not in refusal("x") + repr(museum.search(Query(facets=100))) + repr(museum.filters())


def test_only_filters_that_would_narrow_are_offered(museum):
    offered = museum.filters()
    assert offered.fields == ["credit", "artist", "dc:type", "framed", "medium"]
    assert (offered.dates, offered.sites, offered.sizes, offered.orientations) == (True, False, False, False)


def test_a_filter_that_leaves_nothing_is_named(museum):
    reply = museum.search(Query(q="bridge", filter=("framed:true",)))
    assert [(each.part, each.count) for each in reply.relaxations] == [("filter", 20)]


@pytest.mark.parametrize("sort", ["newest", "oldest"])
@pytest.mark.parametrize("page_size", [1, 7, 40])
def test_pages_and_cursors_follow_the_dates_with_the_undated_last(museum, sort, page_size):
    def order(document):
        day = int(f"{document.source.date[:10]}-01-01"[:10].replace("-", "")) if document.source.date else 0
        return not day, -day if sort == "newest" else day, rank_of(document.id)

    expected, query = [each.id for each in sorted(PAINTINGS, key=order)], Query(sort=sort, page_size=page_size)
    assert [each.id for reply in walk(museum, query) for each in reply.results] == expected
    pages = (museum.search(structs.replace(query, page=page)) for page in range(1, 40 // page_size + 3))
    assert [each.id for reply in pages for each in reply.results] == expected
    assert found(museum, "bridge", sort=sort) == [id for id in expected if int(id[1:]) % 2]


def test_a_collection_whose_entries_have_no_facets_refuses_rather_than_finds_nothing(tmp_path):
    old = fill(str(tmp_path / "store"), PAINTINGS[:3])
    with old.store.lock():
        old.store.publish(structs.replace(old.manifest(), revision="old", has_facets=False))
    assert old.filters().fields == []
    with pytest.raises(PicdexError, match="picdex rebuild"):
        old.search(Query(filter=("license:CC0",)))
