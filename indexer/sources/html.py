"""HTML files, with the pictures that were saved beside them."""

from collections.abc import Iterator

from msgspec.structs import replace

from annotator.errors import PicdexError
from indexer.pages.reader import read_page
from indexer.record import Item, Place, Record, Reject
from indexer.sources.pictures import local_picture


def read_html(data: bytes, file: str, url: str, root: str) -> Iterator[Item]:
    """`url` is the file's own address. No picture outside the folder `root` is read."""
    place = Place(file)
    try:
        items = read_page(data, url, place, _lost_content_type(data))
    except PicdexError as error:
        yield Reject(place, str(error))
        return
    for item in items:
        if isinstance(item, Record):
            yield from _with_picture(item, root)
        else:
            yield item


def _lost_content_type(data: bytes) -> str:
    """Saving loses the header that overruled a stale `<meta>`; and no other encoding is valid UTF-8 by chance."""
    try:
        return "text/html; charset=utf-8" if len(data.decode()) < len(data) else ""
    except UnicodeDecodeError:
        return ""


def _with_picture(record: Record, root: str) -> Iterator[Item]:
    for url in (record.image_url, *record.other_urls):
        try:
            picture = local_picture(url, root)
        except PicdexError as error:
            yield Reject(record.place, f"{url.rpartition('/')[2]}: {error}")
            continue
        if picture:
            yield replace(record, picture=picture)
            return
    yield record
