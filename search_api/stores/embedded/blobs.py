"""Blobs in one SQLite file, which any number of processes can write and which is whole after a crash."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from msgspec import json

from search_api.stores.base import StoreDamaged, StoreUnavailable, damaged_error

_WAIT_SECONDS = 120
_NAMES_AT_A_TIME = 2000
_ROWS_TRIED_SINGLY = 5000  # after so many unreadable rows on end, the steps double
_ROWS_COPIED_AT_A_TIME = 200
_LAST_ROW = 1 << 40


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

    def fault(self) -> str:
        """What is wrong with the file, if anything. SQLite checks its own structure, and not the blobs' bytes."""
        if not self._path.exists():
            return f"{self._path.name} is missing"
        with suppress(StoreDamaged), self._transaction() as database:
            database.execute("SELECT 1 FROM blobs LIMIT 1")
            if database.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",):
                return ""
        return f"{self._path.name} is damaged or cut short"

    def copy_readable(self, path: Path) -> "BlobFile":
        """A new file at `path` with the rows that can still be read."""
        path.unlink(missing_ok=True)
        copy, rows = BlobFile(path), self._readable_rows()
        copy.create()
        while batch := dict(islice(rows, _ROWS_COPIED_AT_A_TIME)):
            copy.put(batch)
        return copy

    def _readable_rows(self) -> Iterator[tuple[str, bytes]]:
        if not self._path.exists():
            return
        statement = "SELECT rowid, CAST(name AS BLOB), CAST(data AS BLOB) FROM blobs WHERE rowid >= ? LIMIT 1"
        with self._transaction("ro") as database:
            database.execute("PRAGMA writable_schema = ON")  # or else a file that is cut short is refused whole
            start = failures = 0
            while start < _LAST_ROW:
                try:
                    row = database.execute(statement, [start]).fetchone()
                except sqlite3.Error as error:
                    if not _is_damage(error):
                        raise
                    failures += 1
                    start += 1 << max(0, failures - _ROWS_TRIED_SINGLY)
                    continue
                if row is None:
                    return
                start, failures = max(start, row[0]) + 1, 0
                if row[1] and row[2] is not None:
                    yield row[1].decode(errors="replace"), row[2]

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
            if _is_damage(error):
                raise damaged_error(str(self._path.parent), f"{self._path.name}: {error}") from error
            raise StoreUnavailable(f"Cannot use {self._path}: {error}.") from error


def _is_damage(error: sqlite3.Error) -> bool:
    """The plain error is that of a missing table, since the statements are fixed."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
