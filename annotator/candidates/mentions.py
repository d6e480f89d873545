"""Each image's distinct words and phrases, with how often and where they stand."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Flags, Floats, Hashes, Ints, best_first, rank_within, spread, stable_order
from annotator.candidates.boilerplate import junk_in_place
from annotator.candidates.stream import TAGS, Stream, find_phrases, look_up_grams
from annotator.candidates.token_table import TokenTable
from annotator.text.junk import Reason
from annotator.text.words import BREAK_TOKEN, FOREIGN, MODIFIER_SHARE, NOUNISH, SETTING, STOP, UNRELATED_SHARE, VOUCHED
from annotator.texts import FIELD_WEIGHTS

MOST_CANDIDATES = 48
# With no better word beside them, these make a field no description. A number or a credit may be a true title.
_IS_EMPTY = np.zeros(len(Reason), np.int64)
_IS_EMPTY[[Reason.PLACEHOLDER, Reason.STOCK_TITLE, Reason.ABOUT_THE_PICTURE_OR_PAGE, Reason.FILE_NAME]] = 1
_WEIGHTS = np.array(list(FIELD_WEIGHTS.values()), np.float32)


@dataclass(frozen=True)
class Parts:
    """The words inside phrases."""

    owners: Ints  # candidates
    tokens: Ints
    shares: Floats
    counts: Floats


@dataclass(frozen=True)
class Candidates:
    """An item a candidate: image by image, in order of first mention."""

    size: int
    images: Ints
    tokens: Ints  # as first written
    keys: Ints
    reasons: Ints
    counts: Floats  # mentions that are not junk where they stand, weighted by field
    best_field: Floats
    fields: Ints  # a bit for each
    empty_fields: Ints  # those where it is a placeholder or the like
    telling_fields: Ints  # those where it is no junk
    vouched: Flags  # protected, or a trusted tag
    modifier: Floats  # the share of mentions just before another noun
    setting: Floats  # the share of mentions after a preposition of place
    half: Floats  # the share of mentions that make a phrase with a neighbouring tag
    parts: Parts


def find_candidates(table: TokenTable, stream: Stream, boilerplate: Hashes) -> Candidates:
    """Groups a stream's words and phrases by image and key."""
    in_place = junk_in_place(table, stream, boilerplate)
    covers, spans = find_phrases(table, stream, in_place == Reason.NEGATED)
    half = _halves(table, stream)
    flags = table.columns["flags"][stream.tokens]
    is_content = (flags & STOP == 0) & (in_place != Reason.STOP_WORD)
    covered = np.flatnonzero(spans)
    inside = spread(covered, spans[covered])
    stands_alone = is_content.copy()
    stands_alone[inside] = False

    at = np.flatnonzero(stands_alone | (spans > 0))
    tokens = np.where(spans[at] > 0, covers[at], stream.tokens[at])
    aliases = _resolve_aliases(table, tokens)
    columns = table.columns[aliases]
    vouched = (table.columns["flags"][tokens] | columns["flags"]) & VOUCHED > 0
    misplaced = np.where(vouched | ((spans[at] > 0) & (in_place[at] == Reason.STOP_WORD)), 0, in_place[at])
    reasons = np.where(columns["reason"] > 0, columns["reason"], misplaced)
    weights = np.where(misplaced > 0, 0, _WEIGHTS[stream.fields[at]])

    # A candidate is shown as at its first clean mention, or as its trusted tag.
    codes = stream.images[at] * len(table.keys) + columns["key"]
    order = stable_order(codes * 4 + 2 * (reasons > 0) + ~vouched)
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    by_mention = stable_order(order[starts])
    first = order[starts][by_mention]
    owners = np.empty(len(at), np.int64)
    owners[order] = np.repeat(stable_order(by_mention), np.diff(starts, append=len(at)))

    def total(values: np.ndarray) -> Floats:
        return np.bincount(owners, values, len(first)).astype(np.float32)

    def over_mentions(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
        return np.asarray(combine.reduceat(values[order], starts)[by_mention])

    mentions = total(np.ones(len(at)))
    counts, images = total(weights), stream.images[at[first]]
    places = np.arange(len(flags))
    last_setting = np.maximum.accumulate(np.where(flags & SETTING > 0, places, -1))
    last_break = np.maximum.accumulate(np.where(stream.tokens == BREAK_TOKEN, places, -1))
    following = np.append(flags, 0)[at + np.maximum(spans[at], 1)]

    mention = np.repeat(np.searchsorted(at, covered), spans[covered])
    is_head = inside == np.repeat(covered + spans[covered] - 1, spans[covered])
    head_shares = table.columns["head_share"][tokens[mention]]
    shares = np.where(is_head, head_shares, MODIFIER_SHARE).astype(np.float32) / 100
    # The word that a synonym replaced still finds the image.
    replaced = np.flatnonzero(aliases != tokens)
    kept = is_content[inside]
    # A hot dog is no mention of a dog.
    part_counts = (weights * (reasons == 0))[mention] * ~(is_head & (head_shares == UNRELATED_SHARE))
    parts = Parts(
        owners[np.concatenate([mention[kept], replaced])],
        np.concatenate([stream.tokens[inside[kept]], tokens[replaced]]),
        np.concatenate([shares[kept], np.ones(len(replaced), np.float32)]),
        np.concatenate([part_counts[kept], np.zeros(len(replaced))]).astype(np.float32),
    )
    is_vouched = over_mentions(np.logical_or, vouched)
    return Candidates(
        size=stream.size,
        images=images,
        tokens=aliases[first],
        keys=columns["key"][first].astype(np.int64),
        reasons=_cap(reasons[first].astype(np.int64), images, counts, is_vouched),
        counts=counts,
        best_field=over_mentions(np.maximum, weights),
        fields=over_mentions(np.bitwise_or, 1 << stream.fields[at]),
        empty_fields=over_mentions(np.bitwise_or, _IS_EMPTY[reasons] << stream.fields[at]),
        telling_fields=over_mentions(np.bitwise_or, (reasons == 0) << stream.fields[at]),
        vouched=is_vouched,
        modifier=total(following & (NOUNISH | FOREIGN) == NOUNISH) / mentions,
        setting=total((last_setting > last_break)[at]) / mentions,
        half=total(half[at]) / mentions,
        parts=parts,
    )


def _resolve_aliases(table: TokenTable, tokens: Ints) -> Ints:
    if not table.spelling.aliases:
        return tokens
    distinct, inverse = np.unique(tokens, return_inverse=True)
    resolved = np.array([table.alias(token) for token in distinct.tolist()], np.int64)
    table.tabulate()
    return resolved[inverse]


def _halves(table: TokenTable, stream: Stream) -> Flags:
    """Tags "sea" and "lion" in a row may be one tag that was split, and then neither is the subject."""
    tokens = stream.tokens
    half = np.zeros(len(tokens), np.bool_)
    is_tag = (stream.fields == TAGS) & (tokens != BREAK_TOKEN)
    at = np.flatnonzero(is_tag[:-2] & ~is_tag[1:-1] & is_tag[2:] & (stream.values[:-2] == stream.values[2:]))
    phrases = look_up_grams(table, [tokens[at], tokens[at + 2]])
    table.tabulate()
    half[at[phrases > 0]] = True
    half[at[(phrases > 0) & (table.columns["head_share"][phrases] == UNRELATED_SHARE)] + 2] = True
    return half


def _cap(reasons: Ints, images: Ints, counts: Floats, vouched: Flags) -> Ints:
    """Leaves each image its most frequent candidates, which bounds the work of a long text."""
    clean = np.flatnonzero((reasons == 0) & ~vouched)
    if len(clean) and np.bincount(images[clean]).max() > MOST_CANDIDATES:
        clean = clean[best_first(images[clean], counts[clean])]
        reasons[clean[rank_within(images[clean]) >= MOST_CANDIDATES]] = Reason.TOO_MANY_CANDIDATES
    return reasons
