"""A picture file as a record, from what it and the files beside it say."""

import posixpath
from collections.abc import Collection, Iterator
from typing import Any

from msgspec.structs import replace

from annotator.texts import Texts
from indexer.record import KEYWORD_TREE, Item, LeftOut, Picture, Place, Record
from indexer.sources.base.cells import as_tags, as_text
from indexer.sources.base.dates import iso_date
from indexer.sources.base.files import SourceFile, readable
from indexer.sources.base.read_options import PEOPLE, UNPUBLISHED
from indexer.sources.pictures.cameras import is_card_folder
from indexer.sources.pictures.decoding import check_picture_bytes, read_picture
from indexer.sources.pictures.metadata import embedded_row
from indexer.sources.pictures.sidecars.pairing import sidecar_row
from indexer.sources.pictures.xmp import MAX_XMP_BYTES

_UNPUBLISHED = LeftOut("photos that are private, archived or in the bin (--include unpublished reads them)")
_NAMES = "names on faces (--include people reads them)"


def read_alone(file: SourceFile, include: Collection[str]) -> Iterator[Item]:
    """The record of a picture that no row names, or of a sidecar that gives the address of a picture not at hand."""
    sidecar = file if file.kind == "sidecar" else file.sidecar
    said = sidecar_row(sidecar) if sidecar else {}
    if said.get("is_unpublished") and UNPUBLISHED not in include:
        yield _UNPUBLISHED
        return
    picture, row = (None, said) if sidecar is file else _read(file, said)
    record = _record(file, picture, row, include)
    record.id, record.image_url = said.get("id", ""), file.url if picture else said["image_url"]
    albums = said["albums"] if "albums" in said else _folders(file)
    record.texts = replace(record.texts, page_url=said.get("page_url", ""), page_tags=tuple(map(readable, albums)))
    yield record
    if row.get("people") and PEOPLE not in include:
        yield LeftOut(_NAMES, len(set(row["people"])))


def read_picture_file(file: SourceFile, with_texts: bool, include: Collection[str]) -> Record:
    """The picture that a row names, and its own texts. Raises PicdexError if it is damaged or over a limit."""
    if not with_texts:
        return _record(file, read_picture(_bytes_of(file)), {}, include)
    return _record(file, *_read(file, sidecar_row(file.sidecar) if file.sidecar else {}), include)


def _read(file: SourceFile, said: dict[str, Any]) -> tuple[Picture, dict[str, Any]]:
    data = _bytes_of(file)
    picture = read_picture(data)
    own = embedded_row(data if picture.thumbnail else b"", _xmp_beside(file))
    both = {field: [*said.get(field, ()), *as_tags(own.get(field))] for field in ("tags", "people")}
    return picture, own | {field: value for field, value in said.items() if value} | both


def _bytes_of(file: SourceFile) -> bytes:
    with file.open_raw() as stream:
        check_picture_bytes(stream.seek(0, 2))
        stream.seek(0)
        return stream.read()


def _record(file: SourceFile, picture: Picture | None, row: dict[str, Any], include: Collection[str]) -> Record:
    title, alt, caption, credit, creator, rights = (
        as_text(row.get(field, "")) for field in ("title", "alt", "caption", "credit", "creator", "license")
    )
    # Photo managers copy the name on a face into the keywords.
    withheld = set() if PEOPLE in include else {name.casefold() for name in as_tags(row.get("people"))}
    tree = [[step for step in map(as_text, path) if step.casefold() not in withheld] for path in row.get("tree", ())]
    places = [as_text(row.get(field, "")) for field in ("city", "state", "country")]
    tags = (*as_tags(row.get("tags")), *(step for path in tree for step in path), *places, *as_tags(row.get("people")))
    extra: dict[str, Any] = {"creator": creator} if credit and creator.casefold() not in credit.casefold() else {}
    return Record(
        Place(file.name),
        Texts(
            title=title,
            alt=alt,
            caption=caption,
            tags=tuple(tag for tag in dict.fromkeys(tags) if tag and tag.casefold() not in withheld),
        ),
        credit=credit or creator,
        license=rights,
        date=iso_date(row.get("date") or ""),
        picture=picture,
        extra=extra | ({KEYWORD_TREE: [" > ".join(path) for path in tree if path]} if any(tree) else {}),
        credit_columns=tuple(extra),
    )


def _folders(file: SourceFile) -> list[str]:
    """The names of the folders between the one that was given and the file."""
    if file.named:
        return []
    names = posixpath.dirname(file.path).removeprefix(file.folder).split("/")
    return [name for name in names if name and not is_card_folder(name)]


def _xmp_beside(file: SourceFile) -> bytes:
    """Photo managers write `a.jpg.xmp` or `a.xmp` instead of changing the picture."""
    if file.copied:
        return b""
    name = posixpath.basename(file.path)
    stems = (name, name.rpartition(".")[0])
    sidecars = (file.beside(stem + ending) for stem in stems for ending in (".xmp", ".XMP"))
    return next((sidecar.head(MAX_XMP_BYTES + 1) for sidecar in sidecars if sidecar.exists()), b"")
