"""Whether a table's columns can be used, judged from its first rows before any work starts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from annotator.errors import PicdexError
from indexer.record import Reject
from indexer.sources.base.cells import as_tags
from indexer.sources.base.kinds import PICTURE_ADDRESS
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.tables.columns import IMAGE_FIELDS, TEXT_FIELDS, chosen_paths, follow
from indexer.sources.tables.locating import Location
from indexer.sources.tables.rows import RowReader

MOST_COLUMNS = 200  # that are noted of a table whose rows bring ever new ones
_LISTED_COLUMNS = 40


@dataclass
class Survey:
    """What the first rows of a table show."""

    columns: dict[str, None] = field(default_factory=dict)
    fields: set[str] = field(default_factory=set)
    prose: dict[str, None] = field(default_factory=dict)  # unmapped columns that hold sentences
    chosen: set[tuple[str, str]] = field(default_factory=set)  # the field and path of each `--column` that was found
    rows: int = 0
    picture_bytes: int = 0  # of the files that these rows name
    picture_files: int = 0
    pictured: int = 0  # how many of these rows have a picture's file or address
    linked: int = 0  # and how many an address that may as well be a page's
    ids: list[str] = field(default_factory=list)
    addresses: list[str] = field(default_factory=list)  # of the rows without an id
    keywords: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by id, from a column of just that name
    damage: Reject | None = None  # the first, if no row at all can be read

    def add(self, row: dict[str, Any], reader: RowReader, options: ReadOptions) -> None:
        layout = reader.layout_of(tuple(row))
        self.rows += 1
        if len(self.columns) <= MOST_COLUMNS:
            self.columns.update(dict.fromkeys(row))
        self.fields.update(layout.names)
        self.prose.update((name, None) for name in layout.unmapped if str(row[name]).count(" ") > 1)
        for name, choice in options.columns.items():
            for path in chosen_paths(choice, list(row)):
                if len(path) == 1 or follow(row, path) is not None:
                    self.chosen.add((name, ".".join(path)))

    def add_image(self, image_id: str, location: Location, keywords: object) -> None:
        if image_id and keywords:
            with suppress(RecursionError):
                self.keywords[image_id] = as_tags(keywords)
        if image_id:
            self.ids.append(image_id)
        elif location.image_url:
            self.addresses.append(location.image_url)
        if file := location.file:
            self.picture_files += 1
            self.picture_bytes += file.size or file.size_now() or 0
        if location.image_url and (self.has_picture_column or PICTURE_ADDRESS.search(location.image_url)):
            self.pictured += 1
        elif location.image_url:
            self.linked += 1

    @property
    def has_picture_column(self) -> bool:
        return "image_url" in self.fields or "file" in self.fields

    def fault(self, options: ReadOptions, has_pictures: bool) -> str:
        """Why the table cannot be used, if it cannot."""
        found = f"its columns are {self.listed()}"
        shows = has_pictures or not IMAGE_FIELDS.isdisjoint(self.fields)
        if "id" not in self.fields and IMAGE_FIELDS.isdisjoint(self.fields):
            if any("://" in name for name in self.columns):
                return "no header: put a first line above the addresses that names the columns, such as url,caption"
            return f"no column of ids or image addresses: {found}; name one with --column id=NAME or image_url=NAME"
        wordless = TEXT_FIELDS.isdisjoint(self.fields) and TEXT_FIELDS.isdisjoint(options.columns)
        if (
            wordless
            and not (options.is_update or options.remembered.private or options.remembered.addresses)
            and (self.prose or (not shows and len(self.columns) > 1))
        ):
            cure = (
                f"name one, as in --column caption={next(iter(self.prose), 'NAME')}, or do without: --column caption="
            )
            return f"no column of text: {found}; {cure}"
        return ""

    def listed(self) -> str:
        names = [name if name.isprintable() and len(name) < 60 else repr(name[:20]) for name in self.columns]
        return ", ".join(names[:_LISTED_COLUMNS]) + (", ..." if len(names) > _LISTED_COLUMNS else "")


def check_choices(options: ReadOptions, surveys: Sequence[Survey]) -> None:
    for wanted, choice in options.columns.items():
        found = {path for survey in surveys for name, path in survey.chosen if name == wanted}
        if surveys and choice and choice not in found and len(found) < len(choice.split(",")):
            raise PicdexError(f"--column {wanted}={choice}: no such column; the columns are {surveys[0].listed()}")
