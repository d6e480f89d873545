"""Names generated classes: words, subjects and pairs of them compete by how well they cover a class."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from taxonomy.arrays import EPSILON, Floats, Sparse, row_of
from taxonomy.features.space import Sample
from taxonomy.features.subjects import Subjects
from taxonomy.recipe import fold
from taxonomy.tree.name_parts import LEFTOVERS, NAMELESS
from taxonomy.tree.wording import headline, name_fit, name_merits, pair_name, word_name
from taxonomy.view import Class, View

Option = tuple[float, str]  # merit and name


@dataclass(frozen=True)
class Items:
    """What a generated tree is made of: a person's terms, or the collection's topics. Arrays have a row an item."""

    labels: list[str]  # a term, or a topic's best word
    are_terms: bool
    features: Floats
    sizes: Floats
    counts: Sparse  # by words: how much of the item's size has the word
    subjects: Subjects
    shares: Floats  # by subjects


class Namer:
    def __init__(self, sample: Sample, items: Items) -> None:
        self._model, self._items = sample.model, items
        self._p, self._levels = sample.parameters.names, sample.parameters.levels
        self._word_merits = sample.once(name_merits)
        self._word_totals = items.counts.sum(axis=0)
        self._subject_sizes = items.subjects.with_parts_filled(items.shares) * items.sizes[:, None]
        self._subject_totals = self._subject_sizes.sum(axis=0) + EPSILON

    def merit(self, members: list[int]) -> float:
        """How well one word or subject names these items."""
        return max([*self._words(members), *self._subjects(members)], default=(0.0, ""))[0]

    def name_new_classes(self, view: View, below: dict[str, list[int]], parent: Class | None = None) -> None:
        """Names the nameless, given the items `below` each class. Top down, since none may repeat a name above it."""
        children = view.children(parent.id if parent else None, hidden=True)
        taken: set[str] = set()
        for child in sorted(children, key=lambda child: not child.edited):
            if fold(child.name) in taken:
                child.name = ""
            taken.add(fold(child.name))
        above = self._names_above(view.path(parent.id) if parent else [])
        options = {child.id: self._options(child, below, above) for child in children if not child.name}
        ranked = [(merit, name, id) for id, own in options.items() for merit, name in own]
        for merit, name, id in sorted(ranked, key=lambda option: -option[0]):
            child = view.classes[id]
            best_merit, best_name = options[id][0]
            may_be_general = fold(best_name) in above and fold(f"{best_name} (General)") not in above
            is_general = may_be_general and merit < self._p.general_ratio * best_merit
            if not (child.name or is_general or fold(name) in taken or fold(name) in above):
                child.name = name
                taken.add(fold(name))
        for id, own in options.items():
            if not view.classes[id].name:
                spare = chain([f"{own[0][1]} (General)"], (f"{own[0][1]} ({number})" for number in count(2)))
                view.classes[id].name = next(name for name in spare if fold(name) not in taken)
                taken.add(fold(view.classes[id].name))
        for child in children:
            if child.children:
                self.name_new_classes(view, below, child)

    def _names_above(self, path: list[Class]) -> set[str]:
        """With the subjects that those are parts of: there is no "Nature" under "Mountains"."""
        names, subjects = {fold(step.name) for step in path}, self._items.subjects
        parts = [at for at, name in enumerate(subjects.titles) if fold(name) in names]
        return names | {fold(subjects.titles[subjects.broad[at]]) for at in parts}

    def _options(self, named: Class, below: dict[str, list[int]], above: set[str]) -> list[Option]:
        """Best first; never none."""
        members = below[named.id]
        options = self._single_names(members, is_top=named.parent is None and not self._items.are_terms)
        parts = [below[id] for id in named.children if id in below] or [[item] for item in members]
        if named.parent is None and len(parts) > 1 and self._are_leftovers(members):
            options.append((self._p.leftovers_merit, LEFTOVERS))
        if len(parts) > 1:
            options += self._two_parts(parts, above)
        elif not self._items.are_terms:
            options += self._two_words(members[0])
        return sorted(options, key=lambda option: -option[0]) or [(0, NAMELESS)]

    def _are_leftovers(self, members: list[int]) -> bool:
        """Whether no subject has much of these topics, in a collection whose other topics have subjects."""
        items, broad = self._items, self._items.subjects.is_broad
        if (
            items.are_terms
            or self._subject_totals[broad].sum() < self._levels.min_subjects_coverage * items.sizes.sum()
        ):
            return False
        largest = self._subject_sizes[members][:, broad].sum(axis=0).max()
        return bool(largest < self._levels.min_heading_coverage * items.sizes[members].sum())

    def _single_names(self, members: list[int], is_top: bool = False) -> list[Option]:
        if self._items.are_terms and len(members) == 1:
            return [(2, headline(self._items.labels[members[0]]))]  # above any other merit
        return [*self._words(members, is_top), *self._subjects(members, is_top)]

    def _words(self, members: list[int], is_top: bool = False) -> list[Option]:
        subjects, p = self._items.subjects, self._p
        words, merits = self._ranked_words(members)
        broad = self._items.shares[members[0], subjects.is_broad]
        # With no parent to say what it is, a shop's pictures of food must not be named "Prints".
        if is_top and len(members) == 1 and words and broad.max(initial=0) > p.clear_subject_share:
            on_subject = subjects.broad_shares(self._model.encoded[words])[:, broad.argmax()] > p.on_subject_share
            merits = np.where(on_subject, merits, p.off_subject_factor * np.array(merits)).tolist()
        return [(merit, word_name(self._model, word)) for word, merit in zip(words, merits, strict=True)]

    def _ranked_words(self, members: list[int]) -> tuple[list[int], list[float]]:
        p, found = self._p, [row_of(self._items.counts, item) for item in members]
        words, places = np.unique(np.concatenate([columns for columns, _ in found]), return_inverse=True)
        inside = np.bincount(places, np.concatenate([values for _, values in found]))
        covered = inside / self._items.sizes[members].sum()
        merits = name_fit(covered, inside / self._word_totals[words], p) * self._word_merits[words]
        if len(members) > 1:
            # A parent's name must reach most of its parts, and not just the largest.
            needed = p.reach_coverage * self._items.sizes[members]
            reached = np.concatenate([own > least for least, (_, own) in zip(needed, found, strict=True)])
            merits *= np.minimum(1, np.bincount(places, reached) / len(members) / p.word_reach) ** p.word_reach_power
        best = [at for at in np.argsort(-merits, kind="stable")[: p.words_tried] if merits[at] > 0]
        return words[best].tolist(), merits[best].tolist()

    def _subjects(self, members: list[int], is_top: bool = False) -> list[Option]:
        subjects, p = self._items.subjects, self._p
        inside = self._subject_sizes[members].sum(axis=0)
        covered = inside / self._items.sizes[members].sum()
        # A subject is a fair name for any part of it, as long as it covers that part.
        merits: Floats = name_fit(covered, np.sqrt(inside / self._subject_totals), p)
        merits = merits * np.minimum(1, covered / p.subject_coverage)
        reached = (self._subject_sizes[members] > p.reach_coverage * self._items.sizes[members, None]).mean(axis=0)
        merits *= np.where(is_top & subjects.is_broad, 1, np.minimum(1, reached / p.subject_reach) ** 2)
        if len(members) == 1:
            merits *= np.where(subjects.is_broad, p.lone_broad_factor * is_top, p.lone_part_factor)
        elif is_top:
            merits *= 1 + p.top_broad_bonus * subjects.is_broad
        best = np.argsort(-merits, kind="stable")[: p.subjects_tried]
        return [(float(merits[at]), subjects.titles[at]) for at in best if merits[at] > p.min_subject_merit]

    def _two_parts(self, parts: list[list[int]], above: set[str]) -> Iterator[Option]:
        sizes = [float(self._items.sizes[part].sum()) for part in parts]
        largest = sorted(range(len(parts)), key=lambda at: -sizes[at])[:2]
        first, second = (self._best_name(parts[at], above) for at in largest)
        share = sum(sizes[at] for at in largest) / sum(sizes)
        if pair := pair_name(first, second):
            least, most = self._p.pair_merit
            yield max(least, most * share), pair if share > self._p.pair_coverage else f"{first}, {second} etc."
        yield self._p.etc_merit, f"{first} etc."

    def _best_name(self, members: list[int], above: set[str]) -> str:
        # One member's own name does for a few, but not for many.
        least = self._p.min_part_merit if len(members) < self._p.few_members else 0
        options = [each for each in self._single_names(members) if each[0] > least and fold(each[1]) not in above]
        largest = max(members, key=lambda item: self._items.sizes[item])
        return max(options, default=(0, headline(self._items.labels[largest])))[1]

    def _two_words(self, topic: int) -> Iterator[Option]:
        """For a topic that no one word covers."""
        words, merits = self._ranked_words([topic])
        for word, merit in zip(words[1:3], merits[1:3], strict=True):
            pair = pair_name(word_name(self._model, words[0]), word_name(self._model, word))
            is_noun = self._model.nounlike[word] >= self._p.second_word_noun_likeness
            if (
                pair
                and is_noun
                and merits[0] < self._p.weak_word_merit
                and merit > self._p.second_word_ratio * merits[0]
            ):
                yield merits[0] + self._p.second_word_weight * merit, pair
