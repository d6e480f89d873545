"""What the default method compares two terms by: their results, their meaning, their kind and their spelling."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from annotator.model.vectors import unit_rows
from annotator.query.lexicon import Concept
from annotator.text import wordnet
from taxonomy.arrays import Floats, centred
from taxonomy.features.queries import Queries
from taxonomy.features.space import with_neighbourhoods
from taxonomy.features.subjects import load_subjects


def term_features(queries: Queries, vectors: Floats) -> Floats:
    """A unit row for each query, given the `vectors` of the sample's images."""
    parameters = queries.sample.parameters
    p, prior = parameters.features, parameters.centring_prior
    capitals = np.array([(text[0].isupper(), text[0].islower()) for text in queries.texts], np.float32).reshape(-1, 2)
    parts = [
        p.results_weight * centred(unit_rows(queries.result_weights @ vectors), prior),
        centred(queries.meanings, prior),
        load_subjects(queries.encoder, parameters).features(queries.meanings_in_context),
        p.hypernyms_weight
        * _tf_idf([set(_hypernyms(concepts)) for concepts in queries.concepts], p.hashed_columns, prior),
        p.spelling_weight * _tf_idf([set(_letter_runs(text)) for text in queries.texts], p.hashed_columns, prior),
        p.capitals_weight * capitals,  # in a list of mixed case, capitals set names apart
    ]
    return with_neighbourhoods(unit_rows(np.hstack(parts)), parameters)


def _hypernyms(concepts: list[Concept]) -> Iterator[str]:
    for part in concepts:
        if facts := wordnet.facts_of(part.english_key):
            yield f"{facts.kind.name} {facts.proper}"
            yield from (str(above) for sense in facts.senses[:1] for above in wordnet.ancestors(sense))


def _letter_runs(text: str) -> Iterator[str]:
    for word in text.split():
        padded = f" {word} "
        yield from (padded[at : at + size] for size in (2, 3) for at in range(len(padded) - size + 1))


def _tf_idf(features: Sequence[set[str]], columns: int, prior: float) -> Floats:
    """Hashed, so that memory does not grow with the number of features. One that no two terms share is left out."""
    rows = np.zeros((len(features), columns), np.float32)
    frequency = Counter(feature for own in features for feature in own)
    codes = {feature: zlib.crc32(feature.encode(errors="replace")) for feature, n in frequency.items() if n > 1}
    weights = {
        feature: np.log(len(features) / frequency[feature]) * (1 if code >> 31 else -1)
        for feature, code in codes.items()
    }
    for row, own in zip(rows, features, strict=True):
        for feature in sorted(own & codes.keys()):
            row[codes[feature] % columns] += weights[feature]
    return centred(unit_rows(rows), prior)
