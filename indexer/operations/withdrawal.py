"""Takes images out of a collection: once, or for good."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct, structs

from annotator.errors import PicdexError
from indexer.operations.update import Update
from indexer.pipeline.documents import Blocklist, identifiers
from indexer.pipeline.merging import DOCUMENTS
from indexer.runtime.run import Task
from indexer.sources.base.addresses import file_url, normal_url
from search_api.schema.document import Document
from search_api.schema.entries import site_label
from search_api.schema.sites import site_name
from search_api.stores.match import AnyOf, Label


def delete(update: Update, ids: Sequence[str]) -> list[str]:
    """Removes these images and their thumbnails. Returns the ids that were there."""
    thumbnails = {image_id: document.source.thumbnail for image_id, document in update.live.by_id(ids)}
    _remove(update, thumbnails)
    manifest = update.manifest
    update.publish(structs.replace(manifest, changed_since_fit=manifest.changed_since_fit + len(thumbnails)))
    return list(thumbnails)


class Blocked(Struct):
    withdrawn: int
    unmatched: list[str]  # on the list now, though no stored image has that name or site


def block(update: Update, images: Sequence[str], sites: Sequence[str]) -> Blocked:
    """Withdraws images (by id, address or path) and sites, now and in later runs. Returns what matched."""
    manifest, hosts = update.manifest, [_host(site) for site in sites]
    reader = update.live.reader()
    known_as = {name: _spellings(name) for name in images}
    name_of = {spelling: name for name, spellings in known_as.items() for spelling in spellings}
    matched = set()
    # An address is not indexed for records that bring their own id, so only sites can be looked up.
    for document in reader.scan() if images else ():
        for spelling in name_of.keys() & identifiers(document):
            known_as[name_of[spelling]] |= identifiers(document)
            matched.add(name_of[spelling])
    unmatched = [name for name in images if name not in matched]
    unmatched += [host for host in hosts if not reader.count(Label(site_label(host)))[0]]

    blocklist = Blocklist(known_as.values(), hosts)
    withdrawn: dict[str, str] = {}
    trimmed: list[Document] = []
    for document in reader.scan(match=None if matched else AnyOf(tuple(Label(site_label(host)) for host in hosts))):
        allowed = blocklist.allowed_part(document)
        if allowed is None:
            withdrawn[document.id] = document.source.thumbnail
        elif allowed is not document:
            trimmed.append(allowed)
    # The list is published last, so that a block that was cut short never looks complete.
    _remove(update, withdrawn)
    earlier = manifest.blocked_images
    manifest = structs.replace(
        manifest,
        blocked_images=earlier | {name: sorted({*ways, *earlier.get(name, ())}) for name, ways in known_as.items()},
        blocked_sites=tuple(sorted({*manifest.blocked_sites, *hosts})),
    )
    started = update.start("block", images, sites)
    started.amend(started.run.stage("trimming", partial(_spill, trimmed), [None], here=True)[DOCUMENTS], manifest)
    return Blocked(len(withdrawn), unmatched)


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


def _remove(update: Update, thumbnails_by_id: dict[str, str]) -> None:
    if thumbnails_by_id:
        with update.store.writer(update.manifest.generation) as writer:
            writer.delete(list(thumbnails_by_id))
            writer.commit()
        update.store.delete_blobs(filter(None, thumbnails_by_id.values()))


def _spill(documents: Sequence[Document], task: Task, _: None) -> None:
    for document in documents:
        task.spill(DOCUMENTS, document.id, document)
