"""Spills documents: each image's occurrences merged into one, or a store's own read back for a refit or a copy."""

from collections import defaultdict
from dataclasses import dataclass

from more_itertools import chunked
from msgspec import structs

from indexer.pipeline.correcting.carrying import Carried
from indexer.pipeline.documents import Blocklist, merged, source_of
from indexer.pipeline.identity import Generation, by_key
from indexer.pipeline.reading import OCCURRENCES, Occurrence
from indexer.pipeline.updating.amending import amended, completed, given_by
from indexer.pipeline.updating.moves import after_moves
from indexer.pipeline.updating.overlaps import OVERLAPS, Overlaps, note_overlap
from indexer.record import PIPED, Picture, Record, Reject
from indexer.runtime.run import Task
from indexer.runtime.scratch import Scratch, short_hash
from indexer.runtime.spill import Partition, Stream, hash_of
from search_api.schema.document import Derived, Document, Source

MAX_TEXTS_AN_IMAGE = 1000
THUMBNAIL_PREFIX = "thumb-"
CARRIED = "corrections carried over"

DOCUMENTS: Stream[Document] = Stream("documents", Document)
THUMBNAILS: Stream[tuple[str, bytes]] = Stream("thumbnails", tuple[str, bytes])
STALE_PICTURES: Stream[Source] = Stream("stale-pictures", Source)
DOCUMENTS_A_PART = 50_000
DOCUMENTS_A_BATCH = 500


@dataclass(frozen=True)
class Merge:
    live: Generation | None
    blocklist: Blocklist
    replaced: Generation | None = None  # what the run would replace, to count changes against
    carried: Carried | None = None  # the corrections of what it replaces

    def __call__(self, task: Task, partition: Partition) -> None:
        groups = by_key(task.read(OCCURRENCES, partition))
        stored = self.live.reader().get(list(groups)) if self.live else {}
        replaced = self.replaced.reader().get(list(groups)) if self.replaced else stored
        overlaps: Overlaps = {}
        for image_id, occurrences in groups.items():
            self._merge(task, occurrences, stored.get(image_id), replaced.get(image_id), overlaps)
        for overlap in overlaps.values():
            task.spill(OVERLAPS, 0, overlap)

    def _merge(
        self,
        task: Task,
        occurrences: list[Occurrence],
        stored: Document | None,
        before: Document | None,
        overlaps: Overlaps,
    ) -> None:
        image_id = occurrences[0].key
        if self.blocklist:
            allowed = [each for each in occurrences if self.blocklist.allows_sites_of(each.record)]
            task.left_out["records from blocked sites"] += len(occurrences) - len(allowed)
            if not (occurrences := allowed):
                return
        old = stored.source if stored else None
        source, thumbnail = _source(task, image_id, occurrences, old, overlaps)
        source.embedding = old.embedding if old and old.thumbnail == source.thumbnail else b""
        document = Document(image_id, source, corrections=stored.corrections if stored else None)
        if self.blocklist and self.blocklist.blocks_image(document):
            task.left_out["blocked images"] += 1
            return
        add_digest_alias(source)
        if self.carried and (corrections := self.carried.to(document)):
            document.corrections = corrections
            task.counts[CARRIED] += 1
        if (excess := len(source.texts) - MAX_TEXTS_AN_IMAGE) > 0:
            task.left_out[f"pages beyond an image's first {MAX_TEXTS_AN_IMAGE:,}"] += excess
            del source.texts[MAX_TEXTS_AN_IMAGE:]
        if (
            before
            and structs.replace(source, table=before.source.table, amended=before.source.amended) == before.source
        ):
            task.counts["unchanged"] += 1
            return
        task.counts["updated" if before else "added"] += 1
        task.spill(DOCUMENTS, image_id, document)
        if thumbnail:
            task.spill(THUMBNAILS, image_id, (source.thumbnail, thumbnail))
        if old and old.thumbnail and old.thumbnail != source.thumbnail:
            task.spill(STALE_PICTURES, 0, picture_of(old))


def picture_of(source: Source) -> Source:
    """Just what names the picture's blobs and its row among the embeddings."""
    return Source(digest=source.digest, thumbnail=source.thumbnail, embedding=source.embedding)


def _source(
    task: Task, image_id: str, occurrences: list[Occurrence], source: Source | None, overlaps: Overlaps
) -> tuple[Source, bytes]:
    """The stored `source` after each file's row with this id, and then the records without one; and a new thumbnail."""
    thumbnail, last_table = b"", ""
    for record in _one_a_file(task, [each for each in occurrences if each.record.id]):
        old, pictured, source = source, [record], source_of(record)
        if old and record.table and (source != old or record.table == PIPED):
            given = given_by(record, old)
            note_overlap(overlaps, record, given, old, is_one_file=record.table == last_table != PIPED)
            source = amended(old, record, given)
            pictured = pictured if "image_url" in given.fields or record.exported is None else []
        thumbnail, last_table = _attach_picture(source, image_id, pictured, old) or thumbnail, record.table
    if records := [each.record for each in occurrences if not each.record.id]:
        task.counts["merged"] += len(records) - 1
        old = source
        if old:
            records, old = completed(records, after_moves(old, records))
        source = merged(records, old)
        thumbnail = _attach_picture(source, image_id, records, old) or thumbnail
    assert source is not None
    return source, thumbnail if source.thumbnail else b""


def _one_a_file(task: Task, occurrences: list[Occurrence]) -> list[Record]:
    """Of records with one id, the first in each file. An export comes before its sources, and the rest in order."""
    if len(occurrences) < 2:
        return [each.record for each in occurrences]
    by_file = defaultdict(list)
    for each in sorted(occurrences, key=lambda each: (each.record.exported is None, each.piece, each.number)):
        by_file[each.record.place.file].append(each.record)
    task.left_out["records that a later file updates"] += len(by_file) - 1
    firsts = []
    for records in by_file.values():
        first, *others = sorted(records, key=lambda record: record.place.position)
        firsts.append(first)
        for other in others:
            if structs.replace(other, place=first.place, given=first.given) == first:
                task.left_out["repeats of a record"] += 1
            else:
                difference = "picture" if other.image_url != first.image_url else "record"
                task.reject(
                    Reject(other.place, f"the id {other.id!r} already has another {difference} ({first.place})")
                )
    return firsts


def thumbnail_name(image_id: str, thumbnail: bytes) -> str:
    """The id is part of the name, so deleting one image never takes another's thumbnail."""
    return THUMBNAIL_PREFIX + short_hash(image_id.encode() + thumbnail)


def _attach_picture(source: Source, image_id: str, records: list[Record], stored: Source | None) -> bytes:
    """Sets what the picture's bytes tell, from this run or an earlier one. Returns the thumbnail if it is new."""
    pictures = [record.picture for record in records if record.picture]
    if pictures:
        picture = max(pictures, key=lambda each: (each.width * each.height, each.digest, each.archived_url))
        set_picture(source, image_id, picture)
        return picture.thumbnail
    if stored:
        keep_picture(source, stored)
    return b""


def set_picture(source: Source, image_id: str, picture: Picture) -> None:
    source.digest, source.file_type = picture.digest, picture.file_type or source.file_type
    source.width, source.height = picture.width, picture.height
    source.archived_url = "" if picture.archived_url == source.image_url else picture.archived_url
    if picture.thumbnail:
        source.thumbnail = thumbnail_name(image_id, picture.thumbnail)


def keep_picture(source: Source, stored: Source) -> None:
    """Takes over the stored picture, if the address is still the same."""
    if stored.digest and stored.image_url == source.image_url:
        for field in ("digest", "file_type", "width", "height", "thumbnail", "archived_url"):
            setattr(source, field, getattr(stored, field))


def add_digest_alias(source: Source) -> None:
    """An image without an id of its own is known by its bytes too."""
    if source.aliases and source.digest:
        source.aliases = sorted({*source.aliases, source.digest})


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
