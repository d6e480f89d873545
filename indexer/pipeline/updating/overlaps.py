"""Tells a table that updates images from one that gives their ids to other things."""

import re
from collections.abc import Callable, Iterable

from msgspec import Struct

from indexer.pipeline.documents import name_and_type
from indexer.pipeline.updating.amending import OWN_TEXTS, first
from indexer.record import PIPED, Given, Record
from indexer.runtime.spill import Stream
from search_api.schema.document import Source

_WORD = re.compile(r"[^\W\d]{3,}|[\u2e80-\ud7ff]")


class OverlapSettings(Struct, frozen=True):
    """When two tables count as being about different things. One row alone is always an update."""

    shared_words: float = 0.5  # texts that share more of the shorter one's words are versions of one text
    strangers: int = 2  # at least so many rows must be unlike the image with their id,
    of_shared_ids: float = 0.5  # and more than this share of the ids that both tables have
    # Text alone may well be rewritten, so that must also be more than a share of the earlier table:
    of_table: float = 0.5
    many: int = 20  # or so many rows,
    many_of_table: float = 0.2  # and more than this share


CLASH = OverlapSettings()


class Overlap(Struct):
    """The ids that a table or sheet shares with an earlier one."""

    name: str
    earlier: str  # an address; empty if the collection does not know it
    is_one_file: bool
    ids: int = 0
    other_pictures: int = 0
    other_texts: int = 0
    example: str = ""


OVERLAPS: Stream[Overlap] = Stream("overlaps", Overlap)
Overlaps = dict[tuple[str, str], Overlap]


def note_overlap(overlaps: Overlaps, record: Record, given: Given, stored: Source, is_one_file: bool) -> None:
    """Counts a row that meets an image from another table, or from another sheet of the same file."""
    if record.exported is not None or (record.table == stored.table != PIPED and not is_one_file):
        return
    name = record.place.file
    overlap = overlaps.setdefault((name, stored.table), Overlap(name, stored.table, is_one_file))
    overlap.ids += 1
    fields = [name for name in OWN_TEXTS if first(stored, name)] or ["tags"] * bool(first(stored, "tags"))
    is_whole = not fields or not given.fields.isdisjoint(fields) or any(getattr(record.texts, n) for n in OWN_TEXTS)
    if not is_whole or any(getattr(record.texts, name) == first(stored, name) for name in fields):
        return
    old = _words(first(stored, name) for name in fields)
    new = _words(getattr(record.texts, name) for name in (fields if fields == ["tags"] else OWN_TEXTS))
    shared, fewest = len(old & new), min(len(old), len(new))
    if record.image_url and stored.image_url:
        if not _has_other_picture(record, stored, by_name=not fields) or shared == fewest > 0:
            return
        overlap.other_pictures += 1
    elif (
        fewest and shared <= CLASH.shared_words * fewest and (is_one_file or _is_no_part(record, given, stored, fields))
    ):
        overlap.other_texts += 1
    else:
        return
    overlap.example = min(overlap.example or record.id, record.id)


def clash_among(overlaps: Iterable[Overlap], size_of: Callable[[str], int]) -> Overlap | None:
    """The first table that is about other things than an earlier one. `size_of` counts the images from an address."""
    totals: Overlaps = {}
    for part in overlaps:
        total = totals.setdefault((part.name, part.earlier), part)
        if total is not part:
            total.ids += part.ids
            total.other_pictures += part.other_pictures
            total.other_texts += part.other_texts
            total.example = total.example or part.example
    for _, each in sorted(totals.items()):
        strangers = each.other_pictures + each.other_texts
        if strangers < (1 if each.is_one_file else CLASH.strangers) or strangers <= CLASH.of_shared_ids * each.ids:
            continue
        if each.is_one_file or each.other_pictures >= CLASH.strangers:
            return each
        if strangers > (CLASH.many_of_table if strangers >= CLASH.many else CLASH.of_table) * size_of(each.earlier):
            return each
    return None


def _is_no_part(record: Record, given: Given, stored: Source, fields: list[str]) -> bool:
    """A row with some of an image's columns, and no others, is a correction."""
    lacks = bool(stored.image_url) or not given.fields.issuperset(fields)
    return not lacks or bool(record.image_url) or not record.extra.keys() <= stored.extra.keys()


def _has_other_picture(record: Record, stored: Source, by_name: bool) -> bool:
    if record.image_url == stored.image_url:
        return False
    if record.picture and stored.digest:
        return record.picture.digest != stored.digest
    return not by_name or name_and_type(record.image_url)[0] != name_and_type(stored.image_url)[0]


def _words(texts: Iterable[str | tuple[str, ...]]) -> set[str]:
    return set(_WORD.findall(" ".join(text if isinstance(text, str) else " ".join(text) for text in texts).casefold()))
