"""The `view` commands that change nothing."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from indexer.cli import options as o
from indexer.cli.connecting import collection_at
from indexer.cli.output import print_json, print_table, say, show

if TYPE_CHECKING:
    from search_api.replies import ClassTree

Name = Annotated[str, Argument(metavar="NAME", help="The view's name.")]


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


def export(name: Name, store: o.StoreAddress = o.DEFAULT_STORE) -> None:
    """Print a view as a TOML file that you can edit and import."""

    from taxonomy.io.files import export_view

    sys.stdout.buffer.write(export_view(collection_at(store).view(name)).encode())


def _show_children(node: "ClassTree", indent: str) -> None:
    for child in node.children:
        last = child is node.children[-1]
        show(f"{indent}{'└─' if last else '├─'} {child.name} ({child.count:,})  [{child.id}]")
        _show_children(child, indent + ("   " if last else "│  "))
