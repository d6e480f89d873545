"""The user's choices about how sources are read."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from annotator.errors import PicdexError
from search_api.schema.manifest import KnownTable

FIELDS = (
    *("id", "image_url", "page_url", "title", "alt", "caption", "text", "tags"),
    *("credit", "license", "date", "width", "height"),
)
DateOrder = Literal["", "dmy", "mdy"]
PEOPLE, UNPUBLISHED = "people", "unpublished"  # what is read only when asked for


class ReadOptions(Struct, frozen=True):
    columns: dict[str, str] = {}  # by field: a column, a dotted path, several with commas between, or "" for none
    images: str = ""  # the folder whose pictures belong to the rows
    encoding: str = ""  # of CSV and TSV files; detected if empty
    date_order: DateOrder = ""  # for a file whose own dates do not tell
    skip: tuple[str, ...] = ()  # local paths that are no input even inside a source folder, such as the store
    include: tuple[str, ...] = ()  # PEOPLE, UNPUBLISHED
    # Planning sets these for each table.
    remembered: KnownTable = KnownTable()  # its encoding and date order count only where the file does not tell
    is_update: bool = False  # it names images that another table brought
    is_export: bool = False
    has_picture_column: bool = False
    with_hidden_rows: bool = False  # only to find the pictures that those withhold


def parse_columns(choices: Iterable[str], fields: Sequence[str] = FIELDS) -> dict[str, str]:
    """Reads `--column FIELD=NAME` options. A field that is named again takes both columns."""
    columns: dict[str, str] = {}
    for choice in choices:
        field, equals, name = (part.strip() for part in choice.partition("="))
        field = field.lower().replace("-", "_")
        if not equals or field not in fields:
            raise PicdexError(f"--column {choice}: write FIELD=NAME, where FIELD is one of {', '.join(fields)}")
        columns[field] = f"{columns[field]},{name}" if columns.get(field) else name
    return columns


def parse_include(choices: Iterable[str]) -> tuple[str, ...]:
    """Reads `--include` options."""
    wanted = set(choices) - {""}
    if unknown := wanted - {PEOPLE, UNPUBLISHED}:
        raise PicdexError(f"--include {min(unknown)}: write {PEOPLE} or {UNPUBLISHED}, each with its own --include")
    return tuple(sorted(wanted))
