"""Fits the word model to a sample of the collection."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from annotator.arrays import Floats
from annotator.candidates.boilerplate import learn_boilerplate
from annotator.candidates.mentions import find_candidates
from annotator.candidates.stream import read_stream
from annotator.candidates.token_table import Reader
from annotator.model.collocations import finish_spelling, start_spelling
from annotator.model.context import CONTEXT, find_context
from annotator.model.encoder import Encoder
from annotator.model.related import link_words
from annotator.model.vectors import (
    MOST_WORDS_AN_IMAGE,
    as_stored,
    pmi_vectors,
    ridge_fit,
    telling_terms,
    tf_idf,
    unit_rows,
)
from annotator.model.vocabulary import choose_vocabulary, count_terms
from annotator.model.word_model import Reading, WordModel
from annotator.query.lexicon import Lexicon
from annotator.settings import Settings
from annotator.text.tokens import is_latin
from annotator.text.words import NAME, UNKNOWN, VAGUE, VISIBLE
from annotator.texts import Described

SAMPLE_SIZE = 40_000
# A sample of longer texts has fewer images: time and memory go with its words, and with the pairs of them in an image.
SAMPLE_WORDS = 900_000
SAMPLE_PAIRS = 24_000_000
LONGEST_SAMPLED_FIELD = 1_500
MOST_ENCODED_TERMS = 14_000
MOST_ENCODED_TEXTS = 8_000
ENCODED_CHARACTERS = 700_000
LONGEST_ENCODED_TEXT = 240
FEWEST_FOR_PROBE = 200
IMAGES_FOR_USUAL_MEANING = 3
BY_MEANING = ("closest_meaning", "mean_meaning", "kin")
FEWEST_FOR_VAGUENESS = 20


def fit_word_model(
    sample: Sequence[Described], settings: Settings, encoder: Encoder | None, previous: WordModel | None = None
) -> WordModel:
    """`sample` must be in an order that is fixed and fair, such as by hashed id: only its start may be used.

    `previous` supplies the encodings of the terms that it has.
    """
    lengths = [_count_words(image) for image in sample[:SAMPLE_SIZE]]
    pairs = [min(length, MOST_WORDS_AN_IMAGE) ** 2 for length in lengths]
    sample = sample[: min(_fitting(lengths, SAMPLE_WORDS), _fitting(pairs, SAMPLE_PAIRS))]
    texts = [_text_to_encode(image) for image in sample[:MOST_ENCODED_TEXTS]]
    texts = texts[: _fitting([len(text) for text in texts], ENCODED_CHARACTERS)]
    # One BLAS thread rounds alike on any number of cores, and leaves the other cores to the encoder.
    with threadpool_limits(1), ThreadPoolExecutor(1) as background:
        targets = background.submit(encoder.encode, texts) if encoder else None
        model, reading = _count(sample, settings)
        if previous and previous.settings.encoder != settings.encoder:
            previous = None
        encoded = background.submit(_encode_terms, model, encoder, previous) if encoder else None
        present = telling_terms(model.sample)
        together = present.T.tocsr() @ present
        model.pmi_vectors = as_stored(pmi_vectors(together))
        model.vocabulary.traits[:, VAGUE] = _vagueness(model, present)
        if encoded and targets:
            model.encoded = encoded.result()
            _fit_text_vectors(model, targets.result())
            _guess_visible(model)
        model.usual_context = _usual_context(model, reading)
        model.lexicon.links = link_words(model, together)
    return model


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


def _count(sample: Sequence[Described], settings: Settings) -> tuple[WordModel, Reading]:
    """A model with its words and counts, and no vectors yet."""
    reader = Reader(start_spelling(sample, settings), settings)
    finish_spelling(reader, read_stream(reader, sample, LONGEST_SAMPLED_FIELD))
    stream = read_stream(reader, sample, LONGEST_SAMPLED_FIELD)
    boilerplate = learn_boilerplate(reader, stream)
    found = find_candidates(reader, stream, boilerplate)
    vocabulary = choose_vocabulary(reader, stream, found)
    row_of_key = np.array([vocabulary.rows.get(key, -1) for key in reader.keys], np.int64)
    counts = count_terms(reader, found, row_of_key, len(vocabulary.keys))
    nothing = np.zeros((len(vocabulary.keys), 0), np.float32)
    lexicon = Lexicon(reader.spelling, len(sample), vocabulary.keys, vocabulary.terms)
    model = WordModel(settings, lexicon, vocabulary, boilerplate, counts, nothing, nothing, nothing, nothing)
    lexicon.frequency = model.frequency.astype(int).tolist()
    lexicon.unlisted = set(np.flatnonzero(model.junk).tolist())
    lexicon.guarded_rows = set(np.flatnonzero(model.guarded).tolist())
    return model, Reading(sample, reader, stream, found, row_of_key)


def _encode_terms(model: WordModel, encoder: Encoder, previous: WordModel | None) -> Floats:
    """The commonest terms' vectors. The rest are zero."""
    terms = model.terms[:MOST_ENCODED_TERMS]
    stored = dict(zip(previous.terms[:MOST_ENCODED_TERMS], previous.encoded, strict=False)) if previous else {}
    new = [term for term in terms if term not in stored]
    vectors = as_stored(encoder.encode(new))
    stored.update(zip(new, vectors, strict=True))
    encoded = np.zeros((len(model.terms), vectors.shape[1]), np.float32)
    for row, term in enumerate(terms):
        encoded[row] = stored[term]
    return encoded


def _fit_text_vectors(model: WordModel, targets: Floats) -> None:
    weighted: csr_matrix = tf_idf(model.sample, model.idf)
    prior = model.encoded.copy()
    if len(model.terms) > MOST_ENCODED_TERMS:
        # A term too rare to encode means what its images do.
        images = unit_rows(weighted @ prior)
        prior[MOST_ENCODED_TERMS:] = unit_rows(weighted[:, MOST_ENCODED_TERMS:].T @ images)
        model.encoded[MOST_ENCODED_TERMS:] = as_stored(prior[MOST_ENCODED_TERMS:])
    # All words share a part of their vectors, which would add up in a long text and drown what differs.
    prior -= prior.mean(axis=0) if len(prior) > FEWEST_FOR_PROBE else 0
    model.fitted = as_stored(ridge_fit(weighted[: len(targets)], targets, prior))


def _vagueness(model: WordModel, present: csr_matrix) -> Floats:
    """From 0 to 1, for frequent terms whose images have less in common than most terms' do: "area", "information"."""
    sizes = np.bincount(present.indices, minlength=len(model.terms))
    frequent = np.flatnonzero(sizes >= FEWEST_FOR_VAGUENESS)
    vagueness = np.zeros(len(sizes), np.float32)
    if len(frequent) >= FEWEST_FOR_VAGUENESS:
        images = unit_rows(model.weigh(model.sample) @ model.pmi_vectors)
        sums, sizes = present[:, frequent].T @ unit_rows(images - images.mean(axis=0)), sizes[frequent]
        agreement = ((sums**2).sum(axis=1) - sizes) / (sizes * (sizes - 1))  # the mean cosine of two of its images
        vagueness[frequent] = (1 - agreement / max(np.median(agreement[:400]), 1e-3)).clip(0, 1)
    return vagueness


def _guess_visible(model: WordModel) -> None:
    """A linear probe, fitted on the terms that the dictionary has, says how visible the others are."""
    traits, vectors = model.vocabulary.traits, model.encoded[:MOST_ENCODED_TERMS]
    known = np.flatnonzero(traits[: len(vectors), UNKNOWN] == 0)
    unknown = np.flatnonzero((traits[: len(vectors), UNKNOWN] > 0) & (traits[: len(vectors), NAME] == 0))
    unknown = unknown[np.array([is_latin(model.terms[row]) for row in unknown], np.bool_)]
    if len(known) >= FEWEST_FOR_PROBE:
        seen, mean = vectors[known], traits[known, VISIBLE].mean()
        probe = np.linalg.solve(seen.T @ seen + np.eye(seen.shape[1]), seen.T @ (traits[known, VISIBLE] - mean))
        traits[unknown, VISIBLE] = (vectors[unknown] @ probe + mean).clip(0, 1)


def _usual_context(model: WordModel, reading: Reading) -> Floats:
    """Some words are near everything, so a context says little until it is set against the word's usual one."""
    contest = find_context(model, reading)
    sizes = np.diff(contest.starts)
    counted = (contest.rows >= 0) & (np.repeat(sizes, sizes) > 1)
    rows, terms = contest.rows[counted], len(model.terms)
    usual = np.zeros((terms, len(CONTEXT)), np.float32)
    for column, name in enumerate(CONTEXT if len(rows) else ()):
        values = contest.context[counted, column]
        # A rare word's meaning is set against any word's usual. Its PMI is not: that was learnt from these very images.
        doubt = IMAGES_FOR_USUAL_MEANING if name in BY_MEANING and model.encoded.shape[1] else 1e-6
        usual[:, column] = (np.bincount(rows, values, terms) + doubt * values.mean()) / (
            np.bincount(rows, None, terms) + doubt
        )
    return usual
