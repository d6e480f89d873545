"""Google Takeout: a JSON file for each photo, under a name that is derived from the photo's."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from indexer.sources.base.cells import as_tags, as_text

Key = tuple[str, str]  # what is left of the photo's name, and the number that tells namesakes apart

_KEPT_CHARACTERS = 46  # of a JSON file's name, before its number and its extension
_SUFFIX = "supplemental-metadata"
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EDITED = re.compile(r"-(?:edited|bearbeitet|modifié|modificato|editado|ha editado|bewerkt|edytowane|編集済み)$")
_YEAR_FOLDER = re.compile(r"(?:Photos from|Fotos von|Photos de|Fotos de|Foto da|Foto's uit) \d{4}")


def describes_a_photo(data: dict[str, Any]) -> bool:
    return "photoTakenTime" in data and "title" in data


def has_suffix(json_name: str) -> bool:
    return f".{_SUFFIX}" in json_name


def key_of(json_name: str) -> Key:
    """`a.jpg.supplemental-metadata(1).json` describes `a(1).jpg`. The suffix may be cut short, or missing."""
    name, number = _split_number(json_name[: -len(".json")])
    rest, dot, last = name.rpartition(".")
    return rest if dot and _SUFFIX.startswith(last) else name, number


def keys_for(picture_name: str) -> Iterator[Key]:
    """Those that the picture's JSON file may have, likeliest first. An edited copy has its original's."""
    whole, extension = posixpath.splitext(unicodedata.normalize("NFC", picture_name))
    for stem, number in ((whole, ""), _split_number(whole)):
        for original in (stem, _EDITED.sub("", stem)):
            yield (original + extension)[:_KEPT_CHARACTERS].removesuffix("."), number
            yield original, number


def row_of(data: dict[str, Any], folder: str) -> dict[str, Any]:
    """The photo's fields. Its title is only its file's name, and its `url` is for its owner alone."""
    taken = data["photoTakenTime"]
    seconds = as_text(taken.get("timestamp")) if isinstance(taken, dict) else ""
    return {
        "caption": data.get("description"),
        "date": _time(seconds),
        "people": as_tags(data.get("people")),
        "albums": [] if _YEAR_FOLDER.fullmatch(folder) else [folder],
        "is_unpublished": any(data.get(mark) for mark in ("trashed", "archived", "inLockedFolder")),
    }


def _time(seconds: str) -> datetime | None:
    """A scan's may well be before 1970. Zero stands for none."""
    is_time = re.fullmatch(r"-?\d{1,10}", seconds) and int(seconds)
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(seconds)) if is_time else None


def _split_number(name: str) -> Key:
    found = _NUMBERED.fullmatch(unicodedata.normalize("NFC", name))
    assert found
    return found[1], found[2] or ""
