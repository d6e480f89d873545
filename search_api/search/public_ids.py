"""Finds a document by the id that visitors see."""

import re

from search_api.schema.document import Document
from search_api.schema.ids import RANKS, public_id
from search_api.stores.base import Reader

_RANK = re.compile(r"~([0-7][0-9a-f]{15})$")


def by_public_id(reader: Reader, id: str) -> Document | None:
    """The document whose path visitors see as `id`, if there is one."""
    rank = _RANK.search(id)
    documents = reader.scan(int(rank[1], 16), RANKS) if rank else ()
    return next((document for document in documents if public_id(document.id) == id), None)
