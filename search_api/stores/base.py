"""What both stores promise. A store knows nothing of words, views or models.

It holds generations of entries, blobs that belong to no generation, and one manifest that names the ones in use.
The catalogue is a second small record, which is swapped without the lock.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from msgspec import DecodeError, Struct, structs
from xxhash import xxh3_128_hexdigest

from annotator.errors import PicdexError
from search_api.schema.document import Document
from search_api.schema.entries import COUNTED, Entry
from search_api.schema.ids import RANKS
from search_api.schema.manifest import Manifest
from search_api.schema.migration import decode_manifest
from search_api.stores.match import Mark, Match

MODEL_PREFIX = "model-"
TABLE_PREFIX = "table-"  # of embeddings


def model_blob_name(data: bytes, prefix: str = MODEL_PREFIX) -> str:
    """A part of the model is named by its hash, which also shows whether it is whole."""
    return prefix + xxh3_128_hexdigest(data)[:20]


def is_as_written(name: str, data: bytes) -> bool:
    """For a part of the model or a table of embeddings."""
    return name == model_blob_name(data, TABLE_PREFIX if name.startswith(TABLE_PREFIX) else MODEL_PREFIX)


def share_of_ranks(part: int, parts: int, among: range = range(RANKS)) -> range:
    width = among.stop - among.start
    return range(among.start + width * part // parts, among.start + width * (part + 1) // parts)


class StoreUnavailable(PicdexError):
    """The store cannot be reached, read or written now."""


class GenerationGone(StoreUnavailable):
    """A swap removed what was being read. Reading the manifest again is the cure."""


class StoreDamaged(GenerationGone):
    """A part of the store is missing or is not as it was written. To a reader, a swap can look the same."""


def damaged_error(address: str, fault: str) -> StoreDamaged:
    return StoreDamaged(
        f"The store {address} is damaged ({fault}): `picdex status --check` names what is lost, "
        "and `picdex rebuild` saves the rest."
    )


def manifest_in(data: bytes | str, address: str) -> Manifest:
    """The manifest in JSON of any format. Raises StoreDamaged, or PicdexError if it is too new."""
    try:
        return decode_manifest(data, address)
    except (DecodeError, UnicodeDecodeError) as error:
        raise damaged_error(address, "its manifest cannot be read") from error


class StoreLocked(PicdexError):
    """Another run is changing the store."""


def locked_error(address: str, holder: str = "another run") -> StoreLocked:
    return StoreLocked(f"The store {address} is being changed by {holder}: try again when it has finished.")


def label_field(label: str, counted: tuple[str, ...] = (COUNTED,)) -> str:
    """Both stores keep a column of the `counted` labels, apart from those unique to an image, which would slow it."""
    return "counted" if label.startswith(counted) else "labels"


def by_field(labels: Iterable[str], counted: tuple[str, ...] = (COUNTED,)) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {"labels": [], "counted": []}
    for label in labels:
        fields[label_field(label, counted)].append(label)
    return fields


class Hit(Struct, gc=False):
    document: Document
    score: float


class Position(Struct, frozen=True, array_like=True):
    """The last hit seen. With its score and rank, paging goes on from there even if entries come or go."""

    score: float
    rank: int
    passed: int  # how many hits led up to it, itself included


class Tally(Struct, frozen=True):
    total: int
    in_each: list[int]
    in_none: int


class Reader(Protocol):
    """One generation. Safe to share between threads."""

    def search(self, match: Match, limit: int, offset: int = 0, after: Position | None = None) -> list[Hit]:
        """The best matches, equal scores by rank, from `offset` or else from behind `after`."""

    def count(self, match: Match, prefix: str = "", covers: bool = False) -> tuple[int, dict[str, int]]:
        """How many entries match, and how many of those carry each COUNTED label with this prefix. Exact.

        `covers` promises that every entry has just one such label that does not end in AGAIN, which saves a pass.
        """

    def commonest(self, match: Match, prefix: str, limit: int) -> list[tuple[str, int]]:
        """The FACET labels with this prefix that most matches carry, and how many. Equal counts go by the label."""

    def ordered(self, match: Match, number: str, descending: bool, limit: int, offset: int = 0) -> list[Document]:
        """The matches by one of their numbers, which all of them must have. Equal numbers go by rank."""

    def count_each(self, match: Match, parts: Sequence[Match]) -> Tally:
        """How the entries that match fall among the parts. Exact."""

    def having(self, ids: Sequence[str], marks: tuple[Mark, ...]) -> dict[str, list[Mark]]:
        """By id, those of the marks that the entry has, in no order. One that has none is left out."""

    def get(self, ids: Sequence[str]) -> dict[str, Document]: ...

    def scan(self, part: int = 0, parts: int = 1, match: Match | None = None) -> Iterator[Document]:
        """Streams one of `parts` disjoint shares of the matching documents, in order of rank."""


class Writer(Protocol):
    """Changes one generation. Entries replace those with the same id, so every step is safe to repeat."""

    @property
    def ship(self) -> Callable[[Sequence[Entry]], bytes]:
        """Picklable: the share of writing that a worker does. What it returns goes to `accept`."""

    def accept(self, shipment: bytes) -> None: ...

    def delete(self, ids: Sequence[str]) -> None: ...

    def commit(self) -> None:
        """Makes everything so far durable and visible to new readers."""


class Remains(Protocol):
    """What can still be read of a store, however damaged it is. Changes nothing."""

    def likeliest_generation(self) -> str:
        """The one that was live, as far as that shows without a manifest. Empty if there is none."""

    def faults(self, generation: str) -> list[str]:
        """The files or indices that are missing, or that fail their own checks."""

    def documents(self, generation: str) -> Iterator[Document | None]:
        """With None for each that is known to be lost."""

    def get_blobs(self, names: Collection[str]) -> dict[str, bytes]:
        """Their bytes may be wrong."""

    def blob_names(self, prefix: str) -> Iterator[str]: ...


class Store(Protocol):
    """Picklable, and cheap to open. Its `str` is its address without secrets."""

    @property
    def is_server(self) -> bool:
        """Whether workers on other machines can reach it."""

    def manifest(self) -> Manifest | None:
        """None if nothing was published yet. Refuses a newer format, a lost manifest, and what picdex did not make."""

    def remains(self) -> AbstractContextManager[Remains]: ...

    def lock(self, mending: bool = False) -> AbstractContextManager[None]:
        """Held around every change. Refuses a second writer; a dead run's lock blocks nobody.

        If nothing was ever published when it is released, a store that it made leaves no trace.
        A damaged store is refused unless `mending`, which makes it fit to be written to again.
        """

    def publish(self, manifest: Manifest) -> None:
        """Swaps the manifest at once. Needs the lock, and fails if that was lost."""

    def catalogue(self) -> tuple[str, bytes]:
        """Its version, and its bytes. The version is empty until the first swap, and never comes twice."""

    def catalogue_version(self) -> str: ...

    def swap_catalogue(self, data: bytes, version: str) -> bool:
        """Replaces the catalogue with UTF-8 text, if it still has this version. Needs no lock."""

    def generations(self) -> list[str]: ...

    def reader(self, generation: str) -> Reader: ...

    def writer(self, generation: str) -> AbstractContextManager[Writer]:
        """Makes the generation if it is new. Its name is lower-case letters and digits."""

    def drop(self, generation: str) -> None: ...

    def put_blobs(self, blobs: Mapping[str, bytes]) -> None:
        """A name is lower-case letters, digits and hyphens, and always stands for the same bytes. Needs no lock."""

    def get_blobs(self, names: Collection[str]) -> dict[str, bytes]:
        """Leaves out the names that it lacks."""

    def blob_names(self, prefix: str) -> Iterator[str]: ...

    def delete_blobs(self, names: Iterable[str]) -> None: ...


class Credentials(Struct, frozen=True, kw_only=True):
    api_key: str = ""
    user: str = ""
    password: str = ""
    ca_cert: str = ""  # the path of a PEM file
    ca_fingerprint: str = ""  # the SHA-256 of that certificate, in its place
    cloud_id: str = ""

    @staticmethod
    def from_environment(**options: str | None) -> "Credentials":
        """PICDEX_API_KEY, PICDEX_USER and so on fill in for the options that are not given."""
        names = Credentials.__struct_fields__
        found = Credentials(**{name: os.environ.get(f"PICDEX_{name.upper()}", "") for name in names})
        if options.get("api_key"):  # one way to log in puts the other out
            found = structs.replace(found, user="", password="")
        elif options.get("user"):
            found = structs.replace(found, api_key="")
        return structs.replace(found, **{name: value for name, value in options.items() if value})

    def __repr__(self) -> str:
        return "Credentials(...)"

    def __rich_repr__(self) -> list[tuple[str, object]]:
        return []
