"""An id's rank, and the id as visitors see it. One that is a local path would tell where the owner keeps files."""

import re

from xxhash import xxh3_64_intdigest

from search_api.schema.file_types import PICTURE_EXTENSIONS

RANKS = 1 << 63
_ROOTED = re.compile(r"file:|[a-z]:[/\\]|\\\\|(?:~|\.\.?)[/\\]|(?:/[^/]+){3}", re.IGNORECASE)
_PICTURE_PATH = re.compile(rf"(?!https?://).*\.(?:{'|'.join(PICTURE_EXTENSIONS.split())})", re.IGNORECASE)


def rank_of(id: str) -> int:
    """An id's hash, below RANKS. It orders scans and equal scores, whatever the order of writing."""
    return xxh3_64_intdigest(id.encode()) >> 1


def public_id(id: str) -> str:
    """The id itself; or of a path, its last name and the hash by which `by_public_id` finds it."""
    if ("/" in id or "\\" in id) and (_ROOTED.match(id) or _PICTURE_PATH.fullmatch(id)):
        name = id.replace("\\", "/").rpartition("/")[2]
        return f"{name}~{rank_of(id):016x}"
    return id
