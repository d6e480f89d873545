"""Flickr's export of an account: `photo_ID.json` in one download, and the picture, with ID in its name, in another."""

import re
from typing import Any

from indexer.sources.base.addresses import normal_url
from indexer.sources.base.cells import as_id, as_link, as_tags, as_text, without_markup

_JSON_NAME = re.compile(r"photo_(\d+)\.json")
# TITLE_ID_o.jpg, TITLE_ID.jpg, or ID_SECRET_o.jpg for a photo without a title.
_PICTURE_NAMES = (re.compile(r"(?:.*_)?(\d+)(?:_o)?\.\w+"), re.compile(r"(\d+)_[\da-f]+(?:_o)?\.\w+"))


def describes_a_photo(data: dict[str, Any]) -> bool:
    return "photopage" in data and "id" in data


def id_of(json_name: str) -> str:
    found = _JSON_NAME.fullmatch(json_name)
    return found[1] if found else ""


def ids_for(picture_name: str) -> list[str]:
    return [found[1] for name in _PICTURE_NAMES if (found := name.fullmatch(picture_name))]


def row_of(data: dict[str, Any]) -> dict[str, Any]:
    """The photo's fields. Other people's comments and notes, and its position, are not read."""
    return {
        "id": as_id(data["id"]),
        "image_url": normal_url(as_link(data.get("original"))),
        "page_url": normal_url(as_link(data["photopage"])),
        "title": data.get("name"),
        "caption": without_markup(as_text(data.get("description"))),
        "tags": list(as_tags(data.get("tags"))),
        "license": data.get("license"),
        "date": data.get("date_taken"),
        "albums": as_tags(data.get("albums")),
        "is_unpublished": data.get("privacy", "public") != "public",
    }
