"""The things that pictures are searched for: a general list, in data/visible.txt, and a collection's own words."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.model.sight import NO_PARENT
from annotator.model.vectors import unit_rows
from annotator.model.word_model import WordModel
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


def own_things(model: WordModel, pictures: Ints, asked: Sequence[str]) -> tuple[list[Thing], list[Thing]]:
    """The visible things that the general list lacks: of those `asked`, and of the terms that many `pictures` have."""
    limits, key_of = model.parameters.seeing, model.lexicon.key_of
    taken = {key_of(name) for thing in general_things() for name in (thing.prompt, *thing.names)}

    def chosen(keys: Iterable[str]) -> list[Thing]:
        found = {key: facts for key in keys if key not in taken and (facts := wordnet.facts_of(key))}
        plain = (key for key, facts in found.items() if wordnet.is_plain_noun(facts) and facts.kind in _OPEN_KINDS)
        best = [key for key in plain if found[key].visible >= limits.least_visible][: limits.most_own_words]
        taken.update(best)
        return [Thing(found[key].text, (found[key].text,), NO_PARENT) for key in best]

    is_common = (pictures >= limits.fewest_pictures) & ~model.junk & ~model.guarded
    return chosen(map(key_of, asked)), chosen(model.keys[row] for row in np.flatnonzero(is_common))


def _thing(entry: str, parent: int) -> Thing:
    names = entry.strip(" *").split("/")
    return Thing(names[0].strip("()"), tuple(name for name in names if name[0] != "("), parent, "*" in entry)
