"""Chooses the classes of one level: clusters that are distinct, and that a short name can cover."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from taxonomy.levels import MANY, Linkage, split
from taxonomy.vectors import Floats, Ints

_LEAST_KNOWN = 0.6  # the share of a collection that broad subjects must account for, to be its top level
_LARGEST_SUBJECT = 0.6
_LEAST_SHARE = 0.15
_LEAST_SURE = 0.5  # a heading must cover this much of what stands under it


@dataclass(frozen=True)
class Grouping:
    """Arrays have a row for each leaf."""

    features: Floats
    sizes: Floats
    subjects: Floats  # how far it falls under each broad subject
    linkage: Linkage
    is_nameable: Callable[[Ints], bool]

    def groups(self, leaves: Ints, depth: int, smallest: int) -> list[Ints]:
        """A group of over `smallest` leaves that nothing names gives way to its parts, while there is room."""
        if self.linkage == "complete":  # the paper's method goes by distance alone
            return self._split(leaves, depth == 1)
        if depth == 1 and (by_subject := self._by_subject(leaves)) is not None:
            return _members(leaves, by_subject)
        waiting = sorted(self._split(leaves, depth == 1), key=len)
        settled: list[Ints] = []
        while waiting:
            group = waiting.pop(0)
            room = MANY - len(waiting) - len(settled)
            if room > 1 and smallest < len(group) <= 4 * MANY and not self.is_nameable(group):
                parts = self._split(group)
                if len(parts) <= room:
                    waiting = sorted(waiting + parts, key=len)
                    continue
            settled.append(group)
        return settled

    def _split(self, leaves: Ints, is_top: bool = False) -> list[Ints]:
        return _members(leaves, split(self.features[leaves], self.sizes[leaves], self.linkage, is_top))

    def _by_subject(self, leaves: Ints) -> Ints | None:
        """Visitors expect familiar headings at the top. A collection on one subject, or on none, is clustered."""
        shares, weights = self.subjects[leaves], self.sizes[leaves] / self.sizes[leaves].sum()
        if len(leaves) <= MANY or weights @ shares.sum(axis=1) < _LEAST_KNOWN:
            return None
        # The last column is for what falls under no subject, or under one too small to list.
        shares = np.hstack([shares, np.full((len(shares), 1), _LEAST_SHARE)])
        while True:
            labels = shares.argmax(axis=1)
            held = np.bincount(labels, weights, shares.shape[1])
            listed = np.flatnonzero(held[:-1])
            sureness = np.bincount(labels, weights * shares.max(axis=1))[listed] / held[listed]
            if len(listed) < MANY and sureness.min(initial=1) >= _LEAST_SURE:
                return labels if len(listed) > 2 and held.max() <= _LARGEST_SUBJECT else None
            shares[:, listed[np.where(sureness < _LEAST_SURE, 0, held[listed]).argmin()]] = 0


def _members(leaves: Ints, labels: Ints) -> list[Ints]:
    return [leaves[labels == label] for label in np.unique(labels)]
