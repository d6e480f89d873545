"""The corrections that people have made, for the owner."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from search_api.query import NotFound
from search_api.schema.corrections import CORRECTED
from search_api.schema.document import Corrections, Document
from search_api.schema.ids import public_id
from search_api.search.presenting import label_of, tags_of
from search_api.search.snapshot import Snapshot
from search_api.stores.match import Label


class CorrectedClass(Struct):
    view: str
    id: str
    path: list[str]  # empty if the class or its view is gone, and the correction with no effect


class CorrectedImage(Struct):
    """All that people have decided of one image. `at` is the time of the last change."""

    id: str
    label: str
    at: str
    added: list[str]
    removed: list[str]
    filed_in: list[CorrectedClass]
    not_in: list[CorrectedClass]


def corrected_images(snapshot: Snapshot) -> list[CorrectedImage]:
    """The latest first."""
    found = [corrections_of(snapshot, document) for document in snapshot.reader.scan(match=Label(CORRECTED))]
    return sorted(found, key=lambda image: (image.at, image.id), reverse=True)


def corrections_of(snapshot: Snapshot, document: Document) -> CorrectedImage:
    made = document.corrections or Corrections()
    into, out_of = (list(_classes(snapshot, by_view)) for by_view in (made.filed_in, made.filed_out))
    label = label_of(document)
    return CorrectedImage(
        public_id(document.id), label, made.at, made.added_keywords, made.removed_keywords, into, out_of
    )


def standing_tags(snapshot: Snapshot, document: Document) -> list[str]:
    if not document.corrections:
        return tags_of(document)
    key_of = snapshot.lexicon.key_of
    removed = set(map(key_of, document.corrections.removed_keywords))
    return [tag for tag in tags_of(document) if key_of(tag) not in removed]


def _classes(snapshot: Snapshot, by_view: dict[str, list[str]]) -> Iterator[CorrectedClass]:
    for name, ids in by_view.items():
        paths = {}
        with suppress(NotFound):
            view = snapshot.view(name)
            paths = {id: [step.name for step in view.path(id)] for id in ids if view.merged.get(id, id) in view.classes}
        yield from (CorrectedClass(name, id, paths.get(id, [])) for id in ids)
