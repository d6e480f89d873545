"""Tells which files in a folder belong to a saved site, whose pages say which of its pictures are content."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote

from indexer.sources.base.files import WHOLE, SourceFile, guarded
from indexer.sources.base.kinds import PICTURE_ENDING
from indexer.sources.pictures.lookup import PictureIndex

_SCANNED_BYTES = 2 << 20
_PICTURE_LINK = re.compile(rb"""[="'(]([^"'()<>=\n]{1,500}%s)""" % PICTURE_ENDING.encode(), re.IGNORECASE)
_PAGE_FOLDER = re.compile(r".*?[_-](?:files|Dateien|fichiers|archivos|bestanden)(?=/)")


def site_folders(files: Sequence[SourceFile]) -> set[str]:
    """The smallest folders that hold a page and a picture that it shows, and any with an index page.

    A stray page that shows none of the pictures, such as a read-me, makes no site.
    """
    pages = sorted((file for file in files if file.kind == "html"), key=lambda page: page.path.count("/"))
    folders = {posixpath.dirname(page.path) for page in pages if posixpath.basename(page.path).startswith("index.")}
    pictures = [file for file in files if file.kind == "picture" and not is_inside(file, folders)]
    if not pages or not pictures:
        return folders
    index = PictureIndex(pictures)
    for page in pages:
        if not is_inside(page, folders):
            for link in guarded(_picture_links(page), page, WHOLE):
                if isinstance(link, str) and (shown := index.find(link)):
                    folders.add(min((_folder_of(page, picture) for picture in shown[:20]), key=lambda path: -len(path)))
    return folders


def is_inside(file: SourceFile, folders: Collection[str]) -> bool:
    path = file.path
    while path not in folders:
        if path == (path := posixpath.dirname(path)):
            return False
    return True


def _picture_links(page: SourceFile) -> Iterator[str]:
    for link in set(_PICTURE_LINK.findall(page.head(_SCANNED_BYTES))):
        yield unquote(link.decode(errors="replace"))


def _folder_of(page: SourceFile, picture: SourceFile) -> str:
    # A browser saves one page's pictures in a folder of their own, perhaps in the middle of the user's photos.
    shared = posixpath.commonpath([page.path, picture.path])
    own = _PAGE_FOLDER.match(picture.path, len(shared))
    return picture.path[: own.end()] if own else shared
