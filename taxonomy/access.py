"""Who may open a view, and who may edit it."""

import secrets

from msgspec import Struct

LINK_MARK = "~"  # starts every link and no view's name, so a link can stand wherever a name does
_SECRET_BYTES = 16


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
