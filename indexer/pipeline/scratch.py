"""A run's working folder, at any fsspec address that the client and the workers all reach."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import fsspec

from annotator.errors import PicdexError
from search_api.stores.base import StoreUnavailable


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
            files.makedirs(folder, exist_ok=True)
            files.pipe_file(f"{folder}/{name}", data)
        except OSError as error:
            raise StoreUnavailable(
                f"cannot write to the scratch folder: {error.strerror or error}; make room, or use --scratch"
            ) from error

    def read(self, name: str, start: int | None = None, end: int | None = None) -> bytes:
        files, folder = self._location
        data: bytes = files.cat_file(f"{folder}/{name}", start=start, end=end)
        return data

    def names(self) -> set[str]:
        files, folder = self._location
        try:
            files.invalidate_cache(folder)
            return {path.rstrip("/").rpartition("/")[2] for path in files.ls(folder, detail=False)}
        except FileNotFoundError:
            return set()

    def remove(self) -> None:
        files, folder = self._location
        with suppress(FileNotFoundError):
            files.rm(folder, recursive=True)
