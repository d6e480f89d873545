"""How much anyone without the token may make, change and send."""

import ipaddress
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec import Struct

from annotator.errors import PicdexError

_IPV6_HOUSEHOLD = 64  # one subscriber has a whole network of this prefix


class VisitorLimits(Struct, frozen=True, kw_only=True):
    views: int = 1000  # that visitors made, in the whole collection
    size: int = 100  # terms or classes in one view
    body_bytes: int = 64 * 1024
    builds_an_hour: int = 20  # from one address: new views, and changes that fit a view anew
    edits_a_minute: int = 60  # from one address
    crowd: int = 20  # all addresses together get this many times the rates of one
    unfinished_jobs: int = 6  # fewer than the server takes, so the owner always has a turn
    uploads_a_minute: int = 10  # from one address: pictures to search by
    uploads_at_once: int = 2  # from one address, arriving or waiting for their turn
    all_uploads_at_once: int = 8
    upload_seconds: float = 60  # for one to arrive


class TooSoon(PicdexError):
    def __init__(self, message: str, seconds: int = 5) -> None:
        super().__init__(message)
        self.seconds = seconds


class Rate:
    """Allows so many of something within any span of `seconds`, from each address and from all."""

    def __init__(
        self, what: str, each: int, crowd: int, seconds: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._what, self._each, self._all, self._seconds, self._clock = what, each, each * crowd, seconds, clock
        self._taken: deque[tuple[float, str]] = deque()
        self._lock = threading.Lock()

    @contextmanager
    def turn(self, address: str) -> Iterator[None]:
        """Raises TooSoon, or else counts the block once it has succeeded."""
        with self._lock:
            now, sender = self._clock(), household(address)
            while self._taken and self._taken[0][0] <= now - self._seconds:
                self._taken.popleft()
            own = [at for at, other in self._taken if other == sender]
            if len(own) >= self._each:
                raise self._refusal(f"One address may make {self._each} {self._what}", own[0] - now)
            if len(self._taken) >= self._all:
                raise self._refusal(
                    f"All visitors together may make {self._all:,} {self._what}", self._taken[0][0] - now
                )
            yield
            self._taken.append((now, sender))

    def _refusal(self, limit: str, oldest: float) -> TooSoon:
        seconds = math.ceil(oldest + self._seconds)
        return TooSoon(f"{limit}: try again in {math.ceil(seconds / 60)} min.", seconds)


def household(address: str) -> str:
    try:
        six = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(six.ipv4_mapped or ipaddress.IPv6Network((int(six), _IPV6_HOUSEHOLD), strict=False))
