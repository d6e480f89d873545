"""What `enrich` may be asked to do, and what it reports."""

from typing import Any

from msgspec import Struct

from indexer.enrich.writing import Written
from indexer.options import Choices, Summary
from indexer.sources.base.read_options import ReadOptions
from taxonomy.view import DEFAULT_VIEW


class WriteOptions(Struct, frozen=True, kw_only=True):
    rate: float = 500  # documents a second
    bump_versions: bool = False  # write although versions are external


class EnrichOptions(Struct, frozen=True, kw_only=True):
    reading: ReadOptions = ReadOptions()
    since: str = ""  # a field that changes whenever its document does
    slices: int = 0  # 0: by the size of the index
    refit: bool = False
    force: bool = False  # drop what left the index, even if that is most of it
    view: str = DEFAULT_VIEW
    choices: Choices = Choices()
    write: WriteOptions | None = None  # None: leave their index alone


class Example(Struct):
    id: str
    text: str
    best_class: str
    picdex: dict[str, Any]


class Report(Struct, kw_only=True):
    documents: int
    indexed: Summary
    dropped: int  # from the store
    outdated: int  # documents whose value was missing or stale
    examples: list[Example]
    written: Written
