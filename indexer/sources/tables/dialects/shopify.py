"""Shopify's product CSV: a product's first row has its texts, and later rows add variants and images."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from indexer.record import LeftOut
from indexer.sources.base.files import SourceFile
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

# Each under its older and its newer name.
_HANDLE, _IMAGE, _ALT = "handle urlhandle", "imagesrc productimageurl", "imagealttext"
_VARIANT_IMAGE, _PUBLISHED = "variantimage variantimageurl", "published publishedononlinestore"
_OF_THE_PRODUCT = f"title bodyhtml description vendor productcategory type tags status {_PUBLISHED}"


def _adapter(rows: Iterable[Cells], file: SourceFile, with_unpublished: bool) -> Adapter:
    products: dict[str, Cells] = {}
    images: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        images[_handle(row)].add(cell(row, _IMAGE))
        if _handle(row) and cell(row, "title"):
            products.setdefault(_handle(row), some_cells(row, _OF_THE_PRODUCT))

    def adapt(row: Cells) -> Iterator[Cells | LeftOut]:
        handle, variant = _handle(row), cell(row, _VARIANT_IMAGE)
        row = filled_from(row, products.get(handle, {}))
        is_hidden = cell(row, "status").lower() not in ("", "active") or cell(row, _PUBLISHED).lower() == "false"
        if is_hidden and not with_unpublished:
            yield UNPUBLISHED_PRODUCT
            return
        pictured: list[Cells | LeftOut] = [row] if cell(row, _IMAGE) else []
        if variant and variant not in images[handle]:
            images[handle].add(variant)
            pictured.append(row | {column(row, _IMAGE): variant} | dict.fromkeys(some_cells(row, _ALT), ""))
        yield from pictured or [NO_PICTURE]

    return adapt


def _handle(row: Cells) -> str:
    return cell(row, _HANDLE).lower()


SHOPIFY = Dialect(
    recognises=lambda names: has_columns(names, _HANDLE, _IMAGE, "title"),
    # A SKU is a variant's and not a picture's, and Published is no date.
    usual_names={"id": "id image_id", "image_url": _IMAGE, "date": "date"},
    adapter=_adapter,
)
