"""Applies a row to a stored image: a column that it lacks keeps its value, and an empty cell clears."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec import msgpack
from msgspec.structs import replace

from annotator.texts import Texts
from indexer.pipeline.documents import name_and_type, provenance, source_of
from indexer.record import Given, Record
from indexer.sources.tables.exports import PAGE_FIELDS, comparable, own_name
from search_api.schema.document import Document, Source
from search_api.search.presenting import export_line

OWN_TEXTS = ("title", "alt", "caption", "text")
_TEXTS = ("page_url", *OWN_TEXTS, "tags", *PAGE_FIELDS)
_FACTS = ("credit", "license", "date", "width", "height")
_NOTHING = Given(frozenset(), frozenset())

_unpacked = lru_cache(4096)(msgpack.Decoder(Given).decode)


def given_by(record: Record, stored: Source) -> Given:
    """What of the stored image this row speaks of."""
    if record.exported is not None:
        # An export holds less than the store does, so only the cells that somebody edited count.
        line = export_line(Document(record.id, stored), None)
        edited = {name for name, cell in record.exported.items() if cell != comparable(line.get(name))}
        return Given(frozenset(edited), frozenset(map(own_name, edited)) - {"pages"})
    given: Given = _unpacked(record.given) if record.given else _NOTHING
    if given.is_sparse and record.table == stored.table and _restates(given, stored):
        # Here a missing key is an empty cell, unless the value was never this table's.
        others = set(stored.amended)
        fields, columns = {*_TEXTS, *_FACTS} - others, stored.extra.keys() - others
        return replace(given, fields=given.fields | fields, columns=given.columns | columns)
    return given


def amended(stored: Source, record: Record, given: Given) -> Source:
    """The stored image with what a row of its id gives. The caller attaches any new picture."""
    new = source_of(record)
    source = replace(stored, **{name: getattr(new, name) for name in _FACTS if name in given.fields})
    source.extra = {
        name: value for name, value in stored.extra.items() if name not in given.columns or name in new.extra
    }
    source.extra |= {
        name: value for name, value in new.extra.items() if record.exported is None or name in given.columns
    }
    if record.exported is None:
        source.credit_columns = _credit_columns(record, given, stored)
    for name in _TEXTS:
        value = getattr(new.texts[0], name)
        # A row without words has those of its picture.
        is_embedded = value and record.exported is None and (record.table == stored.table or not first(stored, name))
        if name in given.fields or is_embedded:
            source.texts = _with_text(source.texts, name, value)
    if "image_url" in given.fields and new.image_url != stored.image_url and not _is_out_of_reach(record, stored):
        sizes = {name: getattr(new, name) for name in ("width", "height")}
        source = replace(source, image_url=new.image_url, file_type=new.file_type, digest="", thumbnail="", **sizes)
        source.archived_url = ""
        source.texts = [replace(texts, file_name=new.texts[0].file_name) for texts in source.texts]
    if record.table != stored.table:
        source.amended = sorted({*stored.amended, *_differences(stored, source)})
    return replace(source, table=stored.table or (record.table if record.exported is None else ""))


def completed(records: Sequence[Record], stored: Source) -> tuple[list[Record], Source]:
    """Records without ids, with the stored values of what they do not speak of; and the image that they go into."""
    groups = defaultdict(list)
    for record in records:
        if not record.segmented and (record.table or stored.table):
            groups[record.texts.page_url or name_and_type(record.image_url)[0]].append(record)
    whole = [record for record in records if record.segmented or not (record.table or stored.table)]
    is_alone, changed = len(groups) == 1 and not whole, set(stored.amended)
    for said_by, group in groups.items():
        givens = [given_by(record, stored) for record in group]
        fields = frozenset(name for each in givens for name in each.fields)
        columns = frozenset(name for each in givens for name in each.columns)
        given = Given(fields, columns, credit_is_chosen=any(each.credit_is_chosen for each in givens))
        earlier = [texts for texts in stored.texts if provenance(texts) == said_by]
        if not earlier and is_alone and stored.table and group[0].table and "page_url" not in given.fields:
            earlier = stored.texts
        for record in group:
            filled = [_filled(record, given, texts) for texts in earlier[: None if len(group) == 1 else 1]]
            whole += [_with_facts(each, given, stored) if is_alone else each for each in filled] or [record]
            if record.table and record.table != stored.table:
                changed |= _differences(stored, source_of(record)) & (given.fields | given.columns)
    return whole, replace(stored, amended=sorted(changed))


def first(source: Source, name: str) -> Any:
    """The text that is shown for a field."""
    return next(filter(None, (getattr(texts, name) for texts in source.texts)), "")


def _restates(given: Given, stored: Source) -> bool:
    """Whether a row describes the whole image again, as a row of `id` and `tags` does not."""
    has_address = "image_url" in given.fields or not stored.image_url or "image_url" in stored.amended
    texts = {name for name in OWN_TEXTS if first(stored, name)}
    return has_address and (not texts or not texts.isdisjoint(given.fields))


def _with_text(all_texts: list[Texts], name: str, value: Any) -> list[Texts]:
    """Changes the text that is shown, on every page that has it. Tags are shown from all pages."""
    values = [getattr(texts, name) for texts in all_texts]
    shown = next(filter(None, values), None)
    return [
        replace(texts, **{name: value})
        if (old == shown if shown else not number) or (name == "tags" and old)
        else texts
        for number, (texts, old) in enumerate(zip(all_texts, values, strict=True))
    ]


def _is_out_of_reach(record: Record, stored: Source) -> bool:
    """Whether the row names the stored picture's file, in a place where this run does not find it."""
    is_missing = record.image_url.startswith("file:") and not record.picture
    names = {name_and_type(each.image_url)[0].casefold() for each in (record, stored)}
    return bool(is_missing and stored.digest and len(names) == 1)


def _differences(old: Source, new: Source) -> set[str]:
    return {
        *(name for name in _TEXTS if first(old, name) != first(new, name)),
        *(name for name in ("image_url", *_FACTS) if getattr(old, name) != getattr(new, name)),
        *(name for name, value in new.extra.items() if old.extra.get(name) != value),
    }


def _filled(record: Record, given: Given, earlier: Texts) -> Record:
    kept = {name: value for name in _TEXTS if name not in given.fields and (value := getattr(earlier, name))}
    return replace(record, texts=replace(record.texts, **kept))


def _with_facts(record: Record, given: Given, stored: Source) -> Record:
    kept = {name: value for name in _FACTS if name not in given.fields and (value := getattr(stored, name))}
    extra = {name: value for name, value in stored.extra.items() if name not in given.columns}
    return replace(record, extra=extra | record.extra, credit_columns=_credit_columns(record, given, stored), **kept)


def _credit_columns(record: Record, given: Given, stored: Source) -> tuple[str, ...]:
    """Choosing the credit or holding it back holds them back too. Else those that the row lacks stay as they are."""
    restated = given.columns if "credit" in given.fields else ()
    kept = () if given.credit_is_chosen else (name for name in stored.credit_columns if name not in restated)
    return tuple(sorted({*kept, *record.credit_columns}))
