"""Takes in a picture within the limits. It is held in memory until it is answered, and is written nowhere."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from search_api.query import MAX_UPLOAD_BYTES, BadQuery, NotFound, check_upload_bytes
from search_api.replies import Image
from search_api.service import IndexerService
from search_api.web.audience import Audience
from search_api.web.limits import Rate, TooSoon, household

_MINUTE = 60
_FORM_BYTES = 4096  # what a form may wrap around its file


class Uploads:
    """For the server's event loop alone, so that no thread waits for a slow sender or for its turn."""

    def __init__(self, audience: Audience, service: IndexerService) -> None:
        self._audience, self._service, self._limits = audience, service, audience.options.limits
        self._rate = Rate("searches by picture a minute", self._limits.uploads_a_minute, self._limits.crowd, _MINUTE)
        self._senders: Counter[str] = Counter()
        self._looking = asyncio.Lock()

    def check(self, request: Request, view: str) -> None:
        """Raises NotFound unless this view can be searched by a picture."""
        collection = self._audience.collection(request)
        collection.view(view)
        if not collection.pictures_seen():
            raise NotFound("No picture of this collection was looked at, so it cannot be searched by one.")

    async def search(
        self, request: Request, view: str, limit: int, unwrap: Callable[[bytes], bytes] = bytes
    ) -> tuple[bytes, list[Image]]:
        """The thumbnail of the picture in the request's body, and the images like it."""
        await run_in_threadpool(self.check, request, view)
        with self._place(request):
            picture = unwrap(await self._body(request))
            async with self._looking:  # one at a time, since a picture takes much memory
                thumbnail = await run_in_threadpool(self._service.thumbnail_of, picture)
                return thumbnail, await run_in_threadpool(
                    self._audience.collection(request).like, thumbnail, view, limit
                )

    @contextmanager
    def _place(self, request: Request) -> Iterator[None]:
        if self._audience.is_owner(request):
            yield
            return
        address = request.client.host if request.client else ""
        sender, limits = household(address), self._limits
        if self._senders[sender] >= limits.uploads_at_once or self._senders.total() >= limits.all_uploads_at_once:
            raise TooSoon("Too many pictures are being searched by just now: try again in a moment.")
        with self._rate.turn(address):
            self._senders[sender] += 1  # one that fails counts too, for it may have cost as much
        try:
            yield
        finally:
            self._senders -= Counter([sender])

    async def _body(self, request: Request) -> bytes:
        # The guard has seen to it that there is a length, and the HTTP server reads no further.
        if (length := int(request.headers.get("content-length", 0))) > MAX_UPLOAD_BYTES + _FORM_BYTES:
            try:
                check_upload_bytes(length)
            except BadQuery as error:
                raise HTTPException(413, str(error)) from None
        seconds = self._limits.upload_seconds
        try:
            async with asyncio.timeout(seconds):
                return await request.body()
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, f"The picture did not arrive within {seconds} s: send a smaller one.") from None


def file_in_form(body: bytes) -> bytes:
    """The content of a multipart form's only field. Starlette's parser would spool it to a temporary file."""
    boundary, _, rest = body.partition(b"\r\n")
    return rest.partition(b"\r\n\r\n")[2].rpartition(b"\r\n" + boundary + b"--")[0]
