"""Reads one generation as it stood when it was opened."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from more_itertools import chunked
from msgspec import DecodeError
from tantivy import DocAddress, Index, Occur, Order, Query

from search_api.schema.document import Document
from search_api.schema.entries import AGAIN
from search_api.schema.ids import rank_of
from search_api.schema.migration import decode_document
from search_api.stores.base import Hit, Position, Tally, damaged_error, share_of_ranks
from search_api.stores.embedded.checksums import damaged_files
from search_api.stores.embedded.planning import (
    Alternatives,
    LabelCounter,
    each_and_any,
    is_probed,
    led_by_rarest,
    likely_share,
    scored_afterwards,
)
from search_api.stores.embedded.schema import SCHEMA, around_ranks, finding, id_term, scoring
from search_api.stores.match import (
    EVERYTHING,
    AllOf,
    Among,
    AnyOf,
    Between,
    Mark,
    Match,
    Term,
    can_score,
    scoring_terms,
    unscored,
)

_SCAN_STEP = 50_000  # addresses held at a time
_CHECKED_ON_OPENING = 32 << 20  # bytes. A larger index is checked when all of it is read, or it is changed
_FIRST_MARGIN = 32
_LAST_MARGIN = 32_768
_ROOM_FOR_FILTERS = 4
_KEYS_CACHED = 50_000
_PARTS_CACHED = 128
_SCORE_BITS = 24  # that a 32-bit float holds exactly

_Row = tuple[float, int, DocAddress]  # minus the score, and the rank: ascending is best first


def open_reader(folder: Path) -> "EmbeddedReader":
    """Raises StoreDamaged if the generation is missing or is seen to be damaged."""
    check_generation(folder, _CHECKED_ON_OPENING)
    with _noticing_damage(folder):
        if os.access(folder, os.W_OK):
            return EmbeddedReader(folder, Index.open(str(folder)))
        # tantivy writes a lock file even to read, so a read-only store is opened through links. Its files stay open.
        with TemporaryDirectory() as links:
            for path in folder.glob("[!.]*"):
                Path(links, path.name).symlink_to(path)
            return EmbeddedReader(folder, Index.open(links))


def check_generation(folder: Path, most_bytes: float = float("inf")) -> None:
    if names := damaged_files(folder, most_bytes):
        fault = f"in the index file {names[0]}" if folder.exists() else "its index of images is missing"
        raise damaged_error(str(folder.parents[1]), fault)


def is_from_damage(error: BaseException) -> bool:
    """tantivy raises ValueError or panics, and a panic's class cannot be imported."""
    return isinstance(error, ValueError | DecodeError | IndexError) or type(error).__name__ == "PanicException"


@contextmanager
def _noticing_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if is_from_damage(error):
            raise damaged_error(str(folder.parents[1]), f"its index cannot be read: {str(error)[:100]}") from error
        raise


class EmbeddedReader:
    def __init__(self, folder: Path, index: Index) -> None:
        self._folder = folder
        index.config_reader("manual")
        self._searcher = searcher = index.searcher()
        self._share_of = lru_cache(_KEYS_CACHED)(lambda key: searcher.doc_freq("keys", key) / max(1, searcher.num_docs))
        self._alternatives = lru_cache(_PARTS_CACHED)(partial(each_and_any, share_of=self._share_of))
        self._labels = LabelCounter(searcher)

    def search(self, match: Match, limit: int, offset: int = 0, after: Position | None = None) -> list[Hit]:
        with self._explaining_failures():
            return self._search(match, limit, offset, after)

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if is_from_damage(error):
                check_generation(self._folder)
            raise

    def _search(self, match: Match, limit: int, offset: int, after: Position | None) -> list[Hit]:
        """tantivy pages by offset alone, so this widens a window around the page until both its ends are sure."""
        if after:
            offset = min(after.passed, self._searcher.num_docs)
        if limit < 1 or offset > self._searcher.num_docs:
            return []
        margin = _FIRST_MARGIN
        while True:
            start = max(0, offset - margin)
            size = offset - start + limit + margin
            rows = self._window(match, start, size)
            first = sum(row[:2] <= (-after.score, after.rank) for row in rows) if after else offset - start
            page = rows[first : first + limit]
            scored = can_score(match)
            start_is_sure = start == 0 or (0 < first <= len(rows) and (not scored or rows[0][0] < rows[first - 1][0]))
            end_is_sure = len(rows) < size or (len(page) == limit and (not scored or page[-1][0] < rows[-1][0]))
            if (start_is_sure and end_is_sure) or margin >= _LAST_MARGIN:
                return [Hit(self._document(address), -score) for score, _, address in page]
            margin *= 4

    def _window(self, match: Match, start: int, size: int) -> list[_Row]:
        if not can_score(match):
            return [(0.0, rank, address) for rank, address in self._by_rank(finding(match), size, start)]
        hits, planned = [], led_by_rarest(scored_afterwards(match), self._share_of)
        if not _always_scores(match):  # the nudge cannot order scores of 0
            query = Query.const_score_query(Query.all_query(), 2**-10).and_must_match(scoring(planned, self._levels))
        else:
            query = scoring(planned, self._levels)
            if best := self._best_levels(match, start + size):
                hits = self._by_score(scoring(match, lambda _: best), size, start)
        if len(hits) < size:
            hits = self._by_score(query, size, start)
        ranks: list[Any] = self._searcher.fast_field_values("rank", [address for _, address in hits])
        rows = [(-score, rank, address) for (score, address), rank in zip(hits, ranks, strict=True)]
        return sorted(rows, key=lambda row: row[:2])

    def _levels(self, key: str) -> dict[int, int]:
        """How many entries, deleted ones included, have the key at each level."""
        found = ((term.rpartition("|"), n) for term, n in self._searcher.terms_with_prefix("levels", f"{key}|"))
        return {int(level): n for (own_key, _, level), n in found if own_key == key}

    def _best_levels(self, match: Match, wanted: int) -> list[int]:
        """Where one term gives the whole score, its few top levels may fill the window. Empty if that saves little."""
        terms = scoring_terms(match)
        levels = self._levels(terms[0].key) if len(terms) == 1 and isinstance(terms[0], Term) else {}
        best, held = [], 0
        for level in sorted(levels, reverse=True):
            if held < wanted * _ROOM_FOR_FILTERS:
                best.append(level)
                held += levels[level]
        return best if held * 1.5 < sum(levels.values()) else []

    def _by_score(self, query: Query, size: int, start: int) -> list[tuple[float, DocAddress]]:
        return self._searcher.search(query, size, count=False, offset=start, weight_by_field="nudge").hits

    def _by_rank(self, query: Query, size: int, start: int = 0) -> list[tuple[int, DocAddress]]:
        return self._searcher.search(query, size, False, order_by_field="rank", offset=start, order=Order.Asc).hits

    def count(self, match: Match, prefix: str = "", covers: bool = False) -> tuple[int, dict[str, int]]:
        with self._explaining_failures():
            return self._count(unscored(match), prefix, covers)

    def _count(self, match: Match, prefix: str, covers: bool) -> tuple[int, dict[str, int]]:
        query = finding(led_by_rarest(match, self._share_of))
        if covers:
            counts = self._labels.count(query, prefix, likely_share(match, self._share_of) * self._searcher.num_docs)
            return sum(n for label, n in counts.items() if not label.endswith(AGAIN)), counts
        total = self._searcher.num_docs if match == EVERYTHING else self._total(query)
        return total, self._labels.count(query, prefix, total) if prefix and total else {}

    def commonest(self, match: Match, prefix: str, limit: int) -> list[tuple[str, int]]:
        with self._explaining_failures():
            counted = self._searcher.terms_with_prefix("labels", prefix, finding(unscored(match)), limit)
        return [(label, count) for label, count in counted if count]

    def ordered(self, match: Match, number: str, descending: bool, limit: int, offset: int = 0) -> list[Document]:
        """tantivy leaves equal numbers in the order of writing, so those that may go on past the page are asked for."""
        if limit < 1 or offset > self._searcher.num_docs:
            return []
        match, order, addresses = unscored(match), Order.Desc if descending else Order.Asc, list[DocAddress]()
        with self._explaining_failures():
            hits = self._searcher.search(finding(match), limit, False, number, offset, order).hits
            for value, group in groupby(hits, itemgetter(0)):
                own = [address for _, address in group]
                if value in (hits[0][0], hits[-1][0]):
                    before = Between(number, value + 1) if descending else Between(number, None, value - 1)
                    start = offset - self.count(AllOf((match, before)))[0] if offset and not addresses else 0
                    ranked = self._by_rank(finding(AllOf((match, Between(number, value, value)))), len(own), start)
                else:
                    ranks: list[Any] = self._searcher.fast_field_values("rank", own)
                    ranked = sorted(zip(ranks, own, strict=True), key=itemgetter(0))
                addresses += [address for _, address in ranked]
            return list(map(self._document, addresses))

    def count_each(self, match: Match, parts: Sequence[Match]) -> Tally:
        match = unscored(match)
        total, query = self.count(match)[0], finding(led_by_rarest(match, self._share_of))
        if not (total and parts):
            return Tally(total, [0] * len(parts), total)

        def within(part: Alternatives) -> int:
            if match == EVERYTHING:
                return self._total(part.query)
            if is_probed(part.share, total / self._searcher.num_docs):
                return total - self._total(Query.boolean_query([(Occur.Must, query), *part.exclusions]))
            return self._total(Query.boolean_query([(Occur.Must, query), (Occur.Must, part.query)]))

        with self._explaining_failures():
            *in_each, in_any = map(within, self._alternatives(tuple(parts)))
        return Tally(total, in_each, total - in_any)

    def having(self, ids: Sequence[str], marks: tuple[Mark, ...]) -> dict[str, list[Mark]]:
        """Each mark scores another bit, so one search tries many."""
        if not ids:
            return {}
        by_rank, found = {rank_of(id): id for id in ids}, defaultdict[str, list[Mark]](list)
        among = Query.const_score_query(Query.term_set_query(SCHEMA, "id", [id_term(id) for id in ids]), 0.0)
        for batch, bits in _as_bits(marks):
            query = Query.boolean_query([(Occur.Must, among), (Occur.Must, bits)])
            with self._explaining_failures():
                hits = self._searcher.search(query, len(ids), False).hits
                ranks: list[Any] = self._searcher.fast_field_values("rank", [address for _, address in hits])
            for (score, _), rank in zip(hits, ranks, strict=True):
                found[by_rank[rank]] += [mark for bit, mark in enumerate(batch) if int(score) >> bit & 1]
        return dict(found)

    def get(self, ids: Sequence[str]) -> dict[str, Document]:
        if not ids:
            return {}
        query = Query.term_set_query(SCHEMA, "id", [id_term(id) for id in ids])
        with self._explaining_failures():
            documents = [self._document(address) for _, address in self._searcher.search(query, len(ids), False).hits]
        return {document.id: document for document in documents}

    def scan(self, part: int = 0, parts: int = 1, match: Match | None = None) -> Iterator[Document]:
        if match is None and self._folder.exists():  # a swap may have removed it, and the open files live on
            check_generation(self._folder)
        match = unscored(match or EVERYTHING)
        query, ranks = finding(match), share_of_ranks(part, parts)
        steps = self.count(match)[0] // parts // _SCAN_STEP + 1
        for step in range(steps):
            wanted = share_of_ranks(step, steps, ranks)
            within = query if parts * steps == 1 else around_ranks(wanted).and_must_match(query)
            if size := self._total(within):
                yield from (self._document(address) for rank, address in self._by_rank(within, size) if rank in wanted)

    def _total(self, query: Query) -> int:
        """A search would score and rank the matches as well."""
        return int(self._searcher.aggregate(query, {"all": {"filter": "*"}})["all"]["doc_count"])

    def _document(self, address: DocAddress) -> Document:
        return decode_document(self._searcher.doc(address)["document"][0])


@lru_cache(_PARTS_CACHED)
def _as_bits(marks: tuple[Mark, ...]) -> list[tuple[list[Mark], Query]]:
    """Batches of the marks, each with a query whose score has a bit for each."""
    found = []
    for batch in chunked(marks, _SCORE_BITS):
        bits = (Query.const_score_query(finding(mark), 2.0**bit) for bit, mark in enumerate(batch))
        found.append((batch, Query.boolean_query([(Occur.Should, query) for query in bits])))
    return found


def _always_scores(match: Match) -> bool:
    if isinstance(match, AllOf):
        return any(map(_always_scores, match.parts))
    if isinstance(match, AnyOf):
        return all(map(_always_scores, match.parts))
    return isinstance(match, Term | Among) and match.boost > 0
