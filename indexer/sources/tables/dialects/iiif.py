"""Manifests of the IIIF Presentation API, versions 2 and 3: a row for each image that is painted on a canvas."""

from collections.abc import Iterator
from typing import Any

from annotator.errors import PicdexError
from indexer.record import LeftOut
from indexer.sources.base.cells import as_text, without_markup
from indexer.sources.tables.dialects.base import Cells, objects_in

_NO_IMAGE = LeftOut("IIIF canvases without an image")


def is_iiif(start: Cells) -> bool:
    is_ours = "iiif.io/api/presentation" in str(start.get("@context", ""))
    return is_ours and _type(start) in ("Manifest", "Collection", "")


def iiif_rows(manifest: Any) -> Iterator[Cells | LeftOut]:
    """What the manifest says holds for each canvas that does not say it itself. `metadata` becomes columns."""
    if not isinstance(manifest, dict):
        raise PicdexError("it is not a JSON object in UTF-8, as a IIIF manifest must be")
    if _type(manifest) == "Collection":
        raise PicdexError("it is a IIIF collection, which only lists manifests; give those as sources")
    sequence = next(iter(objects_in(manifest.get("sequences"))), {})  # others are the same canvases in other orders
    canvases = objects_in(manifest.get("items") or sequence.get("canvases"))
    shared, name = _described(manifest), _words(manifest.get("label"))
    for canvas in canvases:
        label = _words(canvas.get("label"))
        is_told = len(canvases) > 1 or any(map(str.isalpha, label))
        title = ": ".join(dict.fromkeys(filter(None, (name, label if is_told or not name else ""))))
        images = list(_images(canvas))
        if not images:
            yield _NO_IMAGE
        for number, image in enumerate(images, 1):
            yield {
                **shared,
                **_described(canvas),
                "id": f"{_id(canvas)}#{number}" if number > 1 and _id(canvas) else _id(canvas),
                "image_url": _id(image),
                "title": title,
                **{side: image.get(side) or canvas.get(side) for side in ("width", "height")},
            }


def _described(resource: Cells) -> Cells:
    columns = {_words(pair.get("label")): _words(pair.get("value")) for pair in objects_in(resource.get("metadata"))}
    statement = next(iter(objects_in(resource.get("requiredStatement"))), {})
    fields = {
        "caption": _words(resource.get("summary") or resource.get("description")),
        "credit": _words(statement.get("value") or resource.get("attribution")),
        "license": _id(resource.get("rights") or resource.get("license")),
        "page_url": _id(resource.get("homepage") or resource.get("related")),
        "date": as_text(resource.get("navDate")),
    }
    return {name: value for name, value in (columns | fields).items() if name and value}


def _images(canvas: Cells) -> Iterator[Cells]:
    on_pages = (each for page in objects_in(canvas.get("items")) for each in objects_in(page.get("items")))
    for annotation in (*on_pages, *objects_in(canvas.get("images"))):
        for body in objects_in(annotation.get("body") or annotation.get("resource")):
            # Of a choice the first, and of a cut-out the whole.
            inner = objects_in(body.get("items") or body.get("default") or body.get("source") or body.get("full"))
            image = inner[0] if inner else body
            if _type(image) in ("Image", "") and _id(image):
                yield image


def _words(value: Any) -> str:
    """A text in English if it has that, or else in its first language; several values are one a line."""
    if isinstance(value, dict):
        return _words(value.get("@value") or value.get("en") or next(iter(value.values()), ""))
    if isinstance(value, list):
        languages = [each.get("@language") for each in objects_in(value)]
        chosen = "en" if "en" in languages else next(iter(languages), None)
        members = (each for each in value if not isinstance(each, dict) or each.get("@language") == chosen)
        return "\n".join(filter(None, map(_words, members)))
    return without_markup(as_text(value))


def _id(value: Any) -> str:
    if isinstance(value, list):
        return _id(value[0]) if value else ""
    return as_text(value.get("id") or value.get("@id") if isinstance(value, dict) else value)


def _type(resource: Cells) -> str:
    return str(resource.get("type") or resource.get("@type") or "").rpartition(":")[2]
