"""Keeps corrections in force where a run makes the images or the classes anew."""

from collections.abc import Sequence

from msgspec import Struct, structs
from xxhash import xxh3_64_intdigest

from indexer.pipeline.packed import Packed
from search_api.schema.corrections import CORRECTED, corrected_classes
from search_api.schema.document import Corrections, Document, Source
from search_api.stores.base import Reader
from search_api.stores.match import Label
from taxonomy.recipe import fold
from taxonomy.view import Class, View


class Earlier(Struct, frozen=True, gc=False):
    corrections: Corrections
    marks: frozenset[int]  # hashes of its picture's names and of its texts


class Carried(Struct, frozen=True):
    """The corrections of a collection that is being replaced."""

    by_id: dict[str, Earlier] = {}
    by_alias: dict[str, Earlier] = {}  # an image without an id of its own may get another in a new collection

    @staticmethod
    def read(reader: Reader) -> "Carried":
        carried = Carried()
        for document in reader.scan(match=Label(CORRECTED)):
            if document.corrections:
                earlier = carried.by_id[document.id] = Earlier(document.corrections, _marks(document.source))
                carried.by_alias.update(dict.fromkeys(document.source.aliases, earlier))
        return carried

    def to(self, document: Document) -> Corrections | None:
        """The image's own. An id that now stands for another picture with other texts brings none."""
        source = document.source
        for earlier in (self.by_id.get(document.id), *map(self.by_alias.get, source.aliases)):
            if earlier and not (earlier.marks and earlier.marks.isdisjoint(_marks(source))):
                return earlier.corrections
        return None


def _marks(source: Source) -> frozenset[int]:
    said = (text for each in source.texts for text in (each.title, each.alt, each.caption, each.text, *each.tags))
    names = (source.image_url, source.digest, *source.aliases)
    return frozenset(xxh3_64_intdigest(text.encode()) for text in (*names, *said) if text)


def with_chosen_classes(models: Packed, previous: Packed | None, labels: Sequence[str]) -> Packed:
    """The refitted models, with any class back that the refit gave up though a person had put an image into it."""
    views = dict(models.views)
    for name, (tree, filer) in models.views.items():
        old_tree = previous.views.get(name, (b"", b""))[0] if previous else b""
        if old_tree and (ids := corrected_classes(labels, name, into=True)):
            view, old = View.from_bytes(tree), View.from_bytes(old_tree)
            for id in ids:
                if old.merged.get(id, id) in old.classes and (found := _restored(view, old, id)) != id:
                    view.merged[id] = found
            views[name] = view.to_bytes(), filer
    return structs.replace(models, views=views)


def _restored(view: View, old: View, id: str) -> str:
    """The id in `view` of a class of the `old` one: its own, or a namesake's in its place. Else it is put back."""
    found = old.get(id)
    if found.id in view.classes:
        return found.id
    parent = found.parent and _restored(view, old, found.parent)
    for sibling in view.children(parent, hidden=True):
        if fold(sibling.name) == fold(found.name):
            return sibling.id
    view.merged.pop(found.id, None)  # a refit sends a parent's links on to its only child
    # As edited, it stays from now on and its id goes to no other. It has no topic, so picdex files nothing in it.
    view.attach(Class(found.id, found.name, hidden=found.hidden, edited=True), parent)
    return found.id
