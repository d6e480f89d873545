"""Where a row's picture is: its address, its page, and the file that holds its bytes if one is at hand."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from indexer.sources.base.addresses import MAX_ADDRESS_LENGTH, absolute_url, local_path, normal_url
from indexer.sources.base.cells import as_link
from indexer.sources.base.files import SourceFile
from indexer.sources.base.kinds import PICTURE_ADDRESS
from indexer.sources.pictures.lookup import PictureIndex

_ADDRESS = re.compile(r"[a-zA-Z][a-zA-Z\d+.-]+:(?://|(?=image/))|//|www\.|javascript:|data:", re.IGNORECASE)
_PAGE_ADDRESS = re.compile(r"\.[sx]?html?(?:$|[?#])", re.IGNORECASE)
# A spreadsheet's =IMAGE("address"), a database's "name (address)", Markdown, or an <img> tag.
_WRAPPED_ADDRESS = re.compile(r"""(?:\("|src=["'])(https?://[^"']+)|\((https?://\S+)\)""")
_NEXT_ADDRESS = re.compile(r"(?:\s*[,;|]\s+|[;|\n]|(?<=\.jpg),|(?<=\.png),|\s)(?=https?://)")


class Location(Struct, gc=False):
    image_url: str = ""
    page_url: str = ""
    file: SourceFile | None = None
    matched: str = ""  # the path by which that file was looked up, if it was not simply there
    miss: str = ""  # why no file was found, though one was expected
    used: str = ""  # the fields that gave the addresses in full; the others' columns are kept as they are


@dataclass(frozen=True)
class Locator:
    table: SourceFile | None = None  # relative paths start here; without it no file is read
    pictures: PictureIndex | None = None
    expects_pictures: bool = False
    has_picture_column: bool = False  # in some row; a `url` beside it is a page

    def locate(self, values: Mapping[str, Any], image_id: str) -> Location:
        image, file, link, page = (
            as_link(values.get(field, "")) for field in ("image_url", "file", "link", "page_url")
        )
        source = "image_url" if image else "file"
        has_own_column = self.has_picture_column or "file" in values or "image_url" in values
        if link and not image and (PICTURE_ADDRESS.search(link) or not (has_own_column or _PAGE_ADDRESS.search(link))):
            image, link, source = link, "", "link"
        found = Location(page_url=self._address(page or link), used=f"{source} {'page_url' if page else 'link'}")
        if not found.page_url:
            found.used = source
        reference = image or file
        if not _ADDRESS.match(reference) and (wrapped := _WRAPPED_ADDRESS.search(reference[:MAX_ADDRESS_LENGTH])):
            reference = wrapped[1] or wrapped[2]
        if " " in reference or reference.count("://") > 1:
            reference = _NEXT_ADDRESS.split(reference[: MAX_ADDRESS_LENGTH + 1], maxsplit=1)[0]
        if reference != (image or file) or isinstance(values.get(source), list | dict):
            found.used = found.used.removeprefix(source)
        if reference:
            self._resolve(reference, found)
        if found.file and self.pictures:
            found.file = self.pictures.as_listed(found.file)
        elif self.pictures:
            self._join(self.pictures, [name for name in (file, reference) if name], image_id, found)
        if image_id and found.file is None and not _may_be_a_path(reference):
            found.image_url = ""
        if not found.image_url:
            found.used = found.used.removeprefix(source)
        return found

    def _address(self, reference: str) -> str:
        if not _ADDRESS.match(reference):
            return absolute_url(reference, self.table.url) if self.table and "." in reference else ""
        if reference.startswith(("//", "www.")):
            return normal_url("https://" + reference.removeprefix("//"))
        return normal_url(reference)

    def _resolve(self, reference: str, found: Location) -> None:
        table = self.table
        if _ADDRESS.match(reference):
            found.image_url = self._address(reference)
            path = local_path(found.image_url)
            if path is None or table is None or not table.is_local:
                return
            reference = path.as_posix()
        if table is not None and (table.is_local or not table.copied):
            path_as_typed = reference.replace("\\", "/")
            for spelling in dict.fromkeys((path_as_typed, unquote(path_as_typed.partition("?")[0]))):
                if (file := table.beside(spelling)).exists():
                    found.image_url, found.file = file.url, file
                    return
            if not found.page_url.startswith("http") or found.image_url:
                found.image_url, found.miss = table.beside(path_as_typed).url, "no such file"
                return
        found.image_url = absolute_url(reference, found.page_url or (table.url if table else ""))

    def _join(self, pictures: PictureIndex, names: list[str], image_id: str, found: Location) -> None:
        paths = [unquote(urlsplit(normal_url(name)).path) if _ADDRESS.match(name) else name for name in names]
        found.matched, files = next(((path, files) for path in paths if (files := pictures.find(path))), ("", []))
        if not files and image_id and (self.expects_pictures or not names):
            files = pictures.find_id(image_id)
        if len(files) == 1:
            found.file, found.miss = files[0], ""
            if not found.image_url.startswith("http") or not any(map(_ADDRESS.match, names)):
                found.image_url = files[0].url
        elif files:
            found.miss = f"it may be {files[0].name} or {files[1].name}"
        elif self.expects_pictures:
            found.miss = f"no file is named {' or '.join(dict.fromkeys(filter(None, [*names, image_id])))}"


def _may_be_a_path(reference: str) -> bool:
    """A column called Photo may only say "yes", or show the label of a link."""
    return any(sign in reference for sign in "./\\?")
