"""Pairs each picture with the JSON or text file that describes it, and reads that file."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any

from msgspec.structs import replace

from annotator.errors import PicdexError
from indexer.sources.base.files import SourceFile
from indexer.sources.pictures.sidecars import flickr, takeout
from taxonomy.io.delimited import decode

MAX_JSON_BYTES = 1 << 20
MAX_CAPTION_BYTES = 16 << 10

_WORD = re.compile(r"[^\W\d_]{2}")
_LEAST_TAGS, _LONGEST_TAG_WORDS = 3, 3


class _Sidecars:
    """The files that may describe pictures, by the names that those would have."""

    def __init__(self, files: Sequence[SourceFile], has_pictures: bool) -> None:
        self._captions = {
            file.path[:-4]: file for file in files if file.path.lower().endswith(".txt") and not file.named
        }
        self._of_flickr: dict[str, SourceFile] = {}
        self._of_takeout: dict[tuple[str, takeout.Key], list[SourceFile]] = defaultdict(list)
        self.with_address: set[str] = set()  # those that are an image even without their picture
        self.export_folders: set[str] = set()
        damaged = []
        for file in filter(_is_json, files):
            folder, name = posixpath.split(file.path)
            data = _loaded(file) if file.size <= MAX_JSON_BYTES and (has_pictures or flickr.id_of(name)) else {}
            if data is None:
                damaged.append(file)
            elif flickr.id_of(name) and flickr.describes_a_photo(data):
                self._add(file)
                self.with_address.add(file.url)
                self.export_folders.add(folder)
            elif takeout.describes_a_photo(data):
                self._add(file)
                self.export_folders.add(folder)
        # A damaged one may have said that its picture is private.
        for file in damaged:
            folder, name = posixpath.split(file.path)
            if folder in self.export_folders or flickr.id_of(name) or takeout.has_suffix(name):
                self._add(file)

    def _add(self, file: SourceFile) -> None:
        folder, name = posixpath.split(file.path)
        if photo_id := flickr.id_of(name):
            self._of_flickr[photo_id] = file
        self._of_takeout[posixpath.basename(folder), takeout.key_of(name)].append(file)

    def of(self, picture: SourceFile) -> SourceFile | None:
        folder, name = posixpath.split(picture.path)
        for key in takeout.keys_for(name) if self._of_takeout else ():
            # An album may be spread over several downloads.
            found = self._of_takeout.get((posixpath.basename(folder), key), [])
            if len(found := [each for each in found if posixpath.dirname(each.path) == folder] or found) == 1:
                return found[0]
        by_id = map(self._of_flickr.get, flickr.ids_for(name) if self._of_flickr else ())
        by_name = map(self._captions.get, (picture.path, posixpath.splitext(picture.path)[0]))
        return next(filter(None, chain(by_id, by_name)), None)


def paired(files: Sequence[SourceFile], left_out: Counter[str]) -> list[SourceFile]:
    """The files, with each sidecar inside its picture. The rest of a service's export is counted and left out."""
    pictures = [file for file in files if file.kind == "picture"]
    sidecars = _Sidecars(files, bool(pictures))
    of_picture = {picture.url: sidecar for picture in pictures if (sidecar := sidecars.of(picture))}
    used, kept = {file.url for file in of_picture.values()}, []
    for file in (file for file in files if file.url not in used):
        if file.url in sidecars.with_address:
            kept.append(replace(file, kind="sidecar"))
        elif _is_json(file) and not file.named and posixpath.dirname(file.path) in sidecars.export_folders:
            left_out["JSON files of a photo service's export that describe no picture here"] += 1
        else:
            kept.append(replace(file, sidecar=of_picture.get(file.url)))
    return kept


def sidecar_row(file: SourceFile) -> dict[str, Any]:
    """The fields that a sidecar gives. Raises PicdexError if it is damaged."""
    if not _is_json(file):
        return _caption_row(file)
    data = _loaded(file) or {}
    if flickr.describes_a_photo(data):
        return flickr.row_of(data)
    if takeout.describes_a_photo(data):
        return takeout.row_of(data, posixpath.basename(posixpath.dirname(file.path)))
    raise PicdexError(f"{file.name}, which describes it, is damaged; mend or remove that file")


def _caption_row(file: SourceFile) -> dict[str, Any]:
    """Training sets hold a sentence, a list of tags, or the numbers of boxes, which say nothing."""
    text = decode(file.head(MAX_CAPTION_BYTES)).strip()
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if len(parts) >= _LEAST_TAGS and all(len(part.split()) <= _LONGEST_TAG_WORDS for part in parts) and text[-1] != ".":
        return {"tags": [part for part in parts if _WORD.search(part)]}
    return {"caption": text} if _WORD.search(text) else {}


def _is_json(file: SourceFile) -> bool:
    return file.path.lower().endswith(".json")


def _loaded(file: SourceFile) -> dict[str, Any] | None:
    """None if the file is not one JSON value, and empty if that is no object."""
    try:
        data = json.loads(file.head(MAX_JSON_BYTES))
    except (ValueError, OSError, RecursionError):
        return None
    return data if isinstance(data, dict) else {}
