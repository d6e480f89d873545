"""Results by their dates, the undated last, and equal dates by rank."""

from search_api.schema.entries import day_of
from search_api.stores.base import Hit, Position, Reader
from search_api.stores.match import AllOf, AnyOf, Between, Match, unscored

_DATED = Between("date", 1)


class DateOrder:
    """Stands in for a reader's `search`. A hit's score is its day, so that a cursor can go on from there."""

    def __init__(self, reader: Reader, newest_first: bool) -> None:
        self._reader, self._newest_first = reader, newest_first

    def search(self, match: Match, limit: int, offset: int = 0, after: Position | None = None) -> list[Hit]:
        match = unscored(match)
        dated, undated = AllOf((match, _DATED)), AllOf((match,), (_DATED,))
        if after:
            offset, day = 0, min(int(after.score), 10**8)
            behind = AllOf(without=(Between("rank", 0, after.rank),))
            beyond = Between("date", 1, day - 1) if self._newest_first else Between("date", day + 1)
            dated = AllOf((dated, AnyOf((AllOf((Between("date", day, day), behind)), beyond) if day else ())))
            undated = undated if day else AllOf((undated, behind))
        documents = self._reader.ordered(dated, "date", self._newest_first, limit, offset)
        if len(documents) < limit:
            skipped = 0 if documents or not offset else max(0, offset - self._reader.count(dated)[0])
            documents += [hit.document for hit in self._reader.search(undated, limit - len(documents), skipped)]
        return [Hit(document, day_of(document)) for document in documents]
