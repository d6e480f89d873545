"""The folder: its mark, its lock, its manifest and its generations."""

import os
import shutil
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import json
from tantivy import Index

from annotator.errors import PicdexError
from search_api.schema.manifest import Manifest
from search_api.stores.base import (
    Reader,
    Remains,
    StoreDamaged,
    StoreUnavailable,
    Writer,
    damaged_error,
    locked_error,
    manifest_in,
)
from search_api.stores.embedded.blobs import BlobFile
from search_api.stores.embedded.checksums import damaged_files
from search_api.stores.embedded.reader import check_generation, open_reader
from search_api.stores.embedded.remains import FolderRemains
from search_api.stores.embedded.schema import SCHEMA
from search_api.stores.embedded.writer import EmbeddedWriter

_MARK = "picdex-store"  # an empty file that says whose folder this is
_NEW = "picdex-new"  # there until the first manifest is, which tells a killed first run from a lost manifest
_LOCK = "picdex-lock"
_MANIFEST = "manifest.json"
_DRAFT = "manifest.draft"
_CATALOGUE = "views.txt"  # a line with its version, then its bytes
_CATALOGUE_DRAFT = "views.draft"
_CATALOGUE_LOCK = "picdex-views-lock"  # held only for the moment of a swap
_BLOBS = "blobs.sqlite"
_GENERATIONS = "generations"
_HARMLESS = {_LOCK, ".DS_Store", "lost+found"}  # a folder with only these counts as empty


class EmbeddedStore:
    is_server = False

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._blobs = BlobFile(folder / _BLOBS)
        self._locked = False

    def __str__(self) -> str:
        return str(self._folder)

    def __reduce__(self) -> tuple[type["EmbeddedStore"], tuple[Path]]:
        return EmbeddedStore, (self._folder,)

    def manifest(self) -> Manifest | None:
        with self._reporting():
            if not self._is_marked():
                return None
            # Asked first, since a first run may publish at any moment.
            is_new = (self._folder / _NEW).exists()
            try:
                return manifest_in((self._folder / _MANIFEST).read_bytes(), str(self))
            except FileNotFoundError:
                if is_new or not self.generations():
                    return None
        raise damaged_error(str(self), f"{_MANIFEST} is missing")

    @contextmanager
    def remains(self) -> Iterator[Remains]:
        with TemporaryDirectory() as spare:
            yield FolderRemains(self._folder / _GENERATIONS, self._folder / _BLOBS, Path(spare))

    def _is_marked(self) -> bool:
        """False if there is room for a store here. Refuses anything else."""
        if (self._folder / _MARK).exists():
            return True
        if not self._folder.exists():
            return False
        if self._folder.is_dir():
            names = {path.name for path in self._folder.iterdir()}
            if _MARK in names or names <= _HARMLESS:  # another run may have marked it just now
                return _MARK in names
        raise PicdexError(f"{self} exists and is not a picdex store: give --store a new or empty folder.")

    @contextmanager
    def lock(self, mending: bool = False) -> Iterator[None]:
        from filelock import FileLock, Timeout  # it imports asyncio, which searching does not need

        with suppress(StoreDamaged) if mending else nullcontext():
            self.manifest()
        made = [folder for folder in (self._folder, *self._folder.parents) if not folder.exists()]
        lock = FileLock(self._folder / _LOCK, thread_local=False)
        with self._reporting():
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(timeout=0)
            except Timeout:
                raise locked_error(str(self)) from None
        was_empty = not self.generations()
        try:
            if mending and not self._is_unused():
                self._set_damage_aside()
            elif not mending and (manifest := self.manifest()) and manifest.generation in self.generations():
                # A merge would copy damaged bytes into a file with a good checksum.
                check_generation(self._folder / _GENERATIONS / manifest.generation)
            self._prepare()
            self._locked = True
            yield
        finally:
            self._locked = False
            with suppress(OSError):
                if was_empty and not (self._folder / _MANIFEST).exists():
                    self._clear(made)
            lock.release()

    def _prepare(self) -> None:
        with self._reporting():
            if not self._is_marked():
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder / _MARK).touch()
            if self._is_unused():
                (self._folder / _NEW).touch()
                self._blobs.create()

    def _is_unused(self) -> bool:
        return not ((self._folder / _MANIFEST).exists() or self.generations())

    def _set_damage_aside(self) -> None:
        """Keeps a copy of each damaged file, for whoever can get more out of it, and renews the file of blobs."""
        aside, blobs = self._folder / f"damaged-{time.strftime('%Y%m%d-%H%M%S')}", self._folder / _BLOBS
        folders = [self._folder / _GENERATIONS / name for name in self.generations()]
        damaged = {folder / name for folder in folders for name in damaged_files(folder)}
        # With the documents that they belong to.
        damaged |= {path.with_name(f"{path.name.partition('.')[0]}.store") for path in damaged}
        blob_fault = self._blobs.fault()
        with self._reporting():
            for path in filter(Path.exists, [*damaged, blobs] if blob_fault else damaged):
                aside.mkdir(exist_ok=True)
                shutil.copy(path, aside)
            if blob_fault:
                self._blobs.copy_readable(draft := blobs.with_suffix(".draft"))
                draft.replace(blobs)

    def _clear(self, made: list[Path]) -> None:
        shutil.rmtree(self._folder / _GENERATIONS, ignore_errors=True)
        for name in (_BLOBS, f"{_BLOBS}-journal", _DRAFT, _NEW, _CATALOGUE, _CATALOGUE_DRAFT, _CATALOGUE_LOCK):
            (self._folder / name).unlink(missing_ok=True)
        if {path.name for path in self._folder.iterdir()} <= {_MARK, *_HARMLESS}:
            (self._folder / _MARK).unlink(missing_ok=True)
            (self._folder / _LOCK).unlink(missing_ok=True)
            for folder in made:
                folder.rmdir()

    def publish(self, manifest: Manifest) -> None:
        if not self._locked:
            raise StoreUnavailable(f"This run does not hold the lock of {self}, so it published nothing.")
        with self._reporting():
            _write_durably(self._folder / _DRAFT, json.encode(manifest))
            # The new generation must outlive a power cut before the swap does, and the swap before the old one goes.
            _sync_folder(self._folder / _GENERATIONS)
            (self._folder / _DRAFT).replace(self._folder / _MANIFEST)
            _sync_folder(self._folder)
            (self._folder / _NEW).unlink(missing_ok=True)

    def catalogue(self) -> tuple[str, bytes]:
        return self._read_catalogue(-1)

    def catalogue_version(self) -> str:
        return self._read_catalogue(0)[0]

    def _read_catalogue(self, size: int) -> tuple[str, bytes]:
        with self._reporting(), suppress(FileNotFoundError), (self._folder / _CATALOGUE).open("rb") as file:
            return file.readline().strip().decode("latin-1") or "blank", file.read(size)
        return "", b""

    def swap_catalogue(self, data: bytes, version: str) -> bool:
        from filelock import FileLock

        with self._reporting(), FileLock(self._folder / _CATALOGUE_LOCK):
            if self.catalogue_version() != version:
                return False
            _write_durably(self._folder / _CATALOGUE_DRAFT, os.urandom(8).hex().encode() + b"\n" + data)
            (self._folder / _CATALOGUE_DRAFT).replace(self._folder / _CATALOGUE)
            _sync_folder(self._folder)
        return True

    def generations(self) -> list[str]:
        with self._reporting():
            paths = (self._folder / _GENERATIONS).glob("*") if self._is_marked() else ()
            return sorted(path.name for path in paths if path.is_dir())

    def reader(self, generation: str) -> Reader:
        with self._reporting():
            return open_reader(self._folder / _GENERATIONS / generation)

    @contextmanager
    def writer(self, generation: str) -> Iterator[Writer]:
        self._prepare()
        folder = self._folder / _GENERATIONS / generation
        with self._reporting():
            folder.mkdir(parents=True, exist_ok=True)
            index = Index(SCHEMA, str(folder))
            index.config_reader("manual")
        try:
            with closing(EmbeddedWriter(index, str(self))) as writer:
                yield writer
        finally:
            with suppress(OSError):  # tantivy lets only its own user read these
                for path in folder.glob("*.json"):
                    shutil.copymode(self._folder / _MARK, path)

    def drop(self, generation: str) -> None:
        if generation in self.generations():
            # Where open files cannot be removed, the next run finds the rest and tries again.
            shutil.rmtree(self._folder / _GENERATIONS / generation, ignore_errors=True)

    def put_blobs(self, blobs: Mapping[str, bytes]) -> None:
        if blobs:
            self._prepare()
            self._blobs.put(blobs)

    def get_blobs(self, names: Collection[str]) -> dict[str, bytes]:
        return self._blobs.get(names)

    def blob_names(self, prefix: str) -> Iterator[str]:
        return self._blobs.names(prefix)

    def delete_blobs(self, names: Iterable[str]) -> None:
        self._blobs.delete(names)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            raise StoreUnavailable(f"Cannot use the store {self}: {error}.") from error


def _write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # not every system can
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
