"""The annotator's input: what is written about an image, field by field."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Protocol

from msgspec import Struct

# How much a mention in each field counts. The first five are the image's own; the rest it shares with its page.
FIELD_WEIGHTS = {
    "title": 1.0, "alt": 1.0, "caption": 1.0, "tags": 1.0, "text": 0.7,
    "heading": 0.5, "file_name": 0.5, "page_title": 0.4, "page_tags": 0.4, "comments": 0.3,
}  # fmt: skip
TEXT_FIELDS = tuple(FIELD_WEIGHTS)
field_values = attrgetter(*TEXT_FIELDS)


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

    def lines(self) -> list[str]:
        """Each field that holds words, with a line for each tag."""
        return [value if isinstance(value, str) else "\n".join(value) for value in field_values(self) if value]

    def characters(self) -> int:
        return sum(map(len, self.lines()))


class Described(Protocol):
    """An image as the annotator sees it. The id seeds its cut."""

    @property
    def id(self) -> str: ...

    @property
    def texts(self) -> Sequence[Texts]: ...
