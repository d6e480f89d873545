"""Pairs each picture with the JSON or text file that describes it, and reads that file."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from annotator.errors import PicdexError
from indexer.sources.base.files import WHOLE, SourceFile, guarded
from indexer.sources.pictures.sidecars import flickr, takeout
from taxonomy.io.delimited import decode

MAX_JSON_BYTES = 1 << 20
MAX_CAPTION_BYTES = 16 << 10

_WORD = re.compile(r"[^\W\d_]{2}")
_LEAST_TAGS, _LONGEST_TAG_WORDS = 3, 3


def paired(files: Sequence[SourceFile], left_out: Counter[str]) -> list[SourceFile]:
    """The files, with each sidecar inside its picture. The rest of a service's export is counted and left out."""
    pictures = [file for file in files if file.kind == "picture"]
    captions = {file.path[:-4]: file for file in files if file.path.lower().endswith(".txt") and not file.named}
    of_flickr: dict[str, SourceFile] = {}
    of_takeout: dict[tuple[str, takeout.Key], list[SourceFile]] = defaultdict(list)
    exports: set[str] = set()
    for file in files:
        folder, name = posixpath.split(file.path)
        data = _loaded(file) if _is_json(file) and (pictures or flickr.id_of(name)) else {}
        if flickr.id_of(name) and flickr.describes_a_photo(data):
            of_flickr[flickr.id_of(name)] = file
        elif takeout.describes_a_photo(data):
            of_takeout[posixpath.basename(folder), takeout.key_of(name)].append(file)
        else:
            continue
        exports.add(folder)
    if not (captions or exports):
        return list(files)

    def sidecar_of(picture: SourceFile) -> SourceFile | None:
        folder, name = posixpath.split(picture.path)
        for key in takeout.keys_for(name) if of_takeout else ():
            # An album may be spread over several downloads.
            found = of_takeout.get((posixpath.basename(folder), key), [])
            if len(found := [each for each in found if posixpath.dirname(each.path) == folder] or found) == 1:
                return found[0]
        by_id = next(filter(None, map(of_flickr.get, flickr.ids_for(name))), None)
        return by_id or captions.get(picture.path) or captions.get(posixpath.splitext(picture.path)[0])

    sidecars = {picture.url: sidecar for picture in pictures if (sidecar := sidecar_of(picture))}
    used, alone = {file.url for file in sidecars.values()}, {file.url for file in of_flickr.values()}
    kept = []
    for file in (file for file in files if file.url not in used):
        if file.url in alone:
            kept.append(replace(file, kind="sidecar"))
        elif _is_json(file) and not file.named and posixpath.dirname(file.path) in exports:
            left_out["JSON files of a photo service's export that describe no picture here"] += 1
        else:
            kept.append(replace(file, sidecar=sidecars.get(file.url)))
    return kept


def sidecar_row(file: SourceFile) -> dict[str, Any]:
    """The fields that a sidecar gives. Raises PicdexError if it is no longer what it was when it was paired."""
    if not _is_json(file):
        return _caption_row(file)
    data = _loaded(file)
    if flickr.describes_a_photo(data):
        return flickr.row_of(data)
    if takeout.describes_a_photo(data):
        return takeout.row_of(data, posixpath.basename(posixpath.dirname(file.path)))
    raise PicdexError(f"{file.name} has changed during the run")


def _caption_row(file: SourceFile) -> dict[str, Any]:
    """Training sets hold a sentence, a list of tags, or the numbers of boxes, which say nothing."""
    text = decode(file.head(MAX_CAPTION_BYTES)).strip()
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if len(parts) >= _LEAST_TAGS and all(len(part.split()) <= _LONGEST_TAG_WORDS for part in parts) and text[-1] != ".":
        return {"tags": [part for part in parts if _WORD.search(part)]}
    return {"caption": text} if _WORD.search(text) else {}


def _is_json(file: SourceFile) -> bool:
    return file.path.lower().endswith(".json")


def _loaded(file: SourceFile) -> dict[str, Any]:
    """Empty for a file that cannot be a sidecar: the reader of tables says what is wrong with it."""
    if file.size > MAX_JSON_BYTES:
        return {}
    (data,) = guarded((json.loads(each.head(MAX_JSON_BYTES)) for each in [file]), file, WHOLE)
    return data if isinstance(data, dict) else {}
