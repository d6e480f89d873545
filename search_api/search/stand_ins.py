"""The words by which an image came to be a related or a wide match."""

from functools import cached_property

from annotator.query.lexicon import Lexicon
from annotator.text.tokens import split
from annotator.text.words import word_token
from search_api.replies import TierName
from search_api.schema.document import Document
from search_api.search.compiling import Compiled

MOST_SHOWN = 3
PICTURE = "the picture"


class StandIns:
    """For one query. An image's keys are not stored, so its text is read again."""

    def __init__(self, compiled: Compiled, lexicon: Lexicon) -> None:
        self._compiled, self._lexicon = compiled, lexicon

    def of(self, document: Document, tier: TierName) -> list[str]:
        """The best first."""
        lexicon, concepts = self._lexicon, self._compiled.concepts
        keys = {lexicon.key_of(term) for term, _ in document.derived.keywords}
        for texts in document.texts:
            keys |= lexicon.key_set(" ".join(texts.lines()))
        if document.corrections:
            keys -= set(map(lexicon.key_of, document.corrections.removed_keywords))
        has = [any(keys.issuperset(way) for way in concept.ways) for concept in concepts]
        rows = [row for own, is_there in zip(self._relatives, has, strict=True) if not is_there for row in own]
        if tier == "wide":
            rows = [lexicon.rows[key] for key in self._compiled.expansion]
        found = [row for row in rows if lexicon.term_keys[row] in keys]
        found = found or [row for row in rows if keys.issuperset(lexicon.cached_keys(lexicon.terms[row]))]
        own = [concept.text for concept, is_there in zip(concepts, has, strict=True) if is_there and tier == "wide"]
        words = [*own, *(lexicon.terms[row] for row in found)] or self._compounds(document)
        is_seen = any(lexicon.is_among_seen(key, document.derived.seen) for each in concepts for key in each.implied)
        by_picture = [PICTURE] * bool(is_seen or (document.embedding and lexicon.seen and not words))
        return list(dict.fromkeys([*by_picture, *words]))[:MOST_SHOWN] or ["related words"]

    def _compounds(self, document: Document) -> list[str]:
        implied = {key for concept in self._compiled.concepts for key in concept.implied}
        implied |= {self._lexicon.term_keys[row] for rows in self._relatives for row in rows}
        words = (word for texts in document.texts for word in split(" ".join(texts.lines())))
        return [word for word in words if word_token(word, self._lexicon.spelling).head in implied]

    @cached_property
    def _relatives(self) -> list[list[int]]:
        lexicon = self._lexicon
        return [
            [lexicon.rows[key] for key in concept.synonyms]
            + [row for key in concept.implied for row, _, _ in lexicon.relatives(key).terms]
            for concept in self._compiled.concepts
        ]
