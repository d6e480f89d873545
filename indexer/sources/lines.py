"""Lines of bounded length, so that one endless line cannot fill the memory."""

import re
from collections.abc import Iterator
from typing import TextIO

MAX_ROW_LENGTH = 16 << 20
TOO_LONG = f"the row is longer than {MAX_ROW_LENGTH >> 20} MB"
UNDECODED = re.compile("[\udc80-\udcff]")  # what the error handler "surrogateescape" leaves for a bad byte


def bounded_lines(text: TextIO, stand_in: str) -> Iterator[str]:
    """Gives `stand_in` in the place of a line that is too long."""
    read = text.readline
    while line := read(MAX_ROW_LENGTH):
        if len(line) < MAX_ROW_LENGTH or line.endswith("\n"):
            yield line
            continue
        while line and not line.endswith("\n"):
            line = read(MAX_ROW_LENGTH)
        yield stand_in
