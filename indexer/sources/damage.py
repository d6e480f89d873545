"""Lets a damaged file cost only itself."""

from collections.abc import Iterator
from typing import TypeVar

from annotator.errors import PicdexError
from indexer.record import Place, Reject
from indexer.sources.files import Share, SourceFile

T = TypeVar("T")


def guarded(items: Iterator[T], file: SourceFile, share: Share) -> Iterator[T | Reject]:
    """What can be read, and then the reason why no more can.

    A remote store's own failure is not damage. It ends the run, which can be repeated, and so loses no rows.
    """
    try:
        yield from items
    except Exception as error:  # decompressors and parsers raise many kinds
        if isinstance(error, MemoryError | ImportError):
            raise
        if not file.is_local and _is_from_the_store(error):
            raise PicdexError(f"{file.name} cannot be read now ({error}); run the command again") from error
        if share.is_first:
            yield Reject(Place(file.name), _reason(error))


def _is_from_the_store(error: Exception) -> bool:
    return isinstance(error, ConnectionError | TimeoutError | FileNotFoundError | PermissionError) or (
        type(error).__module__.partition(".")[0] in ("aiohttp", "botocore", "azure", "gcsfs", "paramiko", "requests")
    )


def _reason(error: Exception) -> str:
    if isinstance(error, PicdexError):
        return str(error)
    if isinstance(error, EOFError):
        return "the file is cut short; its end is missing"
    if isinstance(error, IsADirectoryError):
        return "a link to a folder is not followed; give it as a source of its own"
    if isinstance(error, OSError) and error.strerror:
        return f"the file cannot be read ({error.strerror})"
    return (
        f"the file is damaged, and was read no further ({' '.join(str(error).split())[:200] or type(error).__name__})"
    )
