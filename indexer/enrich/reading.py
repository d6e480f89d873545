"""Turns the user's documents into records, as rows of a table are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec import json, structs
from xxhash import xxh3_64_hexdigest

from annotator.errors import PicdexError
from annotator.texts import Texts
from indexer.enrich.field.mapping import FIELD
from indexer.enrich.target import Address, Hit, Target, address_of
from indexer.record import Item, Place, Record
from indexer.sources.base.cells import as_id, as_plain
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.tables.columns import TEXT_FIELDS, chosen_paths, follow
from indexer.sources.tables.locating import Locator
from indexer.sources.tables.rows import RowReader
from indexer.sources.tables.survey import Survey, check_choices

_SEARCHED = TEXT_FIELDS | {"credit"}
_KEY = "\0key"  # the column in which a document's id in the store reaches the row reader


@dataclass(frozen=True)
class DocumentReader:
    options: ReadOptions
    origin: str
    unread: tuple[str, ...] = ()  # fields that are large and hold no words
    since: str = ""

    def __reduce__(self) -> tuple[Any, ...]:
        return DocumentReader, (self.options, self.origin, self.unread, self.since)

    @property
    def source_filter(self) -> object:
        return {"excludes": list(self.unread)} if self.unread else True

    def key_of(self, hit: Hit) -> str:
        """The document's id in the store, unless another has the same."""
        if not (column := self.options.columns.get("id")) or column == "_id":
            return str(hit["_id"])
        try:
            return as_id(value_at(hit.get("_source", {}), column)) or hit["_id"]
        except PicdexError:
            return str(hit["_id"])

    def read(self, hit: Hit, key: str) -> list[Item]:
        address, row = address_of(hit), _row_of(hit)
        items = self._rows.read(Place(str(address)), row | {_KEY: "-"})
        if isinstance(record := items[0], Record):
            record.id, record.origin = key, self.origin
            if self.since and value_at(record.extra, self.since) is None:
                record.extra[self.since] = as_plain(value_at(row, self.since))
            if key != address.id:  # a later run must be able to ask whether the document is still there
                record.extra |= {"_index": address.index, "_id": address.id}
        return items

    def check(self, sample: Sequence[Hit], mapped: Sequence[str], name: str) -> None:
        """Refuses columns that are not there, and an index with no text."""
        survey = Survey()
        for row in _rows_like(sample, mapped):
            survey.add(row, self._rows, self.options)
        check_choices(structs.replace(self.options, columns=_without_server_id(self.options.columns)), [survey])
        if TEXT_FIELDS.isdisjoint(survey.fields):
            example = next(iter(survey.prose), "NAME")
            raise PicdexError(
                f"{name} has no field of text by a usual name: its fields are {survey.listed()}; "
                f"name one, as in --column caption={example}"
            )
        if self.since and self.since not in mapped and not any(value_at(_row_of(hit), self.since) for hit in sample):
            raise PicdexError(f"--since {self.since}: no such field; the fields are {survey.listed()}")

    def searched_columns(self, sample: Sequence[Hit], mapped: Sequence[str], public: Sequence[str]) -> set[str]:
        """The paths of the fields whose words picdex finds a document by. None of them is private."""
        layouts = (self._rows.layout_of(tuple(row)).columns for row in _rows_like(sample, mapped))
        read = (columns for layout in layouts for field, columns in layout.items() if field in _SEARCHED)
        return set(public).union(*read)

    @cached_property
    def _rows(self) -> RowReader:
        return RowReader(
            structs.replace(self.options, columns=self.options.columns | {"id": _KEY}),
            Locator(),
            lambda: self.options.date_order,
        )


@dataclass(frozen=True)
class Slice:
    """A piece of the user's index."""

    target: Target
    reader: DocumentReader
    renamed: Mapping[Address, str]  # the documents whose own id is taken
    size: int
    fingerprint: str
    part: int = 0
    parts: int = 1

    def read(self) -> Iterator[Item]:
        for hit in self.target.scan(self.reader.source_filter, self.part, self.parts):
            yield from self.reader.read(hit, self.renamed.get(address_of(hit)) or self.reader.key_of(hit))


def value_at(row: dict[str, Any], path: str) -> Any:
    if path in row:
        return row[path]
    return next((follow(row, found) for found in chosen_paths(path, list(row))), None)


def words_digest(texts: Texts, image_url: str) -> str:
    """A hash of all that an image's keywords are made from."""
    return xxh3_64_hexdigest(json.encode([structs.replace(texts, file_name=""), image_url]))


def _rows_like(sample: Sequence[Hit], mapped: Sequence[str]) -> list[dict[str, Any]]:
    """The sample's rows, and one with every field of the mapping."""
    return [*map(_row_of, sample), dict.fromkeys(path for path in mapped if path.partition(".")[0] != FIELD)]


def _row_of(hit: Hit) -> dict[str, Any]:
    row = {name: value for name, value in hit.get("_source", {}).items() if name != FIELD}
    if str(row.get("id")) == hit["_id"]:
        del row["id"]
    return row


def _without_server_id(columns: dict[str, str]) -> dict[str, str]:
    return {field: choice for field, choice in columns.items() if (field, choice) != ("id", "_id")}
