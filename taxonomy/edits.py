"""People's changes to a view. Each returns a new view; refits start from it, so the change lasts."""

from annotator.errors import PicdexError
from taxonomy.access import PUBLIC, private_access
from taxonomy.history import begin_edit
from taxonomy.recipe import MAX_GIVEN_DEPTH, Tree, check_name, fold
from taxonomy.view import DEFAULT_VIEW, Class, View


def rename(view: View, id: str, name: str) -> View:
    view = begin_edit(view, f"Renamed “{view.get(id).name}” to “{name.strip()}”")
    renamed = view.get(id)
    check_name(name)
    _refuse_namesake(view, renamed, name, renamed.parent)
    renamed.name, renamed.edited = " ".join(name.split()), True
    return view


def hide(view: View, id: str, hidden: bool = True) -> View:
    """Hides a class and all below it, or shows it again. Its images stay in their other classes."""
    view = begin_edit(view, f"{'Hid' if hidden else 'Showed'} “{view.get(id).name}”")
    changed = view.get(id)
    changed.hidden, changed.edited = hidden, True
    return view


def move(view: View, id: str, parent: str | None) -> View:
    """Puts a class under another, or at the top level."""
    view = begin_edit(view, f"Moved “{view.get(id).name}”")
    moved = view.get(id)
    if parent is not None:
        target = view.get(parent)
        _refuse_loop(view, moved, target, "move under")
        parent, target.edited = target.id, True
    _refuse_namesake(view, moved, moved.name, parent)
    left = moved.parent
    view.detach(moved)
    view.attach(moved, parent)
    moved.edited = True
    return _tidied(view, left)


def merge(view: View, id: str, into: str) -> View:
    """Gives a class's images, terms and children to another. Its id then leads to that class."""
    view = begin_edit(view, f"Merged “{view.get(id).name}” into “{view.get(into).name}”")
    source, target = view.get(id), view.get(into)
    _refuse_loop(view, source, target, "merge into")
    view.detach(source)
    _absorb(view, source, target)
    return _tidied(view, source.parent)


def publish(view: View) -> View:
    """Lists the view for every visitor. Its link and key stop working."""
    view = view.copy()
    view.access = PUBLIC
    return view


def make_private(view: View, new_link: bool = False) -> View:
    """Gives the view a link and a key, unless it has them. With `new_link`, the old ones stop working."""
    check_may_be_private(view.name)
    view = view.copy()
    view.access = private_access(None if new_link else view.access)
    return view


def class_id_of(view: View, wanted: str) -> str:
    """By id, by path, or by the end of a path if only one class has it."""
    if not wanted or wanted in view.classes or wanted in view.merged:
        return wanted and view.get(wanted).id
    steps = [fold(step) for step in wanted.split(">")]
    paths = {each.id: [fold(step.name) for step in view.path(each.id)] for each in view.walk(hidden=True)}
    found = [id for id, path in paths.items() if path == steps] or [
        id for id, path in paths.items() if path[-len(steps) :] == steps
    ]
    if len(found) > 1:
        choices = "; ".join(" > ".join(step.name for step in view.path(id)) for id in found[:5])
        raise PicdexError(f"{wanted!r} names several classes: {choices}")
    return view.get(found[0] if found else wanted).id


def check_may_be_private(name: str) -> None:
    if name == DEFAULT_VIEW:
        raise PicdexError("The default view is the home page, so it is never private: use another name, or --public.")


def _absorb(view: View, source: Class, target: Class) -> None:
    namesakes = {fold(child.name): child for child in view.children(target.id, hidden=True)}
    for child in view.children(source.id, hidden=True):
        if fold(child.name) in namesakes:
            _absorb(view, child, namesakes[fold(child.name)])
        else:
            view.attach(child, target.id)
    target.terms += source.terms
    target.edited = True
    del view.classes[source.id]
    view.merged = {old: target.id if new == source.id else new for old, new in view.merged.items()}
    view.merged[source.id] = target.id


def _tidied(view: View, left: str | None) -> View:
    """Removes the generated parents that an edit emptied, and refuses a tree that it made too deep."""
    while left in view.classes and not isinstance(view.recipe, Tree):
        emptied = view.classes[left]
        # A refit would dissolve a parent of one child, and so change paths that the person has seen and accepted.
        emptied.edited |= len(emptied.children) == 1
        if emptied.children or emptied.terms or emptied.edited:
            break
        view.detach(view.classes.pop(left))
        left = emptied.parent
    if any(len(view.path(id)) > MAX_GIVEN_DEPTH for id in view.classes):
        raise PicdexError(f"That would make more than {MAX_GIVEN_DEPTH} levels: choose a class nearer the top.")
    return view


def _refuse_namesake(view: View, changed: Class, name: str, parent: str | None) -> None:
    for sibling in view.children(parent, hidden=True):
        if sibling.id != changed.id and fold(sibling.name) == fold(name):
            raise PicdexError(
                f"A sibling is already named {sibling.name!r} (id {sibling.id}): choose another name, or merge the two."
            )


def _refuse_loop(view: View, changed: Class, target: Class, action: str) -> None:
    if any(step.id == changed.id for step in view.path(target.id)):
        raise PicdexError(f"{changed.name!r} cannot {action} itself or a class below it: choose another class.")
