"""Makes a view follow an outline. Classes that stand keep their ids, names and places, and edited ones always stay."""

from collections.abc import Mapping

from taxonomy.recipe import fold
from taxonomy.tree.outline import Node
from taxonomy.view import Class, View, class_id


def follow_outline(view: View, nodes: list[Node], known: Mapping[str, str]) -> dict[str, str]:
    """Changes `view`, and returns each label's class id. `known` has the ids that labels had before."""
    ids = {node.label: id for node in nodes if (id := known.get(node.label, "")) in view.classes or id in view.merged}
    _prune(view, None, {view.get(id).id for id in ids.values()})
    for node in nodes:
        parent = view.get(ids[node.parent.label]).id if node.parent else None
        siblings = {fold(each.name): each.id for each in view.children(parent, hidden=True)}
        if node.label not in ids and node.label in siblings:  # a person gave that name
            ids[node.label] = siblings[node.label]
        elif node.label not in ids:
            ids[node.label] = class_id(node.label, {*view.classes, *view.merged})
            view.attach(Class(ids[node.label], node.name), parent)
        elif parent and node.label not in siblings and _has_gained(view, found := view.get(ids[node.label]), parent):
            view.detach(found)
            view.attach(found, parent)
    view.merged = {old: new for old, new in view.merged.items() if new in view.classes}
    for siblings_ids in (view.top, *(found.children for found in view.classes.values())):
        siblings_ids.sort(key=lambda id: view.classes[id].name.casefold())
    return ids


def _has_gained(view: View, found: Class, parent: str) -> bool:
    """Whether the parent is a new level above the class. No class moves sideways, or from where a person put it."""
    above = [None, *(step.id for step in view.path(parent))]
    is_free = not any(step.edited for step in view.path(found.id))
    return is_free and found.parent in above[:-1] and found.id not in above


def _prune(view: View, parent: str | None, living: set[str]) -> None:
    """Removes the classes that the outline lacks. Their children take their place, where no namesake has it."""
    for child in view.children(parent, hidden=True):
        _prune(view, child.id, living)
        below = view.children(child.id, hidden=True)
        names = {fold(each.name) for each in view.children(parent, hidden=True)}
        if child.edited or child.id in living or any(each.edited or fold(each.name) in names for each in below):
            continue
        view.detach(child)
        for each in below:
            view.attach(each, parent)
        del view.classes[child.id]
