"""The annotator's input: what is written about an image, field by field."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct


class Texts(Struct, frozen=True, omit_defaults=True, gc=False):
    """What one page, row or picture file says about one image."""

    page_url: str = ""
    title: str = ""
    alt: str = ""
    caption: str = ""
    text: str = ""
    tags: tuple[str, ...] = ()
    comments: str = ""
    heading: str = ""
    page_title: str = ""
    page_tags: tuple[str, ...] = ()
    file_name: str = ""


class Described(Protocol):
    """An image as the annotator sees it. The id seeds its cut."""

    @property
    def id(self) -> str: ...

    @property
    def texts(self) -> Sequence[Texts]: ...
