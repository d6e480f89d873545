"""Dates as people and programs spell them, turned into ISO 8601 and never made more precise than they were."""

import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from dateutil import parser

from indexer.sources.base.read_options import DateOrder

_TIME = r"(?:[T ,]+(\d{1,2}:\d\d.*))?"
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.:年년] ?(\d{1,2})(?:[-/.:月월] ?(\d{1,2}))?)?[年月日일.]?" + _TIME)
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)" + _TIME)
_MONTH_AND_YEAR = re.compile(r"(\d{1,2})[-/.](\d{4})")
_COMPACT = re.compile(r"([12]\d{3})([01]\d)([0-3]\d)(?:T?(\d\d)(\d\d)(\d\d)(Z|[-+]\d{4})?)?")
_NUMBER = re.compile(r"\d{4,13}(?:\.\d+)?")
_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(?:1\d|20)\d\d(?!\d)")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_LONGEST_DATE = 64


def iso_date(value: object, order: DateOrder = "") -> str:
    """1999, 1999-05, 1999-05-17 or a time; the year alone if no more is certain; empty if there is no date."""
    return exact_date(value, order) or year_in(str(value))


def exact_date(value: object, order: DateOrder = "") -> str:
    """Empty unless the whole value is one date that can be read in one way. `order` settles 01/02/2024."""
    if isinstance(value, datetime):
        return _iso_time(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float | Decimal):
        value = str(value).removesuffix(".0")
    text = str(value).strip()
    return _parse(text, order) if len(text) <= _LONGEST_DATE else ""


def year_in(text: str) -> str:
    """The first year in words such as "c. 1890-95"."""
    year = _YEAR.search(text)
    return year[0] if year else ""


def order_shown_by(value: object) -> DateOrder:
    """The order of day and month, if this date can have only one."""
    found = _YEAR_LAST.fullmatch(str(value).strip())
    if not found or (int(found[1]) > 12) == (int(found[3]) > 12):
        return ""
    return "dmy" if int(found[1]) > 12 else "mdy"


def needs_order(value: object) -> bool:
    return not exact_date(value) and bool(exact_date(value, "dmy"))


@lru_cache(maxsize=16384)
def _parse(text: str, order: DateOrder) -> str:
    try:
        if found := _YEAR_FIRST.fullmatch(text):
            return _assemble(int(found[1]), int(found[2] or 0), int(found[3] or 0), found[4])
        if found := _YEAR_LAST.fullmatch(text):
            return _year_last(found, order_shown_by(text) or order)
        if found := _MONTH_AND_YEAR.fullmatch(text):
            return _assemble(int(found[2]), int(found[1]), 0, None)
        if found := _COMPACT.fullmatch(text):
            time = found[4] and f"{found[4]}:{found[5]}:{found[6]}{found[7] or ''}"
            return _assemble(int(found[1]), int(found[2]), int(found[3]), time)
        if _NUMBER.fullmatch(text):
            return _counted(float(text))
        return _with_month_name(text) if _MONTH_NAME.search(text) else ""
    except (ValueError, OverflowError):
        return ""


def _year_last(found: re.Match[str], order: DateOrder) -> str:
    day, month, year = int(found[1]), int(found[3]), int(found[4])
    if not order and day != month and found[2] != ".":  # with dots, the day comes first wherever they are used
        return ""
    if order == "mdy":
        day, month = month, day
    if len(found[4]) == 2:
        year += 2000 if year < 30 else 1900  # as spreadsheets read it
    return _assemble(year, month, day, found[5])


def _assemble(year: int, month: int, day: int, time: str | None) -> str:
    """Zero stands for an unknown month or day."""
    whole = date(year, month or 1, day or 1).isoformat()
    if not month or not day:
        return whole[:7] if month else whole[:4]
    if not time:
        return whole
    try:
        return _iso_time(datetime.fromisoformat(f"{whole}T{time}"))
    except ValueError:
        return _iso_time(parser.parse(f"{whole} {time}", tzinfos=_zone))


def _counted(number: float) -> str:
    """Days as spreadsheets count them, or seconds or milliseconds since 1970."""
    if 10_000 <= number < 80_000:
        return _iso_time(_SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400)))
    if number < 1e8:
        return ""
    return _iso_time(datetime.fromtimestamp(number / 1000 if number >= 1e10 else number, UTC))


def _with_month_name(text: str) -> str:
    # The parser fills gaps from a default, so what differs between two defaults was not in the text.
    one, other = (parser.parse(text, default=datetime(2000 + 4 * n, n, n), tzinfos=_zone) for n in (1, 3))
    if one.year != other.year or one.month != other.month:
        return ""
    if not year_in(text):
        if one.day != other.day:
            return ""  # "May 21" may be a day or a year
        one = one.replace(year=one.year % 100 + (2000 if one.year % 100 < 30 else 1900))
    return _iso_time(one) if one.day == other.day else one.date().isoformat()[:7]


def _zone(name: str | None, offset: int | None) -> int | None:
    """Keeps this machine's own time zone out of it: an abbreviation such as CET is left unread."""
    return offset


def _iso_time(moment: datetime) -> str:
    if moment.tzinfo is None and moment.time() == datetime.min.time():
        return moment.date().isoformat()  # spreadsheets and databases give plain days a time of midnight
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
