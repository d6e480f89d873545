"""One input file, wherever it is kept: opening it, one task's share of it, and failures to read it."""

import posixpath
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from urllib.parse import quote

from fsspec import AbstractFileSystem
from fsspec.compression import compr
from fsspec.implementations.local import LocalFileSystem
from msgspec import Struct

from annotator.errors import PicdexError
from indexer.record import Place, Reject
from indexer.sources.base.addresses import file_url
from indexer.sources.base.kinds import Kind

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh9": "bz2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd"}
_CHANGE_MARKS = ("mtime", "ETag", "etag", "LastModified", "last_modified", "updated", "created")
_ROWS_A_TURN = 64
T = TypeVar("T")


class SourceFile(Struct, frozen=True, gc=False):
    fs: Any  # an fsspec file system
    path: str
    name: str  # for messages: as the user gave it, without secrets
    url: str  # its own address, against which relative links are read
    size: int = 0
    stamp: str = ""  # changes when the content does
    kind: Kind = "other"
    folder: str = ""  # the path of the folder that was given
    named: bool = False  # given by name, not found in a folder
    copied: bool = False  # `path` is a copy in the spool

    @property
    def is_local(self) -> bool:
        return self.url.startswith("file:")

    def open_raw(self) -> BinaryIO:
        # fsspec's wrapper around a local file passes each call on in Python, which is slow line by line.
        if isinstance(self.fs, LocalFileSystem):
            return Path(self.path).open("rb", buffering=1 << 16)
        stream: BinaryIO = self.fs.open(self.path, "rb")
        return stream

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The content, decompressed if it is compressed."""
        with ExitStack() as stack:
            stream = stack.enter_context(self.open_raw())
            head = stream.read(8)
            stream.seek(0)
            for magic, compression in _COMPRESSIONS.items():
                if head.startswith(magic):
                    if compression not in compr:
                        raise PicdexError(f"it is compressed with {compression}; unpack it first")
                    stream = stack.enter_context(compr[compression](stream, mode="rb"))
            yield stream

    def head(self, size: int) -> bytes:
        """The start of the content, or as much of it as a cut-off download holds."""
        blocks: list[bytes] = []
        with self.open() as stream, suppress(EOFError):
            while size > 0 and (block := stream.read(min(size, 8192))):
                blocks.append(block)
                size -= len(block)
        return b"".join(blocks)

    def beside(self, path: str) -> "SourceFile":
        """The file at a path that is relative to this one. It may not exist."""
        fs, own_path = (LocalFileSystem(), self.folder + "/-") if self.copied else (self.fs, self.path)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(own_path), path))
        return SourceFile(fs, path, readable(path), address_of(fs, path))

    def exists(self) -> bool:
        try:
            return bool(Path(self.path).is_file() if self.is_local else self.fs.isfile(self.path))
        except (OSError, ValueError):
            return False


class Share(Struct, frozen=True):
    """Tasks take turns at runs of rows, so that each can stream the whole file and parse only its own."""

    number: int = 0
    of: int = 1

    @property
    def is_first(self) -> bool:
        """The first share reports what concerns the whole file."""
        return self.number == 0

    def owns(self, row: int) -> bool:
        return row // _ROWS_A_TURN % self.of == self.number


WHOLE = Share()


def address_of(fs: AbstractFileSystem, path: str) -> str:
    if isinstance(fs, LocalFileSystem):
        return file_url(path)
    protocol = fs.protocol if isinstance(fs.protocol, str) else fs.protocol[0]
    return f"{protocol}://{quote(path.lstrip('/'))}"


def stamp_of(info: dict[str, Any]) -> str:
    return f"{info.get('size')} {next((info[mark] for mark in _CHANGE_MARKS if mark in info), '')}"


def readable(name: str) -> str:
    """A file's name for messages, with any bytes that are not text replaced."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def guarded(items: Iterator[T], file: SourceFile, share: Share) -> Iterator[T | Reject]:
    """Yields `items` and, if reading them fails, a Reject with the reason.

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
