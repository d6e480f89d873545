"""Arguments, data sets and tables, as every benchmark needs them."""

import argparse
import gzip
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets (see docs/benchmarks.md)")
    return parser


def load_records(data_set: Path) -> list[dict[str, Any]]:
    with gzip.open(data_set / "records.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def load_truth(data_set: Path) -> dict[str, Any]:
    truth: dict[str, Any] = json.loads(gzip.decompress((data_set / "truth.json.gz").read_bytes()))
    return truth


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown a row at a time, so that a long run shows what it has."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)


# How the data sets' few labels are compared with free keywords; the same for every method.
PEOPLE = {"person", "people", "man", "men", "woman", "women", "child", "children", "boy", "girl"}
PEOPLE |= {"kid", "guy", "lady", "player"}
NOT_THEIR_LAST_WORD = {"hot dog", "prairie dog", "sea lion", "teddy bear"}


def names(keyword: str, label: str) -> bool:
    """They end in the same word, plurals aside."""
    keyword = keyword.lower()
    if keyword in NOT_THEIR_LAST_WORD:
        return keyword == label
    last, wanted = keyword.rpartition(" ")[2], label.rpartition(" ")[2]
    if label in ("person", "people"):
        return last in PEOPLE or last.removesuffix("s") in PEOPLE
    return last in (wanted, f"{wanted}s", f"{wanted}es") or wanted == f"{last}s"
