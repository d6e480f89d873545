"""Query expansion for wide searches: the terms whose images lie nearest to a query and to its own matches."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from annotator.arrays import Flags, Floats
from annotator.model.encoder import load_fitted_encoder
from annotator.model.vectors import unit_rows
from annotator.model.word_model import WordModel
from annotator.query.lexicon import Concept
from annotator.text.wordnet import are_siblings, facts_of
from annotator.text.words import IDENTITY

MOST_MATCHES = 5_000  # of the sample, for their centroid


def expand(model: WordModel, concepts: Sequence[Concept], by_matches: bool = True) -> dict[str, float]:
    """The keys of the best terms, each with a weight, best first. Without `by_matches`, by meaning alone.

    An image's vector is a sum over its words, so its cosine to the query is close to a sum of such weights.
    """
    concepts = [_in_own_words(model, concept) for concept in concepts]
    limits, matches = model.parameters.expansion, _matches(model, concepts) & by_matches
    meaning, found = _meaning(model, concepts), int(matches.sum())
    if not len(model.keys) or not (found or (model.encoded @ meaning).max() >= limits.least_cosine):
        return {}
    vectors, mean = model.fitted if model.fitted.shape[1] else model.pmi_vectors, model.mean_image
    # Rocchio: the query's own meaning, less what all images share, and the centroid of its matches.
    centroid = unit_rows(model.embed_centred(model.sample[matches][:MOST_MATCHES]).sum(axis=0, keepdims=True))[0]
    direction = centroid * found / (found + limits.centroid_prior)
    if meaning.any():
        direction += unit_rows((meaning - mean * (meaning @ mean) / max(mean @ mean, 1e-6))[None])[0]
    nearness = ((vectors @ direction) * model.idf).clip(0)
    base, together = matches.mean(), np.bincount(model.sample[matches].indices, minlength=len(model.keys))
    gain = ((together + limits.share_prior * base) / (model.frequency + limits.share_prior) - base).clip(0)
    weights = (nearness / max(nearness.max(), 1e-6)) ** 2 + limits.share_weight * gain
    # No word for who a person is may be offered in place of another.
    weights[model.vocabulary.traits[:, IDENTITY] > 0] = 0
    # Nor may a rival: a cat is as near to a dog as any word is, and is surely none.
    keys = [concept.ways[0][0] for concept in concepts if concept.ways]
    weights[[row for key in keys for row in model.lexicon.relatives(key).rivals if model.keys[row] not in keys]] = 0
    weights[weights < limits.least_weight] = 0
    lacking = (each for each in concepts if each.ways and each.ways[0][0] not in model.vocabulary.rows)
    for key in {concept.english_key for concept in lacking}:  # whose rivals were not worked out in fitting
        weights[[row for row in np.flatnonzero(weights).tolist() if are_siblings(key, model.english_keys[row])]] = 0
    useful = weights * np.minimum(model.frequency, limits.enough_images) ** limits.frequency_power
    best = np.argsort(-useful, kind="stable")[: min(limits.most_terms, np.count_nonzero(useful))]
    return {model.keys[row]: float(weights[row]) for row in sorted(best.tolist(), key=lambda row: -weights[row])}


def _in_own_words(model: WordModel, concept: Concept) -> Concept:
    """A word of another language as the collection has it, or else as its encoder can read it."""
    if concept.translated:
        ways = [(key,) for key in concept.translated]
        is_own = concept.ways[0][0] in model.vocabulary.rows
        return structs.replace(concept, ways=(*concept.ways, *ways) if is_own else (*ways, *concept.ways))
    facts = None if model.lexicon.images_with(concept) else facts_of(concept.translation.english)
    if facts and not model.is_multilingual and concept.translation.english != concept.ways[0][0]:
        return structs.replace(concept, text=facts.text, ways=((concept.translation.english,),))
    return concept


def _matches(model: WordModel, concepts: Sequence[Concept]) -> Flags:
    """Which of the sample's images have every concept."""
    rows, matches = model.vocabulary.rows, np.ones(model.sample.shape[0], np.bool_)
    for concept in concepts:
        has = np.zeros_like(matches)
        for way in (way for way in concept.ways if all(key in rows for key in way)):
            has |= model.sample[:, [rows[key] for key in set(way)]].getnnz(axis=1) == len(set(way))
        matches &= has
    return matches


def _meaning(model: WordModel, concepts: Sequence[Concept]) -> Floats:
    """The encoder's vector, or zeros. It is loaded only for words that the collection lacks."""
    text, width = " ".join(concept.text for concept in concepts), model.encoded.shape[1]
    if not (width and model.can_read(text)):
        return np.zeros(width, np.float32)
    rows = [model.vocabulary.rows.get(concept.ways[0][0] if concept.ways else "", -1) for concept in concepts]
    if min(rows) >= 0:
        return np.asarray(unit_rows(model.encoded[rows].sum(axis=0, keepdims=True))[0])
    encoder = load_fitted_encoder(model.settings, model.terms, model.encoded)
    return encoder.encode([model.to_encode(text)])[0] if encoder else np.zeros(width, np.float32)
