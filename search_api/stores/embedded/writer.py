"""The one writer of a generation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from msgspec import msgpack
from tantivy import Index

from search_api.stores.base import StoreUnavailable
from search_api.stores.embedded.schema import id_term, ship

_HEAP_BYTES = 128_000_000
_SEEN_BITS = 28  # 32 MB at most
_SHIPMENT = msgpack.Decoder(list[tuple[str, str]])


class EmbeddedWriter:
    ship = staticmethod(ship)

    def __init__(self, index: Index, address: str) -> None:
        self._address = address
        with self._reporting():
            self._writer = index.writer(_HEAP_BYTES, num_threads=1)
        # A deletion stays in memory and visits every segment. A generation that began empty needs one only for an
        # id that came before, which this Bloom filter tells; a false positive costs one idle deletion.
        self._seen = None if index.searcher().num_docs else bytearray(1 << _SEEN_BITS - 3)

    def accept(self, shipment: bytes) -> None:
        with self._reporting():
            for term, fields in _SHIPMENT.decode(shipment):
                if self._may_hold(term):
                    self._writer.delete_documents_by_term("id", term)
                self._writer.add_json(fields)

    def _may_hold(self, term: str) -> bool:
        if self._seen is None:
            return True
        byte, bit = divmod(int(term[: _SEEN_BITS // 4], 16), 8)
        before = self._seen[byte]
        self._seen[byte] = before | 1 << bit
        return self._seen[byte] == before

    def delete(self, ids: Sequence[str]) -> None:
        with self._reporting():
            for id in ids:
                self._writer.delete_documents_by_term("id", id_term(id))

    def commit(self) -> None:
        with self._reporting():
            self._writer.commit()

    def close(self) -> None:
        """Drops what was not committed. A merge that fails loses nothing, so it is no error."""
        with suppress(ValueError):
            self._writer.wait_merging_threads()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:  # tantivy's only kind
            raise StoreUnavailable(f"Cannot write to {self._address} ({error}): is the disk full?") from error
