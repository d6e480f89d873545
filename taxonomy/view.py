"""A view's tree and an image's place in it: all that browsing and searching need of a view."""

import base64
import hashlib
import re
from collections.abc import Container, Iterable, Iterator
from typing import Literal

from msgspec import Struct, msgpack

from annotator.errors import PicdexError
from taxonomy.access import Access, is_link
from taxonomy.recipe import Recipe

DEFAULT_VIEW = "default"
MAX_VIEW_NAME = 100


class Class(Struct, omit_defaults=True):
    id: str
    name: str
    parent: str | None = None
    children: list[str] = []
    terms: list[str] = []  # most telling first; a term stands in one class only
    hidden: bool = False
    edited: bool = False  # a person chose its name, place or members, so no refit removes or splits it


class Step(Struct, frozen=True, array_like=True):
    """An edit that can be undone."""

    label: str
    before: bytes  # the view as it was, compressed
    refitted: bool = False  # the filer has been fitted anew since


class View(Struct):
    name: str
    recipe: Recipe
    classes: dict[str, Class] = {}
    top: list[str] = []
    unplaced: list[str] = []  # terms with neither results nor a known meaning
    merged: dict[str, str] = {}  # the id of a class that was merged away, and of the class that took it in
    access: Access | None = None  # None until it is decided: `migration.access_of` then takes the safe side
    attested: list[str] = []  # the folded names and terms whose words the collection had at some fit
    lapsed: list[str] = []  # those of them whose words it lacked at the last fit
    by_words: bool = False  # its rules alone file images, so it needs no classifier
    revision: str = ""  # set as a view that is a saved query is read: it names this state of it
    history: list[Step] = []  # oldest first
    needs_fit: bool = (
        False  # set by an edit that the filer cannot follow: build it again, from itself, before storing it
    )

    def to_bytes(self) -> bytes:
        return msgpack.encode(self)

    @staticmethod
    def from_bytes(data: bytes) -> "View":
        return msgpack.decode(data, type=View)

    def copy(self) -> "View":
        return View.from_bytes(self.to_bytes())

    def get(self, id: str) -> Class:
        """The class with this id, or the one that it was merged into."""
        found = self.classes.get(self.merged.get(id, id))
        if found is None:
            raise PicdexError(f"The view {self.name!r} has no class {id[:80]!r}: `picdex view show` lists the ids.")
        return found

    def children(self, id: str | None = None, hidden: bool = False) -> list[Class]:
        """The classes under one class, or at the top. Hidden ones are left out unless asked for."""
        found = (self.classes[child] for child in self.child_ids(id))
        return [child for child in found if hidden or not child.hidden]

    def child_ids(self, id: str | None) -> list[str]:
        return self.top if id is None else self.get(id).children

    def path(self, id: str) -> list[Class]:
        """From the top level down to the class itself."""
        path = [self.get(id)]
        while (parent := path[-1].parent) is not None:
            path.append(self.classes[parent])
        return path[::-1]

    def walk(self, id: str | None = None, hidden: bool = False) -> Iterator[Class]:
        """Everything below a class, each parent before its children."""
        for child in self.children(id, hidden):
            yield child
            yield from self.walk(child.id, hidden)

    def is_shown(self, id: str) -> bool:
        """False for an unknown id, a hidden class and all below one."""
        return self.merged.get(id, id) in self.classes and not any(step.hidden for step in self.path(id))

    def set_terms(self, held: Iterable[tuple[str, str]]) -> None:
        """From each term's class id, and the term."""
        for found in self.classes.values():
            found.terms = []
        for id, term in held:
            self.classes[id].terms.append(term)

    def attach(self, new: Class, parent: str | None) -> None:
        new.parent = parent
        self.classes[new.id] = new
        self.child_ids(parent).append(new.id)

    def detach(self, old: Class) -> None:
        """Takes a class out of its parent's children. It stays in `classes`."""
        self.child_ids(old.parent).remove(old.id)


def class_id(seed: str, taken: Container[str] = ()) -> str:
    """Eight lower-case letters and digits: the same for the same seed, unless that one is taken."""
    digest = seed.encode()
    while True:
        digest = hashlib.blake2b(digest, digest_size=5).digest()
        id = base64.b32encode(digest).decode().lower()
        if id not in taken:
            return id


def check_view_name(name: str) -> None:
    """Any visible text will do, but for what an address could not hold or would take for a link."""
    # Persian, the Indic scripts and emoji need the two joiners.
    is_visible = re.sub("[\u200c\u200d]", "", name).isprintable() and name[:1].strip(" \u200c\u200d")
    if not is_visible or len(name) > MAX_VIEW_NAME or is_link(name) or re.search(r"[/\\|]|^\.+$", name):
        raise PicdexError(
            f"{name[:40]!r} cannot name a view: use up to {MAX_VIEW_NAME} visible characters, "
            "with no slash or bar, and no ~ or space at the start."
        )


class Reason(Struct, frozen=True, array_like=True, gc=False):
    """The name or term by which an image entered a class."""

    term: str
    literally: bool  # its text has it; or else surely implies it


class Filing(Struct, array_like=True, gc=False):
    """Class ids and the suggested terms, each with its score, best first. No class means unfiled."""

    classes: list[tuple[str, float]]
    suggested: list[tuple[str, float]]
    reasons: dict[str, Reason] = {}  # by class id; a class without one took the image by likeness


class RankedTerm(Struct, frozen=True):
    """One line of the ranking that joins an image's own keywords with the terms of its classes."""

    term: str
    score: float
    source: Literal["text", "class"]
