"""Expands what the user named (files, folders, globs, addresses, standard input) into files."""

import fnmatch
import glob
import os
import posixpath
import re
import sys
import uuid
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem, make_path_posix
from fsspec.utils import glob_translate
from msgspec.structs import replace
from xxhash import xxh3_128

from annotator.errors import PicdexError
from indexer.fetching import Unreadable, cause_of, make_folder, retried
from indexer.sources.base.addresses import file_url, normal_url
from indexer.sources.base.files import SourceFile, address_of, readable, stamp_of
from indexer.sources.base.kinds import SNIFFED_BYTES, TABLE_KINDS, Kind, kind_by_name, kind_by_start

# Hidden files, and what office programs, macOS and file servers leave behind.
_UNSEEN = (".", "~$", "__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini", "lost+found", "System Volume Information")

Info = dict[str, Any]  # what fsspec knows of a file or folder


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
            return [retried(partial(_download, fs, path, name, spool), name, (FileNotFoundError,))]
        fs.invalidate_cache()  # fsspec keeps listings for as long as the process lives
        try:
            info = retried(partial(fs.info, path), name, (FileNotFoundError, NotADirectoryError))
        except FileNotFoundError:
            if glob.has_magic(path):
                return _matches(fs, path, name, skip)
            raise
        if info["type"] == "directory":
            return _folder(fs, path, name, skip)
        return [_with_kind(_file(fs, info, name, posixpath.dirname(path)), named=True)]
    except FileNotFoundError:
        raise PicdexError(f"{name}: no such file or folder") from None
    except PicdexError:
        raise
    except Unreadable as error:
        raise Unreadable(str(error).replace(source, name)) from None
    except ImportError as error:
        raise PicdexError(f"{name}: reading such addresses needs another package: {error}") from None
    except Exception as error:  # each of fsspec's back ends has errors of its own
        raise PicdexError(f"{name} cannot be read: {cause_of(error).replace(source, name)}") from None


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


def _download(fs: AbstractFileSystem, path: str, name: str, spool: str) -> SourceFile:
    with fs.open(path, "rb", block_size=0) as stream:
        return _copy(stream, name, normal_url(name), spool)


def _copy(stream: BinaryIO, name: str, url: str, spool: str) -> SourceFile:
    fs, folder = url_to_fs(spool)
    make_folder(fs, folder)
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
    parts = pattern.removeprefix(folder).strip("/").split("/")
    for info in sorted(_expand(fs, folder, parts, skip), key=lambda info: info["name"]):
        path = info["name"].rstrip("/")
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


def _expand(fs: AbstractFileSystem, folder: str, parts: list[str], skip: Collection[str]) -> Iterator[Info]:
    """What matches a pattern's parts. fsspec's own glob takes a folder that it cannot list for an empty one."""
    if "**" in parts[0]:
        # A file in a folder that matches is wanted too.
        matches = re.compile(glob_translate("/".join(parts))).match
        for info in _walk(fs, folder, skip):
            steps = info["name"].removeprefix(folder).strip("/").split("/")
            if any(matches("/".join(steps[: depth + 1])) for depth in range(len(steps))):
                yield info
        return
    for info in _entries(fs, folder):
        name = posixpath.basename(info["name"].rstrip("/"))
        if _is_seen(name) and fnmatch.fnmatchcase(name, parts[0]):
            if len(parts) == 1:
                yield info
            elif info["type"] == "directory":
                yield from _expand(fs, info["name"], parts[1:], skip)


def _walk(fs: AbstractFileSystem, folder: str, skip: Collection[str]) -> Iterator[Info]:
    """The files under a folder. Raises Unreadable if any part of it cannot be listed."""
    if isinstance(fs, LocalFileSystem):
        found, listed = [], set()
    else:
        # One call lists all of an object store's prefix. Other back ends pass over the folders that fail.
        found = [*retried(partial(fs.find, folder, withdirs=True, detail=True), readable(folder)).values()]
        listed = {posixpath.dirname(info["name"].rstrip("/")) for info in found}
    for info in found if folder.rstrip("/") in listed else _entries(fs, folder):
        path = info["name"].rstrip("/")
        if _is_seen(path.removeprefix(folder)) and not _is_skipped(path, skip):
            if info["type"] != "directory":
                yield info
            elif path not in listed and path != folder.rstrip("/"):
                yield from _walk(fs, path, skip)


def _entries(fs: AbstractFileSystem, folder: str) -> list[Info]:
    is_local = isinstance(fs, LocalFileSystem)
    listing = partial(_local_entries, folder) if is_local else partial(fs.ls, folder, detail=True)
    entries = retried(listing, readable(folder), (FileNotFoundError,))
    return [info for info in entries if info["name"].rstrip("/") != folder.rstrip("/")]


def _local_entries(folder: str) -> list[Info]:
    found: list[Info] = []
    with os.scandir(folder) as entries:
        for entry in (entry for entry in entries if _is_seen(entry.name)):
            info = {"name": posixpath.join(folder, entry.name), "type": "file", "size": 0}
            if entry.is_dir(follow_symlinks=False):
                found.append(info | {"type": "directory"})
            elif entry.is_symlink() and not os.path.isfile(entry):  # noqa: PTH113  (it never raises)
                found.append(info)  # it may lead anywhere, or nowhere; reading it will report that
            elif entry.is_file():
                found.append(info | {"size": entry.stat().st_size, "mtime": entry.stat().st_mtime})
    return found


def _is_seen(relative: str) -> bool:
    return not any(part.startswith(_UNSEEN) for part in relative.split("/"))


def _is_skipped(path: str, skip: Collection[str]) -> bool:
    return any(path == skipped or path.startswith(skipped + "/") for skipped in skip)


def _file(fs: AbstractFileSystem, info: Info, name: str, folder: str) -> SourceFile:
    path = info["name"]
    return SourceFile(fs, path, readable(name), address_of(fs, path), info["size"] or 0, stamp_of(info), folder=folder)


def _with_kind(file: SourceFile, named: bool) -> SourceFile:
    kind: Kind | None = kind_by_name(posixpath.basename(file.name))
    if kind is None or (named and kind in ("other", "bundle")):
        try:
            head = file.head(SNIFFED_BYTES)
        except Unreadable:
            raise
        except Exception:  # whichever reader gets the file will report this
            return replace(file, kind="delimited", named=named)
        found = kind_by_start(head)
        if named:
            kind = found or kind if kind == "bundle" else found or "delimited"
        else:
            kind = "other" if found is None or (found in TABLE_KINDS and found != "parquet") else found
    return replace(file, kind=kind or "other", named=named)
