"""Small tables in every format, and what visitors see of a store."""

import csv
import json
from pathlib import Path

from openpyxl import Workbook

from tests.indexer.sources.reading import picture, save
from tests.made_up import picdex

COLOURS = ("red", "green", "blue", "black", "white", "yellow")


def table(name, text, *more_sheets):
    """Writes comma-separated `text` in the format that the name ends in."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".xlsx":
        book = Workbook(write_only=True)
        for each in (text, *more_sheets):
            sheet = book.create_sheet()
            for row in csv.reader(each.splitlines()):
                sheet.append([cell or None for cell in row])
        book.save(path)
    elif path.suffix == ".jsonl":
        save(path, "".join(json.dumps(row) + "\n" for row in csv.DictReader(text.splitlines())))
    else:
        save(path, text)
    return name


def pictures(folder, *names):
    for name, colour in zip(names, COLOURS, strict=False):
        save(Path(folder, name), picture(colour=colour))


def visible():
    return picdex("search", "--json", "--limit", 100).stdout


def shown():
    return {image["id"]: image for image in json.loads(visible())["results"]}
