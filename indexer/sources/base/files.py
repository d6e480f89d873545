"""One input file, wherever it is kept: opening it, one task's share of it, and failures to read it."""

import errno
import io
import posixpath
import stat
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
from indexer.fetching import Unreadable, retried
from indexer.record import Place, Reject
from indexer.sources.base.addresses import file_url
from indexer.sources.base.kinds import Kind
from indexer.sources.base.steady_stream import SteadyStream

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh9": "bz2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd"}
_CHANGE_MARKS = ("mtime", "ETag", "etag", "LastModified", "last_modified", "updated", "created")
_NO_SUCH_NAME = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP, errno.EINVAL)
_LONGEST_KEY_BYTES = 1024  # an object store answers a longer name with an error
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
    astray: bool = False  # a relative path led out of its bucket, into one that may be anybody's
    sidecar: "SourceFile | None" = None  # the JSON or text file that describes this picture

    @property
    def is_local(self) -> bool:
        return self.url.startswith("file:")

    @contextmanager
    def open_raw(self) -> Iterator[BinaryIO]:
        """The bytes as they are stored. Raises Unreadable if they cannot be got, whatever a parser made of that."""
        raw = SteadyStream(self._open_once, self.name, self.size if self.stamp else None)
        try:
            with io.BufferedReader(raw, 1 << 16) as stream:
                yield stream
        finally:
            if raw.failure:
                raise raw.failure

    def _open_once(self) -> BinaryIO:
        if not isinstance(self.fs, LocalFileSystem):
            try:
                stream: BinaryIO = self.fs.open(self.path, "rb")
            finally:
                self.fs.invalidate_cache(self.path)  # another try must not go by what was listed before
            return stream
        path = Path(self.path)
        if not self.size and path.is_symlink() and not path.is_file():
            raise PicdexError(
                "a link to a folder is not followed; give it as a source of its own"
                if path.is_dir()
                else "it is a link that leads to no file"
            )
        return path.open("rb", buffering=0)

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
        astray = fs.async_impl and path.lstrip("/").partition("/")[0] != own_path.lstrip("/").partition("/")[0]
        return SourceFile(fs, path, readable(path), address_of(fs, path), astray=astray)

    def exists(self) -> bool:
        return self.size_now() is not None

    def size_now(self) -> int | None:
        """None if there is no such file. Raises Unreadable if that cannot be found out."""
        return retried(self._ask_size, self.name)

    def _ask_size(self) -> int | None:
        try:
            if isinstance(self.fs, LocalFileSystem):
                found = Path(self.path).stat()
                return found.st_size if stat.S_ISREG(found.st_mode) else None
            if self.astray or len(self.path.encode()) > _LONGEST_KEY_BYTES:
                return None
            info = self.fs.info(self.path)
            return info["size"] or 0 if info["type"] == "file" else None
        except (FileNotFoundError, ValueError):  # also a null byte in the name
            return None
        except OSError as error:
            if self.is_local and error.errno in _NO_SUCH_NAME:
                return None
            raise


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
    """Yields `items` and, if the file's bytes are damaged, a Reject with the reason. Unreadable ends the run."""
    try:
        yield from items
    except Exception as error:  # decompressors and parsers raise many kinds
        if isinstance(error, Unreadable | MemoryError | ImportError):
            raise
        if share.is_first:
            yield Reject(Place(file.name), _reason(error))


def _reason(error: Exception) -> str:
    if isinstance(error, PicdexError):
        return str(error)
    if isinstance(error, EOFError):
        return "the file is cut short; its end is missing"
    return (
        f"the file is damaged, and was read no further ({' '.join(str(error).split())[:200] or type(error).__name__})"
    )
