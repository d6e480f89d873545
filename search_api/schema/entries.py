"""What finds a document besides its words. Writing and searching take their labels from here alike."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest, xxh3_128_hexdigest

from annotator.query.levels import implied_key, level_of
from annotator.query.lexicon import Lexicon
from annotator.text.tokens import BREAK
from search_api.query import UNFILED, Orientation, Size
from search_api.schema.corrections import correction_labels, least_sure
from search_api.schema.document import Document
from search_api.schema.facets import facet_labels
from search_api.schema.facts import fact_keys, fact_label, name_labels
from search_api.schema.file_types import TYPE_BY_EXTENSION
from search_api.schema.sites import site_name, sites_of
from taxonomy.view import Filing, View

COUNTED = "#"  # labels that start with it can be counted, so there should be few distinct ones
AGAIN = "+"  # ends a label that is not an entry's first of its kind; see Reader.count
NUMBERS = ("date", "width", "height")
PICTURED = "pictured"  # there is a picture to show
ON_A_SITE = "on a site"
SEEN = "seen"  # the picture has an embedding
UNSEEN = "unseen"  # it has a thumbnail and no embedding
FILE_TYPES = f"{COUNTED}type:"
SMALL_PIXELS = 640 * 480
MEDIUM_PIXELS = 1600 * 900
SQUARE_WITHIN = 20  # a square's sides differ by at most one part in this many
MAX_SIDE = 1 << 31

_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")
_NOT_FILED = Filing([], [])


class Entry(Struct, gc=False):
    """A document with everything that finds it."""

    document: Document
    words: str  # keys in reading order, separated by spaces, for phrases
    levels: dict[str, int]  # each key's weight, from 1 to annotator.query.levels.TOP_LEVEL
    labels: list[str]
    numbers: dict[str, int]  # named in NUMBERS


def make_entry(
    document: Document,
    words: str,
    levels: Mapping[str, int],
    views: Mapping[str, View],
    lexicon: Lexicon,
    public: Sequence[str] = (),
) -> Entry:
    """The entry of a filed document, given the `words` and `levels` that annotating found, and the `public` columns."""
    source = document.source
    labels = [alias_label(alias) for alias in source.aliases]
    if sites := sites_of(document):
        labels += [ON_A_SITE, *(f"site:{site}" for site in sorted(sites))]
    if source.table:
        labels.append(table_label(source.table))
    labels += sorted(name_labels(document))
    labels += facet_labels(source, public)
    if document.corrections:
        labels += correction_labels(document.corrections, lexicon)
    labels += map(fact_label, document.derived.refuted)
    weights = dict(levels)
    if facts := fact_keys(document, public, lexicon):
        own = {BREAK, *words.split(), *levels}
        labels += [fact_label(key) for key in dict.fromkeys(facts) if key not in own and implied_key(key) not in own]
        words = " ".join([words, *facts])
        weights = {key: 1 for key in facts if key != BREAK} | weights
    for name, view in views.items():
        filing = document.derived.filings.get(name, _NOT_FILED)
        classes = _class_levels(name, view, filing)
        labels += _class_labels(name, classes)
        weights.update(classes)
        if least := least_sure(document, view):
            weights[doubt_key(name)] = level_of(1 - least[1])

    numbers = {}
    if day := day_of(document):
        numbers["date"] = day
    if 0 < source.width < MAX_SIDE and 0 < source.height < MAX_SIDE:
        numbers["width"], numbers["height"] = source.width, source.height
        labels += [shape_label(shape) for shape in _shapes(source.width, source.height)]
    if source.file_type:
        labels.append(file_type_label(source.file_type))
    if source.thumbnail or (source.image_url.startswith("http") and not source.captured):
        labels.append(PICTURED)
    if source.thumbnail:
        labels += [SEEN, embedding_label(embedding_key(source.embedding))] if source.embedding else [UNSEEN]
    return Entry(document, words, weights, labels, numbers)


def _class_levels(name: str, view: View, filing: Filing) -> dict[str, int]:
    """How well the image fits each of its classes and their ancestors. Its second and third class count half."""
    levels: dict[str, int] = {}
    for place, (id, score) in enumerate(filing.classes):
        level = level_of(score / 2 if place else score)
        step = view.classes.get(view.merged.get(id, id))
        while step:
            levels.setdefault(class_label(name, step.parent, step.id), level)
            step = view.classes[step.parent] if step.parent else None
    return levels


def _class_labels(name: str, classes: Iterable[str]) -> list[str]:
    """Of those at the top, all but one are marked, so that a search's counts there add up to its total."""
    top, labels, mark = class_label(name, None), [], ""
    for label in classes:
        if label.startswith(top):
            label, mark = label + mark, AGAIN
        labels.append(label)
    return labels or [class_label(name, None, UNFILED)]


def _shapes(width: int, height: int) -> tuple[Size, Orientation]:
    pixels = width * height
    size: Size = "small" if pixels < SMALL_PIXELS else "medium" if pixels < MEDIUM_PIXELS else "large"
    if abs(width - height) * SQUARE_WITHIN <= max(width, height):
        return size, "square"
    return size, "landscape" if width > height else "portrait"


def day_of(document: Document) -> int:
    """The `day_number` by which an image is filtered and sorted."""
    return day_number(document.source.date or document.source.captured)


def day_number(date: str, missing: str = "01") -> int:
    """19990517 for 1999-05-17, with `missing` for a month or day that is not given; 0 if it is no date."""
    found = _DATE.match(date)
    return int("".join(found.groups(missing))) if found else 0


@lru_cache(maxsize=4096)
def view_prefix(view: str) -> str:
    """What the labels of a view's classes start with."""
    return f"{COUNTED}{xxh3_64_hexdigest(view.encode())[:10]}/"


@lru_cache(maxsize=65_536)
def class_label(view: str, parent: str | None, id: str = "") -> str:
    """A class's label, and the key of its weight. Siblings share all but the id, and are counted by that prefix."""
    return f"{view_prefix(view)}{parent or ''}/{id}"


def doubt_key(view: str) -> str:
    """The key whose weight rises with the doubt about an image's least sure class in a view."""
    return f"{view_prefix(view)}?"


def alias_label(alias: str) -> str:
    return "=" + xxh3_128_hexdigest(alias.encode())[:24]


@lru_cache(maxsize=4096)
def table_label(address: str) -> str:
    return "table:" + xxh3_64_hexdigest(address.encode())


def embedding_key(embedding: bytes) -> int:
    """What the table of embeddings knows a picture by. Copies share it."""
    return xxh3_64_intdigest(embedding)


def embedding_label(key: int) -> str:
    return f"*{key:016x}"


def site_label(site: str) -> str:
    return f"site:{site_name(site)}"


def shape_label(shape: Size | Orientation) -> str:
    return f"shape:{shape}"


def file_type_label(file_type: str) -> str:
    name = file_type.lower().lstrip(".")[:20]
    return FILE_TYPES + TYPE_BY_EXTENSION.get(name, name)
