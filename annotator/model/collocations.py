"""Learns a collection's spelling: its languages, its own phrases, and the tags that are words run together."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_matrix

from annotator.arrays import Flags
from annotator.candidates.phrase_filter import MIX, sum_runs
from annotator.candidates.stream import TAG_FIELDS, Stream
from annotator.candidates.token_table import TokenTable
from annotator.model.multilingual.detection import find_languages
from annotator.parameters import Fitting, Phrases
from annotator.settings import Settings
from annotator.text import wordnet
from annotator.text.cjk import doubtful_korean_stem, is_hangul, korean_stem
from annotator.text.lemmas import Spelling
from annotator.text.tokens import BREAK, split
from annotator.text.wordlists import JUNK
from annotator.text.words import BREAK_TOKEN, CAPITAL, FOREIGN, NOUNISH, STOP, UNCOMMON, UNSPACED, VERB
from annotator.texts import Described

TEXTS_FOR_LANGUAGES, WORDS_FOR_LANGUAGES = 4_000, 5_000
MOST_STORED_KEYS = 60_000
SHORTEST_PART = 3


def start_spelling(sample: Sequence[Described], settings: Settings, fitting: Fitting) -> Spelling:
    """The sample's languages, Korean stems and the user's phrases: all that a word's key depends on."""
    texts = [each for image in sample[:TEXTS_FOR_LANGUAGES] for each in image.texts[:2]]
    written = [f"{each.title} {each.alt} {each.caption} {each.text[:500]} {each.page_title}" for each in texts]
    prose = [text.lower().split() for text in written]
    all_words = [
        word
        for words, each in zip(prose, texts, strict=True)
        for word in (*words, *" ".join(each.tags[:20]).lower().split())
    ]
    spelling = Spelling(
        languages=find_languages(
            prose, [word.strip(".,;:!?") for word in all_words[:WORDS_FOR_LANGUAGES]], settings.language, fitting
        ),
        stems=True,
        writes_capitals=2 * sum(not text.islower() and not text.isspace() for text in written) > len(written),
    )
    korean = {word for words in prose for chunk in words if is_hangul(chunk) for word in split(chunk)}
    stems = Counter(doubtful_korean_stem(korean_stem(word)) for word in korean)
    exact = {korean_stem(word) for word in korean}
    for word in sorted(korean):
        stem = doubtful_korean_stem(word)
        if is_hangul(word) and stem != word == korean_stem(word) and stem in exact and stems[stem] > 1:
            spelling.keys[word] = stem
    for group in settings.synonyms:
        terms = [term for term in group if spelling.key_of(term)]
        spelling.aliases.update({spelling.key_of(term): terms[0] for term in terms})
    for term in chain(settings.protected, settings.banned, *settings.synonyms, *JUNK.values()):
        if len(keys := [spelling.key(word) for word in split(term) if word != BREAK]) > 1:
            spelling.phrases.add(" ".join(keys))
    return spelling


def finish_spelling(table: TokenTable, stream: Stream, limits: Phrases) -> None:
    """Adds what the sample shows to the table's spelling. The sample must then be read again."""
    spelling, columns = table.spelling, table.columns[stream.tokens]
    plain = (columns["reason"] == 0) & (columns["flags"] & (STOP | UNSPACED) == 0)
    at = np.flatnonzero(plain[:-1] & plain[1:])
    keys = columns["key"].astype(np.int64)
    pairs = keys[at] * len(table.keys) + keys[at + 1]
    spelling.phrases |= _collocations(table, stream, at, pairs, limits)

    spelling.glued = _glued_tags(table, stream, plain, set(np.unique(pairs).tolist()), limits)
    table.forget_phrases()

    frequent = np.argsort(-np.bincount(stream.tokens, minlength=1), kind="stable")[:MOST_STORED_KEYS]
    for number in frequent.tolist():
        token = table.tokens[number]
        if (word := token.written.lower()).isalnum() and not token.span and not token.flags & UNSPACED:
            spelling.keys[word] = "" if token.key == word else token.key


def _collocations(table: TokenTable, stream: Stream, at: np.ndarray, pairs: np.ndarray, limits: Phrases) -> set[str]:
    """Pairs of nouns, or of capitalised words, that keep together. "Red car" is two things to ask for, not one."""
    flags, traits = table.columns["flags"][stream.tokens], table.traits[stream.tokens, VERB]
    verb_like = (traits >= limits.verb_share) & (flags & UNCOMMON == 0)
    nouns = (flags[at] & flags[at + 1] & NOUNISH > 0) & ~verb_like[at + 1]
    nouns &= (flags[at] | flags[at + 1]) & FOREIGN == 0  # whose adjectives and verbs pass for nouns
    names = (flags[at] & flags[at + 1] & CAPITAL > 0) & ((flags[at] | flags[at + 1]) & UNCOMMON > 0)
    chosen = nouns | names
    # Copies of one text are one witness.
    witnesses = pairs[chosen].astype(np.uint64) * MIX + sum_runs(table.hashes[stream.tokens], stream.values)[at[chosen]]
    common, images = np.unique(pairs[chosen][np.unique(witnesses, return_index=True)[1]], return_counts=True)
    distinct, counts = np.unique(pairs, return_counts=True)
    common = common[images >= limits.fewest_images]
    together = counts[np.searchsorted(distinct, common)]
    mentions = np.bincount(table.columns["key"][stream.tokens], minlength=len(table.keys))
    first, second = np.divmod(common, len(table.keys))
    tight = np.flatnonzero(together >= limits.least_share * np.minimum(mentions[first], mentions[second]))
    if len(stream.tokens) < limits.fewest_tokens or not len(tight):
        return set()

    from nltk.metrics.association import BigramAssocMeasures

    total = int((stream.tokens != BREAK_TOKEN).sum())
    found = set()
    for a, b, count in zip(first[tight].tolist(), second[tight].tolist(), together[tight].tolist(), strict=True):
        margins = (int(mentions[a]), int(mentions[b]))
        if a != b and BigramAssocMeasures.likelihood_ratio(count, margins, total) >= limits.least_likelihood_ratio:
            found.add(f"{table.keys[a]} {table.keys[b]}")
    return found


def _glued_tags(table: TokenTable, stream: Stream, plain: Flags, written: set[int], limits: Phrases) -> dict[str, str]:
    """Tags that the dictionary or the collection also writes apart, or that often stand beside one of their halves."""
    keys = table.columns["key"][stream.tokens[plain]]
    holders = csr_matrix((np.ones(len(keys)), (keys, stream.images[plain])), (len(table.keys), stream.size))

    def images_with(key: int) -> np.ndarray:
        return np.asarray(holders.indices[holders.indptr[key] : holders.indptr[key + 1]])

    def belong_together(tag: int, first: int, second: int) -> bool:
        if first * len(table.keys) + second in written:
            return True
        halves = [wordnet.facts_of(table.keys[half]) for half in (first, second)]
        if not all(half and half.familiar >= limits.familiar_half and not half.proper for half in halves):
            return False
        beside = max(np.isin(images_with(tag), images_with(half)).sum() for half in (first, second))
        return bool(beside >= max(2, limits.share_beside_half * len(images_with(tag))))

    glued = {}
    for number in np.unique(stream.tokens[np.isin(stream.fields, TAG_FIELDS) & plain]).tolist():
        token = table.tokens[number]
        if token.facts:
            if not token.facts.text.isalpha():
                glued[token.key] = token.facts.text.replace("-", " ")
            continue
        for cut in range(SHORTEST_PART, len(token.text) - SHORTEST_PART + 1):
            words = token.text[:cut], token.text[cut:]
            numbers = [table.key_numbers.get(wordnet.forms().get(word, word), -1) for word in words]
            if min(numbers) >= 0 and belong_together(table.key_numbers[token.key], *numbers):
                glued[token.key] = " ".join(words)
                break
    return glued
