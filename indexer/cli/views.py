"""`picdex view`: making, showing and editing directories."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.connecting import collection_at
from indexer.cli.output import counted, print_json, print_table, say, show
from indexer.cli.replacing import ask_to_lose, edited_views, make_views
from indexer.cli.reporting import working_on

if TYPE_CHECKING:
    from search_api.replies import ClassTree
    from taxonomy.recipe import Terms, Tree
    from taxonomy.view import View

app = Typer(help="Make, show and edit directories of the collection.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, Argument(metavar="NAME", help="The view's name.")]
ClassName = Annotated[str, Argument(metavar="CLASS", help="A class's id, or its path as 'A > B'.")]
Replace = Annotated[bool, Option("--replace", help="Replace the view if there is one of that name.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask before a person's edits are lost.")]
Private = Annotated[
    bool | None,
    Option(
        "--private/--public",
        help="Whether visitors need the view's link. A view from a query log is private.",
        show_default=False,
    ),
]


@app.command()
def create(
    name: Name,
    store: o.StoreAddress = o.DEFAULT_STORE,
    terms: Annotated[Path | None, Option(metavar="FILE", help="One query a line, or a CSV query log.")] = None,
    tree: Annotated[Path | None, Option(metavar="FILE", help="One class a line, as 'Sports > Tennis'.")] = None,
    for_user: Annotated[str, Option(metavar="USER", help="Only this user's queries in the log.")] = "",
    each_user: Annotated[bool, Option("--each-user", help="A view NAME-USER for each user in the log.")] = False,
    replace: Replace = False,
    private: Private = None,
    yes: Yes = False,
    workers: o.Workers = None,
    scheduler: o.Scheduler = "",
    scratch: o.ScratchAddress = "",
) -> None:
    """Build a view from your own terms or your own tree, and file every image in it."""
    from taxonomy.io.files import read_terms, read_tree
    from taxonomy.revising import has_edits

    if tree and not (terms or for_user or each_user):
        recipes: dict[str, Terms | Tree] = {name: read_tree(tree.read_bytes())}
    elif terms and not tree:
        recipes = _chosen(name, {**read_terms(terms.read_bytes(), say)}, for_user, each_user)
    else:
        raise PicdexError("give either --terms FILE or --tree FILE")
    if not each_user:
        _refuse_lookalike(store, name)
    edited = edited_views(collection_at(store), list(recipes)) if replace else {}
    if not yes:
        ask_to_lose([each for each, view in edited.items() if has_edits(view, but_hiding=True)], "replacing")
    with working_on(store, workers, scheduler, scratch) as library:
        make_views(library, _with_access(recipes, private), replace, edited, keep_hidden=True)
    _say_made(store, list(recipes))


@app.command("list")
def list_views(store: o.StoreAddress = o.DEFAULT_STORE, as_json: o.AsJson = False) -> None:
    """List the views with their counts."""
    views = collection_at(store).views()
    if as_json:
        print_json(views)
    else:
        rows = (
            (
                each.name,
                f"{each.class_count:,}",
                f"{each.filed_count:,}",
                f"{each.unfiled_count:,}",
                "private" if each.private else "public",
            )
            for each in views
        )
        print_table(("view", "classes", "filed", "unfiled", "access"), rows)


@app.command("show")
def show_view(name: Name = "default", store: o.StoreAddress = o.DEFAULT_STORE, as_json: o.AsJson = False) -> None:
    """Print a view's tree with counts and ids."""
    collection = collection_at(store)
    root = collection.tree(name)
    if as_json:
        print_json(root)
    else:
        show(f"{name} ({root.count:,})")
        _show_children(root, "")
    view = collection.view(name)
    if view.unplaced:
        say(f"Unplaced terms: {', '.join(view.unplaced)}")
    if hidden := [f"{each.name} [{each.id}]" for each in view.classes.values() if each.hidden]:
        say(f"Hidden classes: {', '.join(hidden)}")


@app.command()
def delete(name: Name, store: o.StoreAddress = o.DEFAULT_STORE, yes: Yes = False) -> None:
    """Delete a view. The images stay."""
    from taxonomy.view import DEFAULT_VIEW

    if not yes and name != DEFAULT_VIEW:
        ask_to_lose(list(edited_views(collection_at(store), [name])), "deleting")
    with working_on(store) as library:
        library.delete_view(name)


@app.command()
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


@app.command()
def publish(name: Name, store: o.StoreAddress = o.DEFAULT_STORE) -> None:
    """Show a private view, with its name and its terms, to every visitor."""
    from taxonomy import edits

    _edit(store, name, edits.publish)


@app.command()
def export(name: Name, store: o.StoreAddress = o.DEFAULT_STORE) -> None:
    """Print a view as a TOML file that you can edit and import."""

    from taxonomy.io.files import export_view

    sys.stdout.buffer.write(export_view(collection_at(store).view(name)).encode())


@app.command("import")
def import_file(
    name: Name,
    file: Annotated[Path, Argument(metavar="FILE", help="As `view export` prints it.")],
    store: o.StoreAddress = o.DEFAULT_STORE,
    replace: Replace = False,
    private: Private = None,
) -> None:
    """Make a view from an exported file."""
    from taxonomy.io.files import import_view

    recipes = _with_access({name: import_view(file.read_bytes())}, private)
    _refuse_lookalike(store, name)
    # The file is where the edits are now, and says itself what is hidden.
    edited = edited_views(collection_at(store), [name]) if replace else {}
    with working_on(store) as library:
        make_views(library, recipes, replace, edited, keep_hidden=False)
    _say_made(store, [name])


@app.command()
def rename(
    name: Name,
    which: ClassName,
    new_name: Annotated[str, Argument(metavar="NEW_NAME")],
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Rename a class."""
    from taxonomy import edits

    _edit(store, name, lambda view: edits.rename(view, class_id_of(view, which), new_name))


@app.command()
def merge(
    name: Name,
    which: ClassName,
    into: Annotated[str, Argument(metavar="INTO", help="The class that takes it in.")],
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Merge a class into another."""
    from taxonomy import edits

    before = collection_at(store).view(name)
    _edit(store, name, lambda view: edits.merge(view, class_id_of(view, which), class_id_of(view, into)))
    if into and not before.is_shown(class_id_of(before, into)):
        say("That class is hidden, so the merged one now is too; `view undo` takes the merge back")


@app.command()
def move(
    name: Name,
    which: ClassName,
    parent: Annotated[str, Argument(metavar="[PARENT]", help="Leave it out for the top level.")] = "",
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Move a class under another."""
    from taxonomy import edits

    _edit(store, name, lambda view: edits.move(view, class_id_of(view, which), class_id_of(view, parent) or None))


@app.command()
def hide(
    name: Name,
    which: ClassName,
    undo: Annotated[bool, Option("--undo", help="Show it again.")] = False,
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Hide a class and all below it."""
    from taxonomy import edits

    _edit(store, name, lambda view: edits.hide(view, class_id_of(view, which), not undo))


@app.command("undo")
def undo_edit(name: Name, store: o.StoreAddress = o.DEFAULT_STORE) -> None:
    """Undo a view's last edit. Repeat it to go further back."""
    from taxonomy.history import undo

    history = collection_at(store).view(name).history
    _edit(store, name, undo)
    say(f"Undone: {history[-1].label}")


def class_id_of(view: "View", wanted: str) -> str:
    """By id, by path, or by the end of a path if only one class has it."""
    from taxonomy.recipe import fold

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


def _chosen(name: str, by_user: dict[str, "Terms | Tree"], user: str, each_user: bool) -> dict[str, "Terms | Tree"]:
    users = sorted(by_user.keys() - {""})
    if (user or each_user) and not users:
        raise PicdexError("the file has no user column: leave out --for-user and --each-user")
    if each_user:
        recipes = {name + "-" + re.sub(r"[^\w .@+-]", "_", each): by_user[each] for each in users}
        if len(recipes) < len(users):
            raise PicdexError("two users' names differ only in punctuation: make their views with --for-user")
        return recipes
    if user not in by_user:
        raise PicdexError(f"the log has no user {user!r}; it has {', '.join(users[:10])}")
    return {name: by_user[user]}


def _with_access(recipes: dict[str, "Terms | Tree"], private: bool | None) -> dict[str, "Terms | Tree"]:
    from msgspec import structs

    return (
        recipes if private is None else {name: structs.replace(each, private=private) for name, each in recipes.items()}
    )


def _refuse_lookalike(store: str, name: str) -> None:
    from taxonomy.access import refuse_taken

    if name not in (names := collection_at(store).view_names()):
        refuse_taken(name, names)


def _edit(store: str, name: str, change: Callable[["View"], "View"]) -> None:
    with working_on(store) as library:
        library.edit_view(name, change)


def _say_made(store: str, names: list[str]) -> None:
    collection = collection_at(store)
    for view in collection.views(names):
        filed = f"{counted(view.filed_count, 'image')} filed, {view.unfiled_count:,} unfiled"
        unplaced = collection.view(view.name).unplaced
        ending = f"; {counted(len(unplaced), 'term')} unplaced, which `view show` lists" if unplaced else ""
        say(f"View {view.name}: {counted(view.class_count, 'class')}, {filed}{ending}")
        if view.private:
            say(f"  It is private, and opens at /?view={view.link}; see `view share` and `view publish`")
        else:
            say("  Every visitor can see it; `view share` makes it private")


def _show_children(node: "ClassTree", indent: str) -> None:
    for child in node.children:
        last = child is node.children[-1]
        show(f"{indent}{'└─' if last else '├─'} {child.name} ({child.count:,})  [{child.id}]")
        _show_children(child, indent + ("   " if last else "│  "))
