"""Learns from a sample of a collection's pictures what its words look like, and fits the word model with them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress

import numpy as np
from more_itertools import chunked
from msgspec import Struct, structs
from scipy.sparse import csr_matrix
from scipy.special import expit
from threadpoolctl import threadpool_limits

from annotator.arrays import Flags, Floats
from annotator.errors import PicdexError
from annotator.model.encoder import Encoder
from annotator.model.fit import fit_word_model
from annotator.model.linear import Weights, fitted_weights, weigh
from annotator.model.reading import BATCH_IMAGES
from annotator.model.sight import Sight
from annotator.model.vectors import Quantised, quantise, unit_rows
from annotator.model.word_model import WordModel
from annotator.parameters import Seeing
from annotator.settings import DEFAULT_PIXEL_REVISION
from annotator.texts import Described, Texts
from annotator.vision.embeddings import embedding_of, embeddings_of, mark_of
from annotator.vision.pixel_model import load_pixel_model
from annotator.vision.recognising import Viewing, name_features, odds_of
from annotator.vision.table import DIMENSIONS
from annotator.vision.things import Thing, general_things, names_in, own_things, shipped_vectors

MOST_PICTURES = 6_000  # of the sample, since every array is pictures by things


class _WithSeenWords(Struct, gc=False):
    id: str
    texts: list[Texts]


def with_sight(
    model: WordModel, sample: Sequence[Described], encoder: Encoder | None, asked: Sequence[str], old: Sight | None
) -> WordModel:
    """The model of the sample's text, fitted again as if each picture were tagged with what it surely shows.

    So seen words have vectors and topics like any others. `asked` are more words to look for. `old` saves encoding.
    """
    limits = model.parameters.seeing
    with threadpool_limits(1):
        sight = fit_sight(model, sample, asked, old)
        if sight is None:
            return model
        tagged, terms = [], _terms_to_tag_with(model, sight)
        for batch in chunked(sample, BATCH_IMAGES):
            viewing = Viewing.of(sight, batch, limits)
            for image, seen in zip(batch, viewing.seen() if viewing else [[]] * len(batch), strict=True):
                tags = tuple(terms[thing] for thing, _ in seen if thing in terms)
                tagged.append(_WithSeenWords(image.id, [*image.texts, Texts(tags=tags)]))
    both = fit_word_model(tagged, model.settings, encoder, model, model.parameters)
    # The second fit may have other keys.
    english = [*(thing.names for thing in general_things()), *((prompt,) for prompt in sight.prompts[sight.general :])]
    names = [first | names_in(both.lexicon, own) for first, own in zip(sight.names, english, strict=True)]
    seen_keys = {key: next(iter(own.values())) for own in compress(names, sight.given) for key in own}
    return replace(
        both,
        sight=structs.replace(sight, names=names),
        lexicon=structs.replace(both.lexicon, seen=seen_keys),
    )


def _terms_to_tag_with(model: WordModel, sight: Sight) -> dict[int, str]:
    """By thing. A collection in another language gets no English tags, which would become the names of classes."""
    first = {thing: next(iter(names.items())) for thing, names in enumerate(sight.names) if names}
    is_english = model.settings.encoder_chosen_by != "language" and model.lexicon.spelling.languages[0] == "en"
    return {thing: term for thing, (key, term) in first.items() if is_english or key in model.lexicon.counterparts}


def fit_sight(
    model: WordModel,
    sample: Sequence[Described],
    asked: Sequence[str] = (),
    old: Sight | None = None,
    weights: Weights | None = None,
) -> Sight | None:
    """None if no picture of the sample was seen. `weights` replace the shipped ones."""
    revision, limits, weights = model.settings.pixel_revision, model.parameters.seeing, weights or fitted_weights()
    pictured = [image for image in sample if embedding_of(image).startswith(mark_of(revision))][:MOST_PICTURES]
    if not pictured:
        return None
    vectors, counts = embeddings_of(pictured, revision)[1], model.count(pictured)
    wanted, common = own_things(model, counts.getnnz(axis=0), asked)
    meanings = _meanings(model, [*general_things(), *wanted, *common], old)
    if any(thing.prompt not in meanings for thing in general_things()):
        return None
    things = [thing for thing in (*general_things(), *wanted, *common) if thing.prompt in meanings]
    sight = _by_names(model, things, np.array([meanings[thing.prompt] for thing in things]), vectors)

    has_one_meaning: Flags = np.array([thing.has_one_meaning for thing in things])
    is_tagged = named_in_text(model, sight, counts) * has_one_meaning
    by_name = weigh(name_features(sight, vectors, limits), weights["seen_by_name"])
    sight = _with_prototypes(
        sight, vectors, by_name + limits.tag_odds * sight.with_kinds(is_tagged, np.maximum), limits
    )

    # Where the model misses a word in most pictures that have it, the word has another sense here, or no one look.
    is_common = np.array(list(map(set(common).__contains__, things)))
    confirmed = (expit(odds_of(sight, vectors, limits, weights) + limits.tag_odds) * is_tagged).sum(axis=0)
    agreement = (confirmed + limits.agreement_prior * ~is_common) / (is_tagged.sum(axis=0) + limits.agreement_prior)
    has_name: Flags = np.array(list(map(bool, sight.names)))
    given = has_name & (~is_common | (agreement >= limits.least_agreement_to_give))
    judged = has_one_meaning & (agreement >= limits.least_agreement_to_judge)
    return structs.replace(sight, given=given, judged=judged, axes=_axes(sight, vectors, limits))


def named_in_text(model: WordModel, sight: Sight, counts: csr_matrix) -> Floats:
    """Images by things: 1 where the image's term `counts` have one of the thing's names."""
    named, by_term = np.zeros((counts.shape[0], len(sight.names)), np.float32), counts.tocsc()
    for key, thing in sight.thing_of_key.items():
        if (row := model.vocabulary.rows.get(key)) is not None:
            named[by_term.indices[by_term.indptr[row] : by_term.indptr[row + 1]], thing] = 1
    return named


def _by_names(model: WordModel, things: Sequence[Thing], meanings: Floats, vectors: Floats) -> Sight:
    """A sight that knows the things by their names alone."""
    limits, nothing, size = model.parameters.seeing, np.zeros(len(things), np.float32), len(vectors)
    return Sight(
        revision=model.settings.pixel_revision,
        general=len(general_things()),
        prompts=[thing.prompt for thing in things],
        names=[names_in(model.lexicon, thing.names) for thing in things],
        parents=np.array([thing.parent for thing in things], np.int64),
        is_backdrop=np.array([thing.is_backdrop for thing in things]),
        meanings=quantise(meanings),
        prototypes=quantise(np.zeros((len(things), vectors.shape[1]), np.float32)),
        trust=nothing,
        judged=nothing > 0,
        given=nothing > 0,
        mean_picture=vectors.sum(axis=0) / np.float32(size + limits.mean_prior),
        axes=np.zeros((vectors.shape[1], 0), np.float32),
    )


def _meanings(model: WordModel, things: Sequence[Thing], old: Sight | None) -> dict[str, Floats]:
    """By prompt. The text tower runs only for those that are neither shipped nor in the `old` sight."""
    revision, known = model.settings.pixel_revision, {}
    if revision == DEFAULT_PIXEL_REVISION:
        known = dict(zip((thing.prompt for thing in general_things()), shipped_vectors(), strict=True))
    if old and old.revision == revision:
        known = dict(zip(old.prompts, Quantised(*old.meanings).floats(), strict=True)) | known
    if new := [thing.prompt for thing in things if thing.prompt not in known]:
        with suppress(PicdexError):  # a refit need not fail for a few words, which a later one will add
            known |= zip(new, load_pixel_model(model.settings).encode_texts(new), strict=True)
    return known


def _with_prototypes(sight: Sight, vectors: Floats, odds: Floats, limits: Seeing) -> Sight:
    """Linear discriminants: the mean of a thing's likely pictures, less the ways in which all pictures vary."""
    centred, chances = sight.centred(vectors), expit(odds)
    shares = np.where(chances >= limits.least_example, chances**2, 0).astype(np.float32)
    spread = centred.T @ centred / (len(centred) + limits.spread_prior) / limits.whitening
    sums = centred.T @ shares
    prototypes = unit_rows(np.linalg.solve(spread + np.eye(len(spread)), sums).T)
    # One example is most like itself, which says nothing.
    others = (shares.sum(axis=0) - 1).clip(0)
    # Nor does a prototype of dogs in a collection of dogs alone, where it lies at the mean of all.
    apart = np.linalg.norm(sums, axis=0) / shares.sum(axis=0).clip(1e-6) / limits.clearly_apart
    trust = others / (others + limits.examples_prior) * apart.clip(max=1) ** 2
    return structs.replace(sight, prototypes=quantise(prototypes), trust=trust)


def _axes(sight: Sight, vectors: Floats, limits: Seeing) -> Floats:
    """The principal axes of pictures and of words together, since a few pictures leave most directions out."""
    pictures, words = sight.centred(vectors), unit_rows(sight.directions.floats()[: sight.general])
    spread = pictures.T @ pictures / len(pictures) + limits.words_in_axes * words.T @ words / len(words)
    return np.ascontiguousarray(np.linalg.eigh(spread)[1][:, ::-1][:, :DIMENSIONS], np.float32)
