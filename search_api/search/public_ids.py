"""Ids as visitors see them. One that is a local path would tell where the owner keeps files."""

import re

from search_api.schema.document import Document
from search_api.schema.file_types import PICTURE_EXTENSIONS
from search_api.stores.base import RANKS, Reader, rank_of

_ROOTED = re.compile(r"file:|[a-z]:[/\\]|\\\\|(?:~|\.\.?)[/\\]|(?:/[^/]+){3}", re.IGNORECASE)
_PICTURE_PATH = re.compile(rf"(?!https?://).*\.(?:{'|'.join(PICTURE_EXTENSIONS.split())})", re.IGNORECASE)
_RANK = re.compile(r"~([0-7][0-9a-f]{15})$")


def public_id(id: str) -> str:
    """The id itself; or of a path, its last name and the hash by which `by_public_id` finds it."""
    if ("/" in id or "\\" in id) and (_ROOTED.match(id) or _PICTURE_PATH.fullmatch(id)):
        name = id.replace("\\", "/").rpartition("/")[2]
        return f"{name}~{rank_of(id):016x}"
    return id


def by_public_id(reader: Reader, id: str) -> Document | None:
    """The document whose path visitors see as `id`, if there is one."""
    rank = _RANK.search(id)
    documents = reader.scan(int(rank[1], 16), RANKS) if rank else ()
    return next((document for document in documents if public_id(document.id) == id), None)
