"""Rows of Parquet files."""

from collections.abc import Iterator

import pyarrow
from pyarrow.parquet import ParquetFile

from indexer.record import Place
from indexer.sources.base.files import Share, SourceFile
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.tables.grids import Found

_BATCH_ROWS = 512


def read_parquet(file: SourceFile, options: ReadOptions, share: Share) -> Iterator[Found]:
    with file.open() as stream:
        table = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        before = 0
        for turn, batch in enumerate(table.iter_batches(_BATCH_ROWS, use_threads=False)):
            if turn % share.of == share.number:
                for number, row in enumerate(_in_microseconds(batch).to_pylist(), before + 1):
                    yield Place(file.name, number, "row"), row
            before += batch.num_rows


def _in_microseconds(batch: pyarrow.RecordBatch) -> pyarrow.RecordBatch:
    """pandas writes nanoseconds, which Python's own times cannot hold."""
    for number, field in enumerate(batch.schema):
        if pyarrow.types.is_timestamp(field.type) and field.type.unit == "ns":
            column = batch.column(number).cast(pyarrow.timestamp("us", field.type.tz), safe=False)
            batch = batch.set_column(number, field.name, column)
    return batch
