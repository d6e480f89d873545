"""The pipeline's first half alone: each page's content images, in the order of the input."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from msgspec import structs

from indexer.operations.indexing import busy_sites
from indexer.pipeline import furniture
from indexer.pipeline.identity import by_key
from indexer.pipeline.reading import OCCURRENCES, read_pieces
from indexer.record import Piece, Record
from indexer.runtime.run import Run, Task
from indexer.runtime.spill import BUCKETS, Partition, Spill

_RECORD_FIELDS = ("credit", "license", "date", "width", "height", "captured")


def extract(run: Run, pieces: Sequence[Piece]) -> Spill:
    read = read_pieces(run, pieces)
    starts = [0, *accumulate(read.counts[f"piece {number}"] for number in range(len(pieces)))]
    keep = partial(_keep_content, busy_sites(run), starts)
    return run.stage("removing furniture", keep, read[OCCURRENCES].partitions())[OCCURRENCES]


def lines_of(run: Run, content: Spill) -> Iterator[dict[str, Any]]:
    for partition in content.partitions():
        for occurrence in sorted(OCCURRENCES.read(run.scratch, partition), key=lambda each: (each.piece, each.number)):
            yield _line(occurrence.record)


def _keep_content(pages_by_site: Mapping[str, int], starts: Sequence[int], task: Task, partition: Partition) -> None:
    for group in by_key(task.read(OCCURRENCES, partition)).values():
        kept, _ = furniture.without_furniture(group, pages_by_site)
        task.left_out[furniture.LEFT_OUT] += len(group) - len(kept)
        for occurrence in kept:
            if picture := occurrence.record.picture:
                occurrence.record = structs.replace(
                    occurrence.record, width=picture.width, height=picture.height, picture=None
                )
            task.spill(OCCURRENCES, (starts[occurrence.piece] + occurrence.number) * BUCKETS // starts[-1], occurrence)


def _line(record: Record) -> dict[str, Any]:
    fields = {"id": record.id, "image_url": record.image_url, **structs.asdict(record.texts)}
    fields |= {name: getattr(record, name) for name in _RECORD_FIELDS}
    line = {name: value for name, value in fields.items() if value}
    return line | {column: value for column, value in record.extra.items() if column not in line}
