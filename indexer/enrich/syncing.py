"""Brings the store in line with the user's index."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from more_itertools import chunked
from msgspec import Struct, json
from xxhash import xxh3_64_hexdigest

from annotator.errors import PicdexError
from indexer.enrich.field.mapping import FIELD
from indexer.enrich.field.values import digest
from indexer.enrich.ledger import Ledger, Listed, Owner, Stored
from indexer.enrich.reading import DocumentReader, Slice, value_at
from indexer.enrich.settling import Settled
from indexer.enrich.target import Address, Target, address_of, state_of
from indexer.enrich.writing import WriteOptions
from indexer.library import Library
from indexer.options import Choices, FetchOptions, IndexOptions, Summary
from indexer.sources.base.cells import as_plain
from indexer.sources.base.read_options import ReadOptions
from search_api.collection import Collection
from search_api.schema.document import Document

MAX_AUTOMATIC_SLICES = 4
DOCUMENTS_A_SLICE = 20_000
IDS_A_QUERY = 5_000
MAX_READ_BY_ID = 200_000
DROPPED_UNASKED = 10

_HITS_AT_A_TIME = 500
_WORK_A_DOCUMENT = 400


class EnrichOptions(Struct, frozen=True, kw_only=True):
    reading: ReadOptions = ReadOptions()
    since: str = ""  # a field that changes whenever its document does
    slices: int = 0  # 0: by the size of the index
    refit: bool = False
    force: bool = False  # drop what left the index, even if that is most of it
    view: str = ""  # empty: that of the last run, or the default one
    keep_model: bool | None = None  # on the index's server; None: as in the last run
    choices: Choices = Choices()
    fetch: FetchOptions | None = None
    write: WriteOptions | None = None  # None: leave their index alone


class NeedsWholeRun(Exception):
    """Which id some documents go by depends on others, which were not listed."""


def origin_of(target: Target, reading: ReadOptions) -> str:
    """Where images came from, and how they were read: other columns make `--since` read everything again."""
    return f"{target}#{xxh3_64_hexdigest(json.encode(reading, order='sorted'))}"


def document_id(image: Document) -> str:
    """The `_id` of the document that a stored image was read from."""
    return str(image.source.extra.get("_id", image.id))


@dataclass
class Sync:
    target: Target
    reader: DocumentReader
    library: Library
    ledger: Ledger
    options: EnrichOptions
    settled: Settled | None = None  # as the last run noted it
    page_size: int = 0  # of a listing without sources
    documents: int = 0
    dropped: int = 0
    has_unlisted: bool = False  # the store keeps images of this index that the listing lacks
    _state: int = 0  # changes with any write to a listed document, in whatever order they are listed

    def run(self) -> Summary:
        self.library.execution.progress("listing documents", 0, 1)
        self.documents = self.ledger.list_documents(self._listed())
        if manifest := self.library.store.manifest():
            self.ledger.list_images(map(self._stored, self.library.store.reader(manifest.generation).scan()))
        self.library.execution.progress("listing documents", 1, 1)
        renamed = self.ledger.rename_clashes()
        gone = self._gone()
        if self.settled:
            self._check_settled(self.settled)
        if gone:
            self.dropped = len(self.library.delete(gone))
        summary = self._ingest(self._pieces(renamed))
        if summary.refitted:
            self.ledger.unsettle()
        if self.settled and not self.options.since:
            summary.unchanged += self.ledger.count_settled()
        return summary

    def _check_settled(self, settled: Settled) -> None:
        """The listing took time, in which another run may have changed the store."""
        manifest = self.library.store.manifest()
        if manifest and manifest.revision == settled.revision:
            self.ledger.unsettle_unstored()
        else:
            self.ledger.unsettle()

    def run_on_part(self) -> Summary:
        """For a target of a few documents, at a cost in proportion to them. Raises NeedsWholeRun."""
        self.documents = self.ledger.list_documents(self._listed())
        listed = list(self.ledger.documents())
        reader = Collection(self.library.store).answer(lambda now: now.reader)
        found = reader.get([key for each in listed for key in (each.key, str(each.address))])
        stored = {key: self._stored(document) for key, document in found.items()}
        self.ledger.list_images(stored.values())
        renamed = self.ledger.rename_clashes()
        is_taken = any(
            (image := stored.get(each.key)) and image.id != each.address.id for each in self.ledger.documents()
        )
        if is_taken or any(self.ledger.unlisted_images()):
            raise NeedsWholeRun
        return self._ingest([self._piece(renamed, self.target, self.documents)]) if listed else Summary(images=0)

    def _ingest(self, pieces: list[Slice]) -> Summary:
        options = IndexOptions(
            refit=self.options.refit, allow_empty=True, fetch=self.options.fetch, choices=self.options.choices
        )
        return self.library.ingest(pieces, options)

    def _listed(self) -> Iterator[Listed]:
        """Where most documents are settled, their values are not read."""
        settled = self.settled
        fields = list(filter(None, (not settled and FIELD, self.options.since, self.options.reading.columns.get("id"))))
        hits = self.target.scan(fields) if fields else self.target.scan(source=False, page_size=self.page_size)
        for batch in chunked(hits, _HITS_AT_A_TIME):
            states = list(map(state_of, batch))
            flags = settled.holds(states) if settled else [False] * len(batch)
            for hit, state, is_settled in zip(batch, states, flags, strict=True):
                self._state ^= state
                source = hit.get("_source", {})
                written = None if settled else digest(source.get(FIELD))
                yield Listed(address_of(hit), self.reader.key_of(hit), self._mark(source), written, state, is_settled)

    def _stored(self, document: Document) -> Stored:
        address, own = document.source.origin.partition("#")[0], str(self.target)
        owner: Owner = "other"
        if address and address.rpartition("/")[2] == own.rpartition("/")[2]:
            owner = "this" if address == own else "moved"
        mark = self._mark(document.source.extra) if document.source.origin == self.reader.origin else ""
        return Stored(document.id, owner, mark, str(document.source.extra.get("_index", "")), document_id(document))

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
            self.has_unlisted |= bool(there)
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

    def _piece(
        self, renamed: Mapping[Address, str], target: Target, documents: int, part: int = 0, parts: int = 1
    ) -> Slice:
        state = json.encode([self.reader.origin, self.reader.since, target.query, self._state, part, parts])
        return Slice(target, self.reader, renamed, documents * _WORK_A_DOCUMENT, xxh3_64_hexdigest(state), part, parts)

    def _pieces(self, renamed: Mapping[Address, str]) -> list[Slice]:
        piece = partial(self._piece, renamed)
        due = self.ledger.ids_marked_anew if self.options.since else self.ledger.unsettled_ids
        if (self.options.since or self.settled) and len(ids := due(MAX_READ_BY_ID)) < MAX_READ_BY_ID:
            return [piece(self.target.among(batch), len(batch)) for batch in chunked(ids, IDS_A_QUERY)]
        by_size = max(math.ceil(self.documents / DOCUMENTS_A_SLICE), self.library.execution.workers or 1)
        parts = self.options.slices or min(by_size, MAX_AUTOMATIC_SLICES)
        return [piece(self.target, self.documents // parts, part, parts) for part in range(parts)]
