"""The files that picdex writes for its user: never over a source, and never half."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

from indexer.sources.base.kinds import SNIFFED_BYTES, TABLE_KINDS
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.listing import list_source
from indexer.sources.tables.reader import Table


def holds_input(path: Path, is_own: Callable[[Collection[str]], bool]) -> bool:
    """Whether this is a picture, page, archive or table. `is_own` knows an earlier output by its columns.

    The content decides, since a source may have been moved or linked, or not be indexed yet.
    """
    if not path.is_file() or not path.stat().st_size:
        return False
    (file,) = list_source(str(path), spool="")
    if file.kind not in TABLE_KINDS:
        return True
    survey = Table(file, ReadOptions()).survey()
    if is_own(survey.columns):
        return False
    if file.kind == "delimited" and (survey.damage or b"\0" in file.head(SNIFFED_BYTES)):
        return True  # a table whose encoding must be named, or no text at all, as a store's own files
    return bool(len(survey.columns) > 1 or survey.fields)


@contextmanager
def written_aside(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. A device or a pipe is written to directly."""
    if path.exists() and (not path.is_file() or path.is_relative_to("/dev/fd") or path == Path("/dev/stdout")):
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    aside = target.with_name(f".picdex-{token_hex(6)}.part")
    try:
        with aside.open("xb") as file:
            if target.exists():
                shutil.copymode(target, aside)
            yield file
            file.flush()
            os.fsync(file.fileno())
        aside.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(aside)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        aside.unlink(missing_ok=True)
