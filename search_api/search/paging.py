"""One page out of a search's tiers, by its number or from a cursor."""

import base64
from collections.abc import Callable, Sequence
from typing import Annotated

from msgspec import DecodeError, Meta, Struct, msgpack, structs
from xxhash import xxh32_intdigest

from search_api.query import MAX_DEPTH, BadQuery, Query
from search_api.schema.document import Document
from search_api.schema.ids import RANKS, rank_of
from search_api.search.filtering.date_order import DateOrder
from search_api.search.likeness.variety import FirstScreen
from search_api.stores.base import Position, Reader
from search_api.stores.match import Match


class Part(Struct):
    """A tier's matches, which all come before the next one's. Only a tier that the page reaches is scored."""

    match: Match
    count: Callable[[], int]  # may have to wait, so it is asked only when needed


class Page(Struct):
    number: int
    documents: list[tuple[int, Document]]  # each with the number of its tier
    next_cursor: str | None


class _Cursor(Struct, array_like=True):
    search: int
    tier: Annotated[int, Meta(ge=0, le=2)]
    score: Annotated[float, Meta(ge=0, le=1e30)]
    rank: Annotated[int, Meta(ge=0, le=RANKS - 1)]
    passed: Annotated[int, Meta(ge=0, le=RANKS - 1)]  # within the tier


def check_paging(query: Query) -> None:
    if not 1 <= query.page_size <= MAX_DEPTH:
        raise BadQuery("page_size", f"give a number from 1 to {MAX_DEPTH:,}")
    if query.page < 1:
        raise BadQuery("page", "the first page is 1")
    if query.page * query.page_size > MAX_DEPTH and not query.cursor:
        raise BadQuery("page", f"page numbers reach {MAX_DEPTH:,} results; follow next_cursor to go further")


def page_count(total: int, page_size: int) -> int:
    return min(-(-total // page_size), MAX_DEPTH // page_size)


def fetch_page(reader: Reader | FirstScreen | DateOrder, tiers: Sequence[Part], query: Query) -> Page:
    if query.cursor:
        cursor = _decode(query)
        first, offset, after = cursor.tier, cursor.passed, Position(cursor.score, cursor.rank, cursor.passed)
    else:
        first, offset, after = 0, (query.page - 1) * query.page_size, None
        while offset and first < len(tiers) and offset >= tiers[first].count():
            first, offset = first + 1, offset - tiers[first].count()
    before = offset + sum(tier.count() for tier in tiers[:first])
    number = before // query.page_size + 1

    documents: list[tuple[int, Document]] = []
    for index, tier in enumerate(tiers[first:], first):
        hits = reader.search(tier.match, query.page_size - len(documents), offset, after)
        documents += [(index, hit.document) for hit in hits]
        if len(documents) == query.page_size:
            last = Position(hits[-1].score, rank_of(hits[-1].document.id), offset + len(hits))
            more = last.passed < tier.count() or any(later.count() for later in tiers[index + 1 :])
            # If images went while a cursor was followed, the count understates what is left.
            if more or (after and reader.search(tier.match, 1, after=last)):
                return Page(number, documents, _encode(query, index, last))
            break
        offset, after = 0, None
    return Page(number, documents, None)


def _fingerprint(query: Query) -> int:
    return xxh32_intdigest(msgpack.encode(structs.replace(query, page=1, page_size=1, cursor="", facets=0)))


def _encode(query: Query, tier: int, last: Position) -> str:
    cursor = _Cursor(_fingerprint(query), tier, last.score, last.rank, last.passed)
    return base64.urlsafe_b64encode(msgpack.encode(cursor)).decode().rstrip("=")


def _decode(query: Query) -> _Cursor:
    try:
        cursor = msgpack.decode(base64.urlsafe_b64decode(query.cursor + "=="), type=_Cursor)
    except (ValueError, DecodeError):
        raise BadQuery("cursor", "give the next_cursor of an earlier reply, unchanged") from None
    if cursor.search != _fingerprint(query):
        raise BadQuery("cursor", "it belongs to another search; keep the other parameters as they were")
    return cursor
