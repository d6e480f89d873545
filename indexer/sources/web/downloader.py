"""Downloads pictures, many at once, within the limits on size, time and each host's rate."""

import asyncio
import errno
import socket
import time
import warnings
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http import HTTPStatus

import aiohttp
from fsspec.asyn import get_loop
from yarl import URL

from annotator.errors import PicdexError
from indexer.fetching import cause_of
from indexer.options import FetchOptions
from indexer.record import Picture
from indexer.sources.base.addresses import absolute_url
from indexer.sources.pictures.decoding import read_picture
from indexer.sources.web.rules import AGENT, forbidding_rule, is_allowed, is_public, web_address

_NOT_PUBLIC = "not a public address"
_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_HEADERS = {"User-Agent": AGENT, "Accept": "image/*", "Accept-Encoding": "identity"}


@dataclass
class _Host:
    next_request: float = 0.0  # by the monotonic clock
    failures: int = 0  # in a row, of the host itself and not of one picture
    is_closed: bool = False  # it asked for a longer pause than a run waits


class Downloader:
    """One keeps the pace of every host for a whole run, so a run must use just one."""

    def __init__(self, options: FetchOptions) -> None:
        self._options = options
        self._hosts: dict[str, _Host] = defaultdict(_Host)

    def pictures(self, urls: Iterable[str]) -> dict[str, Picture | str]:
        """Each address's picture, or the reason why there is none."""
        # Decoders silence warnings, which is not safe across threads unless this puts the filters back.
        with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(self._options.decoders) as decoders:
            # On a loop in another thread, since the caller's may be running one, as a notebook's is.
            future = asyncio.run_coroutine_threadsafe(self._all(list(urls), decoders), get_loop())
            try:
                return future.result()
            finally:
                future.cancel()

    async def _all(self, urls: list[str], decoders: ThreadPoolExecutor) -> dict[str, Picture | str]:
        async with self._session(guarded=True) as public, self._session(guarded=False) as allowed:
            slots = asyncio.Semaphore(self._options.connections)
            batch = _Batch(self._options, self._hosts, public, allowed, decoders, slots)
            return dict(zip(urls, await asyncio.gather(*map(batch.picture, urls)), strict=True))

    def _session(self, guarded: bool) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(socket_factory=_public_socket if guarded else None),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=_HEADERS,
            timeout=aiohttp.ClientTimeout(self._options.seconds, sock_connect=self._options.connect_seconds),
        )


def _public_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """Judges the very address that is about to be connected to, so no DNS answer can change after the check."""
    family, kind, protocol, _, (ip, *_) = address
    if not is_public(str(ip)):
        raise OSError(errno.EACCES, _NOT_PUBLIC)
    return socket.socket(family, kind, protocol)


@dataclass(frozen=True)
class _Batch:
    options: FetchOptions
    hosts: dict[str, _Host]
    public: aiohttp.ClientSession
    allowed: aiohttp.ClientSession
    decoders: ThreadPoolExecutor
    slots: asyncio.Semaphore  # bounds the pictures in memory
    queues: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))

    async def picture(self, url: str) -> Picture | str:
        try:
            for _ in range(self.options.redirects + 1):
                answer = await self._ask(web_address(url))
                if isinstance(answer, Picture):
                    return answer
                url = absolute_url(answer, url)
        except PicdexError as error:
            return str(error)
        return f"it is redirected more than {self.options.redirects} times"

    async def _ask(self, url: URL) -> Picture | str:
        """The picture, or where a redirect leads."""
        name = str(url.host).rstrip(".")
        host = self.hosts[name]
        async with self.queues[name]:
            await self._take_turn(host, name)
        try:
            answer = await self._request(url, host)
            if isinstance(answer, str):
                return answer
            return await asyncio.get_running_loop().run_in_executor(self.decoders, read_picture, answer)
        except PicdexError:
            raise
        except (aiohttp.ClientError, OSError, ValueError) as error:
            if _NOT_PUBLIC in str(error):
                cure = f"if it is yours, add --allow-private {url.host_port_subcomponent}"
                raise PicdexError(f"{name} is {_NOT_PUBLIC}; {cure}") from None
            host.failures += 1
            cause = "it took too long" if isinstance(error, TimeoutError) else cause_of(error)
            raise PicdexError(f"{name} gave no whole answer ({cause})") from None
        finally:
            self.slots.release()

    async def _take_turn(self, host: _Host, name: str) -> None:
        """Waits for the host's next turn, and returns with a slot."""
        while self._may_ask(host):
            await asyncio.sleep(host.next_request - time.monotonic())
            await self.slots.acquire()
            # An answer that came meanwhile may have asked for a pause.
            if time.monotonic() >= host.next_request and self._may_ask(host):
                host.next_request = time.monotonic() + 1 / self.options.rate
                return
            self.slots.release()
        raise PicdexError(f"{name} is failing or busy, and was asked no more in this run")

    def _may_ask(self, host: _Host) -> bool:
        return not host.is_closed and host.failures < self.options.failures_in_a_row

    async def _request(self, url: URL, host: _Host) -> bytes | str:
        session = self.allowed if is_allowed(url, self.options.private_hosts) else self.public
        async with session.get(url, allow_redirects=False) as response:
            if response.status in _BUSY:
                self._back_off(host, response.headers.get("Retry-After", ""))
            elif response.status != HTTPStatus.OK:
                host.failures = 0
            if rule := forbidding_rule(response.headers.getall("X-Robots-Tag", ())):
                raise PicdexError(f"its server forbids it (X-Robots-Tag: {rule})")
            if response.status in _REDIRECTS:
                return response.headers.get("Location", "")
            if response.status != HTTPStatus.OK:
                raise PicdexError(f"its server answered {response.status}")
            body = bytearray()
            async for block in response.content.iter_any():
                body += block
                if max(len(body), response.content_length or 0) > self.options.most_bytes:
                    raise PicdexError(f"it is larger than {self.options.most_bytes / 2**20:g} MB")
            host.failures = 0
            return bytes(body)

    def _back_off(self, host: _Host, retry_after: str) -> None:
        """A pause that is long, or given as a date, ends the run's requests to this host."""
        seconds = retry_after.strip() or "1"
        if seconds.isdecimal() and float(seconds) <= self.options.seconds:
            host.failures += 1
            host.next_request = max(host.next_request, time.monotonic() + float(seconds))
        else:
            host.is_closed = True
