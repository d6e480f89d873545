"""The folder: its mark, its lock, its manifest and its generations."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec import json
from tantivy import Index

from annotator.errors import PicdexError
from search_api.schema.manifest import Manifest
from search_api.schema.migration import decode_manifest
from search_api.stores.base import GenerationGone, Reader, StoreUnavailable, Writer, locked_error
from search_api.stores.embedded.blobs import BlobFile
from search_api.stores.embedded.reader import open_reader
from search_api.stores.embedded.schema import SCHEMA
from search_api.stores.embedded.writer import EmbeddedWriter

_MARK = "picdex-store"  # an empty file that says whose folder this is
_LOCK = "picdex-lock"
_MANIFEST = "manifest.json"
_DRAFT = "manifest.draft"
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
            try:
                return decode_manifest((self._folder / _MANIFEST).read_bytes(), str(self))
            except FileNotFoundError:
                return None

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
    def lock(self) -> Iterator[None]:
        from filelock import FileLock, Timeout  # it imports asyncio, which searching does not need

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
        self._blobs.create()

    def _clear(self, made: list[Path]) -> None:
        shutil.rmtree(self._folder / _GENERATIONS, ignore_errors=True)
        for name in (_BLOBS, f"{_BLOBS}-journal", _DRAFT):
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
            with (self._folder / _DRAFT).open("wb") as draft:
                draft.write(json.encode(manifest))
                draft.flush()
                os.fsync(draft.fileno())
            # The new generation must outlive a power cut before the swap does, and the swap before the old one goes.
            _sync_folder(self._folder / _GENERATIONS)
            (self._folder / _DRAFT).replace(self._folder / _MANIFEST)
            _sync_folder(self._folder)

    def generations(self) -> list[str]:
        with self._reporting():
            paths = (self._folder / _GENERATIONS).glob("*") if self._is_marked() else ()
            return sorted(path.name for path in paths if path.is_dir())

    def reader(self, generation: str) -> Reader:
        try:
            return open_reader(self._folder / _GENERATIONS / generation)
        except (ValueError, OSError) as error:
            raise GenerationGone(f"Cannot read the index in {self} ({error}).") from error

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


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # not every system can
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
