"""Words that are junk only where they stand: credits, placeholders, negated words, and what a source repeats."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from annotator.arrays import Flags, Hashes, Ints
from annotator.candidates.phrase_filter import MIX, hash_texts, sum_runs
from annotator.candidates.stream import DESCRIPTIONS, OWN_FIELDS, TAGS, TEXT, TITLE, Stream
from annotator.candidates.token_table import TokenTable
from annotator.parameters import Boilerplate
from annotator.text.junk import Reason
from annotator.text.wordnet import Kind
from annotator.text.words import (
    BREAK_TOKEN,
    BY,
    CREDITS,
    FILLS_IN,
    KIND,
    LABELS_CREDIT,
    NEGATES,
    STANDS_IN,
    STOP,
    VISIBLE,
)

LONGEST_CREDIT = 6


def junk_in_place(table: TokenTable, stream: Stream, boilerplate: Hashes) -> NDArray[np.int8]:
    """A Reason for each token."""
    flags = table.columns["flags"][stream.tokens]
    reasons = np.zeros(len(flags), np.int8)
    before = np.roll(flags, 1)
    reasons[(before & NEGATES > 0) & (flags & STOP == 0)] = Reason.NEGATED
    credits = (flags & CREDITS > 0) | ((flags & BY > 0) & (before & LABELS_CREDIT > 0))
    if credits.any():
        places = np.arange(len(flags))
        last_credit = np.maximum.accumulate(np.where(credits, places, -1))
        last_break = np.maximum.accumulate(np.where(stream.tokens == BREAK_TOKEN, places, -1))
        reasons[(last_credit > last_break) & (places - last_credit <= LONGEST_CREDIT)] = Reason.LICENCE_OR_CREDIT
    if len(boilerplate) and len(flags):
        reasons[np.isin(_fingerprints(table, stream)[0], boilerplate)] = Reason.BOILERPLATE
        titles = np.flatnonzero(stream.fields == TITLE)
        reasons[titles[np.isin(_title_prints(table, stream, titles), boilerplate)]] = Reason.STOCK_TITLE
    if (flags & STANDS_IN).any():
        reasons[_is_placeholder(table, stream, flags)] = Reason.PLACEHOLDER
    reasons[_is_foreign_stop_word(table, stream, flags)] = Reason.STOP_WORD
    return reasons


def _is_placeholder(table: TokenTable, stream: Stream, flags: NDArray[np.int32]) -> Flags:
    """Such as "[title not known]" and "Click to enlarge"; but a blank canvas is a canvas."""
    ends = stream.tokens == BREAK_TOKEN
    clauses = np.cumsum(ends) - ends
    says_something = (flags & (STOP | STANDS_IN | FILLS_IN) == 0) & (table.columns["reason"][stream.tokens] == 0)
    found = (np.bincount(clauses, flags & STANDS_IN) > 0) & (np.bincount(clauses, says_something) == 0)
    return np.asarray(found[clauses] & (flags & STOP == 0))


def _is_foreign_stop_word(table: TokenTable, stream: Stream, flags: NDArray[np.int32]) -> Flags:
    """German "hat" and French "son" are stop words in a text with more of that language's than of English."""
    masks = table.columns["stop_mask"][stream.tokens]
    is_english, is_foreign = masks & 1 > 0, (flags & STOP > 0) & (masks & 1 == 0) & (masks > 0)
    doubtful = (masks > 0) & (flags & STOP == 0)
    if not (is_foreign.any() and doubtful.any()):
        return np.zeros(len(masks), np.bool_)
    languages = np.zeros(len(stream.value_pages), np.int32)
    np.bitwise_or.at(languages, stream.values[is_foreign], masks[is_foreign])
    lead = np.bincount(stream.values, is_foreign.astype(int) - (is_english & (masks == 1)), len(languages))
    in_prose = stream.fields != TAGS
    found: Flags = doubtful & in_prose & (masks & np.where(lead > 0, languages, 0)[stream.values] > 0)
    return found


@lru_cache(maxsize=4096)
def _site_of(page_url: str) -> str:
    return page_url.partition("://")[2].partition("/")[0].lower().removeprefix("www.")


def _fingerprints(table: TokenTable, stream: Stream) -> tuple[Hashes, Hashes, Hashes]:
    """For each token, a hash of what may be repeated, one of its site and field, and one of the text around it.

    What may be repeated is a clause of an image's own text, or any word of the text that it has from its page.
    """
    words = table.hashes[stream.tokens]
    ends = stream.tokens == BREAK_TOKEN
    clauses = sum_runs(np.where(ends, np.uint64(0), words), np.cumsum(ends) - ends)
    places = hash_texts(map(_site_of, stream.value_pages))[stream.values] * MIX + stream.fields.astype(np.uint64)
    is_own = stream.fields < OWN_FIELDS
    texts = np.where(is_own, sum_runs(words, stream.values), sum_runs(words, stream.images))
    return np.where(is_own, clauses, words) * MIX + places, places, texts


def learn_boilerplate(table: TokenTable, stream: Stream, limits: Boilerplate) -> Hashes:
    """Hashes of what most of a site's different texts in one field have in common. Copies of one text count once."""
    if not len(stream.tokens):
        return np.zeros(0, np.uint64)
    prints, places, texts = _fingerprints(table, stream)
    ends, is_own = stream.tokens == BREAK_TOKEN, stream.fields < OWN_FIELDS
    clauses, traits = np.cumsum(ends) - ends, table.traits[stream.tokens]
    lengths = np.bincount(clauses, ~ends)[clauses]
    # Every image of a site about tigers may say "tiger".
    is_subject = (traits[:, KIND] >= Kind.ANIMAL) & (traits[:, KIND] <= Kind.VEHICLE) | (lengths <= 2)
    pictured = np.bincount(clauses, is_subject & (traits[:, VISIBLE] > limits.spared_visible))[clauses] > 0
    # Beside a title or caption, a sentence that several pages share is a stock one, even if it is the whole text.
    has_caption = np.bincount(stream.images, stream.fields < TAGS)[stream.images] > 0
    is_aside = (stream.fields == TEXT) & has_caption
    is_sentence = is_aside & (lengths >= limits.shortest_sentence)
    texts = np.where(is_aside, texts + hash_texts(stream.value_pages)[stream.values], texts)
    eligible = ~ends & ~(pictured & is_own)
    first = np.flatnonzero(eligible)[np.unique((prints * MIX + texts)[eligible], return_index=True)[1]]
    repeated, at, repeats = np.unique(prints[first], return_index=True, return_counts=True)
    whole = np.unique(places * MIX + texts, return_index=True)[1]
    known_places, place_sizes = np.unique(places[whole], return_counts=True)
    sizes = place_sizes[np.searchsorted(known_places, places[first[at]])]
    share = np.select([is_sentence, is_own], [limits.sentence_share, limits.clause_share], limits.page_word_share)
    fewest = np.where(is_sentence[first[at]], limits.fewest_sentence_repeats, limits.fewest_repeats)
    found = repeated[(repeats >= fewest) & (repeats >= share[first[at]] * sizes)]
    return np.concatenate([found, _stock_titles(table, stream, limits)])


def _title_prints(table: TokenTable, stream: Stream, titles: Ints) -> Hashes:
    return (
        sum_runs(table.hashes[stream.tokens[titles]], stream.values[titles]) if len(titles) else np.zeros(0, MIX.dtype)
    )


def _stock_titles(table: TokenTable, stream: Stream, limits: Boilerplate) -> Hashes:
    """Titles that name a set and not its pictures: many share one, and their own descriptions never speak of it."""
    words, titles = table.hashes[stream.tokens], np.flatnonzero(stream.fields == TITLE)
    prints, images = _title_prints(table, stream, titles), stream.images[titles]
    is_description = np.isin(stream.fields, DESCRIPTIONS)
    described = np.zeros(stream.size, np.uint64)
    np.add.at(described, stream.images[is_description], words[is_description])
    # A title whose words the descriptions and tags mostly repeat is about its pictures.
    in_image = words * MIX + stream.images.astype(np.uint64)
    is_repeated = np.isin(in_image[titles], in_image[is_description | (stream.fields == TAGS)])
    tokens = table.columns[stream.tokens[titles]]
    counted = (described[images] > 0) & (tokens["reason"] == 0) & (tokens["flags"] & STOP == 0)
    prints, images, is_repeated = prints[counted], images[counted], is_repeated[counted]
    shared, title = np.unique(prints, return_inverse=True)
    witnesses = np.bincount(title[np.unique(prints * MIX + described[images], return_index=True)[1]])
    repeated_share = np.bincount(title, is_repeated) / np.bincount(title)
    found: Hashes = shared[(witnesses >= limits.fewest_stock_titles) & (repeated_share < limits.repeated_title_share)]
    return found
