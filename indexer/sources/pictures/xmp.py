"""The fields of an XMP packet: texts, places, keyword trees and the names on faces."""

from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, fromstring

MAX_XMP_BYTES = 4 << 20

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_EXTENSION = "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}"
_REGIONS = "{http://www.metadataworkinggroup.com/schemas/regions/}"
_FIELDS = {
    "title": (f"{_DC}title", f"{_PHOTOSHOP}Headline"),
    "caption": (f"{_DC}description",),
    "alt": ("{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}AltTextAccessibility",),
    "tags": (f"{_DC}subject",),
    "credit": (f"{_PHOTOSHOP}Credit",),
    "creator": (f"{_DC}creator",),
    "license": ("{http://ns.adobe.com/xap/1.0/rights/}UsageTerms", f"{_DC}rights"),
    "date": (f"{_PHOTOSHOP}DateCreated", "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal"),
}
# The older property of each, and its name inside a LocationShown or LocationCreated.
_PLACES = {"city": ("City", "City"), "state": ("State", "ProvinceState"), "country": ("Country", "CountryName")}
_TREES = {  # with what stands between the levels
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject": "|",
    "{http://www.digikam.org/ns/1.0/}TagsList": "/",
}
_PROGRAMS_OWN_ROOTS = ("darktable", "_Digikam_Internal_Tags_")
_PEOPLE = (f"{_EXTENSION}PersonInImage", "{http://ns.microsoft.com/photo/1.2/t/Region#}PersonDisplayName")


def xmp_row(packet: bytes) -> dict[str, Any]:
    """Each field's value: a list for `tags`, `people` and `tree`, else a text. Raises if the XML is damaged."""
    if not packet or len(packet) > MAX_XMP_BYTES or b"<!ENTITY" in packet:
        return {}
    root = fromstring(packet.strip(b"\0 \n"))
    values: dict[str, list[str]] = {}
    for description in root.iterfind(f".//{_RDF}RDF/{_RDF}Description"):
        values |= {name: [value] for name, value in description.attrib.items()}
        values |= {element.tag: _texts(element) for element in description}
    row: dict[str, Any] = {
        field: first_value(field, (values.get(name, []) for name in names)) for field, names in _FIELDS.items()
    }
    locations = [*root.iter(f"{_EXTENSION}LocationShown"), *root.iter(f"{_EXTENSION}LocationCreated")]
    for field, (older, inner) in _PLACES.items():
        inside = (name for location in locations for name in _anywhere(location, _EXTENSION + inner))
        row[field] = first_value(field, [values.get(_PHOTOSHOP + older, []), [next(inside, "")]])
    # digiKam writes both trees, and only Lightroom's keeps a name with a slash whole.
    tree = next((name for name in _TREES if values.get(name)), "")
    paths = ([step.strip() for step in path.split(_TREES[tree]) if step.strip()] for path in values.get(tree, ()))
    row["tree"] = [path for path in paths if path and path[0] not in _PROGRAMS_OWN_ROOTS]
    row["people"] = [*_faces(root), *(name for tag in _PEOPLE for name in _anywhere(root, tag))]
    return row


def first_value(field: str, choices: Iterable[list[str]]) -> list[str] | str:
    values = next((values for values in choices if any(values)), [])
    return values if field == "tags" else ", ".join(values)


def _texts(element: Element) -> list[str]:
    texts = [text.strip() for text in element.itertext() if text.strip()]
    return texts[:1] if element.find(f"{_RDF}Alt") is not None else texts


def _anywhere(parent: Element, name: str) -> Iterator[str]:
    """RDF lets a property be an element or an attribute."""
    for element in parent.iter():
        yield from _texts(element) if element.tag == name else filter(None, [element.get(name)])


def _faces(root: Element) -> Iterator[str]:
    for region in root.iterfind(f".//{_REGIONS}RegionList/*/{_RDF}li"):
        if next(_anywhere(region, f"{_REGIONS}Type"), "Face") == "Face":
            yield from _anywhere(region, f"{_REGIONS}Name")
