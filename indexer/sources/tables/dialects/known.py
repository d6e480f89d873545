"""Tells a program's table by its columns, and runs its rows through that program's adapter."""

from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from itertools import chain

from indexer.sources.base.files import WHOLE, Share, SourceFile
from indexer.sources.tables.dialects.base import Dialect
from indexer.sources.tables.dialects.collectionbuilder import COLLECTIONBUILDER
from indexer.sources.tables.dialects.shopify import SHOPIFY
from indexer.sources.tables.dialects.woocommerce import WOOCOMMERCE
from indexer.sources.tables.grids import Found

_DIALECTS = (SHOPIFY, WOOCOMMERCE, COLLECTIONBUILDER)
_MOST_BEFORE_A_ROW = 1000  # rejects and empty rows


def dialect_of(names: Collection[str]) -> Dialect | None:
    return next((dialect for dialect in _DIALECTS if dialect.recognises(names)), None)


def as_plain_rows(
    read: Callable[[Share], Iterator[Found]], file: SourceFile, share: Share, with_unpublished: bool
) -> Iterator[Found]:
    """A share of a table's rows. Those of a table in no dialect come as they are, at no cost a row."""
    found, before = read(share), []
    for each in found:
        before.append(each)
        if isinstance(each, tuple):
            if dialect := dialect_of(each[1]):
                return _adapted(dialect, read, file, share, with_unpublished)
            break
        if len(before) >= _MOST_BEFORE_A_ROW:
            break
    return chain(before, found)


def _adapted(
    dialect: Dialect, read: Callable[[Share], Iterator[Found]], file: SourceFile, share: Share, with_unpublished: bool
) -> Iterator[Found]:
    """Rows depend on others, so each share goes through them all."""
    adapt = dialect.adapter((each[1] for each in read(WHOLE) if isinstance(each, tuple)), file, with_unpublished)
    is_ours = lru_cache(16)(dialect.recognises)  # a workbook's other sheets may be plain
    for number, each in enumerate(read(WHOLE)):
        made: list[Found] = [each]
        if isinstance(each, tuple) and is_ours(tuple(each[1])):
            made = [(each[0], row) if isinstance(row, dict) else row for row in adapt(each[1])]
        if share.owns(number):
            yield from made
