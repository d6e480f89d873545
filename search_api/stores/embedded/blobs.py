"""Blobs in one SQLite file, which any number of processes can write and which is whole after a crash."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from msgspec import json

from search_api.stores.base import StoreUnavailable

_WAIT_SECONDS = 120
_NAMES_AT_A_TIME = 2000


class BlobFile:
    def __init__(self, path: Path) -> None:
        self._path = path

    def create(self) -> None:
        with self._transaction("rwc") as database:
            database.execute("PRAGMA auto_vacuum = FULL")
            database.execute("CREATE TABLE IF NOT EXISTS blobs (name TEXT PRIMARY KEY, data BLOB NOT NULL)")

    def put(self, blobs: Mapping[str, bytes]) -> None:
        with self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", blobs.items())

    def get(self, names: Collection[str]) -> dict[str, bytes]:
        wanted = json.encode(list(names)).decode()
        return dict(self._select("SELECT name, data FROM blobs WHERE name IN (SELECT value FROM json_each(?))", wanted))

    def names(self, prefix: str) -> Iterator[str]:
        """In steps, so that the caller can delete as it goes."""
        statement = "SELECT name, x'' FROM blobs WHERE name >= ? AND name < ? ORDER BY name LIMIT ?"
        start = prefix
        while rows := self._select(statement, start, prefix + "~", _NAMES_AT_A_TIME):
            yield from (name for name, _ in rows)
            start = rows[-1][0] + " "

    def delete(self, names: Iterable[str]) -> None:
        """In steps, since readers wait for each."""
        remaining = iter(names)
        while rows := [(name,) for name in islice(remaining, _NAMES_AT_A_TIME)]:
            with self._transaction() as database:
                database.executemany("DELETE FROM blobs WHERE name = ?", rows)

    def _select(self, statement: str, *values: object) -> list[tuple[str, bytes]]:
        if not self._path.exists():
            return []
        with self._transaction() as database:
            return database.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        try:
            database = sqlite3.connect(f"{self._path.as_uri()}?mode={mode}", timeout=_WAIT_SECONDS, uri=True)
            with closing(database), database:
                yield database
        except sqlite3.Error as error:
            raise StoreUnavailable(f"Cannot use {self._path}: {error}.") from error
