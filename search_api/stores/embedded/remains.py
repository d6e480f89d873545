"""What can still be read of a damaged folder."""

import shutil
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import count, islice, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import tantivy

from search_api.schema.document import Document
from search_api.schema.migration import decode_document
from search_api.stores.base import StoreDamaged
from search_api.stores.embedded.blobs import BlobFile
from search_api.stores.embedded.checksums import META, damaged_files, segments_of
from search_api.stores.embedded.reader import is_from_damage, open_reader
from search_api.stores.embedded.schema import SCHEMA

_FOOTER_START = b'{"version"'
_LONGEST_GAP = 10_000  # where a segment's size is lost, this many unreadable documents in a row mark its end

T = TypeVar("T")


class FolderRemains:
    """`spare` is an empty folder for copies."""

    def __init__(self, generations: Path, blobs: Path, spare: Path) -> None:
        self._generations = generations
        self._blobs = BlobFile(blobs)
        self._blob_fault = self._blobs.fault()
        if self._blob_fault:
            self._blobs = self._blobs.copy_readable(spare / blobs.name)

    def likeliest_generation(self) -> str:
        """One that is unfinished has nothing committed."""

        def standing(folder: Path) -> tuple[bool, float]:
            return segments_of(folder) != [], folder.stat().st_mtime

        folders = [path for path in self._generations.glob("*") if path.is_dir()]
        return max(folders, key=standing).name if folders else ""

    def faults(self, generation: str) -> list[str]:
        return [*filter(None, [self._blob_fault]), *self._index_faults(generation)]

    def _index_faults(self, generation: str) -> list[str]:
        folder = self._generations / generation
        if not (generation and folder.is_dir()):
            return ["its index of images is missing"]
        names = damaged_files(folder)
        try:
            names or open_reader(folder)
        except StoreDamaged:
            names = [META]  # the one file without a checksum
        return [f"the index file {name} is {'damaged' if (folder / name).exists() else 'missing'}" for name in names]

    def documents(self, generation: str) -> Iterator[Document | None]:
        folder = self._generations / generation
        if not self._index_faults(generation):
            yield from open_reader(folder).scan()
        elif (segments := segments_of(folder)) is not None:
            for segment in segments:
                deletions = folder / segment.deletions if segment.deletions else None
                found = 0
                for document in _stored_documents(folder / segment.file("store"), deletions, segment.max_doc):
                    found += 1
                    yield document
                yield from repeat(None, segment.alive - found)
        else:
            for path in sorted(folder.glob("*.store")):
                deletions = max(
                    folder.glob(f"{path.stem}.*.del"), key=lambda each: int(each.suffixes[0][1:]), default=None
                )
                yield from _stored_documents(path, deletions, None)

    def get_blobs(self, names: Collection[str]) -> dict[str, bytes]:
        return self._blobs.get(names)

    def blob_names(self, prefix: str) -> Iterator[str]:
        return self._blobs.names(prefix)


def _stored_documents(path: Path, deletions: Path | None, size: int | None) -> Iterator[Document]:
    """A segment's live documents from its store file alone, which stands in for that of a new index of one."""
    if not path.exists():
        return
    is_alive = _alive_in(deletions)
    with TemporaryDirectory() as folder:
        index = tantivy.Index(SCHEMA, folder)
        index.config_reader("manual")
        with index.writer(15_000_000, num_threads=1) as writer:
            writer.add_document(tantivy.Document())
        (own,) = Path(folder).glob("*.store")
        footer = _FOOTER_START + own.read_bytes().rpartition(_FOOTER_START)[2]
        own.unlink()
        shutil.copyfile(path, own)
        _renew_footer(own, footer)
        searcher = _unless_damaged(lambda: tantivy.Index.open(folder).searcher())
        if searcher is None:
            return
        gap = 0
        for number in islice(count(), size):
            document = _unless_damaged(partial(_document, searcher, number))
            gap = 0 if document else gap + 1
            if document and is_alive(number):
                yield document
            elif size is None and gap > _LONGEST_GAP:
                return


def _renew_footer(path: Path, footer: bytes) -> None:
    """tantivy reads only the version from a footer, so a sound file's will do for one that is damaged."""
    with path.open("r+b") as file:
        start = file.seek(max(0, path.stat().st_size - 2 * len(footer)))
        if (found := file.read().rfind(_FOOTER_START)) >= 0:
            file.seek(start + found)
            file.write(footer)
            file.truncate()


def _document(searcher: tantivy.Searcher, number: int) -> Document:
    return decode_document(searcher.doc(tantivy.DocAddress(0, number))["document"][0])


def _alive_in(deletions: Path | None) -> Callable[[int], bool]:
    """The file holds a count, then a bit for each document. In doubt one is deleted, since it may be withdrawn."""
    if deletions is None:
        return lambda _: True
    bits = deletions.read_bytes()[4:] if deletions.exists() else b""
    return lambda number: number // 8 < len(bits) and bool(bits[number // 8] >> number % 8 & 1)


def _unless_damaged(read: Callable[[], T]) -> T | None:
    try:
        return read()
    except BaseException as error:
        if is_from_damage(error):
            return None
        raise
