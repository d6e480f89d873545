"""Counts the labels of a query's matches, in whichever of two ways is cheaper."""

from collections.abc import Callable
from functools import lru_cache, partial

from tantivy import Query, Searcher

from search_api.schema.entries import COUNTED

_COST_IN_A_COLUMN = 12  # reading a label there takes as long as testing this many entries of a label's list
_COST_OF_A_BUCKET = 50  # in labels read
_MOST_BUCKETS = 60_000  # tantivy refuses 65,000
_PREFIXES_KEPT = 4096


class LabelCounter:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._sizes: Callable[[str], tuple[int, int]] = lru_cache(_PREFIXES_KEPT)(partial(_sizes, searcher))

    def count(self, query: Query, prefix: str, expected: float) -> dict[str, int]:
        """`expected` is a guess at the number of matches. It decides only the speed."""
        if self._are_few(expected, prefix):
            terms = {"field": "counted", "size": _MOST_BUCKETS}
            buckets = self._searcher.aggregate(query, {"labels": {"terms": terms}})["labels"]["buckets"]
            return {each["key"]: each["doc_count"] for each in buckets if each["key"].startswith(prefix)}
        return {label: count for label, count in self._searcher.terms_with_prefix("counted", prefix, query) if count}

    def _are_few(self, matches: float, prefix: str) -> bool:
        """Whether reading all labels of the matches beats testing all entries of the labels with this prefix."""
        labels, uses = self._sizes(COUNTED)
        read = matches * uses / max(1, self._searcher.num_docs) + min(matches, labels) * _COST_OF_A_BUCKET
        return labels < _MOST_BUCKETS and read * _COST_IN_A_COLUMN < self._sizes(prefix)[1]


def _sizes(searcher: Searcher, prefix: str) -> tuple[int, int]:
    """How many labels have the prefix, and how often they are used."""
    uses = [count for _, count in searcher.terms_with_prefix("counted", prefix)]
    return len(uses), sum(uses)
