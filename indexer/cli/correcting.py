"""The commands by which a person overrules picdex: `correct` and `corrections`."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, confirm

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.connecting import collection_at
from indexer.cli.output import counted, print_json, print_table, say

if TYPE_CHECKING:
    from search_api.collection import Collection
    from search_api.corrections.change import Change
    from search_api.corrections.listing import CorrectedClass

PROBLEMS_SHOWN = 20
_HEADER = ("added", "removed", "filed in", "not in")


def correct(
    ids: Annotated[list[str] | None, Argument(metavar="[ID...]", help="The images' ids.")] = None,
    add: Annotated[list[str] | None, Option(metavar="WORD", help="Add this keyword. Repeatable.")] = None,
    remove: Annotated[list[str] | None, Option(metavar="WORD", help="Let this word no longer find it.")] = None,
    file_in: Annotated[
        list[str] | None, Option(metavar="CLASS", help="Put it into this class: an id or 'A > B'.")
    ] = None,
    not_in: Annotated[
        list[str] | None, Option(metavar="CLASS", help="Take it out of this class and all below.")
    ] = None,
    view: o.ViewName = "default",
    undo: Annotated[
        bool, Option("--undo", help="Take back the corrections named, or else all of the image's.")
    ] = False,
    search: Annotated[str | None, Option(metavar="QUERY", help="Correct all results of this search.")] = None,
    filters: o.Filters = None,
    sheet: Annotated[
        str, Option("--from", metavar="FILE", help="Read the edited keywords and categories of an export.")
    ] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be corrected.")] = False,
    yes: Annotated[
        bool, Option("--yes", help="Do not ask before correcting a search's results or a file's rows.")
    ] = False,
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Add or remove keywords, and put images into a class or take them out."""
    from indexer.library import Library
    from search_api.corrections.change import Change
    from search_api.query import BadQuery, Query

    parts = {"add": add, "remove": remove, "file_in": file_in, "not_in": not_in}
    change = Change(**{name: tuple(given or ()) for name, given in parts.items()}, view=view, undo=undo)
    query = Query(q=search or "", view=view, filter=o.filters(filters)) if search is not None or filters else None
    if sum(map(bool, (ids, query, sheet))) != 1:
        raise PicdexError("name the images in one way: by their ids, with --search and --filter, or with --from")
    if bool(sheet) == bool(change.size or undo):
        raise PicdexError("give either --from, or some of --add, --remove, --file-in, --not-in and --undo")
    collection = collection_at(store)
    try:
        if sheet:
            changes = _from_sheet(collection, sheet, view)
        else:
            named = collection.matching_ids(query) if query else collection.own_ids(ids or ())
            changes = dict.fromkeys(named, collection.checked(change))
    except BadQuery as error:
        raise PicdexError(f"--{error.parameter.replace('_', '-')}: {error.problem}") from error
    if dry_run or not ids:
        _preview(collection, changes, view, everything=bool(sheet))
    if dry_run or not changes:
        say(f"{counted(len(changes), 'image')} would be corrected; nothing has changed")
        return
    question = f"Correct {counted(len(changes), 'image')}?"
    if not (ids or yes or (sys.stdin.isatty() and confirm(question, err=True))):
        raise PicdexError(f"nothing has changed: add --yes to correct {counted(len(changes), 'image')}")
    altered = Library(collection.store).correct(changes)
    same = len(changes) - altered
    say(f"{counted(altered, 'image')} corrected" + (f"; {same:,} needed no change" if same else ""))


def corrections(
    image_id: Annotated[str | None, Argument(metavar="[ID]", help="Only this image's.")] = None,
    store: o.StoreAddress = o.DEFAULT_STORE,
    as_json: o.AsJson = False,
) -> None:
    """List what people have corrected, the latest first."""
    images = [image for image in collection_at(store).corrections(image_id) if image.at]
    if as_json:
        print_json(images)
    elif images:
        rows = (
            (
                each.id,
                each.at[:10],
                *map("; ".join, (each.added, each.removed, _names(each.filed_in), _names(each.not_in))),
            )
            for each in images
        )
        print_table(("id", "on", *_HEADER), rows)
    else:
        say("Nothing has been corrected.")


def _names(classes: Iterable["CorrectedClass"]) -> list[str]:
    return [
        (" > ".join(each.path) or f"{each.id} (gone)") + ("" if each.view == "default" else f" [{each.view}]")
        for each in classes
    ]


def _from_sheet(collection: "Collection", source: str, view: str) -> dict[str, "Change"]:
    from indexer.operations.correcting.sheets import read_sheet

    sheet = read_sheet(collection, source, view)
    for problem in sheet.problems[:PROBLEMS_SHOWN]:
        say(problem)
    if sheet.problems:
        raise PicdexError(f"nothing has changed: mend {counted(len(sheet.problems), 'row')} of {source}, and try again")
    say(f"{counted(sheet.rows, 'row')} read, {len(sheet.changes):,} with new corrections")
    return sheet.changes


def _preview(collection: "Collection", changes: dict[str, "Change"], view_name: str, everything: bool) -> None:
    view = collection.view(view_name)

    def row(id: str, change: "Change") -> tuple[str, ...]:
        into, out_of = (
            [" > ".join(s.name for s in view.path(c)) for c in ids] for ids in (change.file_in, change.not_in)
        )
        return id, collection.image(id).label[:40], *map("; ".join, (change.add, change.remove, into, out_of))

    shown = list(changes.items())[: None if everything else PROBLEMS_SHOWN]
    if shown:
        print_table(("id", "title", *_HEADER), [row(*each) for each in shown])
    if len(changes) > len(shown):
        say(f"and {len(changes) - len(shown):,} more")
