"""Made-up collections, and ways to index and read them."""

import json
import random
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from typer.testing import CliRunner

from indexer.cli import main
from indexer.library import Execution, Library
from indexer.options import Choices, IndexOptions
from search_api.collection import Collection
from search_api.query import Query
from search_api.stores.address import open_store

EXAMPLES = Path(__file__).parents[1] / "examples"
PICDEX = str(Path(sys.executable).with_name("picdex"))
THEMES = [
    ["dog", "puppy", "leash", "kennel", "collar", "terrier"],
    ["boat", "harbour", "sail", "mast", "anchor", "pier"],
    ["tulip", "rose", "garden", "petal", "blossom", "vase"],
    ["mountain", "glacier", "summit", "snow", "valley", "cliff"],
    ["pizza", "cheese", "tomato", "oven", "basil", "olive"],
    ["guitar", "drum", "concert", "stage", "piano", "violin"],
]


def records(count, first=0, word=""):
    chance = random.Random(first)
    return [
        {"id": f"i{number}", "caption": " and ".join([*chance.sample(THEMES[number % len(THEMES)], 3), word])}
        for number in range(first, first + count)
    ]


def jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def index(store, *sources, execution=None, choices=None, **options):
    """Without the encoder, which tests of the pipeline do not need."""
    options = IndexOptions(choices=choices or Choices(encoder="none"), **options)
    return Library(str(store), execution or Execution()).index([str(source) for source in sources], options)


def collection(store):
    return Collection(open_store(str(store)))


def exported(store, view="default"):
    lines = list(collection(store).export(view))
    assert len({line["id"] for line in lines}) == len(lines)
    return {line["id"]: line for line in lines}


def found(store, words):
    return {image.id for image in collection(store).search(Query(q=words, exact=True, page_size=10_000)).results}


def picdex(*arguments, cwd=".", check=True, input=None):
    """The command's entry point in this process, which spares a second or more of imports."""
    command, status = ["picdex", *map(str, arguments)], 0
    with chdir(cwd), patch("sys.argv", command), CliRunner().isolation(input) as streams:
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
        sys.stdout.flush()
        sys.stderr.flush()
        stdout, stderr = (stream.getvalue().decode().replace("\r\n", "\n") for stream in streams[:2])
    assert "Traceback" not in stderr, stderr
    assert not check or status == 0, stderr
    return subprocess.CompletedProcess(command, status, stdout, stderr)


def picdex_process(*arguments, cwd, check=True, **options):
    """The installed command, for what only a process of its own can show."""
    done = subprocess.run([PICDEX, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done
