"""Getting bytes from a file system, local or remote: it is tried again, and then it fails the run."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from fsspec import AbstractFileSystem

from annotator.errors import PicdexError
from search_api.stores.base import StoreUnavailable

FIRST_PAUSE_SECONDS = 0.1
PATIENCE_SECONDS = 5.0  # from the first failure. An object store's own client has tried for a while by then

T = TypeVar("T")


class Unreadable(Exception):
    """Bytes could not be got, which says nothing about them.

    Readers turn a PicdexError, an OSError or a ValueError into a reject. This is none of them, so that none can.
    """


def retried(fetch: Callable[[], T], name: str, final: tuple[type[Exception], ...] = ()) -> T:
    """What `fetch` gives, or Unreadable. Errors of the kinds in `final` are answers, and are passed on at once."""
    pause, deadline = FIRST_PAUSE_SECONDS, None
    while True:
        try:
            return fetch()
        except Exception as error:  # each of fsspec's back ends has errors of its own
            if isinstance(error, (PicdexError, Unreadable, MemoryError, ImportError, *final)):
                raise
            deadline = deadline or time.monotonic() + PATIENCE_SECONDS
            if time.monotonic() + pause > deadline:
                raise Unreadable(f"{name} cannot be read ({cause_of(error)})") from error
        time.sleep(pause)
        pause *= 2


@contextmanager
def failing_the_run() -> Iterator[None]:
    """Around a whole run, past all readers: makes Unreadable an error for the user, after which the run can resume."""
    try:
        yield
    except Unreadable as error:
        raise StoreUnavailable(f"{error}; nothing was changed, so run the command again once it can be") from error


def cause_of(error: BaseException) -> str:
    """In one line, and without the address, which may hold a secret."""
    if isinstance(error, FileNotFoundError):
        return "it is not there"
    cause = getattr(error, "strerror", None) or getattr(error, "message", None) or error
    return " ".join(str(cause).split())[:200] or type(error).__name__


def make_folder(fs: AbstractFileSystem, folder: str) -> None:
    """Object stores, which are fsspec's asynchronous back ends, have no folders, and would make a bucket instead."""
    if not fs.async_impl:
        fs.makedirs(folder, exist_ok=True)
