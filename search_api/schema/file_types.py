"""The types of picture that picdex knows, by the name that documents and filters use."""

from typing import NamedTuple
from urllib.parse import unquote


class FileType(NamedTuple):
    extensions: str  # these also give the type of a picture that is known only by its address
    decoder: str = ""  # Pillow's name for it. Pillow opens more, but some of the others (EPS) start outside programs
    other_extensions: str = ""
    is_source: bool = True  # whether such a file in a folder is indexed


PICTURE_TYPES = {
    "jpg": FileType("jpg jpeg jpe", "JPEG", "jfif"),
    "png": FileType("png", "PNG"),
    "webp": FileType("webp", "WEBP"),
    "gif": FileType("gif", "GIF"),
    "avif": FileType("avif", "AVIF"),
    "tiff": FileType("tif tiff", "TIFF"),
    "bmp": FileType("bmp", "BMP"),
    "ico": FileType("ico", "ICO", is_source=False),
    "jp2": FileType("", "JPEG2000", "jp2"),
    "svg": FileType("svg"),
    "heic": FileType("heic", "HEIF", "heif hif"),
    "jxl": FileType("jxl", is_source=False),
}
TYPE_BY_EXTENSION = {extension: name for name, each in PICTURE_TYPES.items() for extension in each.extensions.split()}
TYPE_BY_DECODER = {each.decoder: name for name, each in PICTURE_TYPES.items() if each.decoder}
PICTURE_EXTENSIONS = " ".join(f"{t.extensions} {t.other_extensions}" for t in PICTURE_TYPES.values() if t.is_source)


def file_name_of(url: str) -> str:
    """The last part of an address's path, unescaped. Empty for a picture that is the address itself."""
    if url.startswith("data:"):
        return ""
    return unquote(url.partition("?")[0].partition("#")[0].rpartition("/")[2])
