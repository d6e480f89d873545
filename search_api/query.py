"""What a search asks for, and the limits on it."""

import re
from typing import Literal

from msgspec import Struct, structs

from annotator.errors import PicdexError
from taxonomy.view import DEFAULT_VIEW

UNFILED = "unfiled"  # stands in every view for the images that are in none of its classes

MAX_QUERY_CHARACTERS = 1000
MAX_QUERY_WORDS = 32
MAX_FILTERS = 20
MAX_DEPTH = 10_000  # how far page numbers reach; the cursor has no limit
MAX_UPLOAD_BYTES = 20_000_000  # of a picture to search by
MAX_UPLOAD_PIXELS = 55_000_000
UPLOAD_FORMATS = (
    f"a JPEG, PNG, WebP, GIF, AVIF, TIFF or BMP picture of up to {MAX_UPLOAD_BYTES // 10**6} MB "
    f"and {MAX_UPLOAD_PIXELS // 10**6} megapixels"
)

NOT_UTF8 = re.compile("[\ud800-\udfff]")  # how Python passes on such bytes from a command line

Size = Literal["small", "medium", "large"]
Orientation = Literal["landscape", "portrait", "square"]
Sort = Literal["newest", "oldest"]


class BadQuery(PicdexError):
    """A parameter is wrong or over its limit."""

    def __init__(self, parameter: str, problem: str) -> None:
        super().__init__(parameter, problem)
        self.parameter = parameter
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.parameter}: {self.problem}"


class NotFound(PicdexError):
    """There is no such image, view or class. `parameter` is that of a search which named it, if any."""

    def __init__(self, message: str, parameter: str = "") -> None:
        super().__init__(message)
        self.parameter = parameter


class NoCollection(PicdexError):
    """Nothing was published in the store yet."""


class Query(Struct, frozen=True, kw_only=True):
    """An empty field does not filter. With no words, a class lists its best-filed images first."""

    q: str = ""  # words, "a phrase", -word, -"a phrase"
    view: str = DEFAULT_VIEW
    category: str = ""  # a class id, or UNFILED
    exact: bool = False  # literal matches alone
    wide: bool = False  # after the related matches, everything else that may fit

    site: str = ""  # a host of the image or of a page that shows it, with its subdomains
    date_from: str = ""  # 1999, 1999-05 or 1999-05-17; both ends are included
    date_to: str = ""
    size: Size | None = None
    min_width: int = 0
    max_width: int = 0
    min_height: int = 0
    max_height: int = 0
    orientation: Orientation | None = None
    file_type: str = ""
    filter: tuple[str, ...] = ()  # each FIELD:VALUE, of the credit, the licence or a public column

    sort: Sort | None = None  # within each tier; by default the best match first
    facets: int = 0  # how many of each field's values to count

    page: int = 1
    page_size: int = 20
    cursor: str = ""  # the `next_cursor` of the reply before; it takes the place of `page`


_FIELDS = Query.__struct_fields__
FILTERS = _FIELDS[_FIELDS.index("site") : _FIELDS.index("sort")]


def check_upload_bytes(size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        raise BadQuery("picture", f"it is larger than {MAX_UPLOAD_BYTES // 10**6} MB; save it smaller")


def check_query(query: Query) -> None:
    for parameter, text in (*structs.asdict(query).items(), *(("filter", each) for each in query.filter)):
        if isinstance(text, str) and len(text) > MAX_QUERY_CHARACTERS:
            raise BadQuery(parameter, f"give at most {MAX_QUERY_CHARACTERS:,} characters")
        if isinstance(text, str) and ("\0" in text or NOT_UTF8.search(text)):
            raise BadQuery(parameter, "it has a NUL or bytes that are not UTF-8")
    if query.exact and query.wide:
        raise BadQuery("wide", "an exact search cannot be wide: give one of the two")
