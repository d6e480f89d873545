"""What a collection's pictures taught: how each visible thing looks in it. `annotator/vision/` fits and uses it."""

from functools import cached_property

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from annotator.arrays import Flags, Floats, Ints
from annotator.model.vectors import Quantised, quantise, unit_rows

NO_PARENT = -1


class Sight(Struct, dict=True):
    """Lists and arrays have an item a thing. The `general` ones come first, and then the collection's own."""

    revision: str  # of the picture model
    general: int
    prompts: list[str]
    names: list[dict[str, str]]  # by key, the first to be shown
    parents: Ints
    is_backdrop: Flags
    meanings: tuple[NDArray[np.int8], Floats]  # the text tower's vectors, quantised
    prototypes: tuple[NDArray[np.int8], Floats]  # the direction in which its pictures lie from the others
    trust: Floats  # in the prototype, from 0 to 1
    judged: Flags  # a picture can confirm or refute the word
    given: Flags  # a picture can earn the word
    mean_picture: Floats
    axes: Floats  # dimensions by fewer, which keep most of what tells pictures apart

    @cached_property
    def mean_meaning(self) -> Floats:
        """Some pictures are near to every text. Without what all texts share, they are not."""
        return np.asarray(Quantised(*self.meanings).floats()[: self.general].mean(axis=0))

    @cached_property
    def directions(self) -> Quantised:
        return quantise(Quantised(*self.meanings).floats() - self.mean_meaning)

    def centred(self, vectors: Floats) -> Floats:
        """Unit rows, without what all the collection's pictures share."""
        return unit_rows(vectors - self.mean_picture)

    @cached_property
    def thing_of_key(self) -> dict[str, int]:
        return {key: at for at, names in reversed(list(enumerate(self.names))) for key in names}

    @cached_property
    def kinds(self) -> list[tuple[int, Ints]]:
        """Each thing that has kinds, with them. A kind comes before what it is a kind of."""
        parents = np.unique(self.parents[self.parents != NO_PARENT])[::-1].tolist()
        return [(parent, np.flatnonzero(self.parents == parent)) for parent in parents]

    def with_kinds(self, values: NDArray[np.float32], combine: np.ufunc) -> Floats:
        """Pictures by things, where each thing's value is combined with those of all its kinds."""
        combined = values.copy()
        for parent, kinds in self.kinds:
            combined[:, parent] = combine(combined[:, parent], combine.reduce(combined[:, kinds], axis=1))
        return combined
