"""Keeps Python's and glibc's housekeeping from slowing a step or holding on to its memory."""

import atexit
import ctypes
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Steps make millions of objects and few cycles, which the collector would scan over and over."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def exit_quickly() -> None:
    """Or the interpreter would spend a second on freeing a model, object by object, before it exits."""
    atexit.register(gc.freeze)


def give_back() -> None:
    """glibc keeps freed memory unless asked. Other systems have no such call."""
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def run_and_free_memory(step: Callable[..., T], *arguments: object) -> T:
    """Runs a large step that leaves cycles behind."""
    with seldom_collecting():
        result = step(*arguments)
        gc.collect()
    give_back()
    return result
