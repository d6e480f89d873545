"""What a word or a phrase is like in any text: its key, its traits as a row of numbers, and whether it is junk."""

import struct
from collections.abc import Sequence
from itertools import chain, pairwise

from msgspec import Struct

from annotator.text import wordlists, wordnet
from annotator.text.cjk import is_hangul, is_unspaced
from annotator.text.junk import Reason, junk_by_shape
from annotator.text.languages import compound_parts, lemma_as_written
from annotator.text.lemmas import Analysis, Spelling, is_stop_word, join_keys
from annotator.text.tokens import BREAK, is_latin
from annotator.text.wordnet import Facts, Kind

TRAITS = ("noun", "verb", "visible", "familiar", "general", "name", "unknown", "phrase", "identity", "kind", "vague")
NOUN, VERB, VISIBLE, FAMILIAR, GENERAL, NAME, UNKNOWN, PHRASE, IDENTITY, KIND, VAGUE = range(len(TRAITS))

Traits = bytes  # packed, since a token table holds them for every word
_pack = struct.Struct(f"{len(TRAITS)}f").pack
UNKNOWN_NOUN, UNKNOWN_VISIBLE, NAME_VISIBLE, COLOUR_VISIBLE = 0.8, 0.3, 0.2, 0.1  # where WordNet cannot say
HEAD_FAMILIARITY = 0.7  # the share of its head's that a phrase has at least
LEAST_NOUNISH = 0.45
_NO_NOUN = _pack(0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, Kind.ABSTRACT, 0.0)


BREAK_TOKEN = 0
# Flags of a token.
STOP, CAPITAL, UNCOMMON, NEGATES, CREDITS, LABELS_CREDIT, BY, SETTING, NOUNISH, VOUCHED, UNSPACED, IDENTIFIES = (
    1 << bit for bit in range(12)
)
STANDS_IN, FILLS_IN = 1 << 12, 1 << 13  # the words of placeholders
COMPOUND = 1 << 14
FOREIGN = 1 << 15  # English word order says nothing of it: in "chien noir" the first word is the head
NAME_FLAGS = CAPITAL | UNCOMMON
# How much of a phrase's search weight its words get.
WHOLE_SHARE, MODIFIER_SHARE, UNRELATED_SHARE = 100, 60, 20
_LISTS = {
    NEGATES: wordlists.NEGATIONS,
    CREDITS: wordlists.CREDITS,
    LABELS_CREDIT: wordlists.CREDIT_LABELS,
    BY: frozenset({"by"}),
    SETTING: wordlists.SETTING,
    STANDS_IN: wordlists.PLACEHOLDERS,
    FILLS_IN: wordlists.PLACEHOLDER_FILLERS,
}
_LISTED_FLAGS = {word: sum(flag for flag in _LISTS if word in _LISTS[flag]) for word in chain(*_LISTS.values())}


class Token(Struct, gc=False):
    """A word as written, or a phrase. One with a `span` stands in the stream before the words that it covers."""

    written: str
    text: str
    key: str
    traits: Traits
    facts: Facts | None = None
    flags: int = 0
    reason: Reason = Reason.NONE
    span: int = 0
    head_share: int = WHOLE_SHARE
    head: str = ""  # the key of what a phrase or a compound is a kind of


def traits_of(
    facts: Facts | None,
    *,
    head: Facts | None = None,
    phrase: bool = False,
    name: bool = False,
    identity: bool = False,
    colour: bool = False,
) -> Traits:
    """A phrase that the dictionary lacks is like its head. Only a collection can show a word to be vague."""
    known = facts or head
    if known is None:
        return _pack(UNKNOWN_NOUN, 0.0, UNKNOWN_VISIBLE, 0.0, 0.0, name, 1.0, phrase, identity, Kind.ABSTRACT, 0.0)
    name = name or known.proper
    visible, kind = known.visible, known.kind
    if name:
        visible, kind = NAME_VISIBLE, Kind.ABSTRACT
    elif colour and kind != Kind.FOOD:
        visible, kind = COLOUR_VISIBLE, Kind.COLOUR
    noun = 1.0 if phrase and facts else known.noun
    familiar = max(known.familiar, head.familiar * HEAD_FAMILIARITY) if head else known.familiar
    identity = identity or known.identity
    return _pack(noun, known.verb, visible, familiar, known.general, name, 0.0, phrase, identity, kind, 0.0)


def word_token(written: str, spelling: Spelling) -> Token:
    lower = written.lower()
    lemma, key, analysis = spelling.read(written)
    facts = wordnet.facts_of(key)
    stop, unspaced = spelling.is_stop_word_here(lower) if spelling.stems else is_stop_word(lower), is_unspaced(lower)
    is_verb_form = lower != lemma and not lower.endswith("s") and facts is not None and facts.verb > facts.noun
    identity, colour = lemma in wordlists.IDENTITIES, key in wordlists.COLOURS
    flags = (
        _LISTED_FLAGS.get(lower, 0)
        | STOP * stop
        | CAPITAL * written[0].isupper()
        | UNCOMMON * (facts is None or facts.proper)
        | NOUNISH * (not stop and not is_verb_form and (facts is None or facts.noun >= LEAST_NOUNISH))
        | UNSPACED * unspaced
        | FOREIGN * (spelling.stems and (analysis.language != "en" if analysis else not is_latin(lower)))
        | IDENTIFIES * (not colour and (identity or (facts is not None and facts.identity)))
    )
    reason = Reason.LICENCE_OR_CREDIT if flags & CREDITS else Reason.STOP_WORD if stop else junk_by_shape(key, written)
    traits = traits_of(facts, identity=identity, colour=colour)
    token = Token(written, lemma, key, traits, facts, flags, reason)
    if not stop and analysis and analysis.language != "en":
        _read_in_its_language(token, analysis, spelling)
    return token


def _read_in_its_language(token: Token, analysis: Analysis, spelling: Spelling) -> None:
    """Gives a word that is not English the form that its language shows, and what its dictionary says of it."""
    lower, (lemma, language, is_known) = token.written.lower(), analysis
    if language == "de" and spelling.writes_capitals:
        lemma = lemma_as_written(token.written, language) or (lower.capitalize() if token.flags & CAPITAL else lower)
        # A noun that declines as an adjective is listed under its longest form: "Junges" for "Junge".
        lemma = token.written.capitalize() if lemma.istitle() and lemma[:-1].lower() == lower else lemma
    # A keyword must find its image, and a lemma's own lemma may be another word.
    text = lemma if language == "de" else lemma.lower()
    token.text = text if spelling.key_of(text) == token.key else lower
    if is_known and (language == "de" or lemma.islower()):
        token.flags &= ~UNCOMMON
    if language == "de" and lemma.islower() and (is_known or spelling.writes_capitals):
        token.flags, token.traits = token.flags & ~NOUNISH, _NO_NOUN
    elif (parts := compound_parts(lower, language)) and (is_known or language == "de" or not token.flags & CAPITAL):
        token.head, token.flags = spelling.key(parts[1]), token.flags | COMPOUND


def phrase_token(parts: Sequence[Token]) -> Token:
    words = [part for part in parts if part.key != BREAK]
    key = join_keys([word.key for word in words])
    # "Statue of Liberty" is a statue; "sea lion" would be a lion, were it not in the dictionary.
    head = next((word for word, after in pairwise(words) if after.flags & STOP), words[-1])
    facts = wordnet.facts_of(key)
    named = facts is None and all(word.flags & UNCOMMON and not word.flags & UNSPACED for word in words)
    last = words[-1].written.lower()
    if last.endswith(("s", "men")) and not named and head is words[-1] and not (facts and facts.proper):
        last = words[-1].text
    joint = "" if all(word.flags & UNSPACED and not is_hangul(word.key) for word in words) else " "
    text = joint.join([*(word.written.lower() for word in words[:-1]), last])
    if facts and facts.text.replace("-", " ") == text:
        text = facts.text
    unrelated = facts and head.facts and facts is not head.facts and not _may_be_kind_of(facts, head.facts)
    identity = any(word.flags & IDENTIFIES for word in words)
    traits = traits_of(facts, head=head.facts, phrase=len(words) > 1, name=named, identity=identity)
    reason = Reason.BANNED if any(word.reason == Reason.BANNED for word in words) else Reason.NONE
    written = " ".join(word.written for word in words)
    if unrelated:
        return Token(written, text, key, traits, facts, reason=reason, head_share=UNRELATED_SHARE)
    return Token(written, text, key, traits, facts, reason=reason, head=head.key)


def _may_be_kind_of(compound: Facts, head: Facts) -> bool:
    """Kinds of animal and plant are told apart exactly; for the rest it is enough to be the same sort of thing."""
    if wordnet.is_kind_of(compound, head) or compound.proper:
        return True
    return compound.kind == head.kind and head.kind not in (Kind.ANIMAL, Kind.PLANT)
