"""Finds a picture file by the name or the id that a row gives."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable

from indexer.sources.base.files import SourceFile
from indexer.sources.base.kinds import MASTER_EXTENSIONS
from search_api.schema.file_types import PICTURE_EXTENSIONS

_ENDINGS = tuple(f".{extension}" for extension in f"{PICTURE_EXTENSIONS} {MASTER_EXTENSIONS}".split())


class PictureIndex:
    """Ignores letter case, and takes `a.jpg` for `a.tif` if there is no other. Folders count where both have them."""

    def __init__(self, files: Iterable[SourceFile]) -> None:
        self.files = list(files)
        self._by_path: dict[str, list[tuple[str, SourceFile]]] = {}
        self._by_ending: dict[str, list[tuple[str, SourceFile]]] = {}
        self._with_sidecars = {file.url: file for file in self.files if file.sidecar}
        self._contested: set[str] = set()
        # A folder that holds all the pictures tells none of them apart.
        shared = posixpath.commonpath([posixpath.dirname(_plain(file.path)) for file in self.files])
        for file in self.files:
            given = "" if file.copied else _plain(file.folder)
            path = _plain(file.path)[max(len(shared), len(given)) :].lstrip("/")
            self._by_path.setdefault(_stem(path), []).append((path, file))
            parts = _stem(path).split("/")
            for start in range(1, len(parts)):
                self._by_ending.setdefault("/".join(parts[start:]), []).append((path, file))

    def assign(self, claims: Iterable[tuple[SourceFile, str]]) -> set[str]:
        """Takes every row's file with the reference that found it, and gives the addresses of those files.

        If `1999/a.jpg` and `2000/a.jpg` both lead to one file, it goes only to the one that names its folder.
        """
        folders: dict[str, str] = {}
        for file, reference in claims:
            folder = posixpath.dirname(_plain(reference))
            folders[file.url] = folders.get(file.url) or folder
            if folder and folders[file.url] != folder:
                self._contested.add(file.url)
        return set(folders)

    def as_listed(self, file: SourceFile) -> SourceFile:
        """A file that a row found by its path, with its sidecar if it has one."""
        return self._with_sidecars.get(file.url, file)

    def find(self, reference: str) -> list[SourceFile]:
        """The files that fit best. More than one means that the reference does not tell them apart."""
        path = _plain(reference)
        parts = _stem(path).split("/")
        fitting = self._by_path.get(_stem(path)) or self._by_ending.get(_stem(path))
        for start in range(1, len(parts)):
            fitting = fitting or self._by_path.get("/".join(parts[start:]))
        fitting = [
            (own, file)
            for own, file in fitting or ()
            if file.url not in self._contested or _stem(_plain(file.path)).endswith("/" + "/".join(parts[-2:]))
        ]
        same_name = [file for own, file in fitting if posixpath.basename(own) == posixpath.basename(path)]
        if not same_name and len({file.path.rpartition(".")[0] for _, file in fitting}) == 1:
            return [min((file for _, file in fitting), key=lambda file: file.path)]  # one picture in several formats
        return same_name or [file for _, file in fitting]

    def find_id(self, image_id: str) -> list[SourceFile]:
        """The files named after an id, in which the slash of `1990/12` may have become `_` or `-`."""
        return (
            self.find(image_id) or self.find(re.sub(r"[/\\:]", "_", image_id)) or self.find(image_id.replace("/", "-"))
        )


def _plain(path: str) -> str:
    path = unicodedata.normalize("NFC", path).casefold().replace("\\", "/")
    return "/".join(part for part in path.split("/") if part not in ("", ".", ".."))


def _stem(path: str) -> str:
    """Only a picture's extension is one: `1990.12.3` is an id."""
    return path.rpartition(".")[0] if path.endswith(_ENDINGS) else path
