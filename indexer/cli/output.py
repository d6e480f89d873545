"""Data goes to standard output, and messages to standard error."""

import re
import sys
from collections.abc import Iterable, Sequence

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    """One line that cannot steer a terminal, whatever a page or a row held."""
    return _CONTROL_CHARACTERS.sub(" ", str(text))


def say(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def show(line: str) -> None:
    print(plain(line))


def print_json(value: object) -> None:
    from msgspec import json

    sys.stdout.buffer.write(json.encode(value) + b"\n")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    # Ids are there to be copied, so they are never cut short.
    columns = (Column(name, no_wrap=name == "id", overflow="fold") for name in header)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith(('s', 'ch')) else 's'}"
