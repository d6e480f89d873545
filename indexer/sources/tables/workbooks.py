"""Rows of Excel and OpenDocument workbooks: of every sheet that has an id or a picture's address."""

import re
import warnings
import zipfile
from codecs import BOM_UTF8
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice, starmap
from typing import Any, BinaryIO
from xml.etree import ElementTree

import openpyxl
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from annotator.errors import PicdexError
from indexer.record import LeftOut
from indexer.sources.base.files import Share, SourceFile
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.tables.columns import IMAGE_FIELDS, chosen_paths, find_layout, has_usual_name, header_score
from indexer.sources.tables.delimited import read_delimited
from indexer.sources.tables.grids import HIDDEN, NO_DATA_ROW, Found, column_names, grid_rows
from indexer.sources.tables.sheet_marks import Marks, marks_in_ods, marks_in_xls, marks_in_xlsx
from taxonomy.io.delimited import HEADER_WITHIN_ROWS

MAX_HELD_BYTES = 1 << 30  # what cannot be streamed: the table of texts of an .xlsx, and older formats whole

LINKED = " (address)"
_PADDED = re.compile(r"0+(\.0+)?")

Sheet = tuple[str, Iterable[Sequence[Any]], Marks]


def read_workbook(file: SourceFile, options: ReadOptions, share: Share) -> Iterator[Found]:
    start = file.head(16)
    if start.removeprefix(BOM_UTF8).lstrip().startswith(b"<"):
        raise PicdexError("it is HTML or XML under a workbook's name; open it in a spreadsheet and save it as .xlsx")
    if not start.startswith((b"PK", b"\xd0\xcf")):  # many sites' "Excel export" is text
        yield from read_delimited(file, options, share)
        return
    with file.open() as stream, closing(_sheets(stream, file.size)) as sheets:
        unusable: list[tuple[int, list[Found]]] = []
        used = False
        for title, cells, marks in sheets:
            if options.with_hidden_rows:
                marks = replace(marks, hidden_rows=set())
            if marks.is_hidden:
                yield LeftOut("hidden sheets", int(share.is_first))
                continue
            rows = enumerate(cells, 1)
            head = list(islice(rows, HEADER_WITHIN_ROWS))
            filled = [(number, row) for number, row in head if _is_filled(row)]
            if not filled:
                continue
            number, header = max(filled, key=lambda each: header_score(each[1], options.columns))
            name, header = f"{file.name}, sheet {title}", _marked(header, marks, options)
            if not find_layout(column_names(header), options.columns).identifies:
                unusable.append(
                    (len(filled), list(grid_rows(header, _shown(head[number:], marks), name, "row", share)))
                )
                continue
            used = True
            if number > 1 and share.is_first:
                yield LeftOut(NO_DATA_ROW.what, number - 1)
            if share.is_first and (
                count := sum(bool(cell) for n, cell in enumerate(header, 1) if n in marks.hidden_columns)
            ):
                yield LeftOut("hidden columns", count)
            body: Iterable[tuple[int, Sequence[Any]]] = chain(head[number:], rows)
            if marks.links:
                header, body = _with_links(header, body, marks, options)
            yield from grid_rows(header, _shown(body, marks), name, "row", share)
        if unusable and not used:
            yield from max(unusable, key=lambda sheet: sheet[0])[1]  # so that the message can list its columns
        elif unusable and share.is_first:
            yield LeftOut("sheets with no column of ids or pictures", len(unusable))


def _is_filled(row: Sequence[Any]) -> bool:
    return any(cell not in (None, "") for cell in row)


def _shown(rows: Iterable[tuple[int, Sequence[Any]]], marks: Marks) -> Iterator[tuple[int, Sequence[Any] | LeftOut]]:
    for number, row in rows:
        yield number, LeftOut("hidden rows") if number in marks.hidden_rows and _is_filled(row) else row


def _with_links(
    header: Sequence[Any], rows: Iterable[tuple[int, Sequence[Any]]], marks: Marks, options: ReadOptions
) -> tuple[Sequence[Any], Iterator[tuple[int, Sequence[Any]]]]:
    """In a column of addresses a linked cell is its link. Other links get a column of their own, which is private."""
    names = column_names(header)
    columns = find_layout(names, options.columns).columns
    of_addresses = {name for field in (*IMAGE_FIELDS, "page_url") for name in columns.get(field, ())}
    linked = sorted({column for _, column in marks.links if column <= len(names)})
    in_place = [column for column in linked if names[column - 1] in of_addresses]
    apart = [column for column in linked if column not in in_place]

    def with_links(number: int, row: Sequence[Any]) -> tuple[int, Sequence[Any]]:
        cells = [*row, *[None] * (len(names) - len(row))]
        for column in in_place:
            # A cell that was copied and typed over still has the old link.
            if (link := marks.links.get((number, column))) and not str(cells[column - 1]).startswith("http"):
                cells[column - 1] = link
        cells[len(names) : len(names)] = [marks.links.get((number, column)) for column in apart]
        return number, cells

    return [*header, *(names[column - 1] + LINKED for column in apart)], starmap(with_links, rows)


def _marked(header: Sequence[Any], marks: Marks, options: ReadOptions) -> Sequence[Any]:
    """A hidden column is private whatever its name, unless it holds the ids or `--column` names it."""
    if not marks.hidden_columns:
        return header
    names = column_names(header)
    wanted = {path[0] for choice in options.columns.values() if choice for path in chosen_paths(choice, names)}
    layout = find_layout(names, options.columns)
    wanted.add(layout.names.get("id", ""))
    public = {name for name in names if has_usual_name(name) or name not in layout.unmapped} - wanted
    return [
        name + HIDDEN if number in marks.hidden_columns and name in public else cell
        for number, (name, cell) in enumerate(zip(names, header, strict=True), 1)
    ]


def _sheets(stream: BinaryIO, size: int) -> Generator[Sheet, None, None]:
    members = {}
    if zipfile.is_zipfile(stream):
        members = {member.filename: member.file_size for member in zipfile.ZipFile(stream).infolist()}
    streamed = "xl/workbook.xml" in members
    held = sum(size for name, size in members.items() if not (streamed and name.startswith("xl/worksheets/")))
    if max(held - size, 0 if members else size) > MAX_HELD_BYTES:
        raise PicdexError(f"the workbook unpacks to more than {MAX_HELD_BYTES >> 30} GB; save it as CSV")
    stream.seek(0)
    if streamed:
        yield from _streamed_sheets(stream)
        return
    marks = {} if members else marks_in_xls(stream.read())
    if "content.xml" in members:
        with zipfile.ZipFile(stream) as package, package.open("content.xml") as content:
            marks = marks_in_ods(content)
    stream.seek(0)
    yield from _whole_sheets(stream, marks)


def _streamed_sheets(stream: BinaryIO) -> Iterator[Sheet]:
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which do not matter here
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers declare a wrong size
            rows = ([_as_shown(cell) for cell in row] for row in sheet.iter_rows())
            with sheet._get_source() as xml:  # type: ignore[attr-defined]
                marks = marks_in_xlsx(xml, _link_targets(sheet))
            yield sheet.title, rows, replace(marks, is_hidden=sheet.sheet_state != "visible")


def _link_targets(sheet: Any) -> dict[str, str]:
    folder, _, name = sheet._worksheet_path.rpartition("/")
    package, path = sheet.parent._archive, f"{folder}/_rels/{name}.rels"
    if path not in package.namelist():
        return {}
    return {each.get("Id", ""): each.get("Target", "") for each in ElementTree.fromstring(package.read(path))}


def _as_shown(cell: Any) -> Any:
    """The number 7 in the format 000 was typed as 007."""
    value = cell.value
    if type(value) in (int, float) and (padded := _PADDED.fullmatch(cell.number_format or "")) and padded[0] != "0":
        shown = f"{value:0{len(padded[0])}.{len(padded[1] or '.') - 1}f}"
        return shown if float(shown) == value else value
    return _without_point(value)


def _without_point(value: Any) -> Any:
    return int(value) if type(value) is float and value.is_integer() else value


def _whole_sheets(stream: BinaryIO, marks: dict[str, Marks]) -> Iterator[Sheet]:
    book = CalamineWorkbook.from_filelike(stream)

    def rows(name: str) -> Iterator[list[Any]]:
        for row in book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False):
            yield list(map(_without_point, row))

    for sheet in book.sheets_metadata:
        is_hidden = sheet.visible != SheetVisibleEnum.Visible
        yield sheet.name, rows(sheet.name), replace(marks.get(sheet.name, Marks()), is_hidden=is_hidden)
