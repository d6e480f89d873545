"""A store's indices on the server, and proof that picdex made them.

NAME-picdex holds the manifest, the lock and the blobs; NAME-picdex-GENERATION holds entries; NAME is an alias of
the live generation. Each index says in its `_meta` whose it is, and none is written or deleted without that.
"""

import re
from typing import Any

from annotator.errors import PicdexError
from search_api.schema.manifest import FORMAT_VERSION
from search_api.schema.migration import check_format
from search_api.stores.elastic.connection import Connection, Refused

_STREAMS_ONLY = re.compile("(logs|metrics|profiling|synthetics)-")  # by Elasticsearch's built-in templates


def _kept_for_streams(index: str) -> PicdexError:
    return PicdexError(
        f"An index template of the server, such as the built-in logs-*-*, keeps the name {index} for data streams: "
        "give --store a name that starts otherwise."
    )


def write_alias(index: str) -> str:
    """Writes demand this alias. A late one to a deleted index then fails, where it would make an unmarked index."""
    return f"{index}.write"


class Indices:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.home = f"{connection.name}-picdex"

    def of(self, generation: str) -> str:
        return f"{self.home}-{generation}"

    def generations(self) -> list[str]:
        found = self._ownership(self.of("*"))
        return sorted(index.removeprefix(self.of("")) for index, ours in found.items() if ours)

    def check(self, name: str) -> list[str]:
        """The indices that a name stands for. Refuses any that is not this store's."""
        found = self._ownership(name)
        if not all(found.values()):
            raise PicdexError(
                f"{self._connection}: the index {name} exists and picdex did not make it. Give --store another name; "
                "`picdex enrich` reads an index of your own."
            )
        return list(found)

    def is_own(self, index: str) -> bool:
        """Whether the index exists, and picdex made it under this name."""
        return self._ownership(index).get(index, False)

    def _ownership(self, pattern: str) -> dict[str, bool]:
        try:
            reply = self._connection.request("GET", f"/{pattern}/_mapping")
        except Refused as error:
            if error.kind == "index_not_found_exception":
                return {}
            raise
        return {index: self._is_ours(index, found["mappings"].get("_meta", {})) for index, found in reply.items()}

    def _is_ours(self, index: str, meta: dict[str, Any]) -> bool:
        """The mark names its index, so a user's clone or restored copy is not ours."""
        mark = meta.get("picdex")
        if not isinstance(mark, dict) or (mark.get("store"), mark.get("index")) != (self._connection.name, index):
            return False
        check_format(mark["format"], str(self._connection))
        return True

    def create(self, index: str, properties: dict[str, Any]) -> None:
        """With no settings, of which serverless refuses most. Does nothing if the index is there and is ours."""
        if self.check(index):
            return
        mark = {"store": self._connection.name, "index": index, "format": FORMAT_VERSION}
        mappings = {"dynamic": "strict", "_meta": {"picdex": mark}, "properties": properties}
        try:
            self._connection.request("PUT", f"/{index}", {"mappings": mappings, "aliases": {write_alias(index): {}}})
        except Refused as error:
            if "creates data streams only" in str(error):
                raise _kept_for_streams(index) from None
            if error.kind != "resource_already_exists_exception":
                raise
            self.check(index)

    def check_name(self) -> None:
        """Refuses a new store before it is fitted, if Elasticsearch would refuse its indices."""
        if not self._connection.is_opensearch and _STREAMS_ONLY.match(self.home):
            raise _kept_for_streams(self.of("*"))

    def delete(self, index: str) -> None:
        if self.is_own(index):
            self._connection.request("DELETE", f"/{index}", ignore_unavailable=True)

    def point_alias(self, generation: str) -> None:
        name, live = self._connection.name, self.of(generation)
        before = self.check(name)
        if before == [live]:
            return
        actions: list[Any] = [{"remove": {"index": index, "alias": name}} for index in before if index != live]
        # Not a write index: an application that writes to NAME by mistake is refused.
        actions.append({"add": {"index": live, "alias": name, "is_write_index": False}})
        try:
            self._connection.request("POST", "/_aliases", {"actions": actions})
        except Refused:
            if self.check(name) != [live]:  # else only the answer to the first try was lost
                raise
