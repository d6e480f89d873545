"""The first stage: parse each piece of the input once, and spill what it holds."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from indexer.record import Capture, ColumnUse, Heading, LeftOut, Page, Piece, Record, Redirect
from indexer.runtime.run import Outcome, Run, Task
from indexer.runtime.spill import Stream
from indexer.sources.base.addresses import loose_url
from search_api.schema.sites import site_name


class Occurrence(Struct, array_like=True, gc=False):
    """A record on its way to a document. `key` is its own id or else its address, and later its image's id."""

    key: str
    piece: int
    number: int
    record: Record
    fallback: str = ""  # its id, should the image at its address prove to be another


ROWS_OF = "rows of "  # with a table's address, the name of a count
UNDRAWN_HEIC = "the pixels and embedded texts of HEIC files, which need picdex's `heic` extra"
OCCURRENCES: Stream[Occurrence] = Stream("occurrences", Occurrence)
CAPTURES: Stream[Capture] = Stream("captures", Capture)
HEADINGS: Stream[Heading] = Stream("headings", Heading)
COLUMN_USES: Stream[ColumnUse] = Stream("column-uses", ColumnUse)
REDIRECTS: Stream[Redirect] = Stream("redirects", Redirect)


def read_pieces(run: Run, pieces: Sequence[Piece]) -> Outcome:
    run.cluster.expect(sum(piece.size for piece in pieces))
    return run.stage("reading", _read, pieces)


def _read(task: Task, piece: Piece) -> None:
    records = nameless = 0
    rows: Counter[str] = Counter()
    for item in piece.read():
        if isinstance(item, Record):
            key = item.id or item.image_url
            task.spill(OCCURRENCES, key, Occurrence(key, task.number, records, item))
            records += 1
            nameless += not item.id
            rows[item.table] += 1
            if item.picture and item.picture.file_type == "heic" and not item.picture.thumbnail:
                task.left_out[UNDRAWN_HEIC] += 1
        elif isinstance(item, Capture):
            task.spill(CAPTURES, item.digest, item)
        elif isinstance(item, Redirect):
            task.spill(REDIRECTS, loose_url(item.url), item)
        elif isinstance(item, Page):
            task.pages_by_site[site_name(item.url)] += 1
        elif isinstance(item, LeftOut):
            task.left_out[item.what] += item.count
        elif isinstance(item, Heading):
            task.spill(HEADINGS, 0, item)
        elif isinstance(item, ColumnUse):
            task.spill(COLUMN_USES, 0, item)
        else:
            task.reject(item)
    task.counts.update({"records": records, "nameless": nameless, f"piece {task.number}": records})
    task.counts.update({ROWS_OF + table: count for table, count in rows.items()})
