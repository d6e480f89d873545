"""Prints docs/cli.md from the commands' own help: `python -m indexer.cli.reference > docs/cli.md`."""

from collections.abc import Iterator

from typer.testing import CliRunner

from indexer.cli import app, views

_HEAD = """# Command line

Made from `--help` by `python -m indexer.cli.reference`. Data goes to standard output; progress and messages go to
standard error. A command that fails prints one line and exits with 1, or with 2 if an option is wrong.
"""


def reference() -> str:
    sections = [_HEAD]
    for words in _commands():
        text = CliRunner().invoke(app, [*words, "--help"], prog_name="picdex", terminal_width=110).stdout
        sections.append(f"## {' '.join(['picdex', *words])}\n\n```text\n{text}```\n")
    return "\n".join(sections)


def _commands() -> Iterator[list[str]]:
    yield []
    for group, typer in (([], app), (["view"], views.app)):
        for command in typer.registered_commands:
            yield [*group, command.name or getattr(command.callback, "__name__", "")]


if __name__ == "__main__":
    print(reference(), end="")
