"""HTML files, with the pictures that were saved beside them."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from annotator.errors import PicdexError
from indexer.record import Item, LeftOut, Place, Record, Reject
from indexer.sources.base.addresses import absolute_url, file_url, local_path
from indexer.sources.pages.images import is_speck
from indexer.sources.pages.outline import Outline
from indexer.sources.pages.reader import FURNITURE, read_page
from indexer.sources.pictures.decoding import local_picture


def read_html(data: bytes, file: str, url: str, root: str) -> Iterator[Item]:
    """The records of the saved page at `url`, with their pictures. No file outside the folder `root` is read."""
    place = Place(file)
    try:
        items = read_page(data, url, place, _lost_content_type(data), locate=_SavedSite(url, root).locate)
    except PicdexError as error:
        yield Reject(place, str(error))
        return
    for item in items:
        if isinstance(item, Record):
            yield from _with_picture(item, root)
        else:
            yield item


class _SavedSite:
    """A saved page's addresses were written for a server: `/img/a.jpg` is not at the top of the disk."""

    def __init__(self, page_url: str, root: str) -> None:
        self._root = Path(root).absolute() if root else None
        page = local_path(page_url)
        self._tops = [folder for folder in (page.parents if page else ()) if self._is_inside(folder)]
        self._original: str | None = None

    def locate(self, reference: str, base: str, outline: Outline) -> str:
        reference = reference.strip()
        if reference.startswith("//") and not base.startswith("http"):
            return absolute_url(f"https:{reference}", base)
        url = absolute_url(reference, base)
        if not url.startswith("file:") or reference.startswith("file:"):
            return url
        candidates = [url]
        if reference.startswith("/") and self._tops:
            candidates = [file_url(top).rstrip("/") + url.removeprefix("file://") for top in self._tops]
        if saved := next(filter(self._is_saved, candidates), ""):
            return saved
        original = self._original_address(outline)
        return absolute_url(reference, original) if original else candidates[-1]

    def _original_address(self, outline: Outline) -> str:
        if self._original is None:
            link = outline.tree.css_first("link[rel=canonical]")
            address = (link and link.attrs.get("href")) or outline.metadata.named.get("og:url", "")
            self._original = address if address.startswith(("http://", "https://")) else ""
        return self._original

    def _is_saved(self, url: str) -> bool:
        path = local_path(url)
        return path is not None and self._is_inside(path) and os.path.isfile(path)  # noqa: PTH113  (it never raises)

    def _is_inside(self, path: Path) -> bool:
        return self._root is not None and path.is_relative_to(os.path.normpath(self._root))


def _lost_content_type(data: bytes) -> str:
    """Saving loses the header that overruled a stale `<meta>`; and no other encoding is valid UTF-8 by chance."""
    try:
        return "text/html; charset=utf-8" if len(data.decode()) < len(data) else ""
    except UnicodeDecodeError:
        return ""


def _with_picture(record: Record, root: str) -> Iterator[Item]:
    for url in (record.image_url, *record.other_urls):
        try:
            picture = local_picture(url, root)
        except PicdexError as error:
            yield Reject(record.place, f"{url.rpartition('/')[2]}: {error}")
            continue
        if picture:
            record = replace(record, picture=picture)
            yield LeftOut(FURNITURE) if is_speck(record) else record
            return
    if record.image_url.startswith("file:"):
        yield LeftOut("thumbnails of pictures that are missing, or outside the folder given")
    yield record
