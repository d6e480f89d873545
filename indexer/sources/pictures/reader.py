"""A picture file as a record of its own."""

import posixpath

from annotator.errors import PicdexError
from annotator.texts import Texts
from indexer.record import Place, Record
from indexer.sources.base.cells import as_tags, as_text
from indexer.sources.base.dates import iso_date
from indexer.sources.base.files import SourceFile
from indexer.sources.pictures.decoding import check_picture_bytes, read_picture
from indexer.sources.pictures.metadata import MAX_XMP_BYTES, embedded_row


def read_picture_file(file: SourceFile, with_texts: bool = True) -> Record:
    """The file's picture and embedded texts. Raises PicdexError if the file is unreadable, damaged or over a limit."""
    try:
        with file.open_raw() as stream:
            check_picture_bytes(stream.seek(0, 2))
            stream.seek(0)
            data = stream.read()
        picture = read_picture(data)
        row = embedded_row(data if picture.thumbnail else b"", _sidecar(file)) if with_texts else {}
    except OSError as error:
        raise PicdexError(f"the file cannot be read ({error.strerror or error})") from None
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
