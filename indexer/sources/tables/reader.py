"""Reads any kind of table: its rows, its records, and what must be known of it beforehand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from annotator.errors import PicdexError
from indexer.record import ColumnUse, Heading, Item, LeftOut, Reject
from indexer.sources.base.cells import as_id
from indexer.sources.base.dates import order_shown_by
from indexer.sources.base.files import WHOLE, Share, SourceFile, guarded
from indexer.sources.base.read_options import UNPUBLISHED, DateOrder, ReadOptions
from indexer.sources.pictures.lookup import PictureIndex
from indexer.sources.tables.columns import Layout, has_usual_name, other_credits
from indexer.sources.tables.delimited import read_delimited
from indexer.sources.tables.dialects.known import as_plain_rows
from indexer.sources.tables.exports import STAMP, as_written, stamp_of
from indexer.sources.tables.grids import Found
from indexer.sources.tables.json_rows import read_json
from indexer.sources.tables.locating import Location, Locator
from indexer.sources.tables.rows import RowReader, table_address
from indexer.sources.tables.survey import Survey
from search_api.schema.manifest import KnownTable

SURVEYED_ROWS = 200
_NOTED_LAYOUTS = 100  # each row of JSON may have other keys


@dataclass(frozen=True)
class Table:
    file: SourceFile
    options: ReadOptions
    pictures: PictureIndex | None = None

    @property
    def address(self) -> str:
        return table_address(self.file)

    def read(self, share: Share) -> Iterator[Item]:
        reader = self._reader()
        seen: set[tuple[str, ...]] = set()
        for found in self._found(share):
            if type(found) is tuple:
                if (names := tuple(found[1])) not in seen and len(seen) < _NOTED_LAYOUTS:
                    if not seen and not self.options.is_export:
                        yield from starmap(Heading, reader.layout_of(names).headings.items())
                    seen.add(names)
                    yield self._use(names, reader.layout_of(names))
                yield from reader.read(*found)
            else:
                yield found  # type: ignore[misc]

    def _use(self, names: tuple[str, ...], layout: Layout) -> ColumnUse:
        options, old = self.options, self.options.remembered
        known = KnownTable(
            addresses=(self.address,),
            columns=names,
            fields=layout.names,
            private=(*old.private, *filter(has_usual_name, layout.unmapped)),
            credits=other_credits(layout, options),
            chosen=options.columns,
            images=_lasting(options.images) or old.images,
            encoding=options.encoding or old.encoding,
            date_order=options.date_order or old.date_order,
        )
        recalled = {
            f"--column {field}={choice}": options.columns.get(field) == choice for field, choice in old.chosen.items()
        }
        for name in ("images", "encoding", "date_order"):
            value = getattr(old, name)
            recalled[f"--{name.replace('_', '-')} {value}"] = bool(value) and value == getattr(known, name)
        remembered = "" if options.is_export else " ".join(option for option, holds in recalled.items() if holds)
        fields = layout.columns
        if known.credits:
            fields["credit"] = (*fields.get("credit", ()), *known.credits)
        private = tuple(name for name in layout.unmapped if name not in known.credits)
        return ColumnUse(self.file.name, fields, private, remembered, None if options.is_export else known)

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
                if survey.rows <= SURVEYED_ROWS:
                    survey.add_image(*self._locate(found[1], reader), found[1].get("keywords"))
                if survey.rows >= SURVEYED_ROWS and self._has_seen_enough(survey, wanted):
                    break
        if damage and not survey.rows:
            survey.damage = damage
        return survey

    def claims(self) -> Iterator[tuple[SourceFile, str]]:
        """The picture files that its rows stand for, each with the path by which it was looked up."""
        reader = self._reader()
        # A hidden row's picture must not be published on its own.
        rows = Table(self.file, replace(self.options, with_hidden_rows=True), self.pictures)._rows()
        locations = (self._locate(row, reader)[1] for row in rows)
        return ((location.file, location.matched) for location in locations if location.file)

    def _has_seen_enough(self, survey: Survey, wanted: set[str]) -> bool:
        if self.file.kind != "json":
            return True  # every row has the same columns
        complete = wanted <= {name for name, _ in survey.chosen} and not survey.fault(self.options, False)
        return complete or survey.rows >= 500 * SURVEYED_ROWS

    def _locate(self, row: dict[str, Any], reader: RowReader) -> tuple[str, Location]:
        try:
            values = reader.layout_of(tuple(row)).pick(row)
            image_id = as_id(values.get("id", ""))
            return image_id, self._locator().locate(values, image_id)
        except (PicdexError, RecursionError):
            return "", Location()

    def _locator(self) -> Locator:
        return Locator(self.file, self.pictures, bool(self.options.images), self.options.has_picture_column)

    def _reader(self) -> RowReader:
        return RowReader(self.options, self._locator(), cache(self._date_order))

    def _date_order(self) -> DateOrder:
        """The user's word, or else that of the first date in the file that can be read in only one way."""
        if self.options.date_order:
            return self.options.date_order
        layout_of = self._reader().layout_of
        orders = (order_shown_by(layout_of(tuple(row)).pick(row).get("date")) for row in self._rows())
        return next(filter(None, orders), self.options.remembered.date_order)

    def _rows(self) -> Iterator[dict[str, Any]]:
        return (found[1] for found in self._found(WHOLE) if isinstance(found, tuple))

    def _found(self, share: Share) -> Iterator[Found]:
        if self.options.is_export:
            return self._without_results(self.cells(share))
        with_unpublished = UNPUBLISHED in self.options.include or self.options.with_hidden_rows
        return as_plain_rows(self.cells, self.file, share, with_unpublished)

    def cells(self, share: Share = WHOLE) -> Iterator[Found]:
        """Its rows with all their columns, and what was rejected or left out."""
        return guarded(self._row_reader()(self.file, self.options, share), self.file, share)

    def _without_results(self, found: Iterator[Found]) -> Iterator[Found]:
        for each in found:
            if isinstance(each, tuple) and each[1].get(STAMP) and each[1][STAMP] != stamp_of(each[1]):
                yield LeftOut("edits of keywords or classes, which `picdex correct --from` reads")
            yield (each[0], as_written(each[1], self.file.kind != "json")) if isinstance(each, tuple) else each

    def _row_reader(self) -> Callable[[SourceFile, ReadOptions, Share], Iterator[Found]]:
        # These two are slow to import.
        if self.file.kind == "workbook":
            from indexer.sources.tables.workbooks import read_workbook

            return read_workbook
        if self.file.kind == "parquet":
            from indexer.sources.tables.parquet import read_parquet

            return read_parquet
        return read_json if self.file.kind == "json" else read_delimited


def _lasting(folder: str) -> str:
    """The folder as any later run can find it. An address with a password is not kept."""
    if "://" in folder:
        return "" if "@" in folder else folder
    return folder and str(Path(folder).expanduser().absolute())
