"""Both stores match, score, count and page as a plain reading of the neutral form does."""

import random
from collections import Counter

import pytest

from annotator.query.levels import TOP_LEVEL
from search_api.schema.ids import rank_of
from search_api.stores.address import open_store
from search_api.stores.base import Position, Tally
from search_api.stores.elastic import reader as elastic_reader
from search_api.stores.embedded import planning
from search_api.stores.embedded import reader as embedded_reader
from search_api.stores.match import EVERYTHING, NOTHING, AllOf, AnyOf, Between, Label, Phrase, Term
from tests.search_api.stores.samples import entry, ids, manifest, write

KEYS = list("abcdefgh")
LABELS = ["#v/1", "#v/2", "#w/1", "site:x", "site:y"]


def make_entries():
    rng = random.Random(1)
    for n in range(600):
        words = rng.choices(KEYS, k=rng.randint(0, 5))
        levels = {key: rng.choice([1, 2, TOP_LEVEL]) for key in words}
        numbers = {"width": rng.randint(1, 9)} if n % 4 else {}
        yield entry(n, " ".join(words), rng.sample(LABELS, 2), levels, **numbers)


ENTRIES = list(make_entries())


@pytest.fixture(scope="module")
def reader(module_store_address):
    store = open_store(module_store_address)
    with store.lock():
        write(store, [entry(n, "a b c", LABELS) for n in range(590, 620)])  # replaced or deleted below
        write(store, ENTRIES[300:])
        reader = write(store, ENTRIES[:300], delete=[str(n) for n in range(600, 620)])
        store.publish(manifest())
    return reader


def random_match(rng, depth=3):
    def some(most):
        return tuple(random_match(rng, depth - 1) for _ in range(rng.randint(0, most)))

    leaves = [
        lambda: Term(rng.choice(KEYS), rng.choice([0.0, 0.5, 1.0, 2.0])),
        lambda: Term(rng.choice(KEYS), 1.0),
        lambda: Term(rng.choice(KEYS), 4.0),
        lambda: Phrase(tuple(rng.choices(KEYS, k=rng.randint(1, 2)))),
        lambda: Label(rng.choice(LABELS)),
        lambda: Between("width", rng.choice([None, 3]), rng.choice([None, 2, 6])),
    ]
    branches = [lambda: AnyOf(some(4)), lambda: AllOf(some(2), some(1), some(2))]
    return rng.choice(branches if rng.random() < depth / 3 else leaves)()


def score(match, item):
    """None if it does not match."""
    match match:
        case Term(key, boost):
            return boost * item.levels[key] if key in item.levels else None
        case Phrase(keys):
            return 0 if f" {' '.join(keys)} " in f" {item.words} " else None
        case Label(value):
            return 0 if value in item.labels else None
        case Between(name, low, high):
            return 0 if name in item.numbers and (low or 0) <= item.numbers[name] <= (high or 99) else None
        case AnyOf(parts):
            scores = [found for part in parts if (found := score(part, item)) is not None]
            return sum(scores) if scores else None
        case AllOf(parts, without, bonus):
            scores = [score(part, item) for part in parts]
            if None in scores or any(score(part, item) is not None for part in without):
                return None
            return sum(scores) + sum(score(part, item) or 0 for part in bonus)


def expected(match):
    scored = [(-found, rank_of(e.document.id), e) for e in ENTRIES if (found := score(match, e)) is not None]
    return [item for _, _, item in sorted(scored, key=lambda row: row[:2])]


@pytest.fixture(params=[0, 10**9])
def either_plan(request, monkeypatch):
    monkeypatch.setattr(planning, "_PROBED_FROM", request.param)
    monkeypatch.setattr(planning, "_COST_IN_A_COLUMN", request.param)
    monkeypatch.setattr(elastic_reader, "_MOST_TRIED", request.param)


def test_random_matches_under_either_plan(reader, either_plan):
    rng = random.Random(2)
    for match in [EVERYTHING, NOTHING, *(random_match(rng) for _ in range(120))]:
        items = expected(match)
        counts = Counter(label for item in items for label in item.labels if label.startswith("#v/"))
        assert reader.count(match, "#v/") == (len(items), counts), match
        offset = rng.choice([0, 0, 7, 150])
        assert ids(reader.search(match, 25, offset)) == ids(items[offset : offset + 25]), match


def test_random_parts_are_counted_under_either_plan(reader, either_plan):
    rng = random.Random(3)
    for match in [EVERYTHING, NOTHING, *(random_match(rng) for _ in range(40))]:
        parts = [random_match(rng, 2) for _ in range(rng.randint(0, 4))]
        met = [[score(part, item) is not None for part in parts] for item in expected(match)]
        in_each = [sum(row[at] for row in met) for at in range(len(parts))]
        assert reader.count_each(match, parts) == Tally(len(met), in_each, sum(not any(row) for row in met)), match


def test_each_entry_tells_which_marks_it_has(reader):
    marks = (*map(Term, KEYS), *map(Label, LABELS[1:4]), *(Phrase((a, b)) for a in "abc" for b in KEYS))
    had = {item.document.id: {mark for mark in marks if score(mark, item) is not None} for item in ENTRIES[::3]}
    found = reader.having([*had, "absent"], marks)
    assert {id: set(own) for id, own in found.items()} == {id: own for id, own in had.items() if own}


@pytest.mark.parametrize("filters", [(), (Label("site:x"),), (Between("width", 9), Term("b"))])
def test_one_term_is_ranked_from_its_top_levels_where_they_suffice(reader, filters, monkeypatch):
    monkeypatch.setattr(embedded_reader, "_FIRST_MARGIN", 1)
    match = AllOf((Term("a", 1.0), *filters))
    assert ids(reader.search(match, 5)) == ids(expected(match))[:5]


@pytest.mark.parametrize("match", [EVERYTHING, Term("a", 1.0), AllOf(bonus=(Term("a", 1.0),))])
@pytest.mark.parametrize("miscount", [0, -200, 200], ids=["unchanged", "entries came", "entries went"])
def test_paging_goes_on_behind_the_last_hit(reader, match, miscount, monkeypatch):
    monkeypatch.setattr(embedded_reader, "_FIRST_MARGIN", 1)
    found, after = [], None
    while hits := reader.search(match, 70, after=after):
        found += ids(hits)
        after = Position(hits[-1].score, rank_of(found[-1]), max(0, len(found) + miscount))
    assert found == ids(expected(match))


def test_scans_share_the_entries_in_order_of_rank(reader, monkeypatch):
    monkeypatch.setattr(embedded_reader, "_SCAN_STEP", 50)
    assert [document.id for document in reader.scan()] == ids(expected(EVERYTHING))
    shares = [[document.id for document in reader.scan(part, 3, Term("a", 1.0))] for part in range(3)]
    assert all(shares)
    assert [id for share in shares for id in share] == ids(expected(Term("a")))
