"""The views that are saved queries. They are in no document and not in the manifest, and change without the lock.

Each is a blob, and one small record lists them. A change writes a new blob, and then swaps the record if nobody else
has since it was read. Where the manifest has a view of the same name, that one counts.
"""

import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property

from msgspec import DecodeError, Struct, json, structs
from xxhash import xxh3_64_hexdigest

from search_api.schema.migration import access_of, decode_view
from search_api.stores.base import GenerationGone, Remains, Store, StoreDamaged, damaged_error
from taxonomy.access import Access
from taxonomy.view import View

VIEW_PREFIX = "view-"
_STRAY_AFTER_NS = 3600 * 10**9  # no change takes so long between writing its blob and listing it


class ViewReplaced(GenerationGone):
    """A view was changed or deleted while it was being read. Asking again is the cure."""


class Listed(Struct, frozen=True, array_like=True, gc=False):
    blob: str
    access: Access


class Listing(Struct, dict=True):
    version: str
    views: dict[str, Listed]

    @cached_property
    def public(self) -> list[str]:
        return [name for name, each in self.views.items() if not each.access.private]

    @cached_property
    def names_by_link(self) -> dict[str, str]:
        return {each.access.link: name for name, each in self.views.items()}

    def revision_of(self, name: str) -> str:
        """Empty if there is no such view."""
        return self.views[name].blob if name in self.views else ""


class Catalogue:
    """Safe to share between threads."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known = Listing("", {})

    def listing(self) -> Listing:
        """As it is now. The record is read again only if its version has changed."""
        known = self._known
        if not known.version or known.version != self._store.catalogue_version():
            version, data = self._store.catalogue()
            try:
                known = self._known = Listing(version, json.decode(data, type=dict[str, Listed]) if version else {})
            except (DecodeError, UnicodeDecodeError) as error:
                raise damaged_error(str(self._store), "its list of personal views cannot be read") from error
        return known

    def read(self, revision: str) -> View:
        """The view in the blob of this name. Raises ViewReplaced or StoreDamaged."""
        if found := whole_views(self._store, [revision]):
            return found[revision]
        if any(each.blob == revision for each in self.listing().views.values()):
            raise damaged_error(str(self._store), f"it lacks its part {revision}")
        raise ViewReplaced("The view has just been changed: try again.")

    def change(self, views: Mapping[str, View | None], expected: Mapping[str, str] | None = None) -> bool:
        """Saves the views, and removes those given as None: all, or none if an `expected` revision is not the one."""
        encoded = {name: structs.replace(view, revision="").to_bytes() for name, view in views.items() if view}
        new = {name: Listed(_blob_name(encoded[name]), access_of(view)) for name, view in views.items() if view}
        self._store.put_blobs({each.blob: encoded[name] for name, each in new.items()})
        replaced: set[str] = set()
        while True:
            now = self.listing()
            if all(now.views.get(name) == new.get(name) for name in views):  # also after a swap whose answer was lost
                break
            if any(now.revision_of(name) != revision for name, revision in (expected or {}).items()):
                self._store.delete_blobs([each.blob for each in new.values()])
                return False
            replaced = {now.revision_of(name) for name in views} - {""}
            after = {name: each for name, each in (now.views | new).items() if name in new or name not in views}
            if self._store.swap_catalogue(json.encode(after), now.version):
                break
        if replaced:
            self._store.delete_blobs(replaced)
        return True

    def mend(self, surviving: Mapping[str, View], lost: Collection[str]) -> None:
        """Lists the views that survive, if the record is lost or cannot be read; or else takes the lost ones off it."""
        with suppress(StoreDamaged):
            if self.listing().version:
                self.change(dict.fromkeys(lost))
                return
        listed = {name: Listed(view.revision, access_of(view)) for name, view in surviving.items()}
        self._store.swap_catalogue(json.encode(listed), self._store.catalogue_version())

    def remove_strays(self) -> None:
        """Deletes the blobs that a killed change left behind."""
        listed, old = {each.blob for each in self.listing().views.values()}, _stamp(time.time_ns() - _STRAY_AFTER_NS)
        if strays := [name for name in self._store.blob_names(VIEW_PREFIX) if name not in listed and name < old]:
            self._store.delete_blobs(strays)


def whole_views(store: Store | Remains, revisions: Collection[str]) -> dict[str, View]:
    """The views among these that are there, and that still have the hash in their names."""
    found = store.get_blobs(revisions).items()
    whole = ((name, data) for name, data in found if name.endswith(xxh3_64_hexdigest(data)))
    return {name: structs.replace(decode_view(data), revision=name) for name, data in whole}


def _blob_name(data: bytes) -> str:
    """Never the same twice, so that deleting an old blob cannot take a new one with the same bytes."""
    return f"{_stamp(time.time_ns())}-{xxh3_64_hexdigest(data)}"


def _stamp(nanoseconds: int) -> str:
    return f"{VIEW_PREFIX}{nanoseconds:020}"
