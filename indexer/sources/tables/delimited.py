"""Rows of CSV and TSV files."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress

from annotator.errors import PicdexError
from indexer.record import LeftOut
from indexer.sources.base.files import Share, SourceFile
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.tables.columns import header_score
from indexer.sources.tables.grids import NO_DATA_ROW, UNDECODED, Found, bounded_lines, grid_rows
from taxonomy.io.delimited import MAX_CELL_LENGTH, Table, encoding_of, may_be_several_rows, split_table

_SEARCHED_BYTES = 64 << 20
_BLOCK = 1 << 15
_UNSPLIT = f"a quote is not closed, or a cell is longer than {MAX_CELL_LENGTH >> 20} MB"


def read_delimited(file: SourceFile, options: ReadOptions, share: Share) -> Iterator[Found]:
    encoding = options.encoding or _encoding(file, options.remembered.encoding)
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
            yield LeftOut(NO_DATA_ROW.what, table.skipped)
        yield from grid_rows(table.header, _checked(table, encoding), file.name, "line", share)


def _encoding(file: SourceFile, remembered: str) -> str:
    lines_before, sample = _first_beyond_ascii(file)
    encoding = encoding_of(sample)
    if remembered and not encoding.startswith("utf"):  # else it has been saved anew since
        return remembered
    # One bad byte makes UTF-8 pass for a code page, in which every other accent would be garbled.
    text = sample.decode(errors="surrogateescape")
    bad = [found.start() for found in UNDECODED.finditer(text)]
    good = sum(not letter.isascii() for letter in text) - len(bad)
    if not encoding.startswith("utf") and good >= len(bad) > 0:
        line = lines_before + text.count("\n", 0, bad[0]) + 1
        raise PicdexError(f"line {line} is not UTF-8 like the rest; mend it, or leave it out with --encoding utf-8")
    return encoding


def _first_beyond_ascii(file: SourceFile) -> tuple[int, bytes]:
    """The first lines that tell of the encoding, after the number of those that do not."""
    lines = 0
    with file.open() as stream, suppress(EOFError):
        while stream.tell() < _SEARCHED_BYTES and (block := stream.read(_BLOCK)):
            if not block.isascii() or b"\0" in block:
                return lines, block + stream.read(_BLOCK) + stream.readline(_BLOCK)
            lines += block.count(b"\n")
    return lines, b""


def _checked(table: Table, encoding: str) -> Iterator[tuple[int, Sequence[str] | str | LeftOut]]:
    for line, cells in table.rows:
        if cells is None:
            yield line, _UNSPLIT
        elif not (whole := "".join(cells)).isascii() and UNDECODED.search(whole):
            yield line, f"not {encoding} text like the start of the file; name its encoding with --encoding"
        elif "\n" in whole and may_be_several_rows(cells, table.delimiter):
            # Two stray quotes look the same, and the rows between them may have private columns.
            if len(cells) > 2:
                yield line, "the lines between two quotes look like whole rows; mend the quotes, or save it as .xlsx"
            else:
                yield line, LeftOut("lines in a quoted cell that look like rows, read as its text", whole.count("\n"))
                yield line, cells
        else:
            yield line, cells
