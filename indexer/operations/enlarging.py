"""Makes a larger view of a picture than its thumbnail, from the file that it was indexed from."""

from contextlib import suppress

from annotator.errors import PicdexError
from indexer.sources.base.addresses import local_path
from indexer.sources.pictures.decoding import MAX_PICTURE_BYTES, digest_of, read_picture

LARGE_SIDE = 2000


def enlarged(file_url: str, digest: str) -> bytes:
    """WebP without metadata. Empty unless the local file still has the very bytes that were indexed."""
    path = local_path(file_url) if file_url.startswith("file:") else None
    with suppress(OSError, PicdexError):
        if path and path.is_file() and path.stat().st_size <= MAX_PICTURE_BYTES:
            data = path.read_bytes()
            if digest_of(data) == digest:
                return read_picture(data, LARGE_SIDE).thumbnail
    return b""
