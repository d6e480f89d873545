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
    """The refitted models, in which the ids that corrections name still lead to their classes."""
    views = dict(models.views)
    for name, (tree, filer) in models.views.items():
        old_tree = previous.views.get(name, (b"", b""))[0] if previous else b""
        into, out_of = (corrected_classes(labels, name, into) for into in (True, False))
        if old_tree and (into or out_of):
            view, old = View.from_bytes(tree), View.from_bytes(old_tree)
            for id in (id for id in (*into, *out_of) if old.merged.get(id, id) in old.classes):
                heir = _restored(view, old, id) if id in into else _heir(view, old, id)
                if heir and heir != id:
                    view.merged[id] = heir
            views[name] = view.to_bytes(), filer
    return structs.replace(models, views=views)


def _heir(view: View, old: View, id: str) -> str:
    """The id in `view` of a class of the `old` one: its own, or that of the one new class of its name. Else empty."""
    found = old.get(id)
    if found.id in view.classes:
        return found.id
    new = [
        each.id for each in view.classes.values() if fold(each.name) == fold(found.name) and each.id not in old.classes
    ]
    return new[0] if len(new) == 1 else ""


def _restored(view: View, old: View, id: str) -> str:
    """The same, but a class without an heir is put back, since a person has put an image into it."""
    if heir := _heir(view, old, id):
        return heir
    found = old.get(id)
    parent = found.parent and _restored(view, old, found.parent)
    for sibling in view.children(parent, hidden=True):
        if fold(sibling.name) == fold(found.name):
            return sibling.id
    view.merged.pop(found.id, None)  # a refit sends a parent's links on to its only child
    # As edited, it stays from now on and its id goes to no other. It has no topic, so picdex files nothing in it.
    view.attach(Class(found.id, found.name, hidden=found.hidden, edited=True), parent)
    return found.id
