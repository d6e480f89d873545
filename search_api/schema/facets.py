"""The values by which images are filtered and counted: of the credit, the licence and the columns that visitors see."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from xxhash import xxh3_64_hexdigest

from search_api.schema.document import TEXT_KEYS, Source
from taxonomy.recipe import fold

CREDIT, LICENSE = "credit", "license"
FACET = "%"  # labels that start with it may be as many as the images; see Reader.commonest
FIELDS = "#field:"  # and a field's name: the image has a value for it
MAX_CHARACTERS = 200  # of a field's name, and of a value: a longer one is prose
MAX_VALUES = 100  # of one field of one image

_BETWEEN_VALUES = re.compile(r"[;|]")


def facet_values(source: Source, public: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each field's name with each of its values. A private column is never among them."""
    for field, value in ((CREDIT, source.credit), (LICENSE, source.license), *source.shown_columns(public).items()):
        if value != "" and len(field) <= MAX_CHARACTERS:
            yield from ((field, each) for each in values_in(value)[:MAX_VALUES] if len(each) <= MAX_CHARACTERS)


def values_in(cell: object) -> list[str]:
    """A list has a value for each member, and a text one between any semicolons or bars. An object goes by its name."""
    if isinstance(cell, str):
        return list(filter(None, (" ".join(part.split()) for part in _BETWEEN_VALUES.split(cell))))
    if isinstance(cell, list):
        return [value for member in cell for value in values_in(member)]
    if isinstance(cell, dict):
        return values_in(next((cell[key] for key in TEXT_KEYS if cell.get(key)), None))
    return [] if cell is None else [str(cell).lower().removesuffix(".0")]


def facet_labels(source: Source, public: Sequence[str]) -> list[str]:
    values = list(facet_values(source, public))
    return list(dict.fromkeys(label for each in values for label in (FIELDS + each[0], value_label(*each))))


@lru_cache(maxsize=1024)
def field_prefix(field: str) -> str:
    return f"{FACET}{xxh3_64_hexdigest(field.encode())[:10]}/"


@lru_cache(maxsize=65_536)
def value_label(field: str, value: str) -> str:
    """The same in any letter case and Unicode form."""
    return field_prefix(field) + xxh3_64_hexdigest(fold(value).encode())
