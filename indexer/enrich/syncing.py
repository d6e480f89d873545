"""Brings the store in line with the user's index."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from more_itertools import chunked
from msgspec import Struct, json
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from annotator.errors import PicdexError
from indexer.enrich.ledger import Ledger, Listed, Owner, Stored
from indexer.enrich.reading import DocumentReader, Slice, value_at
from indexer.enrich.target import Address, Target, address_of
from indexer.enrich.values import FIELD, digest
from indexer.enrich.writing import WriteOptions
from indexer.library import Library
from indexer.options import Choices, FetchOptions, IndexOptions, Summary
from indexer.sources.base.cells import as_plain
from indexer.sources.base.read_options import ReadOptions
from search_api.schema.document import Document

MAX_AUTOMATIC_SLICES = 4
DOCUMENTS_A_SLICE = 20_000
IDS_A_QUERY = 5_000
MAX_READ_BY_ID = 200_000
DROPPED_UNASKED = 10

_WORK_A_DOCUMENT = 400


class EnrichOptions(Struct, frozen=True, kw_only=True):
    reading: ReadOptions = ReadOptions()
    since: str = ""  # a field that changes whenever its document does
    slices: int = 0  # 0: by the size of the index
    refit: bool = False
    force: bool = False  # drop what left the index, even if that is most of it
    view: str = ""  # empty: that of the last run, or the default one
    choices: Choices = Choices()
    fetch: FetchOptions | None = None
    write: WriteOptions | None = None  # None: leave their index alone


def origin_of(target: Target, reading: ReadOptions) -> str:
    """Where images came from, and how they were read: other columns make `--since` read everything again."""
    return f"{target}#{xxh3_64_hexdigest(json.encode(reading, order='sorted'))}"


@dataclass
class Sync:
    target: Target
    reader: DocumentReader
    library: Library
    ledger: Ledger
    options: EnrichOptions
    documents: int = 0
    dropped: int = 0
    _state: int = 0  # changes with any write to a listed document, in whatever order they are listed

    def run(self) -> Summary:
        self.library.execution.progress("listing documents", 0, 1)
        self.documents = self.ledger.list_documents(self._listed())
        if manifest := self.library.store.manifest():
            self.ledger.list_images(map(self._stored, self.library.store.reader(manifest.generation).scan()))
        self.library.execution.progress("listing documents", 1, 1)
        renamed = self.ledger.rename_clashes()
        if gone := self._gone():
            self.dropped = len(self.library.delete(gone))
        options = IndexOptions(
            refit=self.options.refit, allow_empty=True, fetch=self.options.fetch, choices=self.options.choices
        )
        return self.library.ingest(self._pieces(renamed), options)

    def _listed(self) -> Iterator[Listed]:
        fields = [FIELD, *filter(None, (self.options.since, self.options.reading.columns.get("id")))]
        for hit in self.target.scan(fields):
            address, source = address_of(hit), hit.get("_source", {})
            self._state ^= xxh3_64_intdigest(json.encode([address, hit["_seq_no"], hit["_primary_term"]]))
            yield Listed(address, self.reader.key_of(hit), self._mark(source), digest(source.get(FIELD)))

    def _stored(self, document: Document) -> Stored:
        address, own = document.source.origin.partition("#")[0], str(self.target)
        owner: Owner = "other"
        if address and address.rpartition("/")[2] == own.rpartition("/")[2]:
            owner = "this" if address == own else "moved"
        mark = self._mark(document.source.extra) if document.source.origin == self.reader.origin else ""
        index, id = str(document.source.extra.get("_index", "")), str(document.source.extra.get("_id", document.id))
        return Stored(document.id, owner, mark, index, id)

    def _mark(self, fields: dict[str, object]) -> str:
        value = value_at(fields, self.options.since) if self.options.since else None
        return "" if value in (None, "") else json.encode(as_plain(value)).decode()

    def _gone(self) -> list[str]:
        """An image that the listing lacks may only lie outside `--query`, so the whole index is asked about it."""
        whole = Target(self.target.connection)
        left, renamed = [], []
        for batch in chunked(self.ledger.unlisted_images(), IDS_A_QUERY):
            hits = whole.among([image.id for image, _ in batch]).scan(source=False)
            there = {(index, hit["_id"]) for hit in hits for index in (hit["_index"], "")}
            renamed += [image.key for image, is_renamed in batch if is_renamed]
            left += [
                image.key for image, is_renamed in batch if not is_renamed and (image.index, image.id) not in there
            ]
        own = self.ledger.count_own_images()
        if len(left) > max(DROPPED_UNASKED, own / 2) and self.documents < len(left) and not self.options.force:
            raise PicdexError(
                f"{len(left):,} of {own:,} images have left {self.target}; "
                "if it is not just being rebuilt, add --force to drop them from the store"
            )
        return left + renamed

    def _pieces(self, renamed: Mapping[Address, str]) -> list[Slice]:
        def piece(target: Target, documents: int, part: int = 0, parts: int = 1) -> Slice:
            state = json.encode([self.reader.origin, self.reader.since, target.query, self._state, part, parts])
            size = documents * _WORK_A_DOCUMENT
            return Slice(target, self.reader, renamed, size, xxh3_64_hexdigest(state), part, parts)

        if self.options.since and len(ids := self.ledger.ids_marked_anew(MAX_READ_BY_ID)) < MAX_READ_BY_ID:
            return [piece(self.target.among(batch), len(batch)) for batch in chunked(ids, IDS_A_QUERY)]
        by_size = max(math.ceil(self.documents / DOCUMENTS_A_SLICE), self.library.execution.workers or 1)
        parts = self.options.slices or min(by_size, MAX_AUTOMATIC_SLICES)
        return [piece(self.target, self.documents // parts, part, parts) for part in range(parts)]
