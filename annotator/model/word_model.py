"""The word model: all that is learnt from a collection, of a size that does not grow with it."""

import gc
import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import numpy as np
from scipy.sparse import csr_matrix, vstack

from annotator.arrays import Flags, Floats, Hashes, Ints, extended
from annotator.candidates.mentions import Candidates, find_candidates
from annotator.candidates.stream import Stream, read_stream
from annotator.candidates.token_table import Reader
from annotator.model.vectors import Quantised, quantise, tf_idf, unit_rows
from annotator.model.vocabulary import Vocabulary, count_terms
from annotator.query.lexicon import Lexicon
from annotator.settings import Settings
from annotator.text.tokens import is_latin
from annotator.text.wordnet import Kind
from annotator.text.words import IDENTITY, KIND, NAME, NOUN, UNKNOWN, VISIBLE
from annotator.texts import Described

MOST_REMEMBERED = 220_000  # tokens, after which a reader starts afresh
BATCH_IMAGES = 1_000
BATCH_CHARACTERS = 1_000_000
_VECTORS = ("pmi_vectors", "encoded", "fitted")


@dataclass(frozen=True)
class Reading:
    """One batch of images, read. It is valid only until the next."""

    images: Sequence[Described]
    reader: Reader
    stream: Stream
    candidates: Candidates
    row_of_key: Ints  # in the vocabulary, or -1


class _Header(msgspec.Struct):
    settings: Settings
    keys: list[str]
    terms: list[str]
    spellings: list[str]
    lexicon: bytes
    arrays: bytes


@dataclass(eq=False)
class WordModel:
    """Arrays have a row a term. Vectors are unit rows, or zero where nothing is known."""

    settings: Settings
    lexicon: Lexicon
    vocabulary: Vocabulary
    boilerplate: Hashes
    sample: csr_matrix  # images by terms: mentions weighted by field, of phrases and of their words too
    pmi_vectors: Floats
    encoded: Floats  # the encoder's vectors; no columns without one
    fitted: Floats  # what `embed` multiplies by; no columns without an encoder
    usual_context: Floats  # each term's mean context features
    _lock: threading.RLock = field(default_factory=threading.RLock, repr=False)
    _reader: Reader | None = field(default=None, repr=False)
    _row_of_key: Ints = field(default_factory=lambda: np.zeros(0, np.int64), repr=False)

    @property
    def keys(self) -> list[str]:
        return self.vocabulary.keys

    @property
    def terms(self) -> list[str]:
        return self.vocabulary.terms

    @property
    def spellings(self) -> list[str]:
        return self.vocabulary.spellings

    @property
    def word_vectors(self) -> Floats:
        return self.encoded if self.encoded.shape[1] else self.pmi_vectors

    @property
    def meaning(self) -> Floats:
        """`word_vectors` for comparing words: by use, where the encoder cannot read the script."""
        latin = np.array([is_latin(term) for term in self.terms], np.bool_)
        if latin.all() or not self.encoded.shape[1]:
            return self.word_vectors
        by_use = np.zeros_like(self.encoded)
        by_use[:, : self.pmi_vectors.shape[1]] = self.pmi_vectors[:, : by_use.shape[1]]
        return np.where(latin[:, None], self.encoded, by_use)

    @cached_property
    def by_use_and_meaning(self) -> tuple[Quantised, Quantised]:
        return quantise(self.pmi_vectors), quantise(self.meaning)

    @property
    def visible(self) -> Floats:
        return self.vocabulary.traits[:, VISIBLE]

    @property
    def nounlike(self) -> Floats:
        return self.vocabulary.traits[:, NOUN]

    @property
    def english(self) -> Flags:
        """Whether the English dictionary has the term, or its head."""
        return np.asarray(self.vocabulary.traits[:, UNKNOWN] == 0)

    @cached_property
    def junk(self) -> Flags:
        return self.vocabulary.reasons > 0

    @cached_property
    def guarded(self) -> Flags:
        """Names, and words for who a person is. Nothing may guess them from other words."""
        traits = self.vocabulary.traits
        return np.asarray((traits[:, NAME] + traits[:, IDENTITY] > 0) | (traits[:, KIND] == Kind.PERSON))

    @cached_property
    def frequency(self) -> Floats:
        """How many of the sample's images have each term."""
        return np.bincount(self.sample.indices, minlength=len(self.keys)).astype(np.float32)

    @cached_property
    def idf(self) -> Floats:
        return np.asarray(np.log((1 + self.sample.shape[0]) / (1 + self.frequency)) + 1, np.float32)

    def read(self, images: Sequence[Described]) -> Iterator[Reading]:
        """In batches of bounded size; an empty one for no images."""
        for batch in _batches(images):
            with self._reading() as reader:
                stream = read_stream(reader, batch)
                found = find_candidates(reader, stream, self.boilerplate)
                new = [self.vocabulary.rows.get(key, -1) for key in reader.keys[len(self._row_of_key) :]]
                self._row_of_key = extended(self._row_of_key, np.array(new, np.int64))
                reading = Reading(batch, reader, stream, found, self._row_of_key)
            yield reading

    @contextmanager
    def _reading(self) -> Iterator[Reader]:
        """A reader only grows, so what one thread has read stays valid while another reads."""
        with self._lock:
            if self._reader and self._reader.size > MOST_REMEMBERED:
                self._reader = None
                gc.collect()  # its memos refer back to it, and a busy process seldom collects by itself
            if self._reader is None:
                self._reader, self._row_of_key = Reader(self.lexicon.spelling, self.settings), np.zeros(0, np.int64)
            # One that is interrupted may be half changed, and is not kept.
            reader, self._reader = self._reader, None
            yield reader
            self._reader = reader

    def count_read(self, reading: Reading) -> csr_matrix:
        return count_terms(reading.reader, reading.candidates, reading.row_of_key, len(self.keys))

    def count(self, images: Sequence[Described]) -> csr_matrix:
        return vstack([self.count_read(reading) for reading in self.read(images)], "csr")

    @property
    def text_vectors(self) -> Floats:
        return self.fitted if self.fitted.shape[1] else self.pmi_vectors

    def weigh(self, counts: csr_matrix) -> csr_matrix:
        return tf_idf(counts, self.idf)

    def embed(self, counts: csr_matrix) -> Floats:
        """Concept rows in the space of `word_vectors`; zero for an image with no known term."""
        return unit_rows(self.weigh(counts) @ self.text_vectors)

    def to_bytes(self) -> bytes:
        arrays = {
            "traits": self.vocabulary.traits,
            "reasons": self.vocabulary.reasons.astype(np.int8),
            "boilerplate": self.boilerplate,
            "usual_context": self.usual_context,
            "counts": self.sample.data,
            "columns": self.sample.indices.astype(np.uint16),
            "starts": self.sample.indptr,
        }
        for name in _VECTORS:
            arrays[name], arrays[f"{name}_steps"] = quantise(getattr(self, name))
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        header = _Header(
            self.settings, self.keys, self.terms, self.spellings, self.lexicon.to_bytes(), buffer.getvalue()
        )
        return msgspec.msgpack.encode(header)

    @classmethod
    def from_bytes(cls, data: bytes) -> "WordModel":
        header = msgspec.msgpack.decode(data, type=_Header)
        arrays = np.load(io.BytesIO(header.arrays), allow_pickle=False)
        starts, reasons = arrays["starts"], arrays["reasons"].astype(np.int64)
        pmi_vectors, encoded, fitted = (Quantised(arrays[name], arrays[f"{name}_steps"]).floats() for name in _VECTORS)
        return cls(
            settings=header.settings,
            lexicon=Lexicon.from_bytes(header.lexicon),
            vocabulary=Vocabulary(header.keys, header.terms, header.spellings, arrays["traits"], reasons),
            boilerplate=arrays["boilerplate"],
            sample=csr_matrix((arrays["counts"], arrays["columns"], starts), (len(starts) - 1, len(header.keys))),
            usual_context=arrays["usual_context"],
            pmi_vectors=pmi_vectors,
            encoded=encoded,
            fitted=fitted,
        )


def _batches(images: Sequence[Described]) -> Iterator[Sequence[Described]]:
    start = characters = 0
    for end, image in enumerate(images):
        if end - start == BATCH_IMAGES or characters > BATCH_CHARACTERS:
            yield images[start:end]
            start, characters = end, 0
        for texts in image.texts:
            characters += len(texts.text) + len(texts.caption) + len(texts.comments) + 10 * len(texts.tags)
    yield images[start:]
