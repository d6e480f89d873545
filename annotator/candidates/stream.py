"""A batch of images as flat arrays of tokens, and the phrases among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotator.arrays import Flags, Ints, spread
from annotator.candidates.interning import BETWEEN_TAGS, OWN_TAG, PROSE, TAG
from annotator.candidates.token_table import TokenTable
from annotator.text.words import BREAK_TOKEN, NAME_FLAGS
from annotator.texts import TEXT_FIELDS, Described, field_values

OWN_FIELDS = 5
TITLE, TEXT = TEXT_FIELDS.index("title"), TEXT_FIELDS.index("text")
DESCRIPTIONS = TEXT_FIELDS.index("alt"), TEXT_FIELDS.index("caption")
TAGS, PAGE_TAGS = TAG_FIELDS = TEXT_FIELDS.index("tags"), TEXT_FIELDS.index("page_tags")
LONGEST_FIELD = 50_000  # characters
MOST_TAGS = 2_000

_KINDS = np.array([{TAGS: OWN_TAG, PAGE_TAGS: TAG}.get(field, PROSE) for field in range(len(TEXT_FIELDS))])


@dataclass(frozen=True)
class Stream:
    """Each array has an item a token. A value is one field of one text."""

    size: int
    tokens: Ints
    images: Ints
    fields: Ints
    values: Ints
    value_pages: list[str]
    covers: Ints  # the tag or junk that a token starts, or 0
    spans: Ints  # how many tokens that covers


def read_stream(table: TokenTable, images: Sequence[Described], longest: int = LONGEST_FIELD) -> Stream:
    """The tokens of the images' fields, each field cut at `longest` characters."""
    pieces, owners, fields, pages = [], [], [], []
    for number, image in enumerate(images):
        seen = set()
        for texts in image.texts:
            for field, value in enumerate(field_values(texts)):
                # The same words as title and alt, or on a second page, are no new evidence.
                if not value or value in seen:
                    continue
                seen.add(value)
                if field in TAG_FIELDS:
                    pieces.append(BETWEEN_TAGS.join(value[:MOST_TAGS]))
                else:
                    pieces.append(value[:longest].replace("\n", " . ") + " .")
                owners.append(number)
                fields.append(field)
                pages.append(texts.page_url)
    tokens, values = table.chunks.read(pieces, _KINDS[fields])
    table.tabulate()
    spans = table.columns["span"][tokens].astype(np.int64)
    is_word = spans == 0
    covers, spans = np.roll(np.where(is_word, 0, tokens), 1)[is_word], np.roll(spans, 1)[is_word]
    tokens, values = tokens[is_word], values[is_word]
    image_of, field_of = np.array(owners, np.int64)[values], np.array(fields, np.int64)[values]
    return Stream(len(images), tokens, image_of, field_of, values, pages, covers, spans)


def look_up_grams(table: TokenTable, words: Sequence[Ints]) -> Ints:
    """The phrase that each run of tokens makes, or 0. `words` holds the first tokens, the second, and so on."""
    is_name = np.bitwise_and.reduce([table.columns["flags"][tokens] for tokens in words]) & NAME_FLAGS == NAME_FLAGS
    at = np.flatnonzero(is_name | table.phrase_filter.passes([table.hashes[tokens] for tokens in words]))
    found = np.zeros(len(is_name), np.int64)
    found[at] = table.phrases(np.column_stack([tokens[at] for tokens in words]))
    return found


def find_phrases(table: TokenTable, stream: Stream, barred: Flags) -> tuple[Ints, Ints]:
    """The stream's covers and spans, with the phrases of running text. The longest wins, then the last: its head."""
    tokens, covers, spans = stream.tokens, stream.covers.copy(), stream.spans.copy()
    free = (tokens != BREAK_TOKEN) & ~barred
    covered = np.flatnonzero(spans)
    free[spread(covered, spans[covered])] = False
    for length in (3, 2):
        room = max(0, len(tokens) - length + 1)
        at = np.flatnonzero(free[:room] & free[1 : room + 1] & free[length - 1 :])
        found = look_up_grams(table, [tokens[at + step] for step in range(length)])
        at, found = at[found > 0], found[found > 0]
        while (clash := np.diff(at) < length).any():
            # Drop a phrase only for a later one that itself stays.
            keep = ~np.append(clash & ~np.append(clash[1:], False), False)
            at, found = at[keep], found[keep]
        covers[at], spans[at] = found, length
        free[spread(at, spans[at])] = False
    table.tabulate()
    return covers, spans
