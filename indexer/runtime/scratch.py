"""A run's working folder, at any fsspec address that the client and the workers all reach."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem
from platformdirs import user_cache_path
from xxhash import xxh3_128_hexdigest

from annotator.errors import PicdexError
from indexer.fetching import cause_of, make_folder, retried
from search_api.stores.base import StoreUnavailable

ABANDONED_AFTER_SECONDS = 7 * 24 * 3600
_NAME = "the scratch folder (--scratch)"


class Scratch:
    def __init__(self, address: str) -> None:
        self.address = address.rstrip("/")

    def __reduce__(self) -> tuple[type["Scratch"], tuple[str]]:
        # Each worker opens the file system with its own credentials.
        return Scratch, (self.address,)

    def __truediv__(self, name: str) -> "Scratch":
        return Scratch(f"{self.address}/{name}")

    @cached_property
    def _location(self) -> tuple[Any, str]:
        try:
            files, folder = fsspec.url_to_fs(self.address)
        except (ValueError, ImportError) as error:
            raise PicdexError(f"--scratch: {error}") from error
        return files, folder

    def write(self, name: str, data: bytes) -> None:
        files, folder = self._location
        try:
            make_folder(files, folder)
            files.pipe_file(f"{folder}/{name}", data)
        except Exception as error:  # each of fsspec's back ends has errors of its own
            if isinstance(error, FileNotFoundError) and files.async_impl:
                raise PicdexError(
                    f"--scratch: there is no bucket {folder.partition('/')[0]}; check its name, or make it first"
                ) from error
            raise StoreUnavailable(
                f"cannot write to the scratch folder: {cause_of(error)}; make room, or use --scratch"
            ) from error

    def make_private(self) -> None:
        files, folder = self._location
        if isinstance(files, LocalFileSystem):
            with suppress(OSError):  # the first write reports an unusable folder
                Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)

    def read(self, name: str, start: int | None = None, end: int | None = None) -> bytes:
        """Raises FileNotFoundError, or Unreadable if the file may be there."""
        files, folder = self._location
        fetch = partial(files.cat_file, f"{folder}/{name}", start=start, end=end)
        data: bytes = retried(fetch, _NAME, (FileNotFoundError,))
        return data

    def names(self) -> set[str]:
        files, folder = self._location
        files.invalidate_cache(folder)
        try:
            paths = retried(partial(files.ls, folder, detail=False), _NAME, (FileNotFoundError, NotADirectoryError))
        except (FileNotFoundError, NotADirectoryError):  # the first write reports an unusable folder
            return set()
        return {path.rstrip("/").rpartition("/")[2] for path in paths}

    def remove(self) -> None:
        files, folder = self._location
        files.invalidate_cache()
        with suppress(FileNotFoundError):
            files.rm(folder, recursive=True)


@contextmanager
def scratch_folder(root: str, store: str | None, shared: bool = False) -> Iterator[Scratch]:
    """Yields the store's folder under `root`, and removes it afterwards unless the run failed and can resume.

    It holds private columns, so only its owner can read it, unless it is `shared` with a user's cluster.
    """
    name = f"picdex-{short_hash(store) if store else secrets.token_hex(10)}"
    folder = Scratch(root or os.environ.get("PICDEX_SCRATCH") or _default_root()) / name
    kept, keep_all = folder.names(), False
    try:
        if not shared:
            folder.make_private()
        yield folder
        kept = set()
    except BaseException as error:
        was_refused = isinstance(error, PicdexError) and not isinstance(error, StoreUnavailable)
        keep_all = bool(store) and not was_refused
        raise
    finally:
        # What stays is cleared by the next run. Failing here would hide the real error, or deny a finished change.
        with suppress(Exception):
            if not keep_all:
                for unwanted in (folder / name for name in folder.names() - kept) if kept else [folder]:
                    unwanted.remove()
            elif not folder.names():
                folder.remove()


def _default_root() -> str:
    root = user_cache_path("picdex") / "scratch"
    with suppress(OSError):  # the first write reports an unusable folder
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in root.glob("picdex-*"):
            touched = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            if time.time() - touched > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(folder)
    return str(root)


def short_hash(data: str | bytes) -> str:
    return xxh3_128_hexdigest(data.encode() if isinstance(data, str) else data)[:20]
