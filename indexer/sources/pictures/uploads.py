"""A picture to search by, which anyone may have sent."""

from annotator.errors import PicdexError
from indexer.sources.pictures.decoding import opened_picture, read_picture
from search_api.query import MAX_UPLOAD_PIXELS, UPLOAD_FORMATS, BadQuery, check_upload_bytes

# Not all that can be indexed: an icon is decoded before its size is known, and JPEG 2000 is slow.
_DECODERS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "TIFF", "BMP")


def thumbnail_of(picture: bytes) -> bytes:
    """The thumbnail that indexing would make, in memory alone. Raises BadQuery."""
    check_upload_bytes(len(picture))
    try:
        with opened_picture(picture, _DECODERS) as image:
            if image.width * image.height > MAX_UPLOAD_PIXELS:
                raise PicdexError(f"it has more than {MAX_UPLOAD_PIXELS // 10**6} megapixels")
        return read_picture(picture).thumbnail
    except PicdexError as error:
        raise BadQuery("picture", f"{str(error).partition(';')[0]}; give {UPLOAD_FORMATS}") from None
