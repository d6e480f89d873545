"""The things that pictures are searched for: a general list, in data/visible.txt, and a collection's own words."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.model.sight import NO_PARENT
from annotator.model.vectors import unit_rows
from annotator.model.word_model import WordModel
from annotator.query.crossing import english_lemma
from annotator.query.lexicon import Lexicon
from annotator.text import wordnet
from annotator.text.wordlists import DATA
from annotator.text.wordnet import Kind

VECTORS_FILE = DATA / "visible.npy"  # by the default picture model; fitting/seen_weights.py writes it
# Not people, nor what they wear or their bodies: those tell who a person is.
_OPEN_KINDS = (Kind.ANIMAL, Kind.PLANT, Kind.FOOD, Kind.VEHICLE, Kind.THING, Kind.PLACE, Kind.NATURE)


class Thing(NamedTuple):
    prompt: str
    names: tuple[str, ...]  # none, if it only helps to recognise another
    parent: int  # what it is a kind of, which comes before it
    is_backdrop: bool = False  # it is often in a picture of something else, so it need not be the best description

    @property
    def has_one_meaning(self) -> bool:
        """A text with "turkey" need not speak of the bird."""
        return self.prompt in self.names


@cache
def general_things() -> tuple[Thing, ...]:
    things: list[Thing] = []
    above = [NO_PARENT]
    for line in (DATA / "visible.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            head, _, kinds = line.partition(":")
            del above[(len(head) - len(head.lstrip())) // 2 + 1 :]
            things.append(_thing(head, above[-1]))
            above.append(len(things) - 1)
            things += [_thing(kind, above[-1]) for kind in kinds.split(",") if kind]
    return tuple(things)


def shipped_vectors() -> Floats:
    """A row for each general thing. They save a collection's first fit most of a minute."""
    return unit_rows(np.load(VECTORS_FILE).astype(np.float32))


def names_in(lexicon: Lexicon, names: Sequence[str]) -> dict[str, str]:
    """By key, a thing's names: in English, and as the collection has them in another language. The first is shown."""
    english = {key: name for name in names if (key := _english_key(lexicon, name))}
    own = {key: lexicon.terms[lexicon.rows[key]] for key in map(lexicon.key_by_counterpart.get, english) if key}

    def images_with(keys: Iterable[str]) -> int:
        return sum(lexicon.frequency[lexicon.rows[key]] for key in keys if key in lexicon.rows)

    return own | english if images_with(own) > images_with(english) else english | own


def _english_key(lexicon: Lexicon, name: str) -> str:
    """In a German collection the key of "boot" is a boat's."""
    key = lexicon.key_of(name)
    return english_lemma(name.split()) if lexicon.is_foreign(key) else key


def own_things(model: WordModel, pictures: Ints, asked: Sequence[str]) -> tuple[list[Thing], list[Thing]]:
    """The visible things that the general list lacks: of those `asked`, and of the terms that many `pictures` have."""
    limits, lexicon = model.parameters.seeing, model.lexicon
    taken = {_english_key(lexicon, name) for thing in general_things() for name in (thing.prompt, *thing.names)}

    def chosen(keys: Iterable[str]) -> list[Thing]:
        found = {key: facts for key in keys if key not in taken and (facts := wordnet.facts_of(key))}
        plain = (key for key, facts in found.items() if wordnet.is_plain_noun(facts) and facts.kind in _OPEN_KINDS)
        best = [key for key in plain if found[key].visible >= limits.least_visible][: limits.most_own_words]
        taken.update(best)
        return [Thing(found[key].text, (found[key].text,), NO_PARENT) for key in best]

    is_common = (pictures >= limits.fewest_pictures) & ~model.junk & ~model.guarded
    wanted = (found[0].english_key for found in map(lexicon.concepts, asked) if len(found) == 1)
    return chosen(wanted), chosen(lexicon.english_key(model.keys[row]) for row in np.flatnonzero(is_common))


def _thing(entry: str, parent: int) -> Thing:
    names = entry.strip(" *").split("/")
    return Thing(names[0].strip("()"), tuple(name for name in names if name[0] != "("), parent, "*" in entry)
