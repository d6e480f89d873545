"""Names for new classes: a word that most of the class has, a broad subject that it falls under, or two of its parts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

import numpy as np

from annotator.model import WordModel
from taxonomy.recipe import fold
from taxonomy.subjects import Subjects
from taxonomy.vectors import Floats, Sparse, unit
from taxonomy.view import Class, View
from taxonomy.wording import headline, name_merits, word_name

_LONGEST_PAIR = 44
_WORDS_TRIED = 8
_COST_OF_A_PAIR = 0.8

Option = tuple[float, str]  # merit and name


@dataclass(frozen=True)
class Namer:
    """The items are a person's terms, each named by itself, or topics, each named by the words of its images."""

    model: WordModel
    counts: Sparse  # items by words: how much of the item's size has the word
    sizes: Floats
    terms: list[str] | None
    subjects: Subjects | None
    meanings: Floats

    def name_new_classes(self, view: View, below: dict[str, list[int]], parent: Class | None = None) -> None:
        """From the top down, since a name need not repeat what its parent's says."""
        children = view.children(parent and parent.id, hidden=True)
        around = below.get(parent.id, []) if parent else list(range(len(self.sizes)))
        taken: set[str] = set()
        for child in sorted(children, key=lambda child: not child.edited):
            if fold(child.name) in taken:
                child.name = ""
            taken.add(fold(child.name))
        above = {fold(step.name) for step in view.path(parent.id)} if parent else set()
        unnamed = [child for child in children if not child.name]
        options = [(*option, child) for child in unnamed for option in self._options(view, child, below, around)]
        for _, name, child in sorted(options, key=lambda option: -option[0]):
            is_own_term = self.terms is not None and len(below[child.id]) == 1
            if not child.name and fold(name) not in taken and (is_own_term or fold(name) not in above):
                child.name = name
                taken.add(fold(name))
        for child in unnamed:
            if not child.name:
                best = max((option[:2] for option in options if option[2] is child), default=(0, "Other"))[1]
                spare = chain([f"{best} (General)"], (f"{best} ({number})" for number in count(2)))
                child.name = next(name for name in spare if fold(name) not in taken)
                taken.add(fold(child.name))
        for child in children:
            if child.children:
                self.name_new_classes(view, below, child)

    def _options(self, view: View, named: Class, below: dict[str, list[int]], around: list[int]) -> Iterator[Option]:
        items = below[named.id]
        if self.terms is not None and len(items) == 1:
            yield 2, headline(self.terms[items[0]])
            return
        yield from self._words(items, around)
        yield from self._subjects(items, around, is_leaf=not named.children)
        parts = [below[id] for id in named.children if id in below] or [[item] for item in items]
        if len(parts) > 1:
            yield from self._two_parts(parts, items)

    def _words(self, items: list[int], around: list[int]) -> list[Option]:
        size = self.sizes[items].sum()
        inside = self._word_counts(items)
        words = np.flatnonzero(inside)
        # A word that the siblings have too says little; one that the whole collection has says less.
        rivalry = (2 * self._word_counts(around)[words] + self._all_counts[words]) / 3
        merits = _f_measure(inside[words] / size, inside[words] / rivalry) * self._merits[words]
        best = np.argsort(-merits, kind="stable")[:_WORDS_TRIED]
        if self.terms is not None:
            best = best[inside[words[best]] > 1]
        return [(float(merits[at]), word_name(self.model, int(words[at]))) for at in best if merits[at] > 0]

    def _subjects(self, items: list[int], around: list[int], is_leaf: bool) -> list[Option]:
        if self.subjects is None:
            return []
        inside = self._subject_sizes[items].sum(axis=0)
        share = inside / self.sizes[items].sum()
        merits = _f_measure(share, inside / (self._subject_sizes[around].sum(axis=0) + 1e-6))
        merits *= (0.6 if is_leaf and self.terms is None else 1) * np.where(self.subjects.is_broad, 1, 0.95)
        return [(float(merits[at]), self.subjects.names[at]) for at in np.argsort(-merits, kind="stable")[:3]]

    def _two_parts(self, parts: list[list[int]], items: list[int]) -> Iterator[Option]:
        parts = sorted(parts, key=lambda part: -self.sizes[part].sum())
        names = [self._best_name(part, items) for part in parts[:2]]
        if len({fold(name) for name in names if name}) == 2:
            share = self.sizes[parts[0] + parts[1]].sum() / self.sizes[items].sum()
            pair = (", " if any("&" in name for name in names) else " & ").join(names)
            if len(pair) <= _LONGEST_PAIR:
                yield float(0.55 * share), pair
        if names[0]:
            yield 0.15, f"{names[0]} & More" if self.terms is not None else names[0]

    def _best_name(self, part: list[int], around: list[int]) -> str:
        if self.terms is not None and len(part) == 1:
            return headline(self.terms[part[0]])
        options = [*self._words(part, around), *self._subjects(part, around, is_leaf=len(part) == 1)]
        return max(options, default=(0, headline(self.terms[part[0]]) if self.terms else ""))[1]

    def _word_counts(self, items: list[int]) -> Floats:
        key = (items[0], len(items)) if items else (0, 0)
        if key not in self._counted:
            if len(self._counted) > 64:
                self._counted.clear()
            rows = self.counts[items]
            self._counted[key] = np.bincount(rows.indices, rows.data, rows.shape[1])
        return self._counted[key]

    @cached_property
    def _counted(self) -> dict[tuple[int, int], Floats]:
        return {}

    @cached_property
    def _all_counts(self) -> Floats:
        return np.asarray(self.counts.sum(axis=0))

    @cached_property
    def _merits(self) -> Floats:
        return name_merits(self.model)

    @cached_property
    def _subject_sizes(self) -> Floats:
        assert self.subjects is not None
        return self.subjects.shares(unit(self.meanings), sharpness=25) * self.sizes[:, None]


def _f_measure(covered: Floats, precision: Floats) -> Floats:
    """It matters more that a name covers its class than that it covers nothing else."""
    return np.asarray(3 * covered * precision / (covered + 2 * precision + 1e-9))
