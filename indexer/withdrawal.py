"""Takes images out of a collection: once, or for good."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from msgspec import structs

from annotator.errors import PicdexError
from indexer.pipeline.blocking import Blocklist, identifiers
from indexer.pipeline.merging import DOCUMENTS
from indexer.pipeline.task import Task
from indexer.sources.addresses import normal_url
from indexer.update import Update
from search_api.document import Document
from search_api.entries import site_label
from search_api.sites import site_name
from search_api.stores.match import AnyOf, Label

IDS_A_REQUEST = 1000


def delete(update: Update, ids: Sequence[str]) -> list[str]:
    """Returns the ids that were there."""
    reader, remaining = update.store.reader(update.manifest.generation), iter(ids)
    thumbnails: dict[str, str] = {}
    while batch := list(islice(remaining, IDS_A_REQUEST)):
        thumbnails |= {image_id: document.thumbnail for image_id, document in reader.get(batch).items()}
    _remove(update, thumbnails)
    manifest = update.manifest
    update.publish(structs.replace(manifest, changed_since_fit=manifest.changed_since_fit + len(thumbnails)))
    return list(thumbnails)


def block(update: Update, images: Sequence[str], sites: Sequence[str]) -> int:
    """Images are named by id or address. Returns how many stored images were withdrawn."""
    hosts = [_host(site) for site in sites]
    known_as = {name: _spellings(name) for name in images}
    name_of = {spelling: name for name, spellings in known_as.items() for spelling in spellings}
    asked = Blocklist(known_as.values(), hosts)
    # An address is not indexed for records that bring their own id, so only sites can be looked up.
    candidates = None if images else AnyOf(tuple(Label(site_label(host)) for host in hosts))
    withdrawn: dict[str, str] = {}
    trimmed: list[Document] = []
    for document in update.store.reader(update.manifest.generation).scan(match=candidates):
        allowed = asked.allowed_part(document)
        if allowed is None:
            withdrawn[document.id] = document.thumbnail
            for spelling in name_of.keys() & identifiers(document):
                known_as[name_of[spelling]] |= identifiers(document)
        elif allowed is not document:
            trimmed.append(allowed)
    earlier = update.manifest.blocked_images
    manifest = structs.replace(
        update.manifest,
        blocked_images=earlier | {name: sorted({*ways, *earlier.get(name, ())}) for name, ways in known_as.items()},
        blocked_sites=tuple(sorted({*update.manifest.blocked_sites, *hosts})),
    )
    # The list goes first: if the run dies after this, no later run brings the images back.
    update.publish(manifest)
    _remove(update, withdrawn)
    update.start("block", images, sites)
    update.amend(update.run.stage("trimming", partial(_spill, trimmed), [None], here=True)[DOCUMENTS], manifest)
    return len(withdrawn)


def unblock(update: Update, images: Sequence[str], sites: Sequence[str]) -> None:
    manifest, names, hosts = update.manifest, set(images), {_host(site) for site in sites}
    update.publish(
        structs.replace(
            manifest,
            blocked_images={name: ways for name, ways in manifest.blocked_images.items() if names.isdisjoint(ways)},
            blocked_sites=tuple(host for host in manifest.blocked_sites if host not in hosts),
        )
    )


def _host(site: str) -> str:
    host = site_name(site).removeprefix("www.")
    if not host:
        raise PicdexError(f"{site!r} is not a site: give a host name, such as photos.example")
    return host


def _spellings(name: str) -> set[str]:
    return {name, normal_url(name)} - {""}


def _remove(update: Update, thumbnails_by_id: dict[str, str]) -> None:
    if thumbnails_by_id:
        with update.store.writer(update.manifest.generation) as writer:
            writer.delete(list(thumbnails_by_id))
            writer.commit()
        update.store.delete_blobs(filter(None, thumbnails_by_id.values()))


def _spill(documents: Sequence[Document], task: Task, _: None) -> None:
    for document in documents:
        task.spill(DOCUMENTS, document.id, document)
