"""picdex's own search, over the labelled images alone.

An image's score does not depend on the other images in its store. So a small store of the sample ranks it as the
whole collection would, without paging through all the results that nobody judged.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from annotator.keywords.annotate import Annotated
from search_api.schema.document import Document
from search_api.schema.entries import make_entry
from search_api.search.compiling import compile_words
from search_api.search.parsing import Parsed
from search_api.stores.address import open_store
from taxonomy.view import DEFAULT_VIEW, View

Search = Callable[[str], list[str]]

_GENERATION = "sample"


@contextmanager
def sample_search(
    documents: Sequence[Document], annotated: Annotated, views: Mapping[str, View], images_with: Callable[[str], float]
) -> Iterator[Search]:
    """`views` holds the one view whose suggested terms take part, or none. `images_with` counts in the collection."""
    lexicon, view_name = annotated.model.lexicon, next(iter(views), DEFAULT_VIEW)
    parts = zip(documents, annotated.words, annotated.levels, strict=True)
    entries = [make_entry(document, words, levels, views, lexicon) for document, words, levels in parts]
    for entry in entries:
        # Results are read back by the thousand, and only for their ids.
        entry.document = Document(entry.document.id)
    with TemporaryDirectory() as folder, (store := open_store(f"{folder}/store")).lock():
        with store.writer(_GENERATION) as writer:
            writer.accept(writer.ship(entries))
            writer.commit()
        reader = store.reader(_GENERATION)

        def search(label: str) -> list[str]:
            compiled = compile_words(Parsed(words=label.split()), lexicon, view_name, False, (), images_with)
            tiers = [compiled.literal, compiled.related] if compiled.related else [compiled.literal]
            return [hit.document.id for tier in tiers for hit in reader.search(tier, len(entries))]

        yield search
