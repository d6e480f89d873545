"""The collection's commonest words and phrases, which are the ones that get vectors."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from annotator.arrays import Floats, Ints
from annotator.candidates.mentions import Candidates
from annotator.candidates.stream import TAG_FIELDS, Stream
from annotator.candidates.token_table import Reader
from annotator.text.cjk import is_chinese_name
from annotator.text.junk import Reason
from annotator.text.words import CAPITAL, KIND, NAME, STOP, UNKNOWN, UNSPACED, VISIBLE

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

    @cached_property
    def rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}


def mentions_of(reader: Reader, found: Candidates) -> tuple[Ints, Ints, Floats]:
    """The image, token and weighted count of every candidate that counts, and of the words in its phrases."""
    parts = found.parts
    images = np.concatenate([found.images, found.images[parts.owners]])
    tokens, counts = np.concatenate([found.tokens, parts.tokens]), np.concatenate([found.counts, parts.counts])
    is_own_word = reader.columns["key"][parts.tokens] == found.keys[parts.owners]
    counted = np.concatenate([_COUNTED[found.reasons], _COUNTED[reader.columns["reason"][parts.tokens]] & ~is_own_word])
    counted &= counts > 0
    return images[counted], tokens[counted], counts[counted]


def count_terms(reader: Reader, found: Candidates, row_of_key: Ints, terms: int) -> csr_matrix:
    images, tokens, counts = mentions_of(reader, found)
    rows = row_of_key[reader.columns["key"][tokens]]
    known = rows >= 0
    return csr_matrix((counts[known], (images[known], rows[known])), (found.size, terms), np.float32)


def choose_vocabulary(reader: Reader, stream: Stream, found: Candidates) -> Vocabulary:
    images, tokens, _ = mentions_of(reader, found)
    key_of = reader.columns["key"].astype(np.int64)
    frequency = np.bincount(np.unique(key_of[tokens] * found.size + images) // max(1, found.size))
    chosen = sorted(np.flatnonzero(frequency).tolist(), key=lambda key: (-frequency[key], reader.keys[key]))
    if len(chosen) > MOST_TERMS // 2:
        chosen = [key for key in chosen[:MOST_TERMS] if frequency[key] > 1]

    written: dict[int, Counter[str]] = {key: Counter() for key in chosen}
    usual: dict[int, int] = {}
    uses = np.bincount(tokens)
    for number in np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)].tolist():
        if (key := int(key_of[number])) in written:
            usual.setdefault(key, number)
            written[key][reader.tokens[number].written] += int(uses[number])
    numbers = np.array([usual[key] for key in chosen], np.int64)
    terms = [_readable(reader.tokens[usual[key]].text, written[key]) for key in chosen]
    traits = reader.traits[numbers]
    names = _written_as_names(reader, stream)[chosen]
    for row in np.flatnonzero(reader.columns["flags"][numbers] & UNSPACED).tolist():
        names[row] = is_chinese_name(terms[row])
    traits[names, NAME] = 1
    traits[names & (traits[:, UNKNOWN] == 0), KIND], traits[names, VISIBLE] = 0, 0.2
    spellings = [written[key].most_common(1)[0][0] for key in chosen]
    reasons = reader.columns["reason"][numbers].astype(np.int64)
    return Vocabulary([reader.keys[key] for key in chosen], terms, spellings, traits, reasons)


def _readable(lemma: str, written: Counter[str]) -> str:
    """The lemma, but "swimming" where people seldom write "swim"."""
    gerunds = {form: count for form, count in written.items() if form.endswith("ing") and " " not in form}
    if not gerunds or sum(gerunds.values()) < 0.7 * written.total() or lemma.endswith("ing"):
        return lemma
    return max(gerunds, key=gerunds.__getitem__).lower()


def _written_as_names(reader: Reader, stream: Stream) -> np.ndarray:
    """For each key, whether it has a capital even between lower-case words, where no heading or sentence starts."""
    columns = reader.columns[stream.tokens]
    flags, size = columns["flags"], len(reader.keys)
    is_word, capital = flags & STOP == 0, flags & CAPITAL > 0
    lower_case = np.bincount(stream.values, is_word & ~capital) >= np.bincount(stream.values, is_word & capital)
    telling = (
        is_word & (np.roll(stream.tokens, 1) != 0) & lower_case[stream.values] & ~np.isin(stream.fields, TAG_FIELDS)
    )
    capitals = np.bincount(columns["key"][telling & capital], minlength=size)
    # German gives every noun a capital.
    if reader.spelling.languages[0] == "de":
        return np.zeros(size, np.bool_)
    return np.asarray(capitals > 4 * np.bincount(columns["key"][is_word & ~capital], minlength=size))
