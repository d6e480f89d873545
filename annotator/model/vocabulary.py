"""The collection's commonest words and phrases, which are the ones that get vectors."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from annotator.arrays import Floats, Ints
from annotator.candidates.mentions import Candidates
from annotator.candidates.stream import TAG_FIELDS, Stream
from annotator.candidates.token_table import TokenTable
from annotator.parameters import Fitting
from annotator.text.cjk import is_chinese_name
from annotator.text.junk import Reason
from annotator.text.wordnet import Kind
from annotator.text.words import CAPITAL, COMPOUND, KIND, NAME, NAME_VISIBLE, STOP, UNKNOWN, UNSPACED, VISIBLE

MOST_TERMS = 24_000
# Such words are no keywords, but they do say what a text is about.
_COUNTED = np.zeros(len(Reason), np.bool_)
_COUNTED[[Reason.NONE, Reason.CAMERA_GEAR, Reason.PRAISE, Reason.ABOUT_THE_PICTURE_OR_PAGE, Reason.SAYS_LITTLE]] = True
_COUNTED[Reason.TOO_MANY_CANDIDATES] = True


@dataclass(frozen=True)
class Vocabulary:
    """An item a term, the commonest first."""

    keys: list[str]
    terms: list[str]
    spellings: list[str]  # as most often written
    traits: Floats
    reasons: Ints
    counterparts: dict[str, str] = field(default_factory=dict)  # as in the lexicon
    near_counterparts: dict[str, str] = field(default_factory=dict)  # likewise; this and the next only while fitting
    heads: dict[int, int] = field(default_factory=dict)  # the row of each compound's head

    @cached_property
    def english_keys(self) -> list[str]:
        """The keys under which the English dictionary has the terms."""
        return [self.counterparts.get(key, key) for key in self.keys]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}


def mentions_of(table: TokenTable, found: Candidates) -> tuple[Ints, Ints, Floats]:
    """The image, token and weighted count of every candidate that counts, and of the words in its phrases."""
    parts = found.parts
    images = np.concatenate([found.images, found.images[parts.owners]])
    tokens, counts = np.concatenate([found.tokens, parts.tokens]), np.concatenate([found.counts, parts.counts])
    is_own_word = table.columns["key"][parts.tokens] == found.keys[parts.owners]
    counted = np.concatenate([_COUNTED[found.reasons], _COUNTED[table.columns["reason"][parts.tokens]] & ~is_own_word])
    counted &= counts > 0
    return images[counted], tokens[counted], counts[counted]


def count_terms(table: TokenTable, found: Candidates, row_of_key: Ints, terms: int) -> csr_matrix:
    """Images by terms: mentions weighted by field."""
    images, tokens, counts = mentions_of(table, found)
    rows = row_of_key[table.columns["key"][tokens]]
    known = rows >= 0
    return csr_matrix((counts[known], (images[known], rows[known])), (found.size, terms), np.float32)


def choose_vocabulary(table: TokenTable, stream: Stream, found: Candidates, fitting: Fitting) -> Vocabulary:
    """The terms that the most images have, each with its usual spelling and traits."""
    images, tokens, _ = mentions_of(table, found)
    key_of = table.columns["key"].astype(np.int64)
    frequency = np.bincount(np.unique(key_of[tokens] * found.size + images) // max(1, found.size))
    chosen = sorted(np.flatnonzero(frequency).tolist(), key=lambda key: (-frequency[key], table.keys[key]))
    if len(chosen) > MOST_TERMS // 2:
        chosen = [key for key in chosen[:MOST_TERMS] if frequency[key] > 1]

    written: dict[int, Counter[str]] = {key: Counter() for key in chosen}
    usual: dict[int, int] = {}
    uses = np.bincount(tokens)
    for number in np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)].tolist():
        if (key := int(key_of[number])) in written:
            usual.setdefault(key, number)
            written[key][table.tokens[number].written] += int(uses[number])
    numbers = np.array([usual[key] for key in chosen], np.int64)
    terms = [_readable(table.tokens[usual[key]].text, written[key], fitting.gerund_share) for key in chosen]
    traits = table.traits[numbers]
    names = _written_as_names(table, stream, fitting.capital_ratio)[chosen]
    for row in np.flatnonzero(table.columns["flags"][numbers] & UNSPACED).tolist():
        names[row] = is_chinese_name(terms[row])
    traits[names, NAME] = 1
    traits[names & (traits[:, UNKNOWN] == 0), KIND], traits[names, VISIBLE] = Kind.ABSTRACT, NAME_VISIBLE
    spellings = [written[key].most_common(1)[0][0] for key in chosen]
    reasons = table.columns["reason"][numbers].astype(np.int64)
    rows, columns = {key: row for row, key in enumerate(chosen)}, table.columns[numbers]
    compounds = np.flatnonzero(columns["flags"] & COMPOUND).tolist()
    heads = {row: rows[head] for row in compounds if (head := int(columns["head"][row])) in rows}
    return Vocabulary([table.keys[key] for key in chosen], terms, spellings, traits, reasons, heads=heads)


def _readable(lemma: str, written: Counter[str], least_share: float) -> str:
    """The lemma, but "swimming" where people seldom write "swim"."""
    gerunds = {form: count for form, count in written.items() if form.endswith("ing") and " " not in form}
    if not gerunds or sum(gerunds.values()) < least_share * written.total() or lemma.endswith("ing"):
        return lemma
    return max(gerunds, key=gerunds.__getitem__).lower()


def _written_as_names(table: TokenTable, stream: Stream, ratio: float) -> np.ndarray:
    """For each key, whether it has a capital even between lower-case words, where no heading or sentence starts."""
    columns = table.columns[stream.tokens]
    flags, size = columns["flags"], len(table.keys)
    is_word, capital = flags & STOP == 0, flags & CAPITAL > 0
    lower_case = np.bincount(stream.values, is_word & ~capital) >= np.bincount(stream.values, is_word & capital)
    mid_sentence = (
        is_word & (np.roll(stream.tokens, 1) != 0) & lower_case[stream.values] & ~np.isin(stream.fields, TAG_FIELDS)
    )
    capitals = np.bincount(columns["key"][mid_sentence & capital], minlength=size)
    # German gives every noun a capital.
    if table.spelling.languages[0] == "de":
        return np.zeros(size, np.bool_)
    return np.asarray(capitals > ratio * np.bincount(columns["key"][is_word & ~capital], minlength=size))
