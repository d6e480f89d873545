"""Expands what the user named (files, folders, globs, addresses, standard input) into files."""

import glob
import os
import posixpath
import sys
import uuid
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem, make_path_posix
from msgspec.structs import replace
from xxhash import xxh3_128

from annotator.errors import PicdexError
from indexer.sources.base.addresses import file_url, normal_url
from indexer.sources.base.files import SourceFile, address_of, readable, stamp_of
from indexer.sources.base.kinds import SNIFFED_BYTES, TABLE_KINDS, Kind, kind_by_name, kind_by_start

# Hidden files, and what office programs, macOS and file servers leave behind.
_UNSEEN = (".", "~$", "__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")


def list_source(source: str, spool: str, skip: Collection[str] = ()) -> list[SourceFile]:
    """A source's files, in order of their paths. What can be read only once is first copied to the folder `spool`."""
    name = _without_secrets(source)
    try:
        if source == "-":
            return [_copy(sys.stdin.buffer, "standard input", file_url("-"), spool)]
        fs, path = _locate(source)
        if _is_pipe(fs, path):
            with Path(path).open("rb") as pipe:
                return [_copy(pipe, name, file_url("-"), spool)]
        if source.startswith(("http://", "https://")):
            with fs.open(path, "rb", block_size=0) as stream:
                return [_copy(stream, name, normal_url(name), spool)]
        if not fs.exists(path) and glob.has_magic(path):
            return _matches(fs, path, name, skip)
        if fs.isdir(path):
            return _folder(fs, path, name, skip)
        return [_with_kind(_file(fs, fs.info(path), name, posixpath.dirname(path)), named=True)]
    except FileNotFoundError:
        raise PicdexError(f"{name}: no such file or folder") from None
    except PicdexError:
        raise
    except ImportError as error:
        raise PicdexError(f"{name}: reading such addresses needs another package: {error}") from None
    except Exception as error:  # each of fsspec's back ends has errors of its own
        reason = getattr(error, "strerror", None) or getattr(error, "message", None) or error
        raise PicdexError(f"{name} cannot be read: {str(reason).replace(source, name)}") from None


def _locate(source: str) -> tuple[AbstractFileSystem, str]:
    if "://" in source:
        fs, path = url_to_fs(source)
        return fs, path
    return LocalFileSystem(), posixpath.normpath(make_path_posix(source))


def _without_secrets(source: str) -> str:
    """An address may carry a password before its host, or a signature in its query."""
    links = []
    for link in source.split("::"):
        scheme, found, rest = link.partition("://")
        host, slash, path = rest.partition("/")
        path = path.partition("?")[0] if scheme in ("http", "https") else path
        links.append(f"{scheme}{found}{host.rpartition('@')[2]}{slash}{path}")
    return readable("::".join(links))


def _is_pipe(fs: AbstractFileSystem, path: str) -> bool:
    return isinstance(fs, LocalFileSystem) and (Path(path).is_fifo() or path == "/dev/stdin")


def _copy(stream: BinaryIO, name: str, url: str, spool: str) -> SourceFile:
    fs, folder = url_to_fs(spool)
    fs.makedirs(folder, exist_ok=True)
    path, digest, size = f"{folder}/input-{uuid.uuid4().hex}", xxh3_128(), 0
    with fs.open(path, "wb") as copy:
        while block := stream.read(1 << 20):
            copy.write(block)
            digest.update(block)
            size += len(block)
    file = SourceFile(fs, path, name, url, size, digest.hexdigest(), folder=Path.cwd().as_posix(), copied=True)
    return _with_kind(file, named=True)


def _matches(fs: AbstractFileSystem, pattern: str, name: str, skip: Collection[str]) -> list[SourceFile]:
    folder = pattern
    while glob.has_magic(folder):
        folder = posixpath.dirname(folder)
        name = posixpath.dirname(name) if glob.has_magic(name) else name
    files: list[SourceFile] = []
    for path, info in sorted(fs.glob(pattern, detail=True).items()):
        relative = path.removeprefix(folder).lstrip("/")
        if _is_seen(relative) and not _is_skipped(path, skip):
            shown = posixpath.join(name, relative)
            if info["type"] == "directory":
                files += [replace(file, folder=folder) for file in _folder(fs, path, shown, skip)]
            else:
                files.append(_with_kind(_file(fs, info, shown, folder), named=False))
    if not files:
        raise PicdexError(f"{posixpath.join(name, pattern.removeprefix(folder).lstrip('/'))}: no file matches")
    return files


def _folder(fs: AbstractFileSystem, folder: str, name: str, skip: Collection[str]) -> list[SourceFile]:
    files = []
    for info in sorted(_walk(fs, folder, skip), key=lambda info: info["name"]):
        relative = info["name"].removeprefix(folder).lstrip("/")
        if _is_seen(relative):
            files.append(_with_kind(_file(fs, info, posixpath.join(name, relative), folder), named=False))
    return files


def _walk(fs: AbstractFileSystem, folder: str, skip: Collection[str]) -> Iterator[dict[str, Any]]:
    if not isinstance(fs, LocalFileSystem):
        yield from fs.find(folder, detail=True).values()
        return
    # Unlike fsspec's own walk, this does not enter hidden folders, and does not pass an unreadable one in silence.
    with os.scandir(folder) as entries:
        for entry in entries:
            path = posixpath.join(folder, entry.name)
            if not _is_seen(entry.name) or _is_skipped(path, skip):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _walk_or_list(fs, path, skip)
            elif entry.is_file():
                yield {"name": path, "size": entry.stat().st_size, "mtime": entry.stat().st_mtime}
            elif entry.is_dir():
                yield {"name": path, "size": 0}  # a link, which may lead anywhere; reading it will report that


def _walk_or_list(fs: AbstractFileSystem, folder: str, skip: Collection[str]) -> Iterator[dict[str, Any]]:
    try:
        yield from _walk(fs, folder, skip)
    except PermissionError:
        yield {"name": folder, "size": 0}  # reading it will fail, and be reported


def _is_seen(relative: str) -> bool:
    return not any(part.startswith(_UNSEEN) for part in relative.split("/"))


def _is_skipped(path: str, skip: Collection[str]) -> bool:
    return any(path == skipped or path.startswith(skipped + "/") for skipped in skip)


def _file(fs: AbstractFileSystem, info: dict[str, Any], name: str, folder: str) -> SourceFile:
    path = info["name"]
    return SourceFile(fs, path, readable(name), address_of(fs, path), info["size"] or 0, stamp_of(info), folder=folder)


def _with_kind(file: SourceFile, named: bool) -> SourceFile:
    kind: Kind | None = kind_by_name(posixpath.basename(file.name))
    if kind is None or (named and kind in ("other", "bundle")):
        try:
            head = file.head(SNIFFED_BYTES)
        except Exception:  # whichever reader gets the file will report this
            return replace(file, kind="delimited", named=named)
        found = kind_by_start(head)
        if named:
            kind = found or kind if kind == "bundle" else found or "delimited"
        else:
            kind = "other" if found is None or (found in TABLE_KINDS and found != "parquet") else found
    return replace(file, kind=kind or "other", named=named)
