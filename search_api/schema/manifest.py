"""The small record that says what a store holds now. Writing it is what makes a change visible."""

from typing import Any, Literal

from msgspec import Struct

from annotator.settings import Settings

FORMAT_VERSION = 2


class StoredView(Struct, frozen=True):
    """Blob names of a view's two halves: searching needs only the tree."""

    tree: str
    filer: str


class KnownTable(Struct, frozen=True, omit_defaults=True):
    """How tables with these columns were read, so that a later run needs no options."""

    addresses: tuple[str, ...] = ()  # of the latest such tables
    columns: tuple[str, ...] = ()
    fields: dict[str, str] = {}  # each field's column
    private: tuple[str, ...] = ()  # the columns that have a field's usual name, and yet fill no field
    credits: tuple[str, ...] = ()  # those of them that are shown beside the credit, under their own names
    chosen: dict[str, str] = {}  # the `--column` options
    images: str = ""
    encoding: str = ""
    date_order: Literal["", "dmy", "mdy"] = ""


class KnownIndex(Struct, frozen=True, omit_defaults=True):
    """How `enrich` read a user's index."""

    columns: dict[str, str] = {}
    date_order: Literal["", "dmy", "mdy"] = ""
    query: dict[str, Any] | None = None  # None once all of the index has been read
    view: str = ""
    keeps_model: bool = False  # on the index's server


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT_VERSION
    revision: str  # new at every change, so that readers can cache by it
    generation: str  # the index that holds the documents
    settings: Settings
    model: str  # blob name
    lexicon: str  # blob name
    views: dict[str, StoredView]
    fitted_at: str  # ISO 8601
    fitted_on: int  # how many images the collection had then
    changed_since_fit: int = 0
    public: tuple[str, ...] = ()
    headings: dict[str, str] = {}  # by field: the name of its column in the tables that were read
    tables: tuple[KnownTable, ...] = ()  # the latest first
    enriched: dict[str, KnownIndex] = {}  # by the index's address
    replay_url: str = ""
    include: tuple[str, ...] = ()  # what is read of sources only when asked for: `people`, `unpublished`
    embedding_tables: tuple[str, ...] = ()  # blob names
    has_fetched: bool = False  # some pictures may have been downloaded, which replacing the collection must keep
    blocked_images: dict[str, list[str]] = {}  # by the name given: the ids, addresses and digests that it stands for
    blocked_sites: tuple[str, ...] = ()
    has_facets: bool = False  # every entry has its facets' labels and its doubts, as those of format 1 do not
    corrected: tuple[str, ...] = ()  # the counted labels of `corrections` that entries may have
