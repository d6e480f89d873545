"""The last stage: cut, file and suggest for each document, and send its entry on its way to the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from msgspec import msgpack
from threadpoolctl import threadpool_limits

from indexer.pipeline.embeddings import spill_embeddings
from indexer.pipeline.merging import latest_documents
from indexer.pipeline.packed import Models, Packed
from indexer.runtime.memory import release_freed_memory
from indexer.runtime.run import Task
from indexer.runtime.scratch import Scratch
from indexer.runtime.spill import Partition, Stream
from search_api.schema.corrections import corrected_filing
from search_api.schema.document import Document
from search_api.schema.entries import Entry, make_entry

WITHOUT_KEYWORDS = "without keywords"
THUMBNAILS_IN_USE: Stream[str] = Stream("thumbnails-in-use", str)


@dataclass(frozen=True)
class AnnotateAndFile:
    models_file: str  # in scratch; its name is unique, so a worker that has read it once may keep it
    ship: Callable[[Sequence[Entry]], bytes]
    kept_views: frozenset[str]  # the views in which the documents are filed already
    public: tuple[str, ...]  # columns

    def __call__(self, task: Task, partition: Partition) -> None:
        documents = latest_documents(task.scratch, partition)
        models = _load(task.scratch.address, self.models_file)
        with threadpool_limits(1):  # idle BLAS threads spin, on the core that the store's writer needs
            task.shipment = self.ship(entries_of(documents, models, self.kept_views, self.public))
        task.counts[WITHOUT_KEYWORDS] += sum(not document.derived.keywords for document in documents)
        for document in documents:
            if document.source.thumbnail:
                task.spill(THUMBNAILS_IN_USE, 0, document.source.thumbnail)
        if models.words.sight:
            spill_embeddings(task, documents, models.words.sight)
        release_freed_memory()


def entries_of(
    documents: Sequence[Document], models: Models, kept_views: frozenset[str], public: Sequence[str]
) -> list[Entry]:
    from annotator.keywords.annotate import annotate
    from indexer.pipeline.correcting.words import with_corrected_words

    annotated = annotate(models.words, documents)
    annotated = with_corrected_words(annotated, documents)
    for document, keywords, placeholders in zip(documents, annotated.keywords, annotated.placeholders, strict=True):
        document.derived.keywords, document.derived.placeholders = keywords, placeholders
    if models.words.sight:
        for document, seen, refuted in zip(documents, annotated.seen, annotated.refuted, strict=True):
            document.derived.refuted = refuted
            named = {models.words.lexicon.key_of(term) for term, _ in document.derived.keywords}
            document.derived.seen = [(word.term, word.probability) for word in seen if named.isdisjoint(word.keys)]
    for name, (view, filer) in models.views.items():
        if name not in kept_views:
            for document, filing in zip(documents, filer.file(view, models.words, annotated), strict=True):
                document.derived.filings[name] = corrected_filing(filing, document, view)
    trees = {name: view for name, (view, _) in models.views.items()}
    return [
        make_entry(document, words, levels, trees, models.words.lexicon, public)
        for document, words, levels in zip(documents, annotated.words, annotated.levels, strict=True)
    ]


@lru_cache(maxsize=1)
def _load(scratch: str, name: str) -> Models:

    return Models.unpack(msgpack.decode(Scratch(scratch).read(name), type=Packed))
