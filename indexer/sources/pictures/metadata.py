"""A picture file as a record, from what it says about itself in XMP, IPTC and EXIF."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from typing import Any
from xml.etree import ElementTree

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import IFD, Base

from annotator.texts import Texts
from indexer.record import Place, Record
from indexer.sources.base.cells import as_tags, as_text
from indexer.sources.base.dates import iso_date
from indexer.sources.base.files import SourceFile
from indexer.sources.pictures.decoding import check_picture_bytes, opened_picture, read_picture
from taxonomy.io.delimited import decode

MAX_XMP_BYTES = 4 << 20

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_XMP_FIELDS = {
    "title": (f"{_DC}title", f"{_PHOTOSHOP}Headline"),
    "caption": (f"{_DC}description",),
    "alt": ("{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}AltTextAccessibility",),
    "tags": (f"{_DC}subject",),
    "credit": (f"{_PHOTOSHOP}Credit", f"{_DC}creator"),
    "license": ("{http://ns.adobe.com/xap/1.0/rights/}UsageTerms", f"{_DC}rights"),
    "date": (f"{_PHOTOSHOP}DateCreated", "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal"),
}
_IPTC_FIELDS = {
    "title": (5, 105),
    "caption": (120,),
    "tags": (25,),
    "credit": (110, 80),
    "license": (116,),
    "date": (55,),
}
_IPTC_UTF8 = b"\x1b%G"  # a field that is cut to its length may end in half a letter
_EXIF_FIELDS = {
    "title": (Base.XPTitle,),
    "caption": (Base.ImageDescription, Base.XPSubject, Base.XPComment),
    "tags": (Base.XPKeywords,),
    "credit": (Base.Artist, Base.XPAuthor),
    "license": (Base.Copyright,),
}
_PNG_FIELDS = {"title": "Title", "caption": "Description", "credit": "Author", "license": "Copyright"}
# What cameras write when nobody has written anything.
_CAMERA_CAPTION = re.compile(r"(?:\w+ )*(?:DIGITAL CAMERA|DSC|CAMERA PICTURES)|default|DCIM[\\/].*|<.*>")


def embedded_row(data: bytes, sidecar: bytes = b"") -> dict[str, Any]:
    """Each field comes from the first that has it: an .xmp file, XMP, IPTC, EXIF, PNG text. Places are not read."""
    row: dict[str, Any] = {}
    if data:  # none for a format that cannot be opened
        with opened_picture(data) as image:
            for reader in (_png, _exif, _iptc, _own_xmp):
                row |= _unless_damaged(partial(reader, image))
    row |= _unless_damaged(partial(_xmp, sidecar))
    if _CAMERA_CAPTION.fullmatch(str(row.get("caption", ""))):
        row.pop("caption", None)
    return row


def _unless_damaged(read: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    try:
        return {field: value for field, value in read().items() if value}
    except Exception:  # one damaged block leaves the others, and the picture, usable
        return {}


def _own_xmp(image: Image.Image) -> dict[str, Any]:
    packet = image.info.get("xmp", b"")
    return _xmp(packet.encode() if isinstance(packet, str) else packet)


def _xmp(packet: bytes) -> dict[str, Any]:
    if not packet or len(packet) > MAX_XMP_BYTES or b"<!ENTITY" in packet:
        return {}
    values: dict[str, list[str]] = {}
    for description in ElementTree.fromstring(packet.strip(b"\0 \n")).iterfind(f".//{_RDF}RDF/{_RDF}Description"):
        values |= {name: [value] for name, value in description.attrib.items()}
        for element in description:
            texts = [text.strip() for text in element.itertext() if text.strip()]
            values[element.tag] = texts[:1] if element.find(f"{_RDF}Alt") is not None else texts
    return {field: _first(field, [values.get(name, []) for name in names]) for field, names in _XMP_FIELDS.items()}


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
    return {field: _first(field, [decoded[number] for number in numbers]) for field, numbers in _IPTC_FIELDS.items()}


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
    if row["caption"] in (_exif_text(exif.get(Base.Make)), _exif_text(exif.get(Base.Model))):
        del row["caption"]
    return row | {"date": _exif_text(exif.get_ifd(IFD.Exif).get(Base.DateTimeOriginal))}


def _exif_text(value: object) -> str:
    if isinstance(value, bytes | tuple):  # the fields that Windows writes
        return bytes(value).decode("utf-16-le", errors="replace").strip("\0 ")
    # Pillow reads these as Latin-1, whatever they are.
    return decode(value.strip("\0 ").encode("latin-1", errors="replace")) if isinstance(value, str) else ""


def _png(image: Image.Image) -> dict[str, Any]:
    return {field: str(image.info.get(key, "")) for field, key in _PNG_FIELDS.items()}


def _first(field: str, choices: list[list[str]]) -> list[str] | str:
    values = next((values for values in choices if any(values)), [])
    return values if field == "tags" else ", ".join(values)


def read_picture_file(file: SourceFile, with_texts: bool = True) -> Record:
    """The file's picture and embedded texts. Raises PicdexError if the file is damaged or over a limit."""
    with file.open_raw() as stream:
        check_picture_bytes(stream.seek(0, 2))
        stream.seek(0)
        data = stream.read()
    picture = read_picture(data)
    row = embedded_row(data if picture.thumbnail else b"", _sidecar(file)) if with_texts else {}
    title, alt, caption, credit, rights = (
        as_text(row.get(field, "")) for field in ("title", "alt", "caption", "credit", "license")
    )
    return Record(
        Place(file.name),
        Texts(title=title, alt=alt, caption=caption, tags=as_tags(row.get("tags"))),
        image_url=file.url,
        credit=credit,
        license=rights,
        date=iso_date(row.get("date", "")),
        picture=picture,
    )


def _sidecar(file: SourceFile) -> bytes:
    """Photo managers write `a.jpg.xmp` or `a.xmp` instead of changing the picture."""
    if file.copied:
        return b""
    name = posixpath.basename(file.path)
    stems = (name, name.rpartition(".")[0])
    sidecars = (file.beside(stem + ending) for stem in stems for ending in (".xmp", ".XMP"))
    return next((sidecar.head(MAX_XMP_BYTES + 1) for sidecar in sidecars if sidecar.exists()), b"")
