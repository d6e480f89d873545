"""Which of a row's columns holds which field of a record."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from indexer.sources.base.read_options import ReadOptions
from indexer.sources.tables.dialects.known import dialect_of
from taxonomy.io.delimited import column_key

# Best first. A recognised column becomes public, so names that often hold private matter (notes, comments) are absent.
_USUAL_NAMES = {
    "id": "id image_id photo_id picture_id asset_id media_id identifier uid uuid guid object_id item_id record_id "
    "object_number accession_number accession_no inventory_number product_id sku",
    "image_url": "image_url image_src image_link image_uri img_url img_src photo_url picture_url media_url content_url "
    "file_url primary_image image images img photo picture src",
    "file": "image_path image_file image_filename file_path file_name filename file path thumbnail_url thumbnail thumb",
    "page_url": "page_url page_link permalink landing_url foreign_landing_url article_url product_url object_url",
    "link": "url uri link href",
    "title": "title image_title photo_title object_title headline product_name name",
    "alt": "alt alt_text image_alt image_alt_text alternative_text",
    "caption": "caption captions image_caption description image_description desc",
    "text": "text description desc summary abstract body body_html content",
    "tags": "tags keywords subjects tag keyword subject labels hashtags",
    "credit": "credit credits photo_credit credit_line attribution photographer creator artist author copyright",
    "license": "license licence rights license_url",
    "date": "date date_taken taken date_created created created_at creation_date published published_at "
    "date_published datetime year",
    "width": "width image_width",
    "height": "height image_height",
}


def _keys_of(usual_names: Mapping[str, str]) -> dict[str, list[str]]:
    return {field: [column_key(name) for name in names.split()] for field, names in usual_names.items()}


_USUAL_KEYS = _keys_of(_USUAL_NAMES)
_ALL_KEYS = frozenset(key for keys in _USUAL_KEYS.values() for key in keys)
_OF_OBJECTS = frozenset(("unit", "units", "depth", "weight"))  # beside these, a width is a thing's and not in pixels

TEXT_FIELDS = frozenset(("title", "alt", "caption", "text", "tags"))
IMAGE_FIELDS = frozenset(("image_url", "file", "link"))

ColumnPath = tuple[str, ...]  # a column, then the keys inside its value


class Layout(Struct, frozen=True):
    """Besides a record's fields there are `file`, a weaker name for the picture, and `link`, a picture or a page."""

    plain: tuple[tuple[str, str], ...]  # field and column
    compound: tuple[tuple[str, tuple[ColumnPath, ...]], ...]  # fields from inside a value, or from several columns
    unmapped: tuple[str, ...]
    names: dict[str, str]  # each field's column, for messages

    @property
    def identifies(self) -> bool:
        return "id" in self.names or not IMAGE_FIELDS.isdisjoint(self.names)

    @property
    def headings(self) -> dict[str, str]:
        """The columns that a field holds whole, under another name."""
        named = {field: column for field, column in self.plain if field != "file"}
        if (link := named.pop("link", "")) and "file" not in self.names:
            named.setdefault("page_url" if "image_url" in self.names else "image_url", link)
        return {field: column for field, column in named.items() if column != field}

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """Each field's columns."""
        compound = {field: tuple(map(".".join, paths)) for field, paths in self.compound}
        return {field: compound.get(field, (name,)) for field, name in self.names.items()}

    def pick(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The row's values by field."""
        values = {field: row[column] for field, column in self.plain}
        for field, paths in self.compound:
            found = [value for path in paths if (value := follow(row, path)) not in (None, "", [])]
            if found:
                values[field] = found[0] if len(found) == 1 else Several(found)
        return values


class Several(list[Any]):
    """The values of several columns that make one field."""


def find_layout(names: Iterable[str], chosen: Mapping[str, str], private: Iterable[str] = ()) -> Layout:
    """Maps column names to fields. `chosen` holds the user's `--column` options, which outrank the usual names.

    No usual name publishes a `private` column, nor one that `--column FIELD=` took from its field.
    """
    names = list(names)
    held = set(map(_usual_key, private))
    if "" in chosen.values():
        usual = find_layout(names, {field: choice for field, choice in chosen.items() if choice}).columns
        held.update(_usual_key(name) for field in usual if chosen.get(field) == "" for name in usual[field])
    paths = {field: found for field, choice in chosen.items() if (found := chosen_paths(choice, names))}
    taken = {path[0] for found in paths.values() for path in found if len(path) == 1}
    by_key: dict[str, list[str]] = {}
    # An exact name wins over its other spellings.
    for name in sorted(names, key=lambda name: (name not in _USUAL_NAMES, name)):
        by_key.setdefault(_usual_key(name), []).append(name)
    dialect = dialect_of(names)
    for field, keys in (_USUAL_KEYS | _keys_of(dialect.usual_names if dialect else {})).items():
        if field in paths or chosen.get("image_url" if field in IMAGE_FIELDS else field) == "":
            continue
        if field in ("width", "height") and not _OF_OBJECTS.isdisjoint(by_key):
            continue
        if field == "link" and "image_url" in paths and "page_url" in paths:
            continue
        free = [name for key in keys if key not in held for name in by_key.get(key, ()) if name not in taken]
        if free := free if field == "tags" else free[:1]:
            paths[field] = tuple((name,) for name in free)
            taken.update(free)
    plain = {field: found[0][0] for field, found in paths.items() if len(found) == len(found[0]) == 1}
    return Layout(
        plain=tuple(plain.items()),
        compound=tuple((field, found) for field, found in paths.items() if field not in plain),
        unmapped=tuple(name for name in names if name not in taken),
        names={field: ".".join(found[0]) for field, found in paths.items()},
    )


def chosen_paths(choice: str, names: list[str]) -> tuple[ColumnPath, ...]:
    """Where a `--column` option points among these columns."""
    if whole := _path_to(choice, names, exactly=True):
        return (whole,)
    return tuple(path for part in choice.split(",") if (path := _path_to(part.strip(), names, exactly=False)))


def follow(value: Any, path: ColumnPath) -> Any:
    """Descends by keys. In a list a number picks one member, and a key is followed in all."""
    if not path:
        return value
    if isinstance(value, list):
        if path[0].isdecimal():
            return follow(value[int(path[0])], path[1:]) if int(path[0]) < len(value) else None
        return [found for member in value if (found := follow(member, path)) is not None] or None
    if isinstance(value, Mapping):
        found = (path if path[0] in value else _path_to(".".join(path), list(value), exactly=False)) or ()
        return follow(value[found[0]], found[1:]) if found else None
    return None


def has_usual_name(name: str) -> bool:
    return _usual_key(name) in _ALL_KEYS


def other_credits(layout: Layout, options: ReadOptions) -> tuple[str, ...]:
    """The columns shown beside the credit, as `artist` is beside `creditLine`. None if the user chose the credit."""
    known = options.remembered
    if "credit" in options.columns:  # picdex itself chooses an export's
        return tuple(name for name in known.credits if options.is_export and options.columns["credit"])
    named = (name for name in layout.unmapped if _usual_key(name) in _USUAL_KEYS["credit"])
    held = set(map(_usual_key, known.private))
    is_shown = "credit" in layout.names
    return tuple(sorted(name for name in named if name in known.credits or (is_shown and _usual_key(name) not in held)))


def name_score(names: Iterable[str], chosen: Mapping[str, str]) -> int:
    """How many different known column names there are. The user's own count double."""
    wanted = {column_key(part) for choice in chosen.values() for part in (choice, *choice.split(","))} - {""}
    names = [name for name in names if len(name) < 100]
    return len(_ALL_KEYS.intersection(map(_usual_key, names))) + 2 * len(wanted.intersection(map(column_key, names)))


def header_score(cells: Iterable[object], chosen: Mapping[str, str]) -> int:
    """Like `name_score`, but a row of data does not become a header by saying "photo" in one cell."""
    texts = [str(cell).strip() for cell in cells if cell is not None]
    score = name_score(texts, chosen)
    signs_of_data = sum(1 for text in texts if text[:1].isdigit() or "://" in text)
    return 0 if score <= min(signs_of_data, 2) else score


def _usual_key(name: str) -> str:
    """`dc:title` counts as `title`, and `Keyword 2` as `keyword`."""
    key = column_key(name.lower().removeprefix("dc:").removeprefix("dc."))
    unnumbered = key.rstrip("0123456789")
    return unnumbered if unnumbered in _USUAL_KEYS["tags"] else key


def _path_to(choice: str, names: list[str], exactly: bool) -> ColumnPath:
    """A column's own name may hold dots, so the longest name that fits is taken."""
    parts = choice.split(".")
    for length in range(len(parts), 0, -1):
        head = ".".join(parts[:length])
        alike = [name for name in names if not exactly and column_key(name) == column_key(head) != ""]
        if head in names or alike:
            rest = parts[length:]
            return () if any("," in part for part in rest) else (head if head in names else min(alike), *rest)
    return ()
