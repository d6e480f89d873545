"""What is compared on a sample: raw candidates and BM25 before refinement, and picdex's own search after it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

from annotator.keywords.annotate import Annotated
from annotator.keywords.select import terms_of
from annotator.model.expansion import expand
from annotator.model.word_model import WordModel
from annotator.query.lexicon import Lexicon
from annotator.text.lemmas import is_stop_word
from annotator.text.tokens import BREAK
from annotator.texts import Described
from search_api.schema.document import Document
from search_api.schema.entries import make_entry
from search_api.schema.ids import rank_of
from search_api.search.compiling import compile_words
from search_api.search.parsing import Parsed
from search_api.stores.address import open_store

K1, B = 1.2, 0.75
Search = Callable[[str], list[str]]

_GENERATION = "sample"


def raw_candidates(model: WordModel, images: Sequence[Described]) -> dict[str, list[str]]:
    """Every word and phrase but stop words, by its mentions weighted by field; equals in order of first mention."""
    ranked: dict[str, list[str]] = {image.id: [] for image in images}
    for reading in model.read(images):
        found = reading.candidates
        order = np.lexsort((-found.counts, found.images))
        for image, term in zip(found.images[order].tolist(), terms_of(model, reading, order), strict=True):
            ranked[reading.images[image].id].append(term)
    return ranked


class Bm25:
    """Over all of each image's text, with the collection's lemmas. Any word of the query may match."""

    def __init__(self, lexicon: Lexicon, images: Sequence[Described]) -> None:
        self._lexicon = lexicon
        self._counts: dict[str, dict[str, int]] = defaultdict(dict)
        self._lengths: dict[str, int] = {}
        for image in images:
            words = self._words("\n".join(line for texts in image.texts for line in texts.lines()))
            self._lengths[image.id] = len(words)
            for word, count in Counter(words).items():
                self._counts[word][image.id] = count
        self._usual_length = fmean(self._lengths.values())

    def search(self, query: str) -> list[str]:
        scores: dict[str, float] = defaultdict(float)
        for word in self._words(query):
            counts = self._counts.get(word, {})
            rarity = math.log(1 + (len(self._lengths) - len(counts) + 0.5) / (len(counts) + 0.5))
            for id, count in counts.items():
                scores[id] += rarity * count / (count + K1 * (1 - B + B * self._lengths[id] / self._usual_length))
        return sorted(scores, key=lambda id: (-scores[id], rank_of(id)))

    def _words(self, text: str) -> list[str]:
        return [key for key in self._lexicon.keys(text) if key != BREAK and not is_stop_word(key)]


@contextmanager
def sample_search(documents: Sequence[Document], annotated: Annotated, wide: bool = False) -> Iterator[Search]:
    """A store of the sample alone ranks it as the whole collection would, since no score depends on other images."""
    lexicon = annotated.model.lexicon
    parts = zip(documents, annotated.words, annotated.levels, strict=True)
    entries = [make_entry(document, words, levels, {}, lexicon) for document, words, levels in parts]
    for entry in entries:
        # Results are read back by the thousand, and only for their ids.
        entry.document = Document(entry.document.id)
    with TemporaryDirectory() as folder, (store := open_store(f"{folder}/store")).lock():
        with store.writer(_GENERATION) as writer:
            writer.accept(writer.ship(entries))
            writer.commit()
        reader = store.reader(_GENERATION)

        def search(label: str) -> list[str]:
            compiled = compile_words(
                Parsed(words=label.split()),
                lexicon,
                lambda match: reader.count(match)[0] > 0,
                expand=partial(expand, annotated.model) if wide else None,
            )
            return [hit.document.id for tier in compiled.tiers for hit in reader.search(tier.own, len(entries))]

        yield search
