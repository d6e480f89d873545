"""What the indices behind an address are like, and whether writing to them could do harm."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from more_itertools import always_iterable

from annotator.errors import PicdexError
from indexer.enrich.field.mapping import FIELD, GRADES, SEARCH, STAMP, STEMS, properties_for
from indexer.enrich.target import Hit, address_of
from search_api.schema.document import TEXT_KEYS
from search_api.stores.elastic.connection import Connection, Refused

_BULKY_TYPES = ("binary", "dense_vector", "knn_vector", "rank_features", "rank_vectors", "sparse_vector")
_WRITE_BLOCKS = ("write", "read_only", "read_only_allow_delete")
_TEXT_TYPES = ("text", "match_only_text", "search_as_you_type")
# The index versions whose `semantic_text` has the new format, as in Elasticsearch's InferenceMetadataFieldsMapper.
_NEW_SEMANTIC_IN_8, _NEW_SEMANTIC_IF_ASKED, _NEW_SEMANTIC = range(8_524_000, 9_000_000), 9_005_000, 9_007_000

MISDECLARED = (
    f"got its {FIELD} field by dynamic mapping, so it cannot rank or make facets by it: "
    "reindex into an index that has the mapping from --show-mapping"
)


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
        return runtime | {path: field.get("type", "object") for path, field in _fields(self.mappings, "")}

    @property
    def identity(self) -> str:
        """Differs for an index that was made anew under this name. Empty if the server does not tell."""
        return str(self.settings.get("index.uuid", ""))

    @property
    def largest_page(self) -> int:
        return int(self.settings.get("index.max_result_window", 10_000))

    def searchable(self, column: str) -> list[str]:
        """The fields by which a `match` query finds the words in this field, or in the objects that it holds."""
        fields, found = dict(_fields(self.mappings, "")), []
        nested = tuple(f"{path}." for path, field in fields.items() if field.get("type") == "nested")
        for path, field in fields.items():
            is_inside = path.startswith(f"{column}.") and path.rpartition(".")[2] in TEXT_KEYS
            if (path == column or is_inside) and not path.startswith(nested):
                ways = {path: field} | {f"{path}.{name}": each for name, each in field.get("fields", {}).items()}
                kinds = {name: each.get("type") for name, each in ways.items() if each.get("index", True)}
                texts = [name for name, kind in kinds.items() if kind in _TEXT_TYPES]
                found += (texts or [name for name, kind in kinds.items() if kind == "keyword"])[:1]
        return found

    @property
    def bulky_fields(self) -> list[str]:
        return [path for path, kind in self.fields.items() if kind in _BULKY_TYPES]

    @property
    def has_own_field(self) -> bool:
        return f"{FIELD}.{STAMP}" in self.fields

    @property
    def is_misdeclared(self) -> bool:
        """Whether a value arrived before the declaration, as in a reindex."""
        graded = self._declared.get(SEARCH, {}).get("properties", {}).get(GRADES[0])
        return graded is not None and STEMS not in graded.get("fields", ())

    @property
    def is_declared(self) -> bool:
        return self._declared.keys() >= properties_for("").keys()

    @property
    def _declared(self) -> dict[str, Any]:
        return dict(self.mappings.get("properties", {}).get(FIELD, {}).get("properties", {}))

    def check_writable(self) -> None:
        if harm := self.harm():
            raise PicdexError(f"nothing was written: the index {self.name} {harm}")

    def declare_field(self, connection: Connection, language: str) -> None:
        """Adds the parts of picdex's field that the mapping lacks. `_meta` and the other fields stay."""
        if missing := {name: part for name, part in properties_for(language).items() if name not in self._declared}:
            connection.request("PUT", f"/{self.name}/_mapping", {"properties": {FIELD: {"properties": missing}}})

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
        if fed := self._legacy_semantic_copies():
            return (
                f"copies text into {fed[0]}, a semantic_text field of the format before Elasticsearch 8.18, so the "
                "server refuses partial updates; reindex it, or add the field as you index (POST /api/annotate)"
            )
        if not self.has_own_field and any(path.partition(".")[0] == FIELD for path in self.fields):
            return f"has a field of its own called {FIELD}"
        return ""

    def _legacy_semantic_copies(self) -> list[str]:
        created = int(self.settings.get("index.version.created", _NEW_SEMANTIC))  # serverless does not tell
        asked = self.settings.get("index.mapping.semantic_text.use_legacy_format")
        least = _NEW_SEMANTIC if asked is None else _NEW_SEMANTIC_IF_ASKED
        if asked != "true" and (created in _NEW_SEMANTIC_IN_8 or created >= least):
            return []
        targets = (path for _, field in _fields(self.mappings, "") for path in always_iterable(field.get("copy_to")))
        return [path for path in targets if self.fields.get(path) == "semantic_text"]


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


def _fields(mapping: dict[str, Any], prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, field in mapping.get("properties", {}).items():
        yield prefix + name, field
        yield from _fields(field, f"{prefix}{name}.")
