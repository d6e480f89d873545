"""Rows of CSV and TSV files."""

import io
import re
from collections.abc import Iterator, Sequence

from annotator.errors import PicdexError
from indexer.record import Passed
from indexer.sources.columns import header_score
from indexer.sources.files import Share, SourceFile
from indexer.sources.grids import NO_DATA_ROW, Found, grid_rows
from indexer.sources.lines import bounded_lines
from indexer.sources.options import ReadOptions
from taxonomy.delimited import DETECTED_BYTES, MAX_CELL_LENGTH, Table, encoding_of, split_table

_UNDECODED = re.compile("[\udc80-\udcff]")
_UNSPLIT = f"a quote is not closed, or a cell is longer than {MAX_CELL_LENGTH >> 20} MB"


def read_delimited(file: SourceFile, options: ReadOptions, share: Share) -> Iterator[Found]:
    encoding = options.encoding or encoding_of(file.head(DETECTED_BYTES))
    with file.open() as stream:
        try:
            text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        except LookupError:
            raise PicdexError(f"--encoding {options.encoding} is not known; try utf-8, cp1252 or gb18030") from None
        lines = bounded_lines(text, stand_in='"' + " " * (MAX_CELL_LENGTH + 1))
        table = split_table(lines, lambda cells: header_score(cells, options.columns))
        if not any(table.header):
            return
        if table.skipped and share.is_first:
            yield Passed(NO_DATA_ROW.what, table.skipped)
        yield from grid_rows(table.header, _checked(table, encoding), file.name, "line", share)


def _checked(table: Table, encoding: str) -> Iterator[tuple[int, Sequence[str] | str]]:
    for line, cells in table.rows:
        if cells is None:
            yield line, _UNSPLIT
        elif not (whole := "".join(cells)).isascii() and _UNDECODED.search(whole):
            yield line, f"not {encoding} text like the start of the file; name its encoding with --encoding"
        else:
            yield line, cells
