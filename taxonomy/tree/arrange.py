"""Grows a view's tree around its leaves. What stands already stays, unless a level gets too long to browse."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from annotator.model.vectors import unit_rows
from taxonomy.arrays import Floats, Ints, membership
from taxonomy.features.space import Sample
from taxonomy.parameters import LevelParameters
from taxonomy.tree.hac import Grouping
from taxonomy.tree.naming import Items, Namer
from taxonomy.view import Class, View, class_id


def arrange(view: View, items: Items, owners: list[str], sample: Sample) -> list[str]:
    """`owners` has each item's class so far, or "" if it is new. Returns each item's class in the grown view."""
    namer = Namer(sample, items)
    arrangement = _Arrangement(view, items, owners, namer, sample.parameters.levels)
    arrangement.grow()
    namer.name_new_classes(view, _items_below(view, arrangement.owners))
    for ids in (view.top, *(found.children for found in view.classes.values())):
        ids.sort(key=lambda id: view.classes[id].name.casefold())
    return arrangement.owners


@dataclass
class _Arrangement:
    view: View
    items: Items
    owners: list[str]
    namer: Namer
    parameters: LevelParameters

    def grow(self) -> None:
        """Gives each new item a class and removes classes left with none. New classes have no name yet."""
        self.owners = [self.view.get(owner).id if owner else "" for owner in self.owners]
        linked = {*self.view.classes, *self.view.merged}
        self._prune(None, set(self.owners))
        self._insert_new_items()
        self._regroup_long_levels(None, 0)
        self.view.merged = {
            old: new
            for old in sorted(linked)
            if old in self.view.merged and (new := self._heir(old)) in self.view.classes
        }

    def _heir(self, id: str) -> str:
        while id in self.view.merged:
            id = self.view.merged[id]
        return id

    def _prune(self, parent: str | None, owning: set[str]) -> None:
        for child in self.view.children(parent, hidden=True):
            self._prune(child.id, owning)
            if child.edited or child.id in owning or len(child.children) > 1:
                continue
            self.view.detach(child)
            for only in self.view.children(child.id, hidden=True):
                self.view.attach(only, parent)
                self.view.merged[child.id] = only.id
            del self.view.classes[child.id]

    def _insert_new_items(self) -> None:
        below = _items_below(self.view, self.owners)
        centroids = {
            id: unit_rows(self.items.features[items].sum(axis=0, keepdims=True))[0]
            for id, items in below.items()
            if self.view.classes[id].children
        }
        for item, owner in enumerate(self.owners):
            if not owner:
                parent = self._nearest_parent(self.items.features[item], centroids)
                self.owners[item] = self._new_class(self.items.labels[item], parent).id

    def _nearest_parent(self, feature: Floats, centroids: dict[str, Floats]) -> str | None:
        parent = None
        while centroids:
            options = [(float(centroids[id] @ feature), id) for id in self.view.child_ids(parent) if id in centroids]
            if not options or max(options)[0] < self.parameters.min_parent_similarity:
                break
            parent = max(options)[1]
        return parent

    def _new_class(self, seed: str, parent: str | None) -> Class:
        id = class_id(seed, self.view.classes)
        while id in self.view.merged:
            id = class_id(id, self.view.classes)
        self.view.attach(Class(id, ""), parent)
        return self.view.classes[id]

    def _regroup_long_levels(self, parent: str | None, depth: int) -> None:
        children = self.view.children(parent, hidden=True)
        if len(children) > self.parameters.max_children or not any(child.name for child in children):
            self._regroup(parent, depth)
        for child in children:
            if child.name and child.children and child.id in self.view.classes:
                self._regroup_long_levels(child.id, depth + 1)

    def _regroup(self, parent: str | None, depth: int) -> None:
        """Clusters the leaves below a class anew, but for the branches that a person has edited."""
        free = [child for child in self.view.children(parent, hidden=True) if not self._is_pinned(child)]
        loose = [found for child in free for found in (child, *self.view.walk(child.id, hidden=True))]
        leaves = [found for found in loose if not found.children]
        if len(leaves) < 2:
            return
        former = [(found, self._leaves_below(found)) for found in loose if found.children]
        freed = {child.id for child in free}
        self.view.child_ids(parent)[:] = [id for id in self.view.child_ids(parent) if id not in freed]
        self._add_level(parent, depth + 1, leaves, np.arange(len(leaves)), self._grouping(leaves))
        self.owners = [self._heir(owner) for owner in self.owners]
        self._restore(former)

    def _grouping(self, leaves: list[Class]) -> Grouping:
        items, place = self.items, {leaf.id: at for at, leaf in enumerate(leaves)}
        members = membership(np.array([place.get(owner, -1) for owner in self.owners]), len(leaves))
        # A person's terms are grouped by their own likeness alone.
        p, subjects = self.parameters, items.shares[:, items.subjects.is_broad & (not items.are_terms)]
        least_merit = p.min_term_name_merit if items.are_terms else p.min_topic_name_merit
        has_subjects = items.shares.any(axis=1).mean() > p.min_items_with_subjects
        return Grouping(
            unit_rows(members @ items.features),
            members @ items.sizes,
            members @ subjects / members.sum(axis=1)[:, None],
            p.term_linkage if items.are_terms else p.topic_linkage,
            lambda group: not has_subjects or self.namer.merit(members[group].indices.tolist()) >= least_merit,
            replace(p, many=p.many_of_terms) if items.are_terms else p,
        )

    def _add_level(self, parent: str | None, depth: int, leaves: list[Class], chosen: Ints, grouping: Grouping) -> None:
        is_last = depth >= self.parameters.max_depth
        smallest = self.parameters.small_class_terms if self.items.are_terms and depth > 1 else 1
        for group in grouping.groups(chosen, depth, len(chosen) if is_last else smallest):
            found = [leaves[at] for at in group]
            is_small = len(found) <= smallest and not any(leaf.name for leaf in found)
            if len(found) == 1 or is_small or is_last:
                self.view.attach(self._joined(found), parent)
            else:
                inner = self._new_class(" ".join(leaf.id for leaf in found), parent)
                self._add_level(inner.id, depth + 1, leaves, group, grouping)

    def _joined(self, leaves: list[Class]) -> Class:
        keeper = next((leaf for leaf in leaves if leaf.name), leaves[0])
        for leaf in leaves:
            if leaf is not keeper:
                del self.view.classes[leaf.id]
                self.view.merged[leaf.id] = keeper.id
        return keeper

    def _restore(self, former: list[tuple[Class, set[str]]]) -> None:
        """A dissolved parent hands its id and name to a new one that has mostly the same leaves."""
        for old, leaves in former:
            del self.view.classes[old.id]
            living = [self.view.classes[self._heir(leaf)] for leaf in sorted(leaves)]
            votes = Counter(step.id for leaf in living for step in self.view.path(leaf.id)[:-1] if not step.name)
            shares = {id: 2 * n / (len(leaves) + len(self._leaves_below(self.view.get(id)))) for id, n in votes.items()}
            if shares and max(shares.values()) > self.parameters.min_successor_overlap:
                self._replace(self.view.get(max(shares, key=shares.__getitem__)), old)

    def _replace(self, new: Class, old: Class) -> None:
        siblings = self.view.child_ids(new.parent)
        siblings[siblings.index(new.id)] = old.id
        for child in self.view.children(new.id, hidden=True):
            child.parent = old.id
        self.view.classes[old.id] = self.view.classes.pop(new.id)
        new.id, new.name = old.id, old.name

    def _leaves_below(self, inner: Class) -> set[str]:
        return {found.id for found in self.view.walk(inner.id, hidden=True) if not found.children}

    def _is_pinned(self, top: Class) -> bool:
        return top.edited or any(found.edited for found in self.view.walk(top.id, hidden=True))


def _items_below(view: View, owners: list[str]) -> dict[str, list[int]]:
    """For each class that has any, the items of it and of all classes below it."""
    below: dict[str, list[int]] = {}
    for item, owner in enumerate(owners):
        for step in view.path(owner) if owner else ():
            below.setdefault(step.id, []).append(item)
    return below
