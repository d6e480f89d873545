"""The command that writes a collection out: `picdex export`."""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.connecting import collection_at
from indexer.cli.output import counted, say

if TYPE_CHECKING:
    from search_api.collection import Collection


def export(
    store: o.StoreAddress = o.DEFAULT_STORE,
    view: o.ViewName = "default",
    form: Annotated[
        Literal["jsonl", "csv", "xlsx"] | None, Option("--format", help="By default as --output ends, or JSON Lines.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Not standard output.")] = None,
    force: Annotated[bool, Option("--force", help="Let --output overwrite a source.")] = False,
) -> None:
    """Write out every image with its keywords and classes."""
    from indexer.operations.exporting import WRITERS
    from indexer.operations.outputs import written_aside

    ending = output.suffix.lower().removeprefix(".") if output else ""
    chosen = form or (ending if ending in WRITERS else "jsonl")
    if chosen == "xlsx" and not output and sys.stdout.isatty():
        raise PicdexError("a workbook cannot be shown in a terminal: add --output FILE")
    collection = collection_at(store)
    collection.view(view)
    if output and not force and _is_source(output, collection):
        raise PicdexError(f"{output} is a source, or could be one: name another file, or add --force to overwrite it")
    with written_aside(output) if output else nullcontext(sys.stdout.buffer) as file:
        if shortened := WRITERS[chosen](partial(collection.export, view), file, collection.manifest().headings):
            say(f"{counted(shortened, 'cell')} cut to the length that a workbook allows; --format csv keeps all")


def _is_source(path: Path, collection: "Collection") -> bool:
    """An earlier export is none, unless images came from it."""
    from indexer.operations.outputs import holds_input
    from indexer.sources.base.addresses import file_url
    from indexer.sources.tables.exports import is_export
    from search_api.schema.entries import table_label
    from search_api.stores.match import AnyOf, Label

    from_it = AnyOf(tuple(Label(table_label(file_url(each))) for each in {path, path.resolve()}))
    return holds_input(path, is_export) or (
        path.is_file() and collection.answer(lambda now: now.reader.count(from_it)[0]) > 0
    )
