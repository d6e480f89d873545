"""WooCommerce's product CSV: several images in a cell, categories as paths, and variations that name a parent."""

import re
from collections.abc import Iterable, Iterator

from indexer.record import LeftOut
from indexer.sources.base.files import SourceFile
from indexer.sources.base.kinds import PICTURE_ENDING
from indexer.sources.tables.dialects.base import (
    NO_PICTURE,
    UNPUBLISHED_PRODUCT,
    Adapter,
    Cells,
    Dialect,
    cell,
    column,
    filled_from,
    has_columns,
    some_cells,
)

_DESCRIPTIONS, _LISTS = "shortdescription description", "tags categories"
# An address may have commas of its own.
_NEXT_IMAGE = re.compile(rf"({PICTURE_ENDING}),\s*|,\s*(?=https?://)|,\s+", re.IGNORECASE)
_NEXT_TERM = re.compile(r"(?<!\\),|\s>\s")
_LINE_BREAK = re.compile(r"(?<!\\)\\n")


def _adapter(rows: Iterable[Cells], file: SourceFile, with_unpublished: bool) -> Adapter:
    parents: dict[str, tuple[Cells, list[str], bool]] = {}  # by both names that a variation may give
    for row in rows:
        if "variable" in cell(row, "type"):
            parent = some_cells(row, f"{_DESCRIPTIONS} {_LISTS}"), _images(row), _is_hidden(row)
            parents |= dict.fromkeys(filter(None, (f"id:{cell(row, 'id')}", cell(row, "sku"))), parent)

    def adapt(row: Cells) -> Iterator[Cells | LeftOut]:
        inherited, shown, is_hidden = parents.get(cell(row, "parent"), ({}, [], False))
        if (is_hidden or _is_hidden(row)) and not with_unpublished:
            yield UNPUBLISHED_PRODUCT
            return
        row = _unescaped(filled_from(row, inherited))
        images = [image for image in _images(row) if image not in shown]
        shown += images  # the sizes of one colour share a picture
        if not images:
            yield NO_PICTURE
        id_column = column(row, "id sku")
        for number, image in enumerate(images, 1):
            own_id = {id_column: f"{cell(row, 'id sku')}-{number}"} if number > 1 and cell(row, "id sku") else {}
            yield row | own_id | {column(row, "images"): image}

    return adapt


def _images(row: Cells) -> list[str]:
    lines = _NEXT_IMAGE.sub(lambda found: f"{found[1] or ''}\n", cell(row, "images")).splitlines()
    return list(dict.fromkeys(filter(None, map(str.strip, lines))))


def _is_hidden(row: Cells) -> bool:
    """Published is 1, or else 0 for private and -1 for a draft."""
    return (
        cell(row, "published").lower().removesuffix(".0") not in ("", "1", "true")
        or cell(row, "visibilityincatalog") == "hidden"
    )


def _unescaped(row: Cells) -> Cells:
    texts = {name: _LINE_BREAK.sub("\n", cell(row, key)) for key in _DESCRIPTIONS.split() if (name := column(row, key))}
    return row | texts | {name: _terms(cell(row, key)) for key in _LISTS.split() if (name := column(row, key))}


def _terms(text: str) -> list[str]:
    terms = (term.replace("\\,", ",").strip() for term in _NEXT_TERM.split(text))
    return [term for term in dict.fromkeys(terms) if term not in ("", "Uncategorized")]


WOOCOMMERCE = Dialect(
    recognises=lambda names: has_columns(names, "name", "images", "regularprice visibilityincatalog"),
    usual_names={"id": "id sku", "caption": "short_description", "text": "description", "tags": _LISTS, "date": "date"},
    adapter=_adapter,
)
