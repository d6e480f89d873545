"""What a collection answers. Dataclasses, since msgspec encodes them and FastAPI describes them."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class ScoredTerm:
    term: str
    score: float


@dataclass(slots=True)
class SourcePage:
    """A page that shows an image. For a local file, `url` is its name alone."""

    url: str
    title: str


@dataclass(slots=True)
class Image:
    """An image as visitors may see it: no private column and no local path."""

    id: str
    image_url: str
    page_url: str
    title: str
    alt: str
    caption: str
    text: str
    tags: list[str]
    credit: str
    license: str
    date: str
    width: int
    height: int
    file_type: str
    captured: str  # when a web archive captured it; such an image is not to be shown from the live web
    replay_url: str  # where the collection's replay service shows that capture
    has_thumbnail: bool
    label: str  # the best short text to show with it; may be empty
    pages: list[SourcePage]
    extra: dict[str, Any]  # the columns that were made public
    keywords: list[ScoredTerm]
    suggested: list[ScoredTerm]
    categories: list[list[str]]  # best first, each the class names from the top
    category_ids: list[list[str]]  # the same paths as ids
    related_by: list[str]  # in a related match, the words that stood in for the query's; else empty


@dataclass(slots=True)
class ClassCount:
    id: str
    name: str
    count: int


@dataclass(slots=True)
class SearchReply:
    """The first `exact_count` of all `result_count` matches are literal; the rest are related."""

    result_count: int
    exact_count: int
    page_count: int  # the pages that a page number reaches
    page: int
    page_size: int
    next_cursor: str | None
    results: list[Image]
    categories: list[ClassCount]  # the child classes that have a match, largest first
    unfiled_count: int  # the matches in no class; 0 within a class
    did_you_mean: str | None  # only when nothing matches, and this would


@dataclass(slots=True)
class ClassTree:
    """The root has an empty id and counts every image."""

    id: str
    name: str
    count: int
    terms: list[str]
    children: list["ClassTree"]


@dataclass(slots=True)
class ClassCard:
    id: str
    name: str
    count: int
    covers: list[Image]
    children: list[ClassCount]


@dataclass(slots=True)
class Category:
    """A class as a page of the directory. The top has an empty id, and counts every image."""

    view: str
    id: str
    name: str
    count: int
    terms: list[str]
    breadcrumb: list[ClassCount]  # from the top down to the class itself
    children: list[ClassCard]  # largest first
    unfiled_count: int  # 0 below the top


@dataclass(slots=True)
class ViewSummary:
    name: str
    class_count: int
    filed_count: int
    unfiled_count: int


@dataclass(slots=True)
class ClassMatch:
    id: str
    name: str
    count: int
    path: list[str]  # class names from the top


@dataclass(slots=True)
class Completions:
    keywords: list[str]
    categories: list[ClassMatch]
