"""Who may open a view, and who may edit it."""

import re
import secrets
from collections.abc import Iterable

from msgspec import Struct

from annotator.errors import PicdexError
from taxonomy.recipe import fold

LINK_MARK = "~"  # starts every link and no view's name, so a link can stand wherever a name does
MAIN_TITLE, PRIVATE_TITLE = "Main directory", "Private directory"  # stand for the default view's name and a link
MAX_VISITOR_TITLE = 80
_SECRET_BYTES = 16
_VISITOR_NAME = re.compile(r"(.+) ~[0-9a-f]{12}")


class Access(Struct, frozen=True, omit_defaults=True):
    """Anyone opens a public view by its name. A private one opens by its `link`, and its `key` allows edits."""

    private: bool = False
    link: str = ""  # both are empty in a private view that only the collection's owner can reach
    key: str = ""

    def admits(self, key: bytes) -> bool:
        """Whether this is the view's key for editing."""
        return bool(self.key) and secrets.compare_digest(key, self.key.encode())


PUBLIC = Access()


def private_access(before: Access | None = None) -> Access:
    """A private view's access: the same as `before` if that has a link, or else with a new link and key."""
    if before and before.link:
        return before
    return Access(True, LINK_MARK + secrets.token_hex(_SECRET_BYTES), secrets.token_hex(_SECRET_BYTES))


def is_link(name: str) -> bool:
    return name.startswith(LINK_MARK)


def visitor_name(title: str) -> str:
    """A new name for a visitor's view. Its random end lets any number of visitors choose the same title."""
    return f"{title} ~{secrets.token_hex(6)}"


def visitor_title(name: str) -> str:
    """What a visitor called the view with this name; empty if no visitor made it."""
    found = _VISITOR_NAME.fullmatch(name)
    return found[1] if found else ""


def refuse_taken(name: str, names: Iterable[str]) -> None:
    """Refuses a new view's name that a reader could not tell from one of `names`, or from a page's own titles."""
    wanted = fold(name)
    for other in (MAIN_TITLE, PRIVATE_TITLE, *names):
        if fold(other) == wanted:
            raise PicdexError(f"The name {other!r} is taken: choose another name.")
