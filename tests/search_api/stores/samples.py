"""Small entries and manifests, made without a word model."""

from msgspec import structs

from annotator.settings import Settings
from search_api.schema.document import Document
from search_api.schema.entries import Entry
from search_api.schema.manifest import Manifest

_MANIFEST = Manifest(
    revision="r1", generation="g1", settings=Settings(), model="m", lexicon="l", views={}, fitted_at="", fitted_on=0
)


def manifest(**fields):
    return structs.replace(_MANIFEST, **fields)


def entry(id, words="", labels=(), levels=None, **numbers):
    return Entry(Document(str(id)), words, levels or dict.fromkeys(words.split(), 1), list(labels), numbers)


def write(store, entries, generation="g1", delete=()):
    with store.writer(generation) as writer:
        writer.accept(writer.ship(entries))
        writer.delete(delete)
        writer.commit()
    return store.reader(generation)


def publish(store, entries, generation="g1"):
    with store.lock():
        reader = write(store, entries, generation)
        store.publish(manifest(generation=generation, revision=generation))
    return reader


def ids(hits):
    return [hit.document.id for hit in hits]
