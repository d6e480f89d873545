"""YAKE and KeyBERT, as a user would call them for single words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import yake

from annotator.model.encoder import Encoder
from search_api.schema.document import Document

KEYWORDS = 10


def plain_text(image: Document) -> str:
    return "\n".join(filter(None, (part for t in image.texts for part in (t.caption, t.text, ", ".join(t.tags)))))


def by_yake(images: Sequence[Document]) -> list[list[str]]:
    """Single words: they score better here than its default of up to three, and are found sooner."""
    extractor = yake.KeywordExtractor(lan="en", n=1, top=KEYWORDS)
    return [[word for word, _ in extractor.extract_keywords(plain_text(image))] for image in images]


def by_keybert(images: Sequence[Document], encoder: Encoder) -> list[list[str]]:
    """With picdex's encoder, so that only the method differs."""
    from keybert import KeyBERT
    from keybert.backend import BaseEmbedder

    class SameEncoder(BaseEmbedder):  # type: ignore[misc]
        def embed(self, documents: Sequence[str], verbose: bool = False) -> Any:
            return np.asarray(encoder.encode(list(documents)))

    found = KeyBERT(SameEncoder()).extract_keywords([plain_text(image) for image in images], top_n=KEYWORDS)
    return [[word for word, _ in keywords] for keywords in found]
