"""The stored document, in three parts: what the source said, what picdex derived, and what a person corrected."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, field

from annotator.texts import Texts
from taxonomy.view import Filing

# Where APIs and exports put the words of an object, such as {"name": "heron"}.
TEXT_KEYS = ("name", "text", "tag", "term", "label", "title", "value", "rendered", "_content", "keyword", "en")
# What databases and spreadsheets write for an empty cell.
NO_VALUE = frozenset(
    ("NULL", "null", "\\N", "NaN", "nan", "N/A", "n/a", "#N/A", "#VALUE!", "#REF!", "#NAME?", "#DIV/0!", "#NUM!")
)


class Source(Struct, omit_defaults=True, gc=False):
    """What pages, rows and the picture's bytes said: enough to rebuild a store without the original files."""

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
    embedding: bytes = b""  # of the thumbnail, once the picture model has seen it
    captured: str = ""  # ISO 8601; set only for what came from a web archive
    archived_url: str = ""  # where the archive holds the picture, if not at `image_url`: often a smaller size
    aliases: list[str] = []  # the addresses and digests by which later runs recognise this image
    other_urls: list[str] = []  # of other sizes, by which it can be blocked too
    origin: str = ""  # the Elasticsearch index that it was read from, if any
    table: str = ""  # the address of the table that first had it; empty for other inputs, and in format 1
    amended: list[str] = []  # the fields and columns that other tables have changed since
    extra: dict[str, Any] = {}  # unmapped columns; private unless the manifest or the next field names them
    credit_columns: tuple[str, ...] = ()  # such as `artist`, where another column is the credit

    def shown_columns(self, public: Sequence[str]) -> dict[str, Any]:
        """The second credits, and whole, the columns that the owner made `public`."""
        shown = {name: names for name in self.credit_columns if (names := _names_in(self.extra.get(name)))}
        return shown | {name: self.extra[name] for name in public if name in self.extra}


def _names_in(credit: object) -> object:
    """Of an object its name alone, since an e-mail address may stand beside it."""
    if isinstance(credit, dict):
        return _names_in(next((credit[key] for key in TEXT_KEYS if credit.get(key)), None))
    if isinstance(credit, list):
        return list(filter(None, map(_names_in, credit)))
    return None if isinstance(credit, bool) or str(credit).strip() in NO_VALUE else credit


class Derived(Struct, omit_defaults=True, gc=False):
    """What picdex worked out from the source. Every refit replaces it."""

    keywords: list[tuple[str, float]] = []  # with their scores, best first
    filings: dict[str, Filing] = {}  # by view name
    placeholders: list[str] = []  # the text fields that describe nothing
    seen: list[tuple[str, float]] = []  # what the picture surely shows and no keyword names, the surest first
    refuted: list[str] = []  # the keys of the words that were cut since the picture does not show them


class Corrections(Struct, omit_defaults=True, gc=False):
    """What a person decided. Every run carries it along untouched, and applies it as it makes the entry."""

    added_keywords: list[str] = []
    removed_keywords: list[str] = []
    filed_in: dict[str, list[str]] = {}  # class ids, by view name
    filed_out: dict[str, list[str]] = {}
    at: str = ""  # of the last change, in ISO 8601


class Document(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """One image. An unknown field is how `migration` recognises an older format."""

    id: str
    source: Source = field(default_factory=Source)
    derived: Derived = field(default_factory=Derived)
    corrections: Corrections | None = None

    @property
    def texts(self) -> list[Texts]:
        return self.source.texts

    @property
    def embedding(self) -> bytes:
        return self.source.embedding
