"""Embeddings as blobs of a store: one for each picture's bytes, so that none is computed twice; and in tables."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from more_itertools import chunked
from msgspec import structs

from indexer.pipeline.merging import DOCUMENTS, DOCUMENTS_A_BATCH, latest_documents
from indexer.pipeline.packed import whole_blobs
from indexer.runtime.run import Task
from indexer.runtime.scratch import short_hash
from indexer.runtime.spill import Partition, Stream
from search_api.schema.document import Document, Source
from search_api.schema.entries import embedding_key, embedding_label
from search_api.schema.manifest import Manifest
from search_api.stores.base import TABLE_PREFIX, Store, model_blob_name
from search_api.stores.match import AnyOf, Label

if TYPE_CHECKING:
    from annotator.model.sight import Sight

EMBEDDING_PREFIX = "embedding-"
TABLE_BYTES = 8 << 20  # a change rewrites a table of about this size

EMBEDDINGS_IN_USE: Stream[str] = Stream("embeddings-in-use", str)
TABLE_ROWS: Stream[bytes] = Stream("table-rows", bytes)


def embedding_name(source: Source, revision: str) -> str:
    return EMBEDDING_PREFIX + short_hash(f"{revision} {source.digest or source.thumbnail}")


def attach_embeddings(store: Store, documents: Iterable[Document], revision: str) -> Iterator[Document]:
    """Each document, with the embedding that is saved for its picture if it had none by this model."""
    from annotator.vision.embeddings import mark_of

    for batch in chunked(documents, DOCUMENTS_A_BATCH):
        lacking = [each.source for each in batch if each.source.thumbnail]
        lacking = [source for source in lacking if not source.embedding.startswith(mark_of(revision))]
        saved = store.get_blobs({embedding_name(source, revision) for source in lacking}) if lacking else {}
        for source in lacking:
            source.embedding = saved.get(embedding_name(source, revision), b"")
        yield from batch


def spill_with_embeddings(store: Store, revision: str, task: Task, partition: Partition) -> None:
    for document in attach_embeddings(store, latest_documents(task.scratch, partition), revision):
        task.spill(DOCUMENTS, document.id, document)


def spill_embeddings(task: Task, documents: Sequence[Document], sight: "Sight") -> None:
    from annotator.vision.embeddings import embeddings_of
    from annotator.vision.table import table_rows

    for document in documents:
        if document.source.thumbnail:
            task.spill(EMBEDDINGS_IN_USE, 0, embedding_name(document.source, sight.revision))
    places, vectors = embeddings_of(documents, sight.revision)
    if len(places):
        task.spill(TABLE_ROWS, 0, table_rows(sight, [embedding_key(documents[at].embedding) for at in places], vectors))


def extend_tables(store: Store, names: tuple[str, ...], parts: Iterable[bytes]) -> tuple[str, ...]:
    """Saves more rows behind those of the named tables, and returns the names of all."""
    done, table = list(names), None
    for part in parts:
        if table is None:
            last = whole_blobs(store, done[-1:])  # a damaged one stays named, so that its loss is noticed
            done, table = done[: len(done) - len(last)], bytearray(b"".join(last.values()))
        if len(table) >= TABLE_BYTES:
            done.append(_saved(store, bytes(table)))
            table.clear()
        table += part
    return (*done, _saved(store, bytes(table))) if table else names


def without_rows(store: Store, manifest: Manifest, pictures: Iterable[Source]) -> Manifest:
    """Takes these pictures out of the tables, but for those that an image still has."""
    unused = {each.embedding for each in pictures} - {b""}
    for batch in chunked(list(unused), DOCUMENTS_A_BATCH):
        labels = AnyOf(tuple(Label(embedding_label(embedding_key(each))) for each in batch))
        unused -= {document.embedding for document in store.reader(manifest.generation).scan(match=labels)}
    if not unused:
        return manifest
    return structs.replace(manifest, embedding_tables=_shrink_tables(store, manifest.embedding_tables, unused))


def _shrink_tables(store: Store, names: tuple[str, ...], embeddings: Iterable[bytes]) -> tuple[str, ...]:
    """Saves the tables without these embeddings' rows, and returns their names."""
    from annotator.vision.table import without_keys

    keys, left = list(map(embedding_key, embeddings)), []
    for name in names:
        if (table := whole_blobs(store, [name]).get(name)) is None:
            left.append(name)  # damaged, which must not keep an image from being withdrawn
        elif rest := without_keys(table, keys):
            left.append(name if len(rest) == len(table) else _saved(store, rest))
    return tuple(left)


def _saved(store: Store, table: bytes) -> str:
    name = model_blob_name(table, TABLE_PREFIX)
    store.put_blobs({name: table})
    return name
