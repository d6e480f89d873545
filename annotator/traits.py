"""What a word is like in any text, as a row of numbers."""

import struct

from annotator.english import Facts, Kind

TRAITS = ("noun", "verb", "visible", "familiar", "general", "name", "unknown", "phrase", "identity", "kind", "vague")
NOUN, VERB, VISIBLE, FAMILIAR, GENERAL, NAME, UNKNOWN, PHRASE, IDENTITY, KIND, VAGUE = range(len(TRAITS))

Traits = bytes  # packed, since a reader holds them for every word
_pack = struct.Struct(f"{len(TRAITS)}f").pack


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
        return _pack(0.8, 0.0, 0.3, 0.0, 0.0, name, 1.0, phrase, identity, Kind.ABSTRACT, 0.0)
    name = name or known.proper
    visible, kind = known.visible, known.kind
    if name:
        visible, kind = 0.2, Kind.ABSTRACT
    elif colour and kind != Kind.FOOD:
        visible, kind = 0.1, Kind.COLOUR
    noun = 1.0 if phrase and facts else known.noun
    familiar = max(known.familiar, head.familiar * 0.7) if head else known.familiar
    identity = identity or known.identity
    return _pack(noun, known.verb, visible, familiar, known.general, name, 0.0, phrase, identity, kind, 0.0)
