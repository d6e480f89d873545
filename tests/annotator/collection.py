"""A collection in memory, searched as the stores do it."""

from msgspec import Struct

from annotator.keywords.annotate import annotate
from annotator.keywords.explain import explain
from annotator.model.encoder import load_encoder
from annotator.model.fit import fit_word_model
from annotator.model.multilingual.choice import choose_encoder
from annotator.query.levels import implied_key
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
        settings = choose_encoder(self.images, settings)
        self.model = fit_word_model(self.images, settings, load_encoder(settings.encoder))
        self.annotated = annotate(self.model, self.images)

    def keywords(self, number):
        return [term for term, _ in self.annotated.keywords[number]]

    def reasons(self, number):
        """Why each word was dropped; nothing for one that was kept."""
        candidates = explain(self.model, self.images[number]).candidates
        return {each.term: each.reason if each.side == "dropped" else "" for each in candidates}

    def find(self, query, exact=True):
        units = self.model.lexicon.concepts(query)
        return {n for n in range(len(self.images)) if units and all(self._matches(n, unit, exact) for unit in units)}

    def _matches(self, number, unit, exact):
        keys, words = self.annotated.levels[number].keys(), self.annotated.words[number]
        in_a_row = (f" {' '.join(row)} " in f" {words} " for row in (unit.sequence, *unit.apart) if row)
        if any(keys >= set(way) for way in unit.ways) or any(in_a_row):
            return True
        return not exact and not keys.isdisjoint([*map(implied_key, unit.implied), *unit.synonyms])
