"""The HTTP response inside an archive's record."""

import io
from typing import NamedTuple

from urllib3 import HTTPResponse
from urllib3.exceptions import HTTPError
from warcio.bufferedreaders import ChunkedDataReader
from warcio.statusandheaders import StatusAndHeadersParser

from annotator.errors import PicdexError

_PARSER = StatusAndHeadersParser([], verify=False)
_PLAIN_STARTS = (b"<", b"\xef\xbb\xbf", b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"RIFF")


class Response(NamedTuple):
    status: str
    headers: dict[str, str]  # by lower-case name
    stored: bytes  # the body, perhaps chunked and compressed

    @classmethod
    def parse(cls, block: bytes) -> "Response":
        stream = io.BytesIO(block)
        head = _PARSER.parse(stream)
        return cls(head.get_statuscode(), {name.lower(): value for name, value in head.headers}, stream.read())

    def body(self, limit: int) -> bytes:
        """The body as a browser would have got it, or its first `limit` bytes."""
        data = self.stored
        if "chunked" in self.headers.get("transfer-encoding", "").lower():
            data = ChunkedDataReader(io.BytesIO(data)).read()
        encoding = self.headers.get("content-encoding")
        # Crawlers that drive a browser store the unpacked body under the header that it came with.
        if not encoding or data[:256].lstrip().startswith(_PLAIN_STARTS):
            return data[:limit]
        try:
            return HTTPResponse(io.BytesIO(data), {"content-encoding": encoding}, preload_content=False).read(limit)
        except HTTPError as error:
            raise PicdexError(f"the response's {encoding} data is damaged") from error
