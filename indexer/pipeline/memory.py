"""Keeps Python's and glibc's housekeeping from slowing a step or holding on to its memory."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Steps make millions of objects and few cycles, which the collector would scan over and over."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def give_back() -> None:
    """glibc keeps freed memory unless asked. Other systems have no such call."""
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
