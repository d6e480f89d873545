"""The `picdex` command. It may import anything, but only when a command runs, so that starting is quick."""

import os
import sys

import typer

from annotator.errors import PicdexError
from indexer.cli import correcting, enrich, evaluate, exporting, indexing, lifecycle, searching, views, withdrawing
from indexer.cli.connecting import CREDENTIALS_HELP, with_credentials
from indexer.cli.output import say
from indexer.runtime.memory import exit_quickly

INTERRUPTED = 130  # the status that Typer ends with after Ctrl-C

app = typer.Typer(
    help="Make images searchable and browsable from the text around them.",
    epilog=CREDENTIALS_HELP,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *(indexing.index, indexing.extract, searching.search, searching.browse, searching.explain, exporting.export),
    *(correcting.correct, correcting.corrections, indexing.serve, enrich.enrich, evaluate.evaluate),
    *(lifecycle.status, lifecycle.words, withdrawing.delete, withdrawing.block, lifecycle.rebuild),
):
    app.command()(command)
app.add_typer(views.app, name="view")
for registered in (*app.registered_commands, *views.app.registered_commands):
    registered.callback = registered.callback and with_credentials(registered.callback)


def main() -> None:
    # The encoder's download would otherwise draw its own bars through picdex's.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    exit_quickly()
    try:
        app(prog_name="picdex")
    except (PicdexError, OSError, UnicodeEncodeError) as error:
        say(f"picdex: {error}")
        sys.exit(1)
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            say("picdex: interrupted; run the same command again to go on")
        raise
