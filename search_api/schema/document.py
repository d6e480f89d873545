"""The stored document: an image's record, and what picdex worked out from it."""

from typing import Any

from msgspec import Struct

from annotator.texts import Texts
from taxonomy.filing import Filing


class Document(Struct, omit_defaults=True, gc=False):
    """Holds all source text, so that a store can be rebuilt without the original files."""

    id: str
    image_url: str = ""
    texts: list[Texts] = []
    credit: str = ""
    license: str = ""
    date: str = ""  # ISO 8601, as precise as the source: 1999, 1999-05, 1999-05-17 or with a time
    width: int = 0
    height: int = 0
    file_type: str = ""  # jpg, png, gif, webp, ...
    digest: str = ""  # of the picture's bytes, where they were at hand
    thumbnail: str = ""  # the name of a WebP blob
    captured: str = ""  # ISO 8601; set only for what came from a web archive
    aliases: list[str] = []  # the addresses and digests by which later runs recognise this image
    other_urls: list[str] = []  # of other sizes, by which it can be blocked too
    origin: str = ""  # the Elasticsearch index that it was read from, if any
    extra: dict[str, Any] = {}  # unmapped columns; private unless the manifest names them

    keywords: list[tuple[str, float]] = []
    filings: dict[str, Filing] = {}  # by view name
