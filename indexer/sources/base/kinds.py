"""What kind of file something is: by its name where that tells, otherwise by how it starts."""

import mimetypes
import re
from functools import cache
from typing import Literal

from search_api.schema.file_types import PICTURE_EXTENSIONS

Kind = Literal["delimited", "json", "workbook", "parquet", "html", "archive", "picture", "sidecar", "bundle", "other"]
TABLE_KINDS: frozenset[Kind] = frozenset(("delimited", "json", "workbook", "parquet"))
SNIFFED_BYTES = 4096

PICTURE_ENDING = rf"\.(?:{'|'.join(PICTURE_EXTENSIONS.split())})\b"  # a pattern
PICTURE_ADDRESS = re.compile(f"{PICTURE_ENDING}(?:$|[?#/])", re.IGNORECASE)
PICTURE_START = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|....ftyp(?:avif|heic)", re.S)
MASTER_EXTENSIONS = "cr2 cr3 nef arw dng raf orf rw2 pef srw psd eps"  # of pictures that picdex cannot draw

_EXTENSIONS: dict[Kind, str] = {
    "delimited": "csv tsv tab psv",
    "json": "json jsonl ndjson",
    "workbook": "xlsx xlsm xls xlsb ods",
    "parquet": "parquet pq",
    "html": "html htm xhtml shtml",
    "archive": "warc arc wacz",
    "picture": PICTURE_EXTENSIONS,
    "bundle": "zip tar tgz 7z rar",
    "other": f"xmp ico css js map woff woff2 ttf eot {MASTER_EXTENSIONS}",
}
_BY_EXTENSION = {extension: kind for kind, extensions in _EXTENSIONS.items() for extension in extensions.split()}
_COMPRESSED = re.compile(r"\.(?:gz|gzip|bz2|xz|zst)$")
_STARTS: tuple[tuple[Kind, re.Pattern[bytes]], ...] = (
    ("archive", re.compile(rb"WARC/|filedesc://|PK\x03\x04.*(?:datapackage\.json|archive/|indexes/|pages/)", re.S)),
    ("parquet", re.compile(rb"PAR1")),
    ("workbook", re.compile(rb"\xd0\xcf\x11\xe0|PK\x03\x04.*(?:\[Content_Types]|xl/|docProps/|\.spreadsheet)", re.S)),
    ("bundle", re.compile(rb"PK\x03\x04|.{257}ustar", re.S)),
    ("picture", PICTURE_START),
    ("html", re.compile(rb"(?:\xef\xbb\xbf)?\s*(?=<).*<(?:!doctype html|html|head|body|img|div|p)\b", re.S | re.I)),
    ("json", re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*[\[{][\s\0]*[\"{\[\]}]")),
)
_PAGE_SCRIPTS = ("php", "asp", "aspx", "jsp", "cgi", "pl", "cfm")
_mime_types = cache(mimetypes.MimeTypes)  # Python's own table, the same on every machine


def kind_by_name(name: str) -> Kind | None:
    """The kind that a file's name shows. None if only the content can tell, as for a page that wget saved."""
    name = _COMPRESSED.sub("", name.lower())
    extension = name.rpartition(".")[2]
    if "." in name and extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    return "other" if f".{extension}" in _mime_types().types_map[True] and extension not in _PAGE_SCRIPTS else None


def kind_by_start(head: bytes) -> Kind | None:
    return next((kind for kind, start in _STARTS if start.match(head)), None)
