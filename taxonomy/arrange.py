"""Grows a view's tree around its leaves. What stands already stays, unless a level gets too long to browse."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from taxonomy.levels import Linkage, split
from taxonomy.vectors import Floats, Ints, membership, unit
from taxonomy.view import Class, View, class_id

MAX_DEPTH = 4
MAX_CHILDREN = 20
_NEAR = 0.35  # a new leaf goes under a parent that is at least this similar


@dataclass
class Arrangement:
    """The items are terms or topics. Each belongs to a class, or to "" while it is new."""

    view: View
    owners: list[str]
    seeds: list[str]  # for the ids of new classes
    features: Floats
    sizes: Floats
    linkage: Linkage
    leaf_items: int = 1  # so few new items make one class, with no level below it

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
        below = items_below(self.view, self.owners)
        centres = {
            id: unit(self.features[items].sum(axis=0, keepdims=True))[0]
            for id, items in below.items()
            if self.view.classes[id].children
        }
        for item, owner in enumerate(self.owners):
            if not owner:
                leaf = self._new_class(self.seeds[item], self._nearest_parent(self.features[item], centres))
                self.owners[item] = leaf.id

    def _nearest_parent(self, feature: Floats, centres: dict[str, Floats]) -> str | None:
        parent = None
        while centres:
            options = [(float(centres[id] @ feature), id) for id in self.view.child_ids(parent) if id in centres]
            if not options or max(options)[0] < _NEAR:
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
        if len(children) > MAX_CHILDREN or not any(child.name for child in children):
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
        place = {leaf.id: at for at, leaf in enumerate(leaves)}
        members = membership(np.array([place.get(owner, -1) for owner in self.owners]), len(leaves))
        features, sizes = unit(members @ self.features), members @ self.sizes
        self._add_level(parent, depth + 1, leaves, np.arange(len(leaves)), features, sizes)
        self.owners = [self._heir(owner) for owner in self.owners]
        self._restore(former)

    def _add_level(
        self, parent: str | None, depth: int, leaves: list[Class], chosen: Ints, features: Floats, sizes: Floats
    ) -> None:
        labels = split(features[chosen], sizes[chosen], self.linkage)
        for label in range(labels.max() + 1):
            group = chosen[labels == label]
            found = [leaves[at] for at in group]
            is_small = depth > 1 and len(found) <= self.leaf_items and not any(leaf.name for leaf in found)
            if len(found) == 1 or is_small or depth >= MAX_DEPTH:
                self.view.attach(self._joined(found), parent)
            else:
                inner = self._new_class(" ".join(leaf.id for leaf in found), parent)
                self._add_level(inner.id, depth + 1, leaves, group, features, sizes)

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
            if shares and max(shares.values()) > 0.5:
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


def items_below(view: View, owners: list[str]) -> dict[str, list[int]]:
    """For each class that has any, the items of it and of all classes below it."""
    below: dict[str, list[int]] = {}
    for item, owner in enumerate(owners):
        for step in view.path(owner) if owner else ():
            below.setdefault(step.id, []).append(item)
    return below


def sort_by_name(view: View) -> None:
    for ids in (view.top, *(found.children for found in view.classes.values())):
        ids.sort(key=lambda id: view.classes[id].name.casefold())
