"""A collection in memory, searched as the stores do it."""

from msgspec import Struct

from annotator.keywords.annotate import annotate
from annotator.keywords.explain import explain
from annotator.model.encoder import load_encoder
from annotator.model.fit import fit_word_model
from annotator.settings import Settings
from annotator.texts import Texts


class Image(Struct):
    id: str
    texts: list[Texts]


def images_of(items):
    return [Image(str(n), [Texts(caption=item) if isinstance(item, str) else item]) for n, item in enumerate(items)]


class Collection:
    """Images are known by their place in the list."""

    def __init__(self, items, **settings):
        self.images, settings = images_of(items), Settings(**settings)
        self.model = fit_word_model(self.images, settings, load_encoder(settings.encoder))
        self.annotated = annotate(self.model, self.images)

    def keywords(self, number):
        return [term for term, _ in self.annotated.keywords[number]]

    def reasons(self, number):
        return {candidate.term: candidate.reason for candidate in explain(self.model, self.images[number]).candidates}

    def find(self, query, exact=True):
        units = self.model.lexicon.concepts(query)
        return {n for n in range(len(self.images)) if units and all(self._matches(n, unit, exact) for unit in units)}

    def _matches(self, number, unit, exact):
        keys, words = self.annotated.levels[number].keys(), self.annotated.words[number]
        if any(keys >= set(way) for way in unit.ways) or (
            unit.sequence and f" {' '.join(unit.sequence)} " in f" {words} "
        ):
            return True
        return not exact and any(r.key in keys and (r.sure or keys.isdisjoint(unit.rivals)) for r in unit.related)
