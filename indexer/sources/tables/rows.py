"""Turns a row, from any kind of table, into a record."""

import base64
import binascii
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from annotator.errors import PicdexError
from annotator.texts import Texts
from indexer.record import Item, LeftOut, Place, Record, Reject
from indexer.sources.base.cells import as_id, as_pixels, as_plain, as_tags, as_text, without_markup
from indexer.sources.base.dates import exact_date, needs_order, year_in
from indexer.sources.base.read_options import DateOrder
from indexer.sources.pictures.decoding import read_picture
from indexer.sources.pictures.metadata import read_picture_file
from indexer.sources.tables.columns import Layout, Several, find_layout
from indexer.sources.tables.locating import Location, Locator

_ADDRESS_FIELDS = ("image_url", "file", "link", "page_url")
_NOWHERE = Location()
_NO_TEXT = Texts()
_NAMELESS = "no id and no image address"


class RowReader:
    def __init__(
        self,
        columns: Mapping[str, str],
        locator: Locator,
        date_order: Callable[[], DateOrder] = lambda: "",
    ) -> None:
        """`date_order` is asked only when a date needs it."""
        self._locator, self._date_order = locator, date_order
        # JSON rows need not share their keys.
        self.layout_of: Callable[[tuple[str, ...]], Layout] = lru_cache(1024)(lambda names: find_layout(names, columns))

    def read(self, place: Place, row: dict[str, Any]) -> list[Item]:
        """The record, if the row makes one, and what the user should hear about it."""
        try:
            return self._read(place, row)
        except PicdexError as error:
            return [Reject(place, str(error))]
        except RecursionError:
            return [Reject(place, "a value is nested too deep")]

    def _read(self, place: Place, row: dict[str, Any]) -> list[Item]:
        layout = self.layout_of(tuple(row))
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
            _attach(record, location, items)
        elif location.miss and self._locator.pictures:
            items.append(Reject(place, f"indexed without a picture: {location.miss}"))
        elif location.miss:
            items.append(LeftOut("picture files that rows name but that are missing"))
        if extra:
            record.extra = as_plain(extra)
        return items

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


def _attach(record: Record, location: Location, items: list[Item]) -> None:
    assert location.file is not None
    wordless = record.texts == Texts(record.texts.page_url)
    try:
        own = read_picture_file(location.file, with_texts=wordless)
    except PicdexError as error:
        items.append(Reject(record.place, f"indexed without a picture: {location.file.name}: {error}"))
        return
    record.picture = own.picture
    if wordless:
        record.texts = replace(own.texts, page_url=record.texts.page_url)
