"""Interns words, tags and phrases: each is analysed once, and known by its number from then on."""

import struct
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from annotator.arrays import Ints, extended
from annotator.candidates.interning import Chunks, Interner
from annotator.candidates.phrase_filter import MIX, PhraseFilter, hash_texts
from annotator.settings import Settings
from annotator.text import wordlists, words
from annotator.text.junk import WIKI_PREFIX, Reason, junk_as_a_whole
from annotator.text.lemmas import Spelling, join_keys
from annotator.text.tokens import BREAK, LONGEST_WORD, in_sequence, split
from annotator.text.words import BREAK_TOKEN, STOP, VOUCHED, Token, phrase_token, traits_of

LONGEST_TAG_PHRASE = 4
COLUMNS = np.dtype(
    {
        "names": ["key", "head", "flags", "stop_mask", "reason", "span", "head_share"],
        "formats": ["i4", "i4", "i4", "i4", "i1", "i4", "i4"],
    },
    align=True,
)
_pack_row = struct.Struct("=4ib3x2i").pack


class Memo(dict[str, int]):
    """A dict that works out what it lacks."""

    def __init__(self, work_out: Callable[[str], int]) -> None:
        self.work_out = work_out

    def __missing__(self, key: str) -> int:
        value = self[key] = self.work_out(key)
        return value


class TokenTable:
    """Not safe to share between threads. Numbers depend on what was read before, so no result may depend on them."""

    def __init__(self, spelling: Spelling, settings: Settings) -> None:
        self.spelling = spelling
        self.listed = {
            spelling.key_of(term): Reason[reason.upper().replace(" ", "_")]
            for reason, terms in wordlists.JUNK.items()
            for term in terms
            # A German Kind is a child.
            if reason != "says little" or spelling.languages[0] == "en"
        }
        self.protected = {spelling.key_of(term) for term in settings.protected}
        self.banned = {spelling.key_of(term) for term in settings.banned}
        self.tokens: list[Token] = []
        self.sequences: list[str] = []  # each token's key, as phrase search sees it
        self.keys: list[str] = []
        self.key_numbers = Memo(self._number_key)
        self.words = Memo(self._word)
        self.chunks = Chunks([self._chunk, self._tag, partial(self._tag, trusted=settings.trust_tags)])
        self._grams, self._gram_tokens = Interner(), np.zeros(0, np.int64)
        self._terms = Memo(self._term)
        self.phrase_filter = PhraseFilter(spelling.phrases)
        self.hashes = hash_texts([])  # of each token's key
        self.columns = np.zeros(0, COLUMNS)
        self.traits = np.zeros((0, len(words.TRAITS)), np.float32)
        self.words[BREAK] = self._add(Token(BREAK, BREAK, BREAK, traits_of(None), flags=STOP))

    @property
    def size(self) -> int:
        """About how much it remembers, in tokens. A chunk or a run of words takes a tenth as much memory."""
        return len(self.tokens) + (len(self.chunks) + len(self._grams)) // 10

    def tabulate(self) -> None:
        """Brings the arrays up to date with `tokens`."""
        if new := self.tokens[len(self.columns) :]:
            rows, traits = b"".join(map(self._row, new)), b"".join([token.traits for token in new])
            self.sequences.extend([in_sequence(token.key) for token in new])
            self.hashes = extended(self.hashes, hash_texts(token.key for token in new))
            self.traits = extended(self.traits, np.frombuffer(traits, np.float32).reshape(len(new), -1))
            self.columns = extended(self.columns, np.frombuffer(rows, COLUMNS))

    def _row(self, token: Token) -> bytes:
        key, stop_mask = self.key_numbers[token.key], wordlists.STOP_MASKS.get(token.written.lower(), 0)
        head = self.key_numbers[token.head] if token.head else key
        return _pack_row(key, head, token.flags, stop_mask, token.reason, token.span, token.head_share)

    def forget_phrases(self) -> None:
        """For when the spelling has learnt more."""
        self.phrase_filter = PhraseFilter(self.spelling.phrases)
        self.chunks.forget_tags()
        self._grams, self._gram_tokens = Interner(), np.zeros(0, np.int64)

    def phrases(self, runs: Ints) -> Ints:
        """The phrase that each row of tokens makes, or 0."""
        hashes = np.zeros(len(runs), np.uint64)
        for tokens in runs.T.astype(np.uint64):
            hashes = (hashes ^ hashes >> np.uint64(32) ^ tokens + np.uint64(1)) * MIX
        numbers, firsts = self._grams.number(hashes)
        self._gram_tokens = extended(self._gram_tokens, np.fromiter(map(self._gram, runs[firsts].tolist()), np.int64))
        return self._gram_tokens[numbers]

    def alias(self, number: int) -> int:
        """The token that stands for this one's group of synonyms."""
        term = self.spelling.aliases.get(self.tokens[number].key)
        return self._terms[term] if term and self.tokens[number].reason != Reason.BANNED else number

    def _term(self, term: str) -> int:
        token = phrase_token([self.tokens[self.words[word]] for word in split(term)])
        token.text = term
        return self._add(token)

    def _number_key(self, key: str) -> int:
        self.keys.append(key)
        return len(self.keys) - 1

    def _add(self, token: Token) -> int:
        """Applies the lists, the user's last."""
        if not token.flags & STOP:
            token.reason = token.reason or self.listed.get(token.key, Reason.NONE)
        if token.key in self.protected or token.flags & VOUCHED:
            token.reason, token.flags = Reason.NONE, token.flags & ~STOP | VOUCHED
        if token.key in self.banned:
            token.reason = Reason.BANNED
        self.tokens.append(token)
        return len(self.tokens) - 1

    def _word(self, written: str) -> int:
        return self._add(words.word_token(written, self.spelling))

    def _chunk(self, chunk: str) -> list[int]:
        """The tokens of a stretch of text between spaces."""
        if chunk.isascii() and chunk.isalpha():
            return [self.words[chunk[:LONGEST_WORD]]]
        stretches = (stretch for part in chunk.split() for stretch in _apart_from_prefix(part))
        return [number for stretch in stretches for number in self._stretch(stretch)]

    def _stretch(self, chunk: str) -> list[int]:
        numbers = [self.words[word] for word in split(chunk)]
        if numbers and (reason := junk_as_a_whole(chunk)):
            numbers.insert(0, self._cover(chunk, numbers, reason))
        elif len(numbers) == 2 and chunk[-1] == ":" and self.tokens[numbers[0]].flags & words.LABELS_CREDIT:
            label = self.tokens[numbers[0]]
            numbers = [self._add(Token(chunk, label.text, label.key, label.traits, flags=words.CREDITS))]
        return numbers

    def _tag(self, tag: str, trusted: bool = False) -> list[int]:
        """A short tag is one candidate, whatever its words."""
        written = split(tag)
        if len(written) == 1:
            written = self.spelling.glued.get(self.spelling.key(written[0]), written[0]).split()
        numbers = [self.words[word] for word in written]
        parts = [self.tokens[number] for number in numbers]
        if set(numbers) <= {BREAK_TOKEN}:
            return []
        if trusted:
            whole = phrase_token(parts)
            whole.text, whole.flags = " ".join(tag.split()), VOUCHED
        elif reason := junk_as_a_whole(tag) or (len(parts) == 1 and parts[0].flags & STOP and Reason.STOP_WORD):
            return [self._cover(tag, numbers, reason), *numbers, BREAK_TOKEN]
        elif self._is_tag_phrase(parts):
            whole = phrase_token(parts)
        else:
            return [*numbers, BREAK_TOKEN]
        whole.span = len(numbers)
        return [self._add(whole), *numbers, BREAK_TOKEN]

    def _is_tag_phrase(self, parts: Sequence[Token]) -> bool:
        if not 1 < len(parts) <= LONGEST_TAG_PHRASE or any(part.key == BREAK for part in parts):
            return False
        ends_clean = not (parts[0].reason or parts[-1].reason)
        return ends_clean and all(part.reason <= Reason.STOP_WORD and not part.flags & words.NEGATES for part in parts)

    def _cover(self, written: str, numbers: Sequence[int], reason: Reason) -> int:
        key = join_keys([self.tokens[number].key for number in numbers if number != BREAK_TOKEN]) or BREAK
        return self._add(Token(written, written, key, traits_of(None), reason=reason, span=len(numbers)))

    def _gram(self, numbers: list[int]) -> int:
        parts = [self.tokens[number] for number in numbers]
        is_name = all(part.flags & words.NAME_FLAGS == words.NAME_FLAGS and not part.reason for part in parts)
        return self._add(phrase_token(parts)) if is_name or self.spelling.is_phrase([part.key for part in parts]) else 0


def _apart_from_prefix(chunk: str) -> tuple[str, ...]:
    prefix = WIKI_PREFIX.match(chunk) if ":" in chunk else None
    return (prefix[0], chunk[prefix.end() :]) if prefix else (chunk,)
