"""What it costs to turn a table's rows into records, against bare parsing; and a thumbnail, against plain Pillow."""

import csv
import json
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl
import pyarrow
from PIL import Image, ImageOps
from pyarrow import parquet

from benchmarks.common import argument_parser, load_records, print_table
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.pictures.decoding import THUMBNAIL_SIDE, read_picture
from indexer.sources.plan import plan

ROWS = 20_000
PICTURES = 5


def seconds(items: Callable[[], Iterable[object]]) -> float:
    def once() -> float:
        start = time.process_time()
        deque(items(), maxlen=0)
        return time.process_time() - start

    return min(once(), once())


def records(path: Path) -> Iterable[object]:
    return (item for piece in plan([str(path)], ReadOptions(), 1, "") for item in piece.read())


def write_tables(rows: list[dict[str, str]], folder: Path) -> None:
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "rows.json").write_text(json.dumps(rows))
    parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "rows.parquet")
    grid = [list(rows[0]), *(list(row.values()) for row in rows)]
    with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(grid)
    book = openpyxl.Workbook()
    for cells in grid:
        book.active.append(cells)
    book.save(folder / "rows.xlsx")


def photograph() -> bytes:
    """Twelve megapixels of soft shapes and grain, which take about as many bytes as a camera's."""
    chance = np.random.default_rng(0)
    shapes = Image.fromarray(chance.integers(0, 240, (60, 80, 3), np.uint8)).resize((4000, 3000))
    output = BytesIO()
    Image.fromarray(shapes + chance.integers(0, 12, (3000, 4000, 1), np.uint8)).save(output, "JPEG", quality=92)
    return output.getvalue()


def plain_thumbnail(data: bytes) -> None:
    image = Image.open(BytesIO(data))
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    ImageOps.exif_transpose(image).save(BytesIO(), "WEBP")


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    rows = [
        {
            "id": record["id"],
            "url": f"https://example.org/{record['id']}.jpg",
            "title": record.get("title", ""),
            "keywords": "; ".join(record.get("tags", ())),
            "shelf": "A",
        }
        for record in load_records(data / "tate")[:ROWS]
    ]
    peers: dict[str, tuple[str, Callable[[Path], Iterable[object]]]] = {
        "jsonl": ("json.loads", lambda path: map(json.loads, path.read_text().splitlines())),
        "json": ("json.loads", lambda path: json.loads(path.read_text())),
        "csv": ("csv.DictReader", lambda path: csv.DictReader(path.read_text("utf-8").splitlines())),
        "parquet": ("pyarrow", lambda path: parquet.read_table(path).to_pylist()),
        "xlsx": ("openpyxl", lambda path: openpyxl.load_workbook(path, read_only=True).active.values),
    }
    timed = []
    with TemporaryDirectory() as folder:
        write_tables(rows, Path(folder))
        for kind, (name, peer) in peers.items():
            path = Path(folder, f"rows.{kind}")
            timed.append(
                (f"{kind} row", name, seconds(partial(records, path)), seconds(partial(peer, path)), len(rows))
            )
    photos = [photograph()] * PICTURES
    own, plain = (seconds(partial(map, make, photos)) for make in (read_picture, plain_thumbnail))
    timed.append(("12 MP JPEG", "Pillow's thumbnail", own, plain, PICTURES))
    print_table(
        ("input", "picdex, us", "peer", "peer, us", "time against the peer"),
        (
            (what, f"{own / count * 1e6:,.1f}", name, f"{peer / count * 1e6:,.1f}", own / peer)
            for what, name, own, peer, count in timed
        ),
    )


if __name__ == "__main__":
    main()
