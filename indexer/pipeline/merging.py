"""Turns each image's sightings into a document, and spills those that differ from the store's."""

from dataclasses import dataclass

from msgspec import structs

from indexer.pipeline.blocking import Blocklist
from indexer.pipeline.documents import document_of, merged
from indexer.pipeline.identity import Earlier, by_key
from indexer.pipeline.reading import SIGHTINGS, Sighting
from indexer.record import Record, Reject
from indexer.runtime.scratch import short_hash
from indexer.runtime.spill import Partition, Stream
from indexer.runtime.task import Task
from search_api.schema.document import Document

MAX_TEXTS_AN_IMAGE = 1000
THUMBNAIL_PREFIX = "thumb-"

DOCUMENTS: Stream[Document] = Stream("documents", Document)
THUMBNAILS: Stream[tuple[str, bytes]] = Stream("thumbnails", tuple[str, bytes])
STALE_THUMBNAILS: Stream[str] = Stream("stale-thumbnails", str)


@dataclass(frozen=True)
class Merge:
    earlier: Earlier | None
    blocklist: Blocklist

    def __call__(self, task: Task, partition: Partition) -> None:
        groups = by_key(task.read(SIGHTINGS, partition))
        stored = self.earlier.store.reader(self.earlier.generation).get(list(groups)) if self.earlier else {}
        for image_id, sightings in groups.items():
            self._merge(task, image_id, sightings, stored.get(image_id))

    def _merge(self, task: Task, image_id: str, sightings: list[Sighting], stored: Document | None) -> None:
        if self.blocklist:
            allowed = [each for each in sightings if self.blocklist.allows_sites_of(each.record)]
            task.left_out["records from blocked sites"] += len(sightings) - len(allowed)
            if not (sightings := allowed):
                return
        if len(sightings) == 1 and sightings[0].record.id:
            records = [sightings[0].record]
        elif any(sighting.record.id for sighting in sightings):
            records = [_one_record(task, sightings)]
        else:
            records = [sighting.record for sighting in sightings]
            task.counts["merged"] += len(records) - 1
        document = document_of(records[0], image_id) if records[0].id else merged(records, image_id, stored)
        thumbnail = _attach_picture(document, records, stored)
        if self.blocklist and self.blocklist.blocks_image(document):
            task.left_out["blocked images"] += 1
            return
        if document.aliases and document.digest:
            document.aliases = sorted({*document.aliases, document.digest})
        if (excess := len(document.texts) - MAX_TEXTS_AN_IMAGE) > 0:
            task.left_out[f"pages beyond an image's first {MAX_TEXTS_AN_IMAGE:,}"] += excess
            del document.texts[MAX_TEXTS_AN_IMAGE:]
        if stored and structs.replace(stored, keywords=[], filings={}) == document:
            task.counts["unchanged"] += 1
            return
        task.counts["updated" if stored else "added"] += 1
        task.spill(DOCUMENTS, image_id, document)
        if thumbnail:
            task.spill(THUMBNAILS, image_id, (document.thumbnail, thumbnail))
        if stored and stored.thumbnail and stored.thumbnail != document.thumbnail:
            task.spill(STALE_THUMBNAILS, 0, stored.thumbnail)


def _one_record(task: Task, sightings: list[Sighting]) -> Record:
    """Of records with one id: a later file updates an earlier one, but within a file the first stands."""
    last_file = max(sightings, key=lambda each: (each.piece, each.number)).record.place.file
    in_file = (each for each in sightings if each.record.place.file == last_file)
    ordered = sorted(in_file, key=lambda each: (each.record.place.position, each.piece, each.number))
    first, *others = (each.record for each in ordered)
    task.left_out["records that a later file updates"] += len(sightings) - len(ordered)
    for other in others:
        if structs.replace(other, place=first.place) == first:
            task.left_out["repeats of a record"] += 1
        else:
            difference = "picture" if other.image_url != first.image_url else "record"
            task.reject(Reject(other.place, f"the id {other.id!r} already has another {difference} ({first.place})"))
    return first


def _attach_picture(document: Document, records: list[Record], stored: Document | None) -> bytes:
    """Sets what the picture's bytes tell, from this run or an earlier one. Returns the thumbnail if it is new."""
    pictures = [record.picture for record in records if record.picture]
    if pictures:
        picture = max(pictures, key=lambda each: (each.width * each.height, each.digest))
        document.digest, document.file_type = picture.digest, picture.file_type or document.file_type
        document.width, document.height = picture.width, picture.height
        if picture.thumbnail:
            # The id is part of the name, so deleting one image never takes another's thumbnail.
            document.thumbnail = THUMBNAIL_PREFIX + short_hash(document.id.encode() + picture.thumbnail)
        return picture.thumbnail
    if stored and stored.digest and stored.image_url == document.image_url:
        for field in ("digest", "file_type", "width", "height", "thumbnail"):
            setattr(document, field, getattr(stored, field))
    return b""
