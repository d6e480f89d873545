"""Long lists, and collections that change while they are read."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from search_api.collection import Collection
from search_api.query import BadQuery, NoCollection, NotFound, Query
from search_api.stores.address import open_store
from taxonomy.edits import hide, merge
from tests.search_api.search.gallery import fill, found, image, make_view, walk


def lighthouses(numbers):
    return [image(str(n), "lighthouse", {"dogs": 0.5}) for n in numbers]


def test_equal_scores_page_without_repeats_whatever_the_order_of_writing(store_address):
    collection = fill(store_address, lighthouses(range(45)))
    pages = [found(collection, "lighthouse", page=page, page_size=20) for page in (1, 2, 3)]
    assert [len(page) for page in pages] == [20, 20, 5]
    assert len({id for page in pages for id in page}) == 45
    fill(store_address, lighthouses(reversed(range(45))))
    assert found(collection, "lighthouse") == [id for page in pages for id in page]


def test_related_words_do_not_reorder_literal_matches(store_address):
    dogs = [image(f"dog-{n}", "dog") for n in range(10)]
    collection = fill(store_address, [*dogs, image("both", "dog, puppy"), image("puppy", "puppy")])
    assert found(collection, "dog") == [*found(collection, "dog", exact=True), "puppy"]


def test_the_cursor_reaches_all_of_a_class_that_page_numbers_do_not(store_address):
    collection = fill(store_address, lighthouses(range(12_000)))
    pages = list(walk(collection, Query(category="dogs", page_size=500)))
    ids = [result.id for page in pages for result in page.results]
    assert (len(ids), len(set(ids)), pages[0].result_count, pages[0].page_count) == (12_000, 12_000, 12_000, 20)
    assert found(collection, category="dogs", page=100) == ids[9900:10_000]
    with pytest.raises(BadQuery, match="next_cursor"):
        found(collection, category="dogs", page=101)


def test_a_cursor_loses_nothing_when_earlier_results_go(store_address):
    collection = fill(store_address, lighthouses(range(45)))
    before = found(collection, category="dogs")
    pages = walk(collection, Query(category="dogs", page_size=15))
    next(pages)
    fill(store_address, lighthouses(before[15:]))
    assert [result.id for page in pages for result in page.results] == before[15:]


def test_searches_follow_swaps_without_failing(store_address):
    fill(store_address, lighthouses(range(1)))
    collection, done = Collection(open_store(store_address)), Event()

    def search():
        counts = []
        while not done.wait(0.002):
            reply = collection.search("lighthouse")
            assert len(reply.results) == reply.result_count
            counts.append(reply.result_count)
        return counts

    with ThreadPoolExecutor(2) as pool:
        searches = [pool.submit(search) for _ in range(2)]
        try:
            for size in (2, 3, 4):
                fill(store_address, lighthouses(range(size)))
                assert collection.tree().count == size
        finally:
            done.set()
    for counts in (each.result() for each in searches):
        assert counts
        assert counts == sorted(counts)


def test_a_swap_between_reading_the_manifest_and_the_index(store_address, monkeypatch):
    collection = fill(store_address, lighthouses(range(1)))
    stale = [collection.manifest()]
    fill(store_address, lighthouses(range(2)))
    current = collection.store.manifest
    monkeypatch.setattr(collection.store, "manifest", lambda: stale.pop() if stale else current())
    assert collection.search("lighthouse").result_count == 2


def test_a_merged_class_keeps_its_link_and_a_hidden_one_is_gone(store_address):
    view = hide(merge(make_view(), "cats", "dogs"), "cars")
    collection = fill(store_address, lighthouses(range(2)), view)
    assert len(found(collection, category="cats")) == 2
    assert collection.category(id="cats").id == "dogs"
    with pytest.raises(NotFound):
        collection.category(id="make")


def test_an_empty_store_says_what_to_do(store_address):
    with pytest.raises(NoCollection, match="picdex index"):
        Collection(open_store(store_address)).search("dog")
