"""CollectionBuilder's metadata: an object of any type with its previews, and compound objects with their parts."""

import posixpath
from collections.abc import Iterable, Iterator

from indexer.record import LeftOut
from indexer.sources.base.files import SourceFile
from indexer.sources.base.kinds import PICTURE_ADDRESS
from indexer.sources.tables.dialects.base import (
    NO_PICTURE,
    Adapter,
    Cells,
    Dialect,
    cell,
    filled_from,
    has_columns,
    some_cells,
)

_INHERITED = "title creator date description subject rights rightsstatement"


def _adapter(rows: Iterable[Cells], file: SourceFile, with_unpublished: bool) -> Adapter:
    objects: dict[str, Cells] = {}
    wholes: set[str] = set()  # those whose parts have pictures
    for row in rows:
        if not cell(row, "parentid"):
            objects[cell(row, "objectid")] = some_cells(row, _INHERITED)
        elif _picture(row):
            wholes.add(cell(row, "parentid"))
    objects.pop("", None)
    # Paths start at the root of the site, which keeps its tables in _data.
    root = ".." if posixpath.basename(posixpath.dirname(file.path)) == "_data" else "."

    def adapt(row: Cells) -> Iterator[Cells | LeftOut]:
        picture = _picture(row)
        if not picture or (cell(row, "objectid") in wholes and not cell(row, "objectlocation")):
            yield NO_PICTURE
            return
        if picture.startswith("/") and not picture.startswith("//"):
            picture = root + picture
        yield filled_from(row, objects.get(cell(row, "parentid"), {})) | {"image_url": picture}

    return adapt


def _picture(row: Cells) -> str:
    """The object itself if it is a picture, or else its preview."""
    whole = cell(row, "objectlocation")
    is_picture = PICTURE_ADDRESS.search(whole) or cell(row, "format").startswith("image/")
    return (whole if is_picture else "") or cell(row, "imagesmall") or cell(row, "imagethumb")


COLLECTIONBUILDER = Dialect(
    recognises=lambda names: has_columns(names, "objectid", "objectlocation imagesmall", "displaytemplate imagethumb"),
    usual_names={"id": "objectid", "license": "rights rightsstatement"},
    adapter=_adapter,
)
