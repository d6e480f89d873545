"""Reads corrections from an export whose keyword and class cells were edited."""

from collections.abc import Iterator, Mapping
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import Struct

from annotator.errors import PicdexError
from annotator.text.lemmas import LONGEST_PHRASE
from annotator.text.tokens import split
from indexer.record import Reject
from indexer.sources.base.cells import as_id
from indexer.sources.base.kinds import TABLE_KINDS
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.listing import list_source
from indexer.sources.tables.exports import CORRECTABLE, STAMP, items_in, mark_of, undefused
from indexer.sources.tables.grids import Row
from indexer.sources.tables.reader import Table
from search_api.collection import Collection
from search_api.corrections.change import Change, applied, checked, words_in
from search_api.schema.document import Document
from search_api.search.presenting import export_line
from search_api.search.snapshot import Snapshot
from taxonomy.view import View


class Sheet(Struct):
    """What a sheet asks for that is not so already."""

    changes: dict[str, Change] = {}  # by the image's id, with class ids
    problems: list[str] = []  # each with its row
    rows: int = 0


def read_sheet(collection: Collection, source: str, view: str) -> Sheet:
    """Changes nothing. A row with a stamp counts for its edits alone; one without, wherever the store differs."""
    with TemporaryDirectory() as spool:
        files = list_source(source, spool)
        if len(files) != 1 or files[0].kind not in TABLE_KINDS:
            raise PicdexError(f"{source} is not a table: give one that `picdex export` wrote")
        # A spreadsheet's filter hides rows too.
        options = ReadOptions({"id": collection.manifest().headings.get("id", "id")}, with_hidden_rows=True)
        table = Table(files[0], options)
        return collection.answer(lambda now: _read(now, table, view))


def _read(snapshot: Snapshot, table: Table, view_name: str) -> Sheet:
    sheet, view, lexicon = Sheet(), snapshot.view(view_name), snapshot.lexicon
    paths = {mark_of("categories", " > ".join(s.name for s in view.path(c.id))): c.id for c in view.walk(hidden=True)}
    for place, row in _rows(table, sheet):
        if row[STAMP] and not any(any(_edits(row, column, set(row[STAMP].split()))) for column in CORRECTABLE):
            continue
        try:
            document = snapshot.filer(view)([snapshot.document(as_id(undefused(row["id"])))])[0]
            change = _change(row, document, view, paths, snapshot)
            if change.size and document.id in sheet.changes:
                raise PicdexError(f"an earlier row corrects {document.id!r} too: edit only one")
            if change.size and _is_new(change := checked(change, view, lexicon), document, view, snapshot):
                sheet.changes[document.id] = change
        except PicdexError as error:
            sheet.problems.append(f"{place}: {error}")
    return sheet


def _rows(table: Table, sheet: Sheet) -> Iterator[Row]:
    for found in table.cells():
        if isinstance(found, Reject):
            sheet.problems.append(f"{found.place}: {found.reason}")
        elif isinstance(found, tuple):
            sheet.rows += 1
            yield found[0], _own_cells(table, found[1])


def _own_cells(table: Table, row: Mapping[str, Any]) -> dict[str, Any]:
    """The row's id, stamp, keywords and categories, by those names."""
    # Beside a stamp that is spelt as picdex wrote it, `Keywords` is another column, of the owner's.
    cells = row if STAMP in row else {name.lower(): cell for name, cell in row.items()} | dict(row)
    heading = table.options.columns["id"]
    column = next((name for name in ("id", heading, heading.lower()) if name in cells), None)
    if column is None or cells.keys().isdisjoint(CORRECTABLE):
        raise PicdexError(
            f"{table.file.name} needs the columns {heading}, and keywords or categories, as `picdex export` writes them"
        )
    own = {name: cells[name] for name in CORRECTABLE if name in cells}
    return own | {"id": cells[column], STAMP: str(cells.get(STAMP) or "")}


def _edits(row: Mapping[str, Any], column: str, before: set[str]) -> tuple[list[str], set[str]]:
    """The items that a cell has gained since it held those with the marks `before`, and the marks of those it lost."""
    if column not in row:
        return [], set()
    items = items_in(row[column])
    if column == "keywords":
        items = [word for item in items for word in ([item] if mark_of(column, item) in before else words_in(item))]
    now = {mark_of(column, item): item for item in items}
    return [item for mark, item in now.items() if mark not in before], {m for m in before if m[0] == column[0]} - {*now}


def _change(
    row: Mapping[str, Any], document: Document, view: View, paths: Mapping[str, str], snapshot: Snapshot
) -> Change:
    line, key_of = export_line(document, view), snapshot.lexicon.key_of
    stored = {mark_of(column, item): item for column in CORRECTABLE for item in items_in(line[column])}
    before = set(row[STAMP].split() or stored)
    (add, lost_words), (file_in, lost_classes) = (_edits(row, column, before) for column in CORRECTABLE)
    if lost_classes - paths.keys():
        raise PicdexError("a class of this row has changed since the export, or is of another --view: export again")
    # A keyword that a refit has dropped since may still find the image, by its text.
    removed = document.corrections.removed_keywords if document.corrections else []
    known = {mark_of("keywords", word): word for word in (*removed, *_phrases_of(document))} | stored
    if lost_words - known.keys():
        raise PicdexError("a keyword that this row removes has changed since the export: export again")
    respelt = set(map(key_of, add))
    remove = [known[mark] for mark in sorted(lost_words) if key_of(known[mark]) not in respelt]
    not_in = [paths[mark] for mark in sorted(lost_classes)]
    return Change(add=tuple(add), remove=tuple(remove), file_in=tuple(file_in), not_in=tuple(not_in), view=view.name)


def _phrases_of(document: Document) -> Iterator[str]:
    words = split(" | ".join(line for texts in document.texts for line in texts.lines()))
    return (" ".join(words[at : at + size]) for at in range(len(words)) for size in range(1, LONGEST_PHRASE + 1))


def _is_new(change: Change, document: Document, view: View, snapshot: Snapshot) -> bool:
    return applied(change, document.corrections, view, snapshot.lexicon) != document.corrections
