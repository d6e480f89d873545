"""The files that views are made from and saved as: term lists, category trees and exported views."""

import json
import re
import tomllib
from collections import Counter

import msgspec

from annotator.errors import PicdexError
from taxonomy.given import as_given
from taxonomy.io.delimited import column_key, split_table
from taxonomy.io.lists import outline_paths, steps_of
from taxonomy.io.query_logs import EVERYBODY, lines_of, read_terms
from taxonomy.recipe import GivenClass, Tree, checked, fold, tree_recipe
from taxonomy.view import View

__all__ = ["EVERYBODY", "export_view", "import_view", "read_terms", "read_tree", "write_tree"]

_CODE = re.compile(r"(?:\d+\s+-|\S+://\S+\s+:)\s+")  # as product taxonomies number their lines
_PATH_COLUMNS = {"path", "category", "categories", "categorypath", "class", "classes", "taxonomy", "breadcrumb"}
_LEVEL_COLUMN = re.compile(r"(?:level|tier|category|class)\d+|(?:sub)+(?:category|class)")
_ID = re.compile(r"[A-Za-z0-9_-]{1,32}")
_PREFACE = """\
# A picdex view. Edit it, then load it with `picdex view import`.
# Change a path to rename or move a class; its children's paths must change with it.
# Keep an id to keep its links, and leave it out of a new class. Terms say what belongs in a class.
# So do the names in `filled_by`, whatever its path is now. With neither, its own name says it.
"""


def read_tree(data: bytes) -> Tree:
    """One class a line, as `Sports > Tennis`. An indented outline, or a table with a column a level, does too."""
    lines = [line for line in lines_of(data) if line.strip() and not re.match(r"#(\s|$)", line)]
    paths = _table_paths(lines) or _line_paths(lines)
    return tree_recipe(path for path in paths if path)


def _is_path_column(name: str) -> bool:
    key = "" if name.startswith(">") else column_key(name)
    return key in _PATH_COLUMNS or bool(_LEVEL_COLUMN.fullmatch(key))


def _table_paths(lines: list[str]) -> list[list[str]]:
    table = split_table(lines, lambda cells: sum(map(_is_path_column, cells)))
    # Further down a plain list, `Classes` is a class and no header.
    if not table.score or (len(table.header) == 1 and table.skipped):
        return []
    if len(table.header) == 1:
        is_root = any(steps_of(line)[:-1][:1] == table.header or line[0].isspace() for line in lines[1:])
        return [] if is_root else _line_paths(lines[1:])
    columns = [at for at, name in enumerate(table.header) if _is_path_column(name)]
    paths: list[list[str]] = []
    for _, cells in table.rows:
        if cells is None:
            raise PicdexError('A row has a quote that never closes: close it, or write it as "".')
        paths.append(_row_path([cells[at] for at in columns if at < len(cells)], paths))
    return paths


def _row_path(cells: list[str], above: list[list[str]]) -> list[str]:
    """Empty cells at the start of a row repeat the row above, as in a sheet with merged cells."""
    first = next((at for at, cell in enumerate(cells) if cell.strip()), 0)
    inherited = next((path for path in reversed(above) if path), [])[:first]
    return inherited + steps_of(">".join(cells))


def _line_paths(lines: list[str]) -> list[list[str]]:
    if all(_CODE.match(line.strip()) for line in lines):
        lines = [_CODE.sub("", line.strip(), count=1) for line in lines]
    return outline_paths(lines)


def write_tree(view: View) -> str:
    """The view's classes as an outline, which `read_tree` reads back."""
    paths = [[step.name for step in view.path(found.id)] for found in view.walk(hidden=True)]
    outline = "\n".join("    " * (len(path) - 1) + path[-1] for path in paths)
    # Names such as "1. FC Köln" or "AC/DC" are plain after a sign for a step.
    is_plain = not paths or _reads_as(outline, paths)
    return outline if is_plain else "\n".join("> " + " > ".join(path) for path in paths)


def _reads_as(text: str, paths: list[list[str]]) -> bool:
    try:
        return [list(entry.path) for entry in read_tree(text.encode()).classes] == paths
    except PicdexError:
        return False


def export_view(view: View) -> str:
    """TOML with one table a class."""
    blocks = [_PREFACE, "private = true\n"] if view.access and view.access.private else [_PREFACE]
    for entry in as_given(view):
        fields = {name: getattr(entry, name) for name in ("path", "id", "terms", "filled_by", "hidden")}
        blocks.append(
            "".join(["[[class]]\n", *(f"{name} = {_toml(value)}\n" for name, value in fields.items() if value)])
        )
    if view.unplaced:
        blocks.append(f"# Terms in no class: {_toml(view.unplaced)}\n")
    return "\n".join(blocks)


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def import_view(data: bytes) -> Tree:
    """An exported view, as a tree to fill: it keeps its ids, and refits leave its classes alone."""
    try:
        content = tomllib.loads("".join(lines_of(data)))
        classes = msgspec.convert(content.get("class", []), tuple[GivenClass, ...])
        private = msgspec.convert(content.get("private"), bool | None)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise PicdexError(f"This is not a view as `picdex view export` writes it: {error}.") from error
    if not classes:
        raise PicdexError("The file has no [[class]] table: start from what `picdex view export` writes.")
    for given in classes:
        if given.id and not _ID.fullmatch(given.id):
            raise PicdexError(f"The id {given.id[:40]!r} is not up to 32 letters, digits, - and _: leave it out.")
    _refuse_repeats("id", [given.id for given in classes if given.id])
    _refuse_repeats("path", [fold(" > ".join(given.path)) for given in classes])
    _refuse_repeats("term", [fold(term) for given in classes for term in given.terms])
    return checked(Tree(classes, private))


def _refuse_repeats(what: str, values: list[str]) -> None:
    for value, count in Counter(values).most_common(1):
        if count > 1:
            raise PicdexError(f"The {what} {value[:80]!r} stands {count} times in the file: keep one.")
