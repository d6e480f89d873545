"""The commands that take images out: `delete` and `block`."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, confirm

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.output import counted, say
from indexer.cli.reporting import working_on

if TYPE_CHECKING:
    from indexer.operations.withdrawal import Reach


def delete(
    ids: Annotated[list[str], Argument(metavar="ID...", help="The images' ids.")],
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Delete images. A later run may add them again."""
    with working_on(store) as library:
        deleted = set(library.delete(ids))
    say(f"{counted(len(deleted), 'image')} deleted")
    if missing := [image_id for image_id in ids if image_id not in deleted]:
        raise PicdexError(f"no image has the id {', '.join(missing[:10])}")


def block(
    images: Annotated[
        list[str] | None, Argument(metavar="[IMAGE...]", help="Ids, addresses or paths of images.")
    ] = None,
    site: Annotated[list[str] | None, Option(metavar="HOST", help="A site, with its subdomains. Repeatable.")] = None,
    undo: Annotated[bool, Option("--undo", help="Take them off the list, so that a run may add them again.")] = False,
    only_ids: Annotated[
        bool, Option("--only-ids", help="Block these ids alone, and not others with their picture.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask before taking more images than were named.")] = False,
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Withdraw images or sites, now and in every later run."""
    if not (images or site):
        raise PicdexError("name an image by its id or address, or a site with --site")
    with working_on(store) as library:
        if undo:
            library.unblock(images or (), site or ())
            return
        blocked = library.block(images or (), site or (), (lambda _: True) if yes else _ask, only_ids)
    say(f"{counted(blocked.withdrawn, 'image')} withdrawn; `picdex status` lists what is blocked")
    for name in blocked.unmatched:
        say(f"No stored image matched {name}; it is blocked for later runs")


def _ask(reach: "Reach") -> bool:
    """Lists the images. Without a terminal nobody can agree."""
    from indexer.operations.withdrawal import MOST_LISTED

    say(f"{reach.reason.capitalize()}:")
    for image_id in sorted(reach.images)[:MOST_LISTED]:
        say(f"  {image_id}  {reach.images[image_id]}")
    if len(reach.images) > MOST_LISTED:
        say(f"  and {len(reach.images) - MOST_LISTED:,} more")
    return sys.stdin.isatty() and confirm("Block them all?", err=True)
