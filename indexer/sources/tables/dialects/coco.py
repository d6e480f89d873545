"""COCO's JSON: a list of images, and beside it lists of their annotations, of categories and of licences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from annotator.errors import PicdexError
from indexer.sources.base.cells import as_id
from indexer.sources.tables.dialects.base import Cells, objects_in

_LISTS = ("images", "annotations", "categories", "licenses")


def is_coco(start: Cells) -> bool:
    """From as much of the document as its first bytes hold. Either list may fill them."""
    image, annotation = (next(iter(objects_in(start.get(name))), {}) for name in ("images", "annotations"))
    if "images" not in start:
        return "image_id" in annotation and not start.keys().isdisjoint(("info", "licenses", "categories"))
    return {"id", "file_name"} <= image.keys() and "id" not in start


def coco_rows(members: Iterable[tuple[str, Any]]) -> Iterator[Cells]:
    """A row an image, from the members of the document's lists, each with the name of its list."""
    images: list[Cells] = []
    names: dict[tuple[str, str], Any] = {}
    captions: dict[str, list[Any]] = defaultdict(list)
    categories: dict[str, dict[str, None]] = defaultdict(dict)
    for kind, member in members:
        if kind not in _LISTS or not isinstance(member, dict):
            continue
        if kind == "images":
            images.append(member)
        elif kind != "annotations":
            names[kind, _key(member.get("id"))] = member.get("name")
        elif image_id := _key(member.get("image_id")):
            if member.get("caption"):
                captions[image_id].append(member["caption"])
            for part in (member, *objects_in(member.get("segments_info"))):
                categories[image_id][_key(part.get("category_id"))] = None
    if not images:
        raise PicdexError("it has COCO annotations but no list of images")
    for image in images:
        image_id, row = _key(image.get("id")), dict(image)
        if address := row.pop("coco_url", None) or row.pop("flickr_url", None):
            row.setdefault("image_url", address)
        if (number := _key(row.get("license"))).isdecimal():
            row["license"] = names.get(("licenses", number), "")
        # A file of captions and one of objects are about the same images, and neither may clear what the other gave.
        if said := captions.get(image_id):
            row |= {"caption": said[0], "text": said[1:]}
        if tags := [name for each in categories.get(image_id, ()) if (name := names.get(("categories", each)))]:
            row["tags"] = tags
        yield row


def _key(value: object) -> str:
    return "" if isinstance(value, list | dict) else as_id(value)
