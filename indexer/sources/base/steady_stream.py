"""A file's raw bytes, below every decompressor and parser, which is where failures can be told from damage."""

import io
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

from indexer.fetching import Unreadable, retried

_WHOLE_FILE_STEP = 8 << 20


class SteadyStream(io.RawIOBase):
    """After a failure it opens the file anew, and goes on where it was. It raises nothing but Unreadable.

    `size` is the one that the run was planned with, if any. A file of another size is another file.
    """

    def __init__(self, open_file: Callable[[], BinaryIO], name: str, size: int | None) -> None:
        self._open_file, self._name, self._size = open_file, name, size
        self._file: BinaryIO | None = None
        self._position = 0
        self.failure: Unreadable | None = None
        retried(self._opened, name)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size or 0)[whence]
        if position < 0:
            raise OSError("seek before the start of the file")  # as for a real file: a damaged offset led there
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(partial(self._read, _WHOLE_FILE_STEP), b""))

    def close(self) -> None:
        self._let_go()
        super().close()

    def _read(self, most: int) -> bytes:
        wanted = min(most, (self._size or 0) - self._position)
        try:
            data = retried(partial(self._read_once, wanted), self._name) if wanted > 0 else b""
        except Unreadable as error:
            self.failure = error
            raise
        self._position += len(data)
        return data

    def _read_once(self, size: int) -> bytes:
        try:
            file = self._opened()
            file.seek(self._position)
            if not (data := file.read(size)):
                raise OSError("it ended before its stated size")
        except Exception:
            self._let_go()
            raise
        return data

    def _opened(self) -> BinaryIO:
        if self._file is None:
            file = self._open_file()
            size = file.seek(0, io.SEEK_END)
            if self._size not in (None, size):
                file.close()
                raise OSError(f"it has {size:,} bytes, and had {self._size:,} when the run began")
            self._file, self._size = file, size
        return self._file

    def _let_go(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
        self._file = None
