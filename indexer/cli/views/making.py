"""The `view` commands that make or delete a view."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.connecting import collection_at
from indexer.cli.output import counted, say
from indexer.cli.reporting import working_on
from indexer.cli.views.replacing import ask_to_lose, edited_views, make_views
from indexer.cli.views.showing import Name

if TYPE_CHECKING:
    from taxonomy.recipe import Terms, Tree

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


def create(
    name: Name,
    store: o.StoreAddress = o.DEFAULT_STORE,
    terms: Annotated[Path | None, Option(metavar="FILE", help="One query a line, or a CSV query log.")] = None,
    tree: Annotated[Path | None, Option(metavar="FILE", help="One class a line, as 'Sports > Tennis'.")] = None,
    keyword_tree: Annotated[
        bool, Option("--keyword-tree", help="Use the nested keywords that Lightroom or digiKam wrote.")
    ] = False,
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

    if keyword_tree and not (tree or terms or for_user or each_user):
        recipes: dict[str, Terms | Tree] = {name: _keyword_tree(store)}
    elif tree and not (keyword_tree or terms or for_user or each_user):
        recipes = {name: read_tree(tree.read_bytes())}
    elif terms and not (tree or keyword_tree):
        recipes = _chosen(name, {**read_terms(terms.read_bytes(), say)}, for_user, each_user)
    else:
        raise PicdexError("give either --terms FILE or --tree FILE, or --keyword-tree")
    if not each_user:
        _refuse_lookalike(store, name)
    edited = edited_views(collection_at(store), list(recipes)) if replace else {}
    if not yes:
        ask_to_lose([each for each, view in edited.items() if has_edits(view, but_hiding=True)], "replacing")
    with working_on(store, workers, scheduler, scratch) as library:
        make_views(library, _with_access(recipes, private), replace, edited, keep_hidden=True)
    _say_made(store, list(recipes))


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


def delete(name: Name, store: o.StoreAddress = o.DEFAULT_STORE, yes: Yes = False) -> None:
    """Delete a view. The images stay."""
    from taxonomy.view import DEFAULT_VIEW

    if not yes and name != DEFAULT_VIEW:
        ask_to_lose(list(edited_views(collection_at(store), [name])), "deleting")
    with working_on(store) as library:
        library.delete_view(name)


def _keyword_tree(store: str) -> "Tree":
    from indexer.record import KEYWORD_TREE
    from indexer.sources.base.cells import as_tags
    from taxonomy.recipe import tree_recipe

    paths = {path for line in collection_at(store).export() for path in as_tags(line.get(KEYWORD_TREE))}
    if not paths:
        raise PicdexError("no picture has nested keywords: index files that Lightroom or digiKam has tagged")
    return tree_recipe(path.split(" > ") for path in sorted(paths))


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
