"""The word model: all that is learnt from a collection, of a size that does not grow with it."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct, msgpack
from scipy.sparse import csr_matrix, vstack

from annotator.arrays import Floats, Hashes, Ints, pack_array, unpack_array
from annotator.model.links import Links
from annotator.model.reading import BatchReader, Reading
from annotator.model.sight import Sight
from annotator.model.term_space import TermSpace
from annotator.model.vectors import Quantised, quantise
from annotator.model.vocabulary import Vocabulary, count_terms
from annotator.parameters import BY_METHOD
from annotator.query.levels import implied_key
from annotator.query.lexicon import Lexicon
from annotator.settings import Settings
from annotator.text.languages import in_a_phrase
from annotator.text.tokens import fold
from annotator.text.wordnet import knows
from annotator.texts import Described

_VECTORS = ("pmi_vectors", "encoded", "fitted")


class _Stored(Struct):
    settings: Settings
    keys: list[str]
    terms: list[str]
    spellings: list[str]
    lexicon: bytes
    arrays: Any  # by name; in format 1, the bytes of an .npz file
    links: Links | None = None  # format 1 has none
    sight: Sight | None = None
    is_multilingual: bool = False


@dataclass(frozen=True, eq=False)
class WordModel(TermSpace):
    """Its parameters are not stored: one that is read back has those of its method."""

    settings: Settings
    lexicon: Lexicon
    boilerplate: Hashes
    usual_context: Floats  # each term's mean context features
    links: Links
    sight: Sight | None = None  # if pictures were seen

    @cached_property
    def _batch_reader(self) -> BatchReader:
        return BatchReader(self.lexicon.spelling, self.settings, self.boilerplate, self.vocabulary.rows)

    @cached_property
    def implied_keys(self) -> list[str]:
        return list(map(implied_key, self.links.keys))

    @cached_property
    def centroid_of_row(self) -> Ints:
        """Each term's place in `links.centroids`, or -1; and a last -1 for the row of an unknown word."""
        places, has_one = np.full(len(self.keys) + 1, -1), np.flatnonzero(self.links.centroids[0].any(axis=1))
        places[self.links.rows[has_one]] = has_one
        return places

    def to_encode(self, text: str) -> str:
        """A query or a class's name as the encoder reads it best."""
        if not self.is_multilingual:
            return text
        keys, rows = self.lexicon.keys(text), self.vocabulary.rows
        is_own = all(key in rows and self.lexicon.is_foreign(key) for key in keys)
        is_english = not is_own and all(knows(fold(word)) for word in text.split())
        return in_a_phrase(text, "en" if is_english else self.lexicon.spelling.other_language)

    def read(self, images: Sequence[Described]) -> Iterator[Reading]:
        """The images' tokens and candidates, a batch at a time."""
        return self._batch_reader.read(images)

    def count_read(self, reading: Reading) -> csr_matrix:
        return count_terms(reading.table, reading.candidates, reading.row_of_key, len(self.keys))

    def count(self, images: Sequence[Described]) -> csr_matrix:
        """Images by terms, as in `sample`."""
        return vstack([self.count_read(reading) for reading in self.read(images)], "csr")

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
        stored = _Stored(
            self.settings,
            self.keys,
            self.terms,
            self.spellings,
            self.lexicon.to_bytes(),
            arrays,
            self.links,
            self.sight,
            self.is_multilingual,
        )
        return msgpack.encode(stored, enc_hook=pack_array)

    @classmethod
    def from_bytes(cls, data: bytes) -> "WordModel":
        stored = msgpack.decode(data, type=_Stored, ext_hook=unpack_array, dec_hook=lambda _, array: array)
        arrays = np.load(io.BytesIO(stored.arrays)) if isinstance(stored.arrays, bytes) else stored.arrays
        starts, reasons = arrays["starts"], arrays["reasons"].astype(np.int64)
        lexicon, words = Lexicon.from_bytes(stored.lexicon), (stored.keys, stored.terms, stored.spellings)
        counterparts = lexicon.counterparts if stored.is_multilingual else {}
        return cls(
            parameters=BY_METHOD[stored.settings.method],
            vocabulary=Vocabulary(*words, arrays["traits"], reasons, counterparts),
            is_multilingual=stored.is_multilingual,
            sample=csr_matrix((arrays["counts"], arrays["columns"], starts), (len(starts) - 1, len(stored.keys))),
            settings=stored.settings,
            lexicon=lexicon,
            boilerplate=arrays["boilerplate"],
            usual_context=arrays["usual_context"],
            sight=stored.sight,
            links=stored.links or Links.none(len(stored.keys)),
            **{name: Quantised(arrays[name], arrays[f"{name}_steps"]).floats() for name in _VECTORS},
        )
