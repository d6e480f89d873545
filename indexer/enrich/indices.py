"""What the indices behind an address are like, and whether writing to them could do harm."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from annotator.errors import PicdexError
from indexer.enrich.target import Hit, address_of
from indexer.enrich.values import FIELD, MAPPING, STAMP
from search_api.stores.elastic.connection import Connection, Refused

_BULKY_TYPES = ("binary", "dense_vector", "knn_vector", "rank_features", "rank_vectors", "sparse_vector")
_WRITE_BLOCKS = ("write", "read_only", "read_only_allow_delete")


@dataclass(frozen=True)
class Index:
    name: str
    mappings: dict[str, Any]
    settings: dict[str, Any]  # flat
    data_stream: str

    @property
    def fields(self) -> dict[str, str]:
        """Each mapped field's type, by dotted path."""
        runtime = dict.fromkeys(self.mappings.get("runtime", ()), "runtime")
        return runtime | dict(_fields(self.mappings, ""))

    @property
    def bulky_fields(self) -> list[str]:
        return [path for path, kind in self.fields.items() if kind in _BULKY_TYPES]

    @property
    def has_own_field(self) -> bool:
        return f"{FIELD}.{STAMP}" in self.fields

    def check_writable(self) -> None:
        if harm := self.harm():
            raise PicdexError(f"nothing was written: the index {self.name} {harm}")

    def declare_field(self, connection: Connection) -> None:
        """Adds picdex's field to the mapping. It names nothing else, so `_meta` and the other fields stay."""
        if not self.has_own_field:
            connection.request("PUT", f"/{self.name}/_mapping", {"properties": {FIELD: MAPPING}})

    def harm(self) -> str:
        """Why this index must not be written to, if there is a reason."""
        source = self.mappings.get("_source", {})
        is_pruned = source.get("enabled") is False or source.get("includes") or source.get("excludes")
        if is_pruned or self.settings.get("index.mapping.source.mode", "").lower() == "disabled":
            return "keeps fields out of _source, and any update would erase them; use `picdex export` when you index"
        if self.data_stream:
            return f"belongs to the data stream {self.data_stream}, whose documents are not meant to change"
        for block in _WRITE_BLOCKS:
            if self.settings.get(f"index.blocks.{block}") == "true":
                return f"is closed to writing by index.blocks.{block}"
        if not self.has_own_field and any(path.partition(".")[0] == FIELD for path in self.fields):
            return f"has a field of its own called {FIELD}"
        return ""


def describe(connection: Connection) -> list[Index]:
    try:
        found = connection.request("GET", f"/{connection.name}", flat_settings=True)
    except Refused as error:
        if error.kind == "index_not_found_exception":
            raise PicdexError(f"{connection}: no such index or alias") from None
        raise
    return [
        Index(name, index.get("mappings", {}), index.get("settings", {}), index.get("data_stream", ""))
        for name, index in sorted(found.items())
    ]


def check_versions(hits: Iterable[Hit], may_bump: bool) -> None:
    """Raises PicdexError for external versions: an update adds one, and the user's next write may then fail."""
    for hit in hits:
        if hit["_seq_no"] < 0:
            raise PicdexError(f"{hit['_index']} keeps no sequence numbers, so writing could undo a concurrent edit")
        # Each version that the server counts itself takes a sequence number, which starts from 0.
        if hit["_version"] > hit["_seq_no"] + 1 and not may_bump:
            raise PicdexError(
                f"{address_of(hit)} has an external version, which writing would raise by one; "
                "add --bump-versions if your next version will still be higher"
            )


def _fields(mapping: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for name, field in mapping.get("properties", {}).items():
        yield prefix + name, field.get("type", "object")
        yield from _fields(field, f"{prefix}{name}.")
