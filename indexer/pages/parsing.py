"""From a page's bytes to its tree."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_encoding, html_to_unicode

from indexer.pages.limits import check_markup, check_size


def parse(data: bytes, content_type: str) -> LexborHTMLParser:
    """Decodes as a browser does. Raises PicdexError if the page is over a limit."""
    check_size(data)
    # The parser reads UTF-8 itself, which spares most pages a round trip through str.
    if html_encoding(content_type, data) != "utf-8":
        data = html_to_unicode(content_type, data)[1].encode()
    check_markup(data)
    return LexborHTMLParser(data.removeprefix(b"\xef\xbb\xbf"), options=LexborDocumentOptions.WO_EVENTS)
