"""What readers yield, and the unit of reading that one task takes."""

from collections.abc import Iterator
from typing import Any, Protocol

from msgspec import Struct

from annotator.texts import Texts
from search_api.schema.manifest import KnownTable

PIPED = "-"  # the address of every table that comes through a pipe
KEYWORD_TREE = "keyword_tree"  # the column in which a picture's nested keywords are kept, each as `A > B`


class Place(Struct, frozen=True, array_like=True, gc=False):
    """Where in the input something stands."""

    file: str
    position: int = 0
    unit: str = ""  # line, row or offset; empty for a whole file

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.position}" if self.unit else self.file


class Picture(Struct, array_like=True, gc=False):
    """What a picture's own bytes tell."""

    digest: str
    width: int
    height: int
    file_type: str
    thumbnail: bytes  # WebP; empty if the format cannot be drawn
    archived_url: str = ""  # the address under which a web archive holds these bytes


class Given(Struct, frozen=True, array_like=True):
    """What a row speaks of, even if with an empty cell. Of a stored image, it leaves the rest as it is."""

    fields: frozenset[str]
    columns: frozenset[str]  # all of them, by the names that they would have in `extra`
    is_sparse: bool = False  # its format may leave out what is empty, as JSON does
    credit_is_chosen: bool = False  # by `--column credit=`, so that no second credit is shown


class Record(Struct, tag=True, omit_defaults=True, gc=False):
    """One image as one page, row or file shows it. It has an id, an address or both."""

    place: Place
    texts: Texts
    id: str = ""  # only if the source gave one
    image_url: str = ""  # absolute; a local file has a file: address
    other_urls: tuple[str, ...] = ()  # other sizes of it, best first, which an archive may hold instead
    credit: str = ""
    license: str = ""
    date: str = ""
    width: int = 0  # as declared
    height: int = 0
    captured: str = ""
    origin: str = ""
    segmented: bool = False  # found on a page, so it may yet prove to be the site's furniture
    picture: Picture | None = None
    extra: dict[str, Any] = {}
    credit_columns: tuple[str, ...] = ()
    table: str = ""  # the address of the table that it is a row of
    given: bytes = b""  # a packed Given, which most runs need not unpack
    exported: dict[str, str] | None = None  # if picdex wrote the table: its cells, by their names in an exported line


class Capture(Struct, tag=True, gc=False):
    """A picture in a web archive. A revisit has no bytes, and finds them by its digest."""

    url: str
    digest: str
    captured: str
    picture: Picture | None


class Redirect(Struct, gc=False):
    """An archived response that sends the browser elsewhere, perhaps to a picture."""

    url: str
    target: str


class Page(Struct, gc=False):
    """A page was read, whether or not it had a content image."""

    url: str


class Reject(Struct, gc=False):
    """Something damaged or over a limit, which the user should hear of."""

    place: Place
    reason: str
    unread: bool = False  # an unknown number of images went with it


class LeftOut(Struct, gc=False):
    """Things left out for an ordinary reason, such as "empty rows". They are counted, not listed."""

    what: str
    count: int = 1


class Heading(Struct, frozen=True, order=True, gc=False):
    """What a table calls a field, which an exported table then does too."""

    field: str
    name: str


class ColumnUse(Struct, frozen=True):
    """How rows of one table were read."""

    name: str
    fields: dict[str, tuple[str, ...]]  # each field's columns
    private: tuple[str, ...]
    remembered: str = ""  # the options that came from an earlier run
    known: KnownTable | None = None  # what to remember of it


Item = Record | Capture | Redirect | Page | Reject | LeftOut | Heading | ColumnUse


class Piece(Protocol):
    """A picklable share of the input, which a worker can read on its own."""

    @property
    def size(self) -> int:
        """About how many bytes of plain JSON Lines would be as much work."""

    @property
    def fingerprint(self) -> str:
        """Changes when the input does, so that a resumed run can notice."""

    def read(self) -> Iterator[Item]: ...
