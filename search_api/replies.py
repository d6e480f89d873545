"""What a collection answers."""

from typing import Any, Literal

from msgspec import Struct

TierName = Literal["literal", "related", "wide"]


class ScoredTerm(Struct, gc=False, omit_defaults=True):
    term: str
    score: float
    by_person: bool = False  # a person added this keyword
    seen: bool = False  # this suggested word was seen in the picture


class SourcePage(Struct):
    """A page that shows an image. For a local file, `url` is its name alone."""

    url: str
    title: str
    replay_url: str = ""


class Image(Struct):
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
    related_by: list[str]  # in a related or wide match, the words that stood in for the query's; else empty
    thumbnail_version: str = ""  # changes with the picture, for use as `?v=` in the thumbnail's address
    tier: TierName = "literal"  # how a search matched it
    filed_because: list[str] = []  # a sentence for each of `categories`
    filed_by_person: list[str] = []  # the ids of the classes into which a person put it
    picture_seen: bool = False  # its picture was looked at, and counts beside its text
    copy_of: str = ""  # the id of an earlier result in the same reply, of which this is a near copy


class ClassCount(Struct):
    id: str
    name: str
    count: int


class Relaxation(Struct):
    """A part of a search that found nothing, and what the search finds without it."""

    part: str  # "quotes", an exclusion such as "-toy", a parameter's name, or "all" of these
    changes: dict[str, Any]  # to the parameters, which take that part away
    count: int


class FacetValue(Struct):
    value: str
    count: int
    chosen: bool = False  # a filter asks for it


class Facet(Struct):
    """A field's commonest values among the results, as if no filter were on this field itself."""

    field: str
    values: list[FacetValue]
    has_more: bool


class SearchReply(Struct):
    """Of `result_count` matches the first `exact_count` are literal, the last `wide_count` wide, the rest related."""

    result_count: int
    exact_count: int
    page_count: int  # the pages that a page number reaches
    page: int
    page_size: int
    next_cursor: str | None
    results: list[Image]
    categories: list[ClassCount]  # the child classes that have a match, largest first
    unfiled_count: int  # the matches in no class; 0 within a class
    did_you_mean: str | None  # only when nothing matches, or only widely, and this would
    wide_count: int = 0
    relaxations: list[Relaxation] = []  # only when nothing matches
    facets: list[Facet] = []  # only on request

    @property
    def related_count(self) -> int:
        return self.result_count - self.exact_count - self.wide_count


class ClassTree(Struct):
    """The root has an empty id and counts every image."""

    id: str
    name: str
    count: int
    terms: list[str]
    children: list["ClassTree"]


class ClassCard(Struct):
    id: str
    name: str
    count: int
    covers: list[Image]
    children: list[ClassCount]


class Category(Struct):
    """A class as a page of the directory. The top has an empty id, and counts every image."""

    view: str
    id: str
    name: str
    count: int
    terms: list[str]
    breadcrumb: list[ClassCount]  # from the top down to the class itself
    children: list[ClassCard]  # largest first
    unfiled_count: int  # 0 below the top


class ViewSummary(Struct):
    name: str
    class_count: int
    filed_count: int
    unfiled_count: int
    private: bool = False  # only the owner is told of such a view
    link: str = ""  # stands for a private view's name in a visitor's requests
    key: str = ""  # lets a visitor edit that view


class ClassMatch(Struct):
    id: str
    name: str
    count: int
    path: list[str]  # class names from the top


class Completions(Struct):
    keywords: list[str]
    categories: list[ClassMatch]


class Filters(Struct):
    """Which filters would narrow this collection."""

    dates: bool
    sizes: bool
    file_types: list[str]
    orientations: bool
    sites: bool
    fields: list[str]  # for `filter`
