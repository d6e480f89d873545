"""Fits the word model to a sample of the collection."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from msgspec import msgpack
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from annotator.arrays import Floats, Hashes
from annotator.candidates.boilerplate import learn_boilerplate
from annotator.candidates.mentions import find_candidates
from annotator.candidates.stream import read_stream
from annotator.candidates.token_table import TokenTable
from annotator.model import vectors
from annotator.model.collocations import finish_spelling, start_spelling
from annotator.model.context import CONTEXT, find_context
from annotator.model.encoder import Encoder, pivot_of, same_encoder, with_revision
from annotator.model.hypernyms import plain_nouns
from annotator.model.linear import fitted_weights
from annotator.model.links import Links, find_candidate_links, weighed_links
from annotator.model.multilingual.counterparts import counterparts_by_table, terms_in_phrases, with_counterparts
from annotator.model.reading import Reading
from annotator.model.term_space import TermSpace
from annotator.model.vectors import as_stored, inverse_frequency, main_terms, tf_idf, unit_rows
from annotator.model.vocabulary import Vocabulary, choose_vocabulary, count_terms
from annotator.model.word_model import WordModel
from annotator.parameters import BY_METHOD, Fitting, Parameters
from annotator.query.lexicon import Lexicon, Relatives
from annotator.settings import Settings
from annotator.text.lemmas import Spelling
from annotator.text.tokens import is_latin
from annotator.text.words import IDENTITY, NAME, NOUN, UNKNOWN, VAGUE, VISIBLE
from annotator.texts import Described

SAMPLE_SIZE = 40_000
# A sample of longer texts has fewer images: time and memory go with its words, and with the pairs of them in an image.
SAMPLE_WORDS = 900_000
SAMPLE_PAIRS = 24_000_000
LONGEST_SAMPLED_FIELD = 1_500
MOST_ENCODED_TERMS = 14_000
MOST_ENCODED_TEXTS = 8_000
ENCODED_CHARACTERS = 700_000
MULTILINGUAL_CHARACTERS = 200_000  # such a model takes longer for each
LONGEST_ENCODED_TEXT = 240
TERMS_FOR_USUAL_AGREEMENT = 400
BY_MEANING = ("closest_meaning", "mean_meaning", "kin")


def fit_word_model(
    sample: Sequence[Described],
    settings: Settings,
    encoder: Encoder | None,
    previous: WordModel | None = None,
    parameters: Parameters | None = None,
) -> WordModel:
    """`sample` must be in an order that is fixed and fair, such as by hashed id: only its start may be used.

    `previous` supplies the encodings of the terms that it has. `parameters` replace those of the settings' method.
    """
    parameters = parameters or BY_METHOD[settings.method]
    settings, pivot = with_revision(settings, encoder), pivot_of(encoder)
    lengths = [_count_words(image) for image in sample[:SAMPLE_SIZE]]
    pairs = [min(length, vectors.MOST_WORDS_AN_IMAGE) ** 2 for length in lengths]
    sample = sample[: min(_fitting(lengths, SAMPLE_WORDS), _fitting(pairs, SAMPLE_PAIRS))]
    texts = [_text_to_encode(image) for image in sample[:MOST_ENCODED_TEXTS]]
    texts = texts[: _fitting([len(text) for text in texts], MULTILINGUAL_CHARACTERS if pivot else ENCODED_CHARACTERS)]
    # One BLAS thread rounds alike on any number of cores, and leaves the other cores to the encoder.
    with threadpool_limits(1), ThreadPoolExecutor(1) as background:
        targets = background.submit(encoder.encode, texts) if encoder else None
        reading, vocabulary, boilerplate = _read_sample(sample, settings, parameters)
        spelling = reading.table.spelling
        known = _encoded_before(previous) if previous and same_encoder(previous.settings, settings) else {}
        terms = terms_in_phrases(vocabulary, spelling) if pivot else vocabulary.terms
        encoding = background.submit(_encode_terms, terms, encoder, known) if encoder else None
        counts = count_terms(reading.table, reading.candidates, reading.row_of_key, len(vocabulary.keys))
        present, weighted = main_terms(counts), tf_idf(counts, inverse_frequency(counts))
        together = present.T.tocsr() @ present
        by_use, traits = as_stored(vectors.pmi_vectors(together)), vocabulary.traits.copy()
        traits[:, VAGUE] = _vagueness(present, weighted, by_use, parameters.fitting)
        vocabulary = replace(vocabulary, traits=traits)
        encoded = fitted = np.zeros((len(traits), 0), np.float32)
        if encoding and targets:
            encoded, fitted = _fit_text_vectors(weighted, encoding.result(), targets.result(), parameters.fitting)
        if encoder and pivot:
            commonest = encoded[:MOST_ENCODED_TERMS], fitted[:MOST_ENCODED_TERMS]
            vocabulary = with_counterparts(vocabulary, spelling, commonest, encoder, pivot, parameters.counterparts)
        elif encoder:
            traits[:, VISIBLE] = _visibility(vocabulary, encoded[:MOST_ENCODED_TERMS], parameters.fitting)
        parts = parameters, vocabulary, counts, by_use, encoded, fitted, bool(pivot)
        space = TermSpace(*parts)
        found = find_candidate_links(space, spelling, together, encoder)
        links, _ = weighed_links(space, found, fitted_weights())
        lexicon = _lexicon(space, spelling, links, found.rivals)
        return WordModel(*parts, settings, lexicon, boilerplate, _usual_context(space, reading), links)


def _fitting(sizes: Sequence[int], budget: int) -> int:
    """How many of the first items fit."""
    return int(np.searchsorted(np.cumsum(sizes), budget, "right")) or min(1, len(sizes))


def _count_words(image: Described) -> int:
    """Roughly, by characters."""
    words = 0
    for texts in image.texts:
        for value in (texts.title, texts.alt, texts.caption, texts.text, texts.comments, texts.page_title):
            words += min(len(value), LONGEST_SAMPLED_FIELD) // 7
        words += len(texts.tags) + len(texts.page_tags)
    return words


def _text_to_encode(image: Described) -> str:
    values = (
        value
        for texts in image.texts[:3]
        for value in (texts.title, texts.alt, texts.caption, ", ".join(texts.tags), texts.text, texts.heading)
    )
    return ". ".join(dict.fromkeys(filter(None, values)))[:LONGEST_ENCODED_TEXT].encode(errors="replace").decode()


def _read_sample(
    sample: Sequence[Described], settings: Settings, parameters: Parameters
) -> tuple[Reading, Vocabulary, Hashes]:
    """Reads it twice: first to learn its phrases. Also gives its vocabulary and its boilerplate."""
    table = TokenTable(start_spelling(sample, settings, parameters.fitting), settings)
    finish_spelling(table, read_stream(table, sample, LONGEST_SAMPLED_FIELD), parameters.phrases)
    stream = read_stream(table, sample, LONGEST_SAMPLED_FIELD)
    boilerplate = learn_boilerplate(table, stream, parameters.boilerplate)
    found = find_candidates(table, stream, boilerplate)
    vocabulary = choose_vocabulary(table, stream, found, parameters.fitting)
    row_of_key = np.array([vocabulary.rows.get(key, -1) for key in table.keys], np.int64)
    return Reading(sample, table, stream, found, row_of_key), vocabulary, boilerplate


def _lexicon(space: TermSpace, spelling: Spelling, links: Links, rivals: dict[int, list[int]]) -> Lexicon:
    relatives = defaultdict(
        lambda: Relatives([], []), {space.keys[row]: Relatives([], own) for row, own in rivals.items()}
    )
    terms = np.repeat(np.arange(len(space.keys)), np.diff(links.starts))
    best = np.argsort(-links.odds, kind="stable")
    for term, target in zip(terms[best].tolist(), links.targets[best].tolist(), strict=True):
        relatives[links.keys[target]].terms.append((term, 0, False))
    nouns = plain_nouns(space.english_keys, ~space.junk & (space.vocabulary.traits[:, NAME] == 0))
    is_identity = (space.vocabulary.traits[:, IDENTITY] > 0) & ~space.english & space.is_multilingual
    counterparts = (
        space.vocabulary.counterparts if space.is_multilingual else counterparts_by_table(space.vocabulary, spelling)
    )
    return Lexicon(
        spelling=spelling,
        images=space.sample.shape[0],
        term_keys=space.keys,
        terms=space.terms,
        frequency=space.frequency.astype(int).tolist(),
        unlisted=set(np.flatnonzero(space.junk).tolist()),
        links={key: msgpack.encode(own) for key, own in relatives.items()},
        senses={str(facts.senses[0]): row for row, facts in reversed(nouns.items())},
        counterparts=counterparts,
        near_counterparts=space.vocabulary.near_counterparts,
        identities={space.keys[row] for row in np.flatnonzero(is_identity).tolist()},
    )


def _encoded_before(model: WordModel) -> dict[str, Floats]:
    terms = terms_in_phrases(model.vocabulary, model.lexicon.spelling) if model.is_multilingual else model.terms
    return dict(zip(terms[:MOST_ENCODED_TERMS], model.encoded, strict=False))


def _encode_terms(all_terms: list[str], encoder: Encoder, known: dict[str, Floats]) -> Floats:
    """The commonest terms' vectors. The rest are zero."""
    terms, stored = all_terms[:MOST_ENCODED_TERMS], dict(known)
    new = [term for term in terms if term not in stored]
    fresh = as_stored(encoder.encode(new))
    stored.update(zip(new, fresh, strict=True))
    encoded = np.zeros((len(all_terms), fresh.shape[1]), np.float32)
    for row, term in enumerate(terms):
        encoded[row] = stored[term]
    return encoded


def _fit_text_vectors(weighted: csr_matrix, encoded: Floats, texts: Floats, fitting: Fitting) -> tuple[Floats, Floats]:
    """A vector for every term; and vectors whose tf-idf sum imitates the encoder's vector of a whole text."""
    prior = encoded.copy()
    if len(prior) > MOST_ENCODED_TERMS:
        # A term too rare to encode means what its images do.
        prior[MOST_ENCODED_TERMS:] = unit_rows(weighted[:, MOST_ENCODED_TERMS:].T @ unit_rows(weighted @ prior))
        encoded = np.vstack([encoded[:MOST_ENCODED_TERMS], as_stored(prior[MOST_ENCODED_TERMS:])])
    # All words share a part of their vectors, which would add up in a long text and drown what differs.
    prior -= prior.mean(axis=0) if len(prior) > fitting.fewest_for_probe else 0
    return encoded, as_stored(vectors.ridge_fit(weighted[: len(texts)], texts, prior, fitting.ridge))


def _vagueness(present: csr_matrix, weighted: csr_matrix, by_use: Floats, fitting: Fitting) -> Floats:
    """From 0 to 1, for frequent terms whose images have less in common than most terms' do: "area", "information"."""
    sizes = np.bincount(present.indices, minlength=len(by_use))
    frequent = np.flatnonzero(sizes >= fitting.fewest_for_vagueness)
    vagueness = np.zeros(len(sizes), np.float32)
    if len(frequent) >= fitting.fewest_for_vagueness:
        images = unit_rows(weighted @ by_use)
        sums, sizes = present[:, frequent].T @ unit_rows(images - images.mean(axis=0)), sizes[frequent]
        agreement = ((sums**2).sum(axis=1) - sizes) / (sizes * (sizes - 1))  # the mean cosine of two of its images
        vagueness[frequent] = (1 - agreement / max(np.median(agreement[:TERMS_FOR_USUAL_AGREEMENT]), 1e-3)).clip(0, 1)
    return vagueness


def _visibility(vocabulary: Vocabulary, vectors: Floats, fitting: Fitting) -> Floats:
    """A linear probe, fitted on the terms that the dictionary has, says how visible the others are."""
    traits = vocabulary.traits.copy()
    known = np.flatnonzero(traits[: len(vectors), UNKNOWN] == 0)
    unknown = np.flatnonzero((traits[: len(vectors), UNKNOWN] > 0) & (traits[: len(vectors), NAME] == 0))
    unknown = unknown[traits[unknown, NOUN] > 0]
    unknown = unknown[np.array([is_latin(vocabulary.terms[row]) for row in unknown], np.bool_)]
    if len(known) >= fitting.fewest_for_probe:
        seen, mean = vectors[known], traits[known, VISIBLE].mean()
        probe = np.linalg.solve(seen.T @ seen + np.eye(seen.shape[1]), seen.T @ (traits[known, VISIBLE] - mean))
        traits[unknown, VISIBLE] = (vectors[unknown] @ probe + mean).clip(0, 1)
    return traits[:, VISIBLE]


def _usual_context(model: TermSpace, reading: Reading) -> Floats:
    """Some words are near everything, so a context says little until it is set against the word's usual one."""
    context = find_context(model, reading)
    sizes = np.diff(context.starts)
    counted = (context.rows >= 0) & (np.repeat(sizes, sizes) > 1)
    rows, terms = context.rows[counted], len(model.terms)
    usual, images = np.zeros((terms, len(CONTEXT)), np.float32), np.bincount(rows, None, terms)
    for column, name in enumerate(CONTEXT if len(rows) else ()):
        values = context.features[counted, column]
        # A rare word's meaning is set against any word's usual. Its PMI is not: that was learnt from these very images.
        prior = model.parameters.fitting.usual_meaning_prior if name in BY_MEANING and model.encoded.shape[1] else 1e-6
        usual[:, column] = (np.bincount(rows, values, terms) + prior * values.mean()) / (images + prior)
    return usual
