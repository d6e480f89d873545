"""Verifies a store, and finds out what is left of a damaged one."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import TypeVar

from more_itertools import chunked
from msgspec import DecodeError, Struct, structs

from indexer.operations.update import MANIFEST_COPY_PREFIX
from indexer.options import Choices
from indexer.pipeline import merging, packed
from search_api.collection import Collection
from search_api.schema.document import Document
from search_api.schema.manifest import Manifest, StoredView
from search_api.stores.base import MODEL_PREFIX, Remains, Store, StoreDamaged, damaged_error, manifest_in
from search_api.stores.catalogue import VIEW_PREFIX, Catalogue, Listing, whole_views
from taxonomy.view import DEFAULT_VIEW, View

NAMED_AT_MOST = 10

T = TypeVar("T")


class Findings(Struct, kw_only=True):
    faults: list[str] = []  # what is wrong; nothing in a whole store
    lost: list[str] = []  # what a rebuild cannot bring back, in words
    images: int = 0  # that can be read
    thumbnails: int = 0
    lost_images: int = 0  # as far as their number is known
    lost_thumbnails: list[str] = []  # the images' ids
    lost_views: list[str] = []

    @property
    def cure(self) -> str:
        if self.images:
            return f"`picdex rebuild` saves the {self.images:,} images that are left"
        return "run `picdex rebuild`, then `picdex index --replace` with all sources, which keeps the rest"


def check(store: Store) -> Findings:
    """Reads all of a store, without its lock. Raises NoCollection if there is none."""
    while True:
        before = _published(store)
        with store.remains() as remains:
            findings = examine(store, remains)[1]
        if not findings.faults or _published(store) == before:  # else a run has changed it meanwhile
            return findings


def refuse_if_damaged(store: Store, manifest: Manifest) -> None:
    """Before a change, which would go on without the lost parts. A store with no images left can only be refilled."""
    missing = packed.blob_names(manifest) - set(store.blob_names(MODEL_PREFIX))
    if missing and manifest.generation in store.generations():
        raise damaged_error(str(store), "part of its model is missing")


def examine(store: Store, remains: Remains) -> tuple[Manifest, Findings]:
    """The manifest, or the nearest to it that can be had, and what is wrong."""
    findings = Findings()
    manifest = _published(store) or _recovered(store, remains, findings)
    findings.faults += remains.faults(manifest.generation)
    _examine_models(remains, manifest, findings)
    surviving_views(store, remains, findings)
    if findings.lost_views:
        findings.lost.append(f"the views {_some(findings.lost_views)}")
    for batch in surviving(store, remains, manifest.generation, findings):
        findings.images += len(batch)
        findings.thumbnails += sum(bool(document.source.thumbnail) for document in batch)
    if not findings.images and findings.faults:
        findings.lost.append("all images")
    elif findings.lost_images:
        findings.lost.append(f"{findings.lost_images:,} of {findings.images + findings.lost_images:,} images")
    if ids := findings.lost_thumbnails:
        findings.faults.append("thumbnails are missing or damaged")
        findings.lost.append(f"the thumbnails of {len(ids):,} images ({_some(ids)})")
    return manifest, findings


def surviving(store: Store, remains: Remains, generation: str, findings: Findings) -> Iterator[list[Document]]:
    """Batches of the documents that can be read, without any thumbnail that cannot. Notes losses in `findings`."""
    # A server has checksums of its own, so its thumbnails need not be fetched.
    listed = set(remains.blob_names(merging.THUMBNAIL_PREFIX)) if store.is_server else None
    for batch in chunked(remains.documents(generation), merging.DOCUMENTS_A_BATCH):
        documents = [document for document in batch if document]
        findings.lost_images += len(batch) - len(documents)
        owners = {document.source.thumbnail: document for document in documents if document.source.thumbnail}
        if listed is None:
            found = remains.get_blobs(owners).items()
            whole = {name for name, data in found if name == merging.thumbnail_name(owners[name].id, data)}
        else:
            whole = listed
        for name, document in owners.items():
            if name not in whole:
                findings.lost_thumbnails.append(document.id)
                document.source.thumbnail = ""  # so that its source, indexed again, counts as a change
        yield documents


def surviving_views(store: Store, remains: Remains, findings: Findings) -> dict[str, View]:
    """The saved queries that can be read, by name. Notes losses in `findings`."""
    listing = Listing("", {})
    with suppress(StoreDamaged):
        listing = Catalogue(store).listing()
    if not listing.version:  # there never was one, or it is lost
        found = whole_views(remains, list(remains.blob_names(VIEW_PREFIX)))
        if found or store.catalogue_version():
            findings.faults.append("its list of personal views is missing or damaged")
        return {view.name: view for _, view in sorted(found.items())}  # the newest of each name
    found = whole_views(remains, [each.blob for each in listing.views.values()])
    if missing := [name for name, each in listing.views.items() if each.blob not in found]:
        if store.catalogue_version() != listing.version:  # views change without the lock
            with store.remains() as fresh:
                return surviving_views(store, fresh, findings)
        findings.faults += [f"the view {name!r} is missing or damaged" for name in missing]
        findings.lost_views += missing
    return {view.name: view for view in found.values()}


def _published(store: Store) -> Manifest | None:
    """None if it is lost."""
    with suppress(StoreDamaged):
        return Collection(store).manifest()
    return None


def _recovered(store: Store, remains: Remains, findings: Findings) -> Manifest:
    findings.faults.append("its manifest is missing or damaged")
    copies = remains.get_blobs(list(remains.blob_names(MANIFEST_COPY_PREFIX)))
    for name in sorted(copies, reverse=True):
        with suppress(StoreDamaged):
            manifest = manifest_in(copies[name], str(store))
            if manifest.generation in store.generations():
                return manifest
    manifest = _from_the_blobs(remains)
    findings.lost.append("the list of blocked images and sites, and the remembered options such as --public")
    if not manifest.model:
        findings.lost.append("the word lists, the choice of method and encoder, and all views with their edits")
    return manifest


def _from_the_blobs(remains: Remains) -> Manifest:
    """Tells the parts apart by what they decode as. A filer belongs to the tree that has all its classes."""
    from taxonomy.classify.filer import Filer

    blobs = packed.whole_blobs(remains, list(remains.blob_names(MODEL_PREFIX)))
    filers = _decoded(blobs, Filer.from_bytes)
    views = {}
    for tree, view in _decoded(blobs, View.from_bytes).items():
        classes = {*view.classes, *view.merged}
        fitting = [name for name, filer in filers.items() if filer.owners and classes >= set(filer.owners) - {""}]
        views[view.name] = StoredView(tree, max(fitting, key=lambda name: len(set(filers[name].owners)), default=""))
    blank = Choices().applied_to(None)
    model, settings = next(iter(_decoded(blobs, packed.settings_of).items()), ("", blank.settings))
    now = datetime.now(UTC).isoformat(timespec="seconds")
    generation = remains.likeliest_generation()
    return structs.replace(blank, generation=generation, settings=settings, model=model, views=views, fitted_at=now)


def _decoded(blobs: dict[str, bytes], decode: Callable[[bytes], T]) -> dict[str, T]:
    found = {}
    for name, data in blobs.items():
        with suppress(DecodeError):
            found[name] = decode(data)
    return found


def _examine_models(remains: Remains, manifest: Manifest, findings: Findings) -> None:
    models = packed.salvage(remains, manifest)
    if not (models.words and models.lexicon) and not findings.faults:
        findings.faults.append("its word model is missing or damaged")
    if not all(packed.whole_blobs(remains, [name]) for name in manifest.embedding_tables):
        findings.faults.append("a table of its pictures' embeddings is missing or damaged")
    for name, (tree, filer) in models.views.items():
        if tree and filer:
            continue
        findings.faults.append(f"the view {name!r} is missing or damaged")
        if tree or name == DEFAULT_VIEW:
            findings.lost.append(f"the class ids, names and hidden classes of the view {name!r}, which is built anew")
        else:
            findings.lost_views.append(name)


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:NAMED_AT_MOST])) + (" and others" if len(names) > NAMED_AT_MOST else "")
