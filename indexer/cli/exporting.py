"""The command that writes a collection out: `picdex export`."""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.connecting import collection_at
from indexer.cli.output import counted, say


def export(
    store: o.StoreAddress = o.DEFAULT_STORE,
    view: o.ViewName = "default",
    form: Annotated[
        Literal["jsonl", "csv", "xlsx"] | None, Option("--format", help="By default as --output ends, or JSON Lines.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Not standard output.")] = None,
) -> None:
    """Write out every image with its keywords and classes."""
    from indexer.operations.exporting import WRITERS

    ending = output.suffix.lower().removeprefix(".") if output else ""
    chosen = form or (ending if ending in WRITERS else "jsonl")
    if chosen == "xlsx" and not output and sys.stdout.isatty():
        raise PicdexError("a workbook cannot be shown in a terminal: add --output FILE")
    collection = collection_at(store)
    collection.view(view)
    with output.open("wb") if output else nullcontext(sys.stdout.buffer) as file:
        if shortened := WRITERS[chosen](partial(collection.export, view), file, collection.manifest().headings):
            say(f"{counted(shortened, 'cell')} cut to the length that a workbook allows; --format csv keeps all")
