"""Takes images out of a collection: once, or for good."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import Struct, structs

from annotator.errors import PicdexError
from indexer.operations.update import Update
from indexer.pipeline.documents import Blocklist, identifiers
from indexer.pipeline.embeddings import embedding_name, without_rows
from indexer.pipeline.merging import DOCUMENTS, picture_of
from indexer.runtime.run import Task
from indexer.sources.base.addresses import file_url, normal_url
from search_api.schema.document import Document, Source
from search_api.schema.entries import site_label
from search_api.schema.manifest import Manifest
from search_api.schema.migration import upgraded
from search_api.schema.sites import site_name
from search_api.search.presenting import label_of
from search_api.search.public_ids import by_public_id
from search_api.stores.match import AnyOf, Label

MOST_UNASKED = 10  # a block may take this many images without asking, even if they are most of the collection
MOST_LISTED = 10


def delete(update: Update, ids: Sequence[str]) -> list[str]:
    """Removes these images and their thumbnails. Returns the ids that were there."""
    found, reader = dict(update.live.by_id(ids)), update.live.reader()
    found |= {name: document for name in ids if name not in found and (document := by_public_id(reader, name))}
    _remove(update, {document.id: picture_of(document.source) for document in found.values()})
    return list(found)


class Blocked(Struct):
    withdrawn: int
    unmatched: list[str]  # on the list now, though no stored image has that name or site


class Reach(Struct, frozen=True):
    """What a block would take beyond what its caller is likely to expect."""

    reason: str
    images: dict[str, str]  # each one's label, by id


Confirm = Callable[[Reach], bool]


def block(
    update: Update, images: Sequence[str], sites: Sequence[str], confirm: Confirm | None = None, only_ids: bool = False
) -> Blocked:
    """Withdraws images (by id, address or path) and sites, now and in later runs. Returns what matched.

    If that takes images that were not named, or most of the collection, it is refused unless `confirm` agrees.
    With `only_ids` the images are ids, and others with the same picture stay.
    """
    manifest, hosts = update.manifest, [_host(site) for site in sites]
    reader = update.live.reader()
    known_as = {name: {name} if only_ids else _spellings(name) for name in images}
    name_of = {spelling: name for name, spellings in known_as.items() for spelling in spellings}
    matched, named = set(), set()
    # An address is not indexed for records that bring their own id, so only sites can be looked up.
    for document in reader.scan() if images else ():
        for spelling in name_of.keys() & identifiers(document):
            known_as[name_of[spelling]] |= set() if only_ids else identifiers(document)
            matched.add(name_of[spelling])
            named.add(document.id)
    unmatched = [name for name in images if name not in matched and name not in manifest.blocked_images]
    unmatched += [host for host in hosts if not reader.count(Label(site_label(host)))[0]]
    # With what an earlier block knew, this one finishes it if it was cut short.
    ways = {name: sorted({*found, *manifest.blocked_images.get(name, ())}) for name, found in known_as.items()}

    blocklist, by_site = Blocklist(ways.values(), hosts), Blocklist((), hosts)
    withdrawn: dict[str, Source] = {}
    labels: dict[str, str] = {}
    others: dict[str, str] = {}
    trimmed: list[Document] = []
    for document in reader.scan(match=None if images else AnyOf(tuple(Label(site_label(host)) for host in hosts))):
        allowed = blocklist.allowed_part(document)
        if allowed is None:
            withdrawn[document.id], labels[document.id] = picture_of(document.source), label_of(document)
            if document.id not in named and by_site.allowed_part(document):
                others[document.id] = labels[document.id]
        elif allowed is not document:
            trimmed.append(allowed)
    if len(withdrawn) > max(MOST_UNASKED, (total := update.live.count()) / 2):
        _ask(confirm, Reach(f"this block takes {len(withdrawn):,} of the collection's {total:,} images", labels))
    elif others:
        _ask(confirm, Reach(f"this block also takes {len(others):,} more with the same picture", others))

    # The list comes first: whatever cuts the rest short, no later run brings the images back.
    manifest = structs.replace(
        upgraded(manifest),
        blocked_images=manifest.blocked_images | ways,
        blocked_sites=tuple(sorted({*manifest.blocked_sites, *hosts})),
    )
    update.publish(manifest)
    manifest = _remove(replace(update, before=manifest), withdrawn)
    started = replace(update, before=manifest).start("block", images, sites)
    started.amend(started.run.stage("trimming", partial(_spill, trimmed), [None], here=True)[DOCUMENTS], manifest)
    return Blocked(len(withdrawn), unmatched)


def _ask(confirm: Confirm | None, reach: Reach) -> None:
    if not (confirm and confirm(reach)):
        ids = ", ".join(sorted(reach.images)[:MOST_LISTED]) + (", ..." if len(reach.images) > MOST_LISTED else "")
        raise PicdexError(
            f"nothing was blocked: {reach.reason} ({ids}). Add --yes to block them all, or name ids with --only-ids"
        )


def unblock(update: Update, images: Sequence[str], sites: Sequence[str]) -> None:
    manifest, hosts = update.manifest, [_host(site) for site in sites]
    unlisted = [name for name in images if name not in manifest.blocked_images]
    if unlisted := unlisted + [host for host in hosts if host not in manifest.blocked_sites]:
        raise PicdexError(f"{', '.join(unlisted)} is not blocked: `picdex status` lists what is")
    update.publish(
        structs.replace(
            manifest,
            blocked_images={name: ways for name, ways in manifest.blocked_images.items() if name not in images},
            blocked_sites=tuple(host for host in manifest.blocked_sites if host not in hosts),
        )
    )


def _host(site: str) -> str:
    host = site_name(site).removeprefix("www.")
    if not host:
        raise PicdexError(f"{site!r} is not a site: give a host name, such as photos.example")
    return host


def _spellings(name: str) -> set[str]:
    return {name, normal_url(name), file_url(name) if Path(name).suffix else ""} - {""}


def _remove(update: Update, pictures_by_id: dict[str, Source]) -> Manifest:
    """Removes images, and returns the manifest that it published."""
    before, store = update.manifest, update.store
    manifest = structs.replace(before, changed_since_fit=before.changed_since_fit + len(pictures_by_id))
    pictures = [each for each in pictures_by_id.values() if each.thumbnail]
    try:
        if pictures_by_id:
            # Only its document names a thumbnail, so that must go last.
            store.delete_blobs(each.thumbnail for each in pictures)
            if revision := manifest.settings.pixel_revision:
                store.delete_blobs({embedding_name(each, revision) for each in pictures})
            with store.writer(manifest.generation) as writer:
                writer.delete(list(pictures_by_id))
                writer.commit()
        manifest = without_rows(store, manifest, pictures_by_id.values())
    finally:
        update.publish(manifest)  # also after Ctrl-C: servers keep their pages until the revision changes
    return manifest


def _spill(documents: Sequence[Document], task: Task, _: None) -> None:
    for document in documents:
        task.spill(DOCUMENTS, document.id, document)
