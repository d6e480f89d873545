"""The compiled parts of reading, against plain Python."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator import Annotator, Settings
from annotator.candidates import interning
from annotator.candidates.interning import Interner
from annotator.candidates.token_table import TokenTable
from annotator.model import reading

quick = settings(max_examples=60, derandomize=True, deadline=None)


@pytest.mark.parametrize("shift", [0, 40], ids=["all in one slot", "spread"])
def test_numbers_follow_first_sight_while_the_table_grows(shift):
    chance, numbering, expected = random.Random(0), Interner(), {}
    for _ in range(30):
        hashes = [chance.randrange(2000) << shift for _ in range(chance.randrange(200))]
        firsts = [at for at, each in enumerate(hashes) if each not in expected and each not in hashes[:at]]
        numbers = [expected.setdefault(each, len(expected)) for each in hashes]
        assert [found.tolist() for found in numbering.number(np.array(hashes, np.uint64))] == [numbers, firsts]


@quick
@given(st.lists(st.tuples(st.text("ab é\0\ud800猫", max_size=12), st.sampled_from(interning.KINDS)), max_size=6))
def test_each_chunk_is_worked_out_once_for_its_kind(texts):
    asked = []

    def tokens_of(kind):
        return lambda chunk: asked.append((kind, chunk)) or [kind, *map(ord, chunk)]

    table = interning.Chunks([tokens_of(kind) for kind in interning.KINDS])
    expected = [
        (token, number)
        for number, (text, kind) in enumerate(texts)
        for chunk in filter(None, text.split(" " if kind == interning.PROSE else interning.BETWEEN_TAGS))
        for token in (kind, *map(ord, chunk))
    ]
    for _ in range(2):
        found = table.read([text for text, _ in texts], np.array([kind for _, kind in texts], np.int64))
        assert list(zip(*found, strict=True)) == expected
    assert len(asked) == len(set(asked))


def test_neither_forgetting_nor_an_interruption_changes_keywords(monkeypatch):
    texts = ["A sea lion on the rocks", "Boats in Ulan Bator", "a red\u00a0kite"]
    annotator = Annotator.fit(texts, Settings(encoder="none"))
    expected = annotator.keywords(texts)
    with monkeypatch.context() as patch:
        patch.setattr(TokenTable, "tabulate", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            annotator.keywords(["unseen words"])
    assert annotator.keywords(texts) == expected
    monkeypatch.setattr(reading, "MOST_REMEMBERED", 0)
    assert annotator.keywords(texts) == expected
