"""Follows local pages and pictures that were moved or renamed, so that their new texts replace the old."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from annotator.texts import Texts
from indexer.pipeline.documents import name_and_type
from indexer.record import Record
from indexer.sources.base.addresses import local_path
from search_api.schema.document import Source


def after_moves(stored: Source, records: Sequence[Record]) -> Source:
    """The stored image with the present names of its files. One that is gone, with no successor here, keeps its say."""
    here = sorted({record.image_url for record in records if record.picture and record.image_url.startswith("file:")})
    gone = {alias for alias in stored.aliases if here and alias not in here and _is_gone(alias)}
    aliases = [alias for alias in stored.aliases if alias not in gone]
    old_names = {name_and_type(url)[0] for url in gone} - {name_and_type(url)[0] for url in (*aliases, *here)}
    successor = min(here, key=lambda url: url in aliases, default="")
    pages = [record.texts for record in records if record.texts.page_url.startswith("file:")]

    def moved(texts: Texts) -> Texts:
        if texts.file_name in old_names:
            texts = replace(texts, file_name=name_and_type(successor)[0])
        page = next((page for page in pages if _is_same_page(page, texts)), None)
        return replace(texts, page_url=page.page_url) if page and _is_gone(texts.page_url) else texts

    image_url = successor if stored.image_url in gone else stored.image_url
    return replace(stored, image_url=image_url, aliases=aliases, texts=list(map(moved, stored.texts)))


def _is_same_page(page: Texts, old: Texts) -> bool:
    names = {each.page_url.rpartition("/")[2] for each in (page, old)}
    return len(names) == 1 or page.page_title == old.page_title


def _is_gone(url: str) -> bool:
    path = local_path(url)
    return path is not None and not os.path.lexists(path)
