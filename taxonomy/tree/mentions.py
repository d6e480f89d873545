"""Which of a word's mentions speak for a class of its name."""

from collections.abc import Callable, Container, Iterable

import numpy as np

from annotator.model.vectors import dot_products
from annotator.text import wordnet
from annotator.text.lemmas import is_stop_word
from annotator.text.words import NAME, PHRASE
from taxonomy.arrays import Ints, Sparse, as_sparse, entry_rows, from_entries, kept, presence
from taxonomy.features.space import Sample, word_meanings


def series_words(sample: Sample) -> set[int]:
    """Words that are a small part of one text that a batch of images repeats, as the name of a set of icons is."""
    model, p = sample.model, sample.parameters.outline
    by_word = sample.by_word[:, : p.counted_images]
    words = np.flatnonzero(by_word.sum(axis=1) >= p.min_doubted_images)
    sums, sizes = by_word[words] @ model.embed(model.sample[: p.counted_images]), by_word[words].sum(axis=1)
    agreement = (np.einsum("ij,ij->i", sums, sums) - sizes) / (sizes * (sizes - 1))
    likeness = np.einsum("ij,ij->i", sums, word_meanings(model, words)) / sizes
    return set(words[(agreement >= p.series_agreement) & (agreement - likeness >= p.series_gap)].tolist())


def fragments(sample: Sample, known: Container[int]) -> set[int]:
    """Words that nearly always stand in a name or in a `known` phrase: the dame of Notre Dame, the teddy of a bear."""
    model, p = sample.model, sample.parameters.outline
    traits = model.vocabulary.traits
    phrases = (row for row in np.flatnonzero(traits[:, PHRASE]).tolist() if row in known or traits[row, NAME])
    within = presence(sample.present @ _parts(sample, phrases, lambda words, _: words)).multiply(sample.present)
    is_fragment = within.sum(axis=0) >= p.fragment_share * model.frequency
    return set(np.flatnonzero(is_fragment & (model.frequency >= p.min_doubted_images)).tolist())


def modifiers(sample: Sample) -> Sparse:
    """Phrases by their words that are not what the phrase is: a bus stop is no bus, and New York is not York."""
    return _parts(sample, np.flatnonzero(sample.model.vocabulary.traits[:, PHRASE]).tolist(), _modifiers)


def _parts(sample: Sample, chosen: Iterable[int], choose: Callable[[list[str], bool], list[str]]) -> Sparse:
    """The vocabulary by itself: for each chosen phrase, those of its words that `choose` returns."""
    model, rows = sample.model, sample.model.vocabulary.rows
    pairs = [
        (phrase, row)
        for phrase in chosen
        for part in choose(model.terms[phrase].split(), bool(model.vocabulary.traits[phrase, NAME]))
        if (row := rows.get(model.lexicon.spelling.key_of(part), phrase)) != phrase
    ]
    phrases, parts = np.array(pairs, np.int64).reshape(-1, 2).T
    return from_entries(np.ones(len(pairs)), phrases, parts, (sample.words, sample.words))


def _modifiers(words: list[str], is_name: bool) -> list[str]:
    head = next((at for at, word in enumerate(words[1:]) if is_stop_word(word)), len(words) - 1)
    facts = wordnet.facts_of(words[head])
    return words if is_name and facts and facts.proper else words[:head]


def sure_mentions(sample: Sample, words: Ints) -> Sparse:
    """Words by the sample's first images: a word's likeness to the text, where it stands out and is no modifier."""
    model, p = sample.model, sample.parameters
    counts = model.sample[: p.outline.counted_images]
    vectors, meanings, counts = model.embed(counts), word_meanings(model, words), as_sparse(counts)
    strongest = counts.max(axis=1).toarray().ravel()[entry_rows(counts)]
    present = presence(kept(counts, counts.data >= p.outline.min_mention * strongest))
    found = present[:, words] - present @ modifiers(sample)[:, words]
    found = kept(found, found.data > 0)
    images = entry_rows(found)
    likeness = dot_products(vectors, meanings, images, found.indices)
    sure = likeness >= p.evidence.min_word_likeness
    return from_entries(likeness[sure], words[found.indices[sure]], images[sure], present.shape[::-1])
