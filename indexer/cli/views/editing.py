"""The `view` commands that change a view's classes, or who may see it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from indexer.cli import options as o
from indexer.cli.connecting import collection_at
from indexer.cli.output import say, show
from indexer.cli.reporting import working_on
from indexer.cli.views.showing import Name

if TYPE_CHECKING:
    from taxonomy.view import View

ClassName = Annotated[str, Argument(metavar="CLASS", help="A class's id, or its path as 'A > B'.")]


def share(
    name: Name,
    new_link: Annotated[bool, Option("--new-link", help="Make the old link and key stop working.")] = False,
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Make a view private, and print its addresses for browsing and for editing."""
    from taxonomy import edits

    collection = collection_at(store)
    if new_link or not collection.access(name).link:
        _edit(store, name, lambda view: edits.make_private(view, new_link))
    access = collection.access(name)
    show(f"browse  /?view={access.link}")
    show(f"edit    /my?edit={access.link}#key={access.key}")


def publish(name: Name, store: o.StoreAddress = o.DEFAULT_STORE) -> None:
    """Show a private view, with its name and its terms, to every visitor."""
    from taxonomy import edits

    _edit(store, name, edits.publish)


def rename(
    name: Name,
    which: ClassName,
    new_name: Annotated[str, Argument(metavar="NEW_NAME")],
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Rename a class."""
    from taxonomy import edits

    _edit(store, name, lambda view: edits.rename(view, edits.class_id_of(view, which), new_name))


def merge(
    name: Name,
    which: ClassName,
    into: Annotated[str, Argument(metavar="INTO", help="The class that takes it in.")],
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Merge a class into another."""
    from taxonomy import edits

    before = collection_at(store).view(name)
    _edit(store, name, lambda view: edits.merge(view, edits.class_id_of(view, which), edits.class_id_of(view, into)))
    if into and not before.is_shown(edits.class_id_of(before, into)):
        say("That class is hidden, so the merged one now is too; `view undo` takes the merge back")


def move(
    name: Name,
    which: ClassName,
    parent: Annotated[str, Argument(metavar="[PARENT]", help="Leave it out for the top level.")] = "",
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Move a class under another."""
    from taxonomy import edits

    _edit(
        store,
        name,
        lambda view: edits.move(view, edits.class_id_of(view, which), edits.class_id_of(view, parent) or None),
    )


def hide(
    name: Name,
    which: ClassName,
    undo: Annotated[bool, Option("--undo", help="Show it again.")] = False,
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Hide a class and all below it."""
    from taxonomy import edits

    _edit(store, name, lambda view: edits.hide(view, edits.class_id_of(view, which), not undo))


def undo_edit(name: Name, store: o.StoreAddress = o.DEFAULT_STORE) -> None:
    """Undo a view's last edit. Repeat it to go further back."""
    from taxonomy.history import undo

    history = collection_at(store).view(name).history
    _edit(store, name, undo)
    say(f"Undone: {history[-1].label}")


def _edit(store: str, name: str, change: Callable[["View"], "View"]) -> None:
    with working_on(store) as library:
        library.edit_view(name, change)
