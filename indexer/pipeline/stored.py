"""Brings a store's documents back into the pipeline, to be refitted, refiled or copied."""

from dataclasses import dataclass

from more_itertools import chunked

from indexer.pipeline.identity import Generation
from indexer.pipeline.merging import DOCUMENTS, THUMBNAILS
from indexer.runtime.run import Task
from indexer.runtime.scratch import Scratch
from indexer.runtime.spill import Partition, hash_of
from search_api.schema.document import Derived, Document

DOCUMENTS_A_PART = 50_000
DOCUMENTS_A_BATCH = 500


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
                for name, data in store.get_blobs(
                    {each.source.thumbnail for each in batch if each.source.thumbnail}
                ).items():
                    task.spill(THUMBNAILS, name, (name, data))


def latest_documents(scratch: Scratch, partition: Partition) -> list[Document]:
    """A partition's documents in id-hash order. Of two with one id, the one spilled later is kept."""
    documents = {document.id: document for document in DOCUMENTS.read(scratch, partition)}
    return [documents[image_id] for image_id in sorted(documents, key=hash_of)]
