"""Times `picdex view create` over dmoz for 1,000 and 10,000 terms and for a tree of 5,000 classes, beside BERTopic."""

import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from benchmarks.common import argument_parser, load_records, print_table
from benchmarks.timing import picdex


def made_up_queries(texts: list[str], count: int) -> list[str]:
    """Words and pairs of words, drawn from the commoner ones of the collection."""
    seen: Counter[str] = Counter()
    for text in texts:
        words = re.findall(r"[a-z]+", text.lower())
        seen.update(word for word in words if len(word) > 3)
        seen.update(f"{first} {second}" for first, second in pairwise(words) if min(len(first), len(second)) > 3)
    return random.Random(0).sample([query for query, _ in seen.most_common(2 * count)], count)


def rows(data: Path, folder: Path, with_peer: bool) -> Iterator[list[object]]:
    texts = [record["text"] for record in load_records(data / "dmoz")]
    peer = 0.0
    if with_peer:
        from benchmarks.bertopic_peer import run_bertopic

        peer = run_bertopic(texts).seconds
    store = ("--store", folder / "store")
    picdex("index", data / "dmoz" / "records.jsonl.gz", *store)
    names = made_up_queries(texts, 5000)
    files = [
        ("1,000 terms", "--terms", made_up_queries(texts, 1000)),
        ("10,000 terms", "--terms", made_up_queries(texts, 10_000)),
        (
            "5,000 classes",
            "--tree",
            [f"{names[at % 20]} > {names[at % 400]} > {name}" for at, name in enumerate(names)],
        ),
    ]
    for label, option, lines in files:
        (folder / "view.txt").write_text("\n".join(lines), encoding="utf-8")
        runs = []
        for _ in range(3):
            runs.append(picdex("view", "create", "large", option, folder / "view.txt", *store))
            picdex("view", "delete", "large", *store)
        run = min(runs, key=lambda each: each.seconds)
        yield [label, f"{run.seconds:.1f}", f"{run.megabytes:,}", run.seconds / peer if peer else "not run"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--no-peer", action="store_true", help="leave out BERTopic, which needs the `bench` group")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        header = ["View", "Built and filed, best of 3, s", "Peak memory, MB", "Share of BERTopic's time"]
        print_table(header, rows(arguments.data, Path(folder), not arguments.no_peer))


if __name__ == "__main__":
    main()
