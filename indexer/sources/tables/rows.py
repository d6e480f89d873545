"""Turns a row, from any kind of table, into a record."""

import base64
import binascii
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from msgspec import msgpack
from msgspec.structs import replace

from annotator.errors import PicdexError
from annotator.texts import Texts
from indexer.record import PIPED, Given, Item, LeftOut, Place, Record, Reject
from indexer.sources.base.cells import as_id, as_pixels, as_plain, as_tags, as_text, without_markup
from indexer.sources.base.dates import exact_date, needs_order, year_in
from indexer.sources.base.files import SourceFile
from indexer.sources.base.read_options import FIELDS, DateOrder, ReadOptions
from indexer.sources.pictures.decoding import read_picture
from indexer.sources.pictures.reader import read_picture_file
from indexer.sources.tables.columns import Layout, Several, find_layout, other_credits
from indexer.sources.tables.exports import PAGE_FIELDS, comparable, own_name
from indexer.sources.tables.grids import HIDDEN
from indexer.sources.tables.locating import Location, Locator

_ADDRESS_FIELDS = ("image_url", "file", "link", "page_url")
_NOWHERE = Location()
_NO_TEXT = Texts()
_NAMELESS = "no id and no image address"


class RowReader:
    def __init__(
        self, options: ReadOptions, locator: Locator, date_order: Callable[[], DateOrder] = lambda: ""
    ) -> None:
        """`date_order` is asked only when a date needs it."""
        self._options, self._locator, self._date_order = options, locator, date_order
        self._table = table_address(locator.table) if locator.table else ""
        self._is_json = bool(locator.table and locator.table.kind == "json")
        # JSON rows need not share their keys.
        self.layout_of: Callable[[tuple[str, ...]], Layout] = lru_cache(1024)(
            lambda names: find_layout(names, options.columns, options.remembered.private)
        )
        self._other_credits = lru_cache(1024)(lambda names: other_credits(self.layout_of(names), options))
        self._packed_given = lru_cache(1024)(lambda *key: msgpack.encode(self._given(*key)))

    def read(self, place: Place, row: dict[str, Any]) -> list[Item]:
        """The record, if the row makes one, and what the user should hear about it."""
        try:
            return self._read(place, row)
        except PicdexError as error:
            return [Reject(place, str(error))]
        except RecursionError:
            return [Reject(place, "a value is nested too deep")]

    def _read(self, place: Place, row: dict[str, Any]) -> list[Item]:
        names = tuple(row)
        layout = self.layout_of(names)
        values = layout.pick(row)
        extra = {name: value for name in layout.unmapped if (value := row[name]) is not None and value != ""}
        record = Record(place, _NO_TEXT, as_id(values.get("id", "")))
        items: list[Item] = [record]
        location = _NOWHERE
        if self._locator.pictures or not values.keys().isdisjoint(_ADDRESS_FIELDS):
            location = self._locate(record, values, layout, extra, items)
        if not record.id and not record.image_url:
            raise PicdexError(_NAMELESS)
        record.texts = _texts(values, location.page_url, layout, extra)
        if "credit" in values or "license" in values:
            record.credit, record.license = as_text(values.get("credit", "")), as_text(values.get("license", ""))
        if "date" in values:
            self._date(record, values["date"], layout, extra, items)
        if "width" in values or "height" in values:
            _size(record, values, layout, extra)
        if location.file is not None:
            _attach(record, location, items, self._options.include)
        elif location.miss and self._locator.pictures:
            items.append(Reject(place, f"indexed without a picture: {location.miss}"))
        elif location.miss:
            items.append(LeftOut("picture files that rows name but that are missing"))
        if extra:
            record.extra = as_plain(extra)
            record.credit_columns = self._other_credits(names)
        if self._table:
            # A cell such as "yes" in the picture's column says nothing of where the picture is.
            tells_address = bool(record.image_url) or not (values.get("image_url") or values.get("file"))
            record.table = self._table
            record.given = self._packed_given(names, tells_address, bool(record.image_url), bool(location.page_url))
        if self._options.is_export:
            _as_exported(record, row, layout)
        return items

    def _given(self, names: tuple[str, ...], tells_address: bool, has_address: bool, has_page: bool) -> Given:
        options, fields = self._options, set(self.layout_of(names).names)
        if not options.is_update:
            # A column that has been held back, hidden or given to another field leaves its usual one empty.
            usual = find_layout((name.removesuffix(HIDDEN) for name in names), {}, options.remembered.private)
            fields.update(usual.names)
        fields.update(field for field, choice in options.columns.items() if not choice)
        if "link" in fields:
            is_page = has_page or options.has_picture_column
            fields.update(["page_url"] * is_page + ["image_url"] * (has_address or not is_page))
        if "file" in fields or has_address:
            fields.add("image_url")
        if not tells_address:
            fields.discard("image_url")
        columns = frozenset((*names, *(f"{field} (as typed)" for field in fields)))
        return Given(frozenset(fields), columns, is_sparse=self._is_json, credit_is_chosen="credit" in options.columns)

    def _locate(
        self, record: Record, values: dict[str, Any], layout: Layout, extra: dict[str, Any], items: list[Item]
    ) -> Location:
        if data := _inline_picture(values.get("image_url")):
            del values["image_url"]
            try:
                record.picture = read_picture(data)
                record.id = record.id or record.picture.digest
            except PicdexError as error:
                items.append(Reject(record.place, f"indexed without a picture: {error}"))
        location = self._locator.locate(values, record.id)
        record.image_url = location.image_url
        used = location.used.split()
        for field in _ADDRESS_FIELDS:
            if field not in used and values.get(field):
                _keep_as_typed(field, values[field], layout, extra)
        return location

    def _date(self, record: Record, value: Any, layout: Layout, extra: dict[str, Any], items: list[Item]) -> None:
        record.date = exact_date(value)
        if record.date or not (text := as_text(value)):
            return
        if needs_order(text):
            record.date = exact_date(text, self._date_order())
            if not record.date:
                cure = "say with --date-order dmy or mdy whether the day or the month comes first"
                items.append(Reject(record.place, f"indexed without the day and month of {text}: {cure}"))
        record.date = record.date or exact_date(text)
        if not record.date:
            record.date = year_in(text)
            _keep_as_typed("date", value, layout, extra)


def table_address(file: SourceFile) -> str:
    """What a collection knows a table by."""
    return PIPED if file.copied and file.is_local else file.url


def _as_exported(record: Record, row: dict[str, Any], layout: Layout) -> None:
    """Gives back to their fields what `export` wrote in columns of its own, and notes each cell."""
    field_of = {column: field for field, column in layout.plain if field in FIELDS}
    field_of |= {column: field for field, column in layout.headings.items()}
    record.exported = {field_of.get(column, column): comparable(value) for column, value in row.items()}
    extra = dict(record.extra)
    extra.pop("file_type", None)
    record.captured = as_text(extra.pop("captured", ""))
    of_page = {name: (as_tags if name == "page_tags" else as_text)(extra.pop(name, "")) for name in PAGE_FIELDS}
    record.texts = replace(record.texts, **of_page)
    record.extra = {own_name(column): value for column, value in extra.items()}


def _texts(values: dict[str, Any], page_url: str, layout: Layout, extra: dict[str, Any]) -> Texts:
    words = {}
    for field in ("title", "alt", "caption", "text"):
        if field in values:
            words[field] = text = as_text(values[field])
            if "<" in text and field in ("caption", "text"):
                words[field] = without_markup(text)
                if words[field] != text:
                    _keep_as_typed(field, values[field], layout, extra)
    tags = values.get("tags")
    if type(tags) is Several:
        tags = [tag for column in tags for tag in as_tags(column)]
    return Texts(page_url, tags=as_tags(tags) if tags else (), **words)  # type: ignore[arg-type]


def _size(record: Record, values: dict[str, Any], layout: Layout, extra: dict[str, Any]) -> None:
    record.width, record.height = as_pixels(values.get("width")), as_pixels(values.get("height"))
    for field, pixels in (("width", record.width), ("height", record.height)):
        if not pixels and values.get(field):
            _keep_as_typed(field, values[field], layout, extra)


def _keep_as_typed(field: str, value: object, layout: Layout, extra: dict[str, Any]) -> None:
    """What a field cannot hold is not lost. It needs a name that the field does not take in `export`."""
    name = layout.names[field]
    extra[f"{name} (as typed)" if name == field and field not in ("file", "link") else name] = value


def _inline_picture(value: object) -> bytes:
    """Bytes in the row itself: a `data:` address, or a binary column as machine-learning data sets have it."""
    if isinstance(value, str):
        try:
            return base64.b64decode(value.partition(";base64,")[2]) if value.startswith("data:image/") else b""
        except (binascii.Error, ValueError):
            return b""
    value = value.get("bytes") if isinstance(value, dict) else value
    return value if isinstance(value, bytes) and not value.startswith((b"http", b"/")) else b""


def _attach(record: Record, location: Location, items: list[Item], include: tuple[str, ...]) -> None:
    assert location.file is not None
    wordless = record.texts == Texts(record.texts.page_url)
    try:
        own = read_picture_file(location.file, wordless, include)
    except PicdexError as error:
        items.append(Reject(record.place, f"indexed without a picture: {location.file.name}: {error}"))
        return
    record.picture = own.picture
    if wordless:
        record.texts = replace(own.texts, page_url=record.texts.page_url)
