"""Keeps Python's and glibc's housekeeping from slowing a step or holding on to its memory."""

import atexit
import ctypes
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """Raises the collector's threshold within the block: steps make millions of objects and few cycles."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def exit_quickly() -> None:
    """Skips the garbage collection at exit, which would spend a second on freeing a model."""
    atexit.register(gc.freeze)


def release_freed_memory() -> None:
    """Returns the memory that glibc keeps after it is freed. Does nothing on other systems."""
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def run_and_free_memory(step: Callable[..., T], *arguments: object) -> T:
    """Runs a large step that leaves cycles behind."""
    with rare_garbage_collection():
        result = step(*arguments)
        gc.collect()
    release_freed_memory()
    return result
