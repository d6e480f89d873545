"""Sets the user's documents against the store's, on disk, so that an index of any size fits."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct, json, structs

from indexer.enrich.target import Address

# "moved" came from an index of the same name at another address, as after a change of host name.
Owner = Literal["this", "moved", "other"]


class Listed(Struct, gc=False):
    """A document in the user's index."""

    address: Address
    key: str = ""  # its id in the store
    mark: str = ""  # the value of the `--since` field
    written: str | None = ""  # the digest of picdex's value in it; None if that was not read
    state: int = 0  # see `state_of`
    is_settled: bool = False  # it is as the last run left it


class Stored(Struct, gc=False):
    """An image in the store."""

    key: str
    owner: Owner
    mark: str
    index: str  # empty if any index of the alias may hold it
    id: str


class Change(Struct, gc=False):
    address: Address
    value: dict[str, Any] | None = None  # None removes it
    words: str = ""  # the digest of the text that the value was made from
    state: int = 0  # of the document as it was listed


class Ledger:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # a private temporary file
        self._db.executescript(
            """CREATE TABLE listed (name, id, routing, key, mark, written, state, is_settled);
            CREATE TABLE stored (key PRIMARY KEY, owner, mark, name, id);
            CREATE TABLE changes (change, state);
            CREATE TABLE written (state);"""
        )

    def close(self) -> None:
        self._db.close()

    def list_documents(self, documents: Iterable[Listed]) -> int:
        rows = ((*structs.astuple(each.address), *structs.astuple(each)[1:]) for each in documents)
        count = self._db.executemany("INSERT INTO listed VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows).rowcount
        self._db.executescript("CREATE INDEX by_key ON listed (key); CREATE INDEX by_id ON listed (id);")
        return count

    def list_images(self, images: Iterable[Stored]) -> None:
        rows = ((each.key, each.owner, each.mark, each.index, each.id) for each in images)
        self._db.executemany("INSERT OR REPLACE INTO stored VALUES (?, ?, ?, ?, ?)", rows)

    def rename_clashes(self) -> dict[Address, str]:
        """A document whose id another has too, in the index or from another source, goes by its whole address."""
        clashing = self._db.execute(
            """SELECT rowid, name, id, routing FROM listed WHERE key IN (
                SELECT key FROM listed GROUP BY key HAVING count(*) > 1
                UNION SELECT key FROM stored WHERE owner = 'other')"""
        )
        addresses = {row: Address(*address) for row, *address in clashing}
        keys = ((str(address), row) for row, address in addresses.items())
        self._db.executemany("UPDATE listed SET key = ? WHERE rowid = ?", keys)
        return {address: str(address) for address in addresses.values()}

    def documents(self) -> Iterator[Listed]:
        """But for the settled ones."""
        rows = self._db.execute("SELECT * FROM listed WHERE NOT is_settled ORDER BY name, rowid")
        return (Listed(Address(*row[:3]), *row[3:]) for row in rows)

    def unsettle(self, keys: Iterable[str] | None = None) -> None:
        """Of the documents with these keys, or of all."""
        if keys is None:
            self._db.execute("UPDATE listed SET is_settled = 0")
        else:
            self._db.executemany("UPDATE listed SET is_settled = 0 WHERE key = ?", zip(keys))

    def unsettle_unstored(self) -> None:
        """Such as a document that goes by another id now, since a namesake came or went."""
        self._db.execute("UPDATE listed SET is_settled = 0 WHERE is_settled AND key NOT IN (SELECT key FROM stored)")

    def count_settled(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM listed WHERE is_settled").fetchone()[0])

    def unsettled_ids(self, limit: int) -> list[str]:
        rows = self._db.execute("SELECT DISTINCT id FROM listed WHERE NOT is_settled ORDER BY 1 LIMIT ?", [limit])
        return [id for (id,) in rows]

    def add_written(self, states: Iterable[int]) -> None:
        self._db.executemany("INSERT INTO written VALUES (?)", zip(states))

    def settled_states(self) -> Iterator[int]:
        """Of the documents that needed no change, and of those that have got theirs."""
        rows = self._db.execute(
            "SELECT state FROM listed WHERE state NOT IN (SELECT state FROM changes) UNION ALL SELECT * FROM written"
        )
        return (state for (state,) in rows)

    def ids_marked_anew(self, limit: int) -> list[str]:
        """Of the unsettled documents that the store lacks, that have no mark, or whose mark is not the stored one."""
        rows = self._db.execute(
            """SELECT DISTINCT listed.id FROM listed LEFT JOIN stored USING (key)
            WHERE NOT is_settled AND (listed.mark = '' OR stored.mark IS NOT listed.mark) ORDER BY 1 LIMIT ?""",
            [limit],
        )
        return [id for (id,) in rows]

    def unlisted_images(self) -> Iterator[tuple[Stored, bool]]:
        """The images from this index that no document stands for, and whether theirs now goes by another id."""
        rows = self._db.execute(
            """SELECT *, EXISTS (SELECT 1 FROM listed WHERE id = stored.id AND stored.name IN ('', name))
            FROM stored WHERE owner = 'this' AND key NOT IN (SELECT key FROM listed)"""
        )
        return ((Stored(*row[:5]), bool(row[5])) for row in rows)

    def count_own_images(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM stored WHERE owner = 'this'").fetchone()[0])

    def add_changes(self, changes: Iterable[Change]) -> int:
        rows = [(json.encode(change), change.state) for change in changes]
        self._db.executemany("INSERT INTO changes VALUES (?, ?)", rows)
        return len(rows)

    def changes(self) -> Iterator[Change]:
        return (json.decode(change, type=Change) for (change,) in self._db.execute("SELECT change FROM changes"))
