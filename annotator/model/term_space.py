"""A collection's terms with their counts and vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from annotator.arrays import Flags, Floats
from annotator.model.vectors import Quantised, image_frequency, inverse_frequency, quantise, tf_idf, unit_rows
from annotator.model.vocabulary import Vocabulary
from annotator.parameters import Parameters
from annotator.text.tokens import is_latin
from annotator.text.wordnet import Kind
from annotator.text.words import IDENTITY, KIND, NAME, NOUN, UNKNOWN, VISIBLE

_IMAGES_FOR_MEAN = 4_000
_CENTRING_PRIOR = 20  # a few words or images share little but chance


@dataclass(frozen=True, eq=False)
class TermSpace:
    """Arrays have a row a term. Vectors are unit rows, or zero where nothing is known."""

    parameters: Parameters
    vocabulary: Vocabulary
    sample: csr_matrix  # images by terms: mentions weighted by field, of phrases and of their words too
    pmi_vectors: Floats
    encoded: Floats  # the encoder's vectors; no columns without one
    fitted: Floats  # what `embed` multiplies by; no columns without an encoder
    is_multilingual: bool  # the encoder

    @property
    def keys(self) -> list[str]:
        return self.vocabulary.keys

    @property
    def terms(self) -> list[str]:
        return self.vocabulary.terms

    @property
    def spellings(self) -> list[str]:
        return self.vocabulary.spellings

    def can_read(self, text: str) -> bool:
        """Whether the encoder knows the script."""
        return self.is_multilingual or is_latin(text)

    @cached_property
    def readable(self) -> Flags:
        return np.array(list(map(self.can_read, self.terms)), np.bool_)

    @property
    def english_keys(self) -> list[str]:
        return self.vocabulary.english_keys

    @property
    def meaning(self) -> Floats:
        """Vectors for comparing words: the encoder's, or PMI's where there is none or it cannot read the script."""
        if self.readable.all() or not self.encoded.shape[1]:
            return self.encoded if self.encoded.shape[1] else self.pmi_vectors
        by_use = np.zeros_like(self.encoded)
        by_use[:, : self.pmi_vectors.shape[1]] = self.pmi_vectors[:, : by_use.shape[1]]
        return np.where(self.readable[:, None], self.encoded, by_use)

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
        """Whether the English dictionary has the term, its head or its counterpart."""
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
        return image_frequency(self.sample)

    @cached_property
    def idf(self) -> Floats:
        return inverse_frequency(self.sample)

    def embed(self, counts: csr_matrix) -> Floats:
        """A unit vector for each row of term counts; zero for an image with no known term."""
        return unit_rows(tf_idf(counts, self.idf) @ (self.fitted if self.fitted.shape[1] else self.pmi_vectors))

    @cached_property
    def mean_meaning(self) -> Floats:
        """What all words' vectors share."""
        return np.asarray(self.encoded.sum(axis=0) / (len(self.encoded) + _CENTRING_PRIOR))

    @cached_property
    def mean_image(self) -> Floats:
        """What all images' vectors share."""
        images = self.embed(self.sample[:_IMAGES_FOR_MEAN])
        return np.asarray(images.sum(axis=0) / (len(images) + _CENTRING_PRIOR))

    def embed_centred(self, counts: csr_matrix) -> Floats:
        """Like `embed`, without that."""
        vectors = self.embed(counts)
        return unit_rows(vectors - self.mean_image * vectors.any(axis=1, keepdims=True))
