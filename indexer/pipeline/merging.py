"""Spills documents: each image's occurrences merged into one, or a store's own read back for a refit or a copy."""

from dataclasses import dataclass

from more_itertools import chunked
from msgspec import structs

from indexer.pipeline.documents import Blocklist, merged, source_of
from indexer.pipeline.identity import Generation, by_key
from indexer.pipeline.reading import OCCURRENCES, Occurrence
from indexer.record import Record, Reject
from indexer.runtime.run import Task
from indexer.runtime.scratch import Scratch, short_hash
from indexer.runtime.spill import Partition, Stream, hash_of
from search_api.schema.document import Derived, Document, Source

MAX_TEXTS_AN_IMAGE = 1000
THUMBNAIL_PREFIX = "thumb-"

DOCUMENTS: Stream[Document] = Stream("documents", Document)
THUMBNAILS: Stream[tuple[str, bytes]] = Stream("thumbnails", tuple[str, bytes])
STALE_THUMBNAILS: Stream[str] = Stream("stale-thumbnails", str)
DOCUMENTS_A_PART = 50_000
DOCUMENTS_A_BATCH = 500


@dataclass(frozen=True)
class Merge:
    live: Generation | None
    blocklist: Blocklist

    def __call__(self, task: Task, partition: Partition) -> None:
        groups = by_key(task.read(OCCURRENCES, partition))
        stored = self.live.reader().get(list(groups)) if self.live else {}
        for image_id, occurrences in groups.items():
            self._merge(task, image_id, occurrences, stored.get(image_id))

    def _merge(self, task: Task, image_id: str, occurrences: list[Occurrence], stored: Document | None) -> None:
        if self.blocklist:
            allowed = [each for each in occurrences if self.blocklist.allows_sites_of(each.record)]
            task.left_out["records from blocked sites"] += len(occurrences) - len(allowed)
            if not (occurrences := allowed):
                return
        if len(occurrences) == 1 and occurrences[0].record.id:
            records = [occurrences[0].record]
        elif any(occurrence.record.id for occurrence in occurrences):
            records = [_one_record(task, occurrences)]
        else:
            records = [occurrence.record for occurrence in occurrences]
            task.counts["merged"] += len(records) - 1
        old = stored.source if stored else None
        source = source_of(records[0]) if records[0].id else merged(records, old)
        thumbnail = _attach_picture(source, image_id, records, old)
        document = Document(image_id, source, corrections=stored.corrections if stored else None)
        if self.blocklist and self.blocklist.blocks_image(document):
            task.left_out["blocked images"] += 1
            return
        if source.aliases and source.digest:
            source.aliases = sorted({*source.aliases, source.digest})
        if (excess := len(source.texts) - MAX_TEXTS_AN_IMAGE) > 0:
            task.left_out[f"pages beyond an image's first {MAX_TEXTS_AN_IMAGE:,}"] += excess
            del source.texts[MAX_TEXTS_AN_IMAGE:]
        if source == old:
            task.counts["unchanged"] += 1
            return
        task.counts["updated" if stored else "added"] += 1
        task.spill(DOCUMENTS, image_id, document)
        if thumbnail:
            task.spill(THUMBNAILS, image_id, (source.thumbnail, thumbnail))
        if old and old.thumbnail and old.thumbnail != source.thumbnail:
            task.spill(STALE_THUMBNAILS, 0, old.thumbnail)


def _one_record(task: Task, occurrences: list[Occurrence]) -> Record:
    """Of records with one id: a later file updates an earlier one, but within a file the first stands."""
    last_file = max(occurrences, key=lambda each: (each.piece, each.number)).record.place.file
    in_file = (each for each in occurrences if each.record.place.file == last_file)
    ordered = sorted(in_file, key=lambda each: (each.record.place.position, each.piece, each.number))
    first, *others = (each.record for each in ordered)
    task.left_out["records that a later file updates"] += len(occurrences) - len(ordered)
    for other in others:
        if structs.replace(other, place=first.place) == first:
            task.left_out["repeats of a record"] += 1
        else:
            difference = "picture" if other.image_url != first.image_url else "record"
            task.reject(Reject(other.place, f"the id {other.id!r} already has another {difference} ({first.place})"))
    return first


def _attach_picture(source: Source, image_id: str, records: list[Record], stored: Source | None) -> bytes:
    """Sets what the picture's bytes tell, from this run or an earlier one. Returns the thumbnail if it is new."""
    pictures = [record.picture for record in records if record.picture]
    if pictures:
        picture = max(pictures, key=lambda each: (each.width * each.height, each.digest))
        source.digest, source.file_type = picture.digest, picture.file_type or source.file_type
        source.width, source.height = picture.width, picture.height
        if picture.thumbnail:
            # The id is part of the name, so deleting one image never takes another's thumbnail.
            source.thumbnail = THUMBNAIL_PREFIX + short_hash(image_id.encode() + picture.thumbnail)
        return picture.thumbnail
    if stored and stored.digest and stored.image_url == source.image_url:
        for field in ("digest", "file_type", "width", "height", "thumbnail"):
            setattr(source, field, getattr(stored, field))
    return b""


@dataclass(frozen=True)
class ReadStore:
    source: Generation
    parts: int
    with_thumbnails: bool
    kept_views: frozenset[str]  # the views whose filings still hold

    def __call__(self, task: Task, part: int) -> None:
        store = self.source.store
        documents = self.source.reader().scan(part, self.parts)
        for batch in chunked(documents, DOCUMENTS_A_BATCH):
            for document in batch:
                filings = {name: each for name, each in document.derived.filings.items() if name in self.kept_views}
                document.derived = Derived(filings=filings)
                task.spill(DOCUMENTS, document.id, document)
            if self.with_thumbnails:
                names = {each.source.thumbnail for each in batch if each.source.thumbnail}
                for name, data in store.get_blobs(names).items():
                    task.spill(THUMBNAILS, name, (name, data))


def latest_documents(scratch: Scratch, partition: Partition) -> list[Document]:
    """A partition's documents in id-hash order. Of two with one id, the one spilled later is kept."""
    documents = {document.id: document for document in DOCUMENTS.read(scratch, partition)}
    return [documents[image_id] for image_id in sorted(documents, key=hash_of)]
