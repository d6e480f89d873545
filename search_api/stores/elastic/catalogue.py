"""The document that holds a store's catalogue. It is swapped by compare-and-set, whoever has the store's lock."""

import uuid
from typing import Any

from search_api.stores.elastic.connection import READ_PATIENCE, Connection, Refused
from search_api.stores.elastic.state import put_if, version_condition

_ID = "picdex.views"


class CatalogueDocument:
    def __init__(self, connection: Connection, index: str) -> None:
        self._connection = connection
        self._index = index

    def read(self) -> tuple[str, bytes]:
        state = self._get("state")[0]
        return state.get("version", ""), state.get("data", "").encode()

    def version(self) -> str:
        return str(self._get("state.version")[0].get("version", ""))

    def swap(self, data: bytes, version: str) -> bool:
        state, condition = self._get("state.version")
        new = {"version": uuid.uuid4().hex, "data": data.decode()}
        return state.get("version", "") == version and put_if(self._connection, self._index, _ID, new, condition)

    def _get(self, fields: str) -> tuple[dict[str, Any], dict[str, Any]]:
        path, found = f"/{self._index}/_doc/{_ID}", None
        try:
            found = self._connection.request("GET", path, None, READ_PATIENCE, _source_includes=fields)
        except Refused as error:
            if error.status != 404:
                raise
        return found["_source"].get("state", {}) if found else {}, version_condition(found)
