"""What a picture says about itself in XMP, IPTC and EXIF."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import IFD, Base

from indexer.sources.pictures.cameras import is_cameras_own
from indexer.sources.pictures.decoding import opened_picture
from indexer.sources.pictures.xmp import first_value, xmp_row
from taxonomy.io.delimited import decode

_IPTC_FIELDS = {
    "title": (5, 105),
    "caption": (120,),
    "tags": (25,),
    "credit": (110,),
    "creator": (80,),
    "city": (90,),
    "state": (95,),
    "country": (101,),
    "license": (116,),
    "date": (55,),
}
_IPTC_UTF8 = b"\x1b%G"  # a field that is cut to its length may end in half a letter
_EXIF_FIELDS = {
    "title": (Base.XPTitle,),
    "caption": (Base.ImageDescription, Base.XPSubject),
    "comment": (Base.XPComment,),
    "tags": (Base.XPKeywords,),
    "creator": (Base.Artist, Base.XPAuthor),
    "license": (Base.Copyright,),
}
_PNG_FIELDS = {"title": "Title", "caption": "Description", "creator": "Author", "license": "Copyright"}


def embedded_row(data: bytes, sidecar: bytes = b"") -> dict[str, Any]:
    """Each field comes from the first that has it: an .xmp file, XMP, IPTC, EXIF, PNG text. GPS data is not read."""
    layers = []
    if data:  # none for a format that cannot be opened
        with opened_picture(data) as image:
            layers = [_unless_damaged(partial(reader, image)) for reader in (_png, _exif, _iptc, _own_xmp)]
    layers.append(_unless_damaged(partial(xmp_row, sidecar)))
    camera = "".join(layer.pop("camera", "") for layer in layers)
    row: dict[str, Any] = {}
    for layer in layers:
        # Programs copy the camera's description from one block to the others.
        own = [field for field in ("title", "caption", "comment") if is_cameras_own(layer.get(field, ""), camera)]
        row |= {field: value for field, value in layer.items() if field not in own}
    return row | {"caption": row.get("caption") or row.get("comment", "")}


def _unless_damaged(read: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    try:
        return {field: value for field, value in read().items() if value}
    except Exception:  # one damaged block leaves the others, and the picture, usable
        return {}


def _own_xmp(image: Image.Image) -> dict[str, Any]:
    packet = image.info.get("xmp", b"")
    return xmp_row(packet.encode() if isinstance(packet, str) else packet)


def _iptc(image: Image.Image) -> dict[str, Any]:
    block = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
    entries = {
        number: [value] if isinstance(value := block.get((2, number)) or [], bytes) else value
        for numbers in _IPTC_FIELDS.values()
        for number in numbers
    }
    # All of the text together shows an undeclared encoding better than one word.
    joined = b"\n".join(_one_line(value) for values in entries.values() for value in values)
    texts = iter((joined.decode(errors="ignore") if block.get((1, 90)) == _IPTC_UTF8 else decode(joined)).split("\n"))
    decoded = {number: [next(texts) for _ in values] for number, values in entries.items()}
    return {
        field: first_value(field, [decoded[number] for number in numbers]) for field, numbers in _IPTC_FIELDS.items()
    }


def _one_line(value: bytes) -> bytes:
    return b" ".join(value.replace(b"\0", b"").split())


def _exif(image: Image.Image) -> dict[str, Any]:
    if image.format == "PNG" and "exif" not in image.info:
        return {}  # asking would decode the pixels
    exif = image.getexif()
    row = {
        field: next(filter(None, (_exif_text(exif.get(tag)) for tag in tags)), "")
        for field, tags in _EXIF_FIELDS.items()
    }
    row["camera"] = " ".join(_exif_text(exif.get(tag)) for tag in (Base.Make, Base.Model))
    return row | {"date": _exif_text(exif.get_ifd(IFD.Exif).get(Base.DateTimeOriginal))}


def _exif_text(value: object) -> str:
    if isinstance(value, bytes | tuple):  # the fields that Windows writes
        return bytes(value).decode("utf-16-le", errors="replace").strip("\0 ")
    # Pillow reads these as Latin-1, whatever they are.
    return decode(value.strip("\0 ").encode("latin-1", errors="replace")) if isinstance(value, str) else ""


def _png(image: Image.Image) -> dict[str, Any]:
    return {field: str(image.info.get(key, "")) for field, key in _PNG_FIELDS.items()}
