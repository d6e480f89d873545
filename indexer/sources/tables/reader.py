"""Reads any kind of table: its rows, its records, and what must be known of it beforehand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import starmap
from typing import Any

from annotator.errors import PicdexError
from indexer.record import Heading, Item, Reject
from indexer.sources.base.cells import as_id
from indexer.sources.base.dates import order_shown_by
from indexer.sources.base.files import WHOLE, Share, SourceFile, guarded
from indexer.sources.base.read_options import DateOrder, ReadOptions
from indexer.sources.pictures.lookup import PictureIndex
from indexer.sources.tables.delimited import read_delimited
from indexer.sources.tables.grids import Found
from indexer.sources.tables.json_rows import read_json
from indexer.sources.tables.locating import Location, Locator
from indexer.sources.tables.rows import RowReader
from indexer.sources.tables.survey import Survey

SURVEYED_ROWS = 200


@dataclass(frozen=True)
class Table:
    file: SourceFile
    options: ReadOptions
    pictures: PictureIndex | None = None

    def read(self, share: Share) -> Iterator[Item]:
        reader, is_first = self._reader(), share.is_first
        for found in self._found(share):
            if type(found) is tuple:
                if is_first:
                    yield from starmap(Heading, reader.layout_of(tuple(found[1])).headings.items())
                    is_first = False
                yield from reader.read(*found)
            else:
                yield found  # type: ignore[misc]

    def survey(self) -> Survey:
        """Reads on past the first rows only while something that is needed has not turned up."""
        survey, reader = Survey(), self._reader()
        wanted = {name for name, choice in self.options.columns.items() if choice}
        damage = None
        for count, found in enumerate(self._found(WHOLE)):
            if isinstance(found, Reject):
                damage = damage or found
                if not survey.rows and count > 100 * SURVEYED_ROWS:
                    break
            elif isinstance(found, tuple):
                survey.add(found[1], reader, self.options)
                if survey.rows <= SURVEYED_ROWS and (file := self._locate(found[1], reader).file):
                    survey.picture_files += 1
                    survey.picture_bytes += file.size or file.size_now() or 0
                if survey.rows >= SURVEYED_ROWS and self._has_seen_enough(survey, wanted):
                    break
        if damage and not survey.rows:
            survey.damage = damage
        return survey

    def claims(self) -> Iterator[tuple[SourceFile, str]]:
        """The picture files that its rows stand for, each with the path by which it was looked up."""
        reader = self._reader()
        locations = (self._locate(row, reader) for row in self._rows())
        return ((location.file, location.matched) for location in locations if location.file)

    def _has_seen_enough(self, survey: Survey, wanted: set[str]) -> bool:
        if self.file.kind != "json":
            return True  # every row has the same columns
        complete = wanted <= {name for name, _ in survey.chosen} and not survey.fault(self.options, False)
        return complete or survey.rows >= 500 * SURVEYED_ROWS

    def _locate(self, row: dict[str, Any], reader: RowReader) -> Location:
        try:
            values = reader.layout_of(tuple(row)).pick(row)
            return self._locator().locate(values, as_id(values.get("id", "")))
        except (PicdexError, RecursionError):
            return Location()

    def _locator(self) -> Locator:
        return Locator(self.file, self.pictures, expects_pictures=bool(self.options.images))

    def _reader(self) -> RowReader:
        return RowReader(self.options.columns, self._locator(), cache(self._date_order))

    def _date_order(self) -> DateOrder:
        """The user's word, or else that of the first date in the file that can be read in only one way."""
        if self.options.date_order:
            return self.options.date_order
        layout_of = self._reader().layout_of
        orders = (order_shown_by(layout_of(tuple(row)).pick(row).get("date")) for row in self._rows())
        return next(filter(None, orders), "")

    def _rows(self) -> Iterator[dict[str, Any]]:
        return (found[1] for found in self._found(WHOLE) if isinstance(found, tuple))

    def _found(self, share: Share) -> Iterator[Found]:
        return guarded(self._row_reader()(self.file, self.options, share), self.file, share)

    def _row_reader(self) -> Callable[[SourceFile, ReadOptions, Share], Iterator[Found]]:
        # These two are slow to import.
        if self.file.kind == "workbook":
            from indexer.sources.tables.workbooks import read_workbook

            return read_workbook
        if self.file.kind == "parquet":
            from indexer.sources.tables.parquet import read_parquet

            return read_parquet
        return read_json if self.file.kind == "json" else read_delimited
