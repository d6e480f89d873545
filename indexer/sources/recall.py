"""Reads a table as the collection read it before: the same file, a later file of its images, or an export."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from msgspec import json, structs

from annotator.errors import PicdexError
from indexer.record import PIPED
from indexer.sources.base.addresses import local_path
from indexer.sources.base.read_options import FIELDS, ReadOptions
from indexer.sources.tables.columns import chosen_paths, find_layout
from indexer.sources.tables.exports import is_export
from indexer.sources.tables.reader import Table
from indexer.sources.tables.survey import MOST_COLUMNS, Survey
from search_api.schema.document import Document
from search_api.schema.manifest import KnownTable
from taxonomy.io.delimited import column_key

# Every request reads the manifest, so these bound it. A table whose address has gone is still known by its columns.
MOST_ADDRESSES = 50
MOST_PLAIN_TABLES = 50

_SHOWN = ("title", "alt", "caption", "text", "credit", "license")
_SEARCHED_IMAGES = 20_000
_NEW = KnownTable()


@dataclass(frozen=True)
class Memory:
    """What a collection knows of its tables. `stored` gives the documents with any of some ids or addresses."""

    tables: Sequence[KnownTable] = ()
    headings: Mapping[str, str] = field(default_factory=dict)
    stored: Callable[[Sequence[str], Sequence[str]], list[Document]] = lambda ids, addresses: []
    documents: Callable[[], Iterable[Document]] = tuple

    def at(self, address: str) -> KnownTable | None:
        return next((each for each in self.tables if address in each.addresses and address != PIPED), None)

    def like(self, columns: Iterable[str]) -> list[KnownTable]:
        """The tables that have over half of these columns, or the reverse; the most alike first."""
        keys = set(map(column_key, columns))
        shared = [(len(keys.intersection(map(column_key, each.columns))), each) for each in self.tables]
        shared.sort(key=lambda pair: -pair[0])
        return [each for count, each in shared if 2 * count > min(len(keys), len(each.columns))]


def recalled(
    address: str, given: ReadOptions, memory: Memory, table_with: Callable[[ReadOptions], Table]
) -> tuple[Table, Survey]:
    """The table at `address` with the options to read it by, and its survey. The `given` options outrank all others."""
    surveyed: dict[bytes, tuple[Table, Survey]] = {}

    def read_as(known: KnownTable, **traits: bool) -> tuple[Table, Survey]:
        columns, images = known.chosen | given.columns, given.images or known.images
        options = structs.replace(given, columns=columns, images=images, remembered=known, **traits)
        if (key := json.encode(options)) not in surveyed:
            table = table_with(options)
            surveyed[key] = table, table.survey()
        return surveyed[key]

    own = memory.at(address)
    table, survey = read_as(own or _NEW)
    columns, has_picture_column = list(survey.columns), survey.has_picture_column
    if is_export(columns) or (not own and "tags" not in given.columns and _has_our_keywords(survey, memory)):
        table, survey = read_as(_for_export(columns, memory, []), is_export=True)
        stored = memory.stored(survey.ids, ())
        table, survey = read_as(_for_export(columns, memory, stored), is_export=True, is_update=bool(stored))
    elif not own:
        alike = memory.like(columns)
        trial = read_as(_inherited(alike[0], columns))[1] if alike and (alike[0].chosen or alike[0].images) else survey
        if stored := memory.stored(trial.ids, trial.addresses):
            parent = memory.at(stored[0].source.table) or (alike[0] if alike else _of_format_1(memory))
            known = _inherited(parent, columns)
            known = structs.replace(known, private=(*known.private, *_held_in(stored, columns, memory)))
            has_picture_column |= "image_url" in parent.fields or "file" in parent.fields
            table, survey = read_as(known, is_update=True)
        elif not given.images and not survey.picture_files and (folder := _lost_folder(survey.addresses, memory)):
            raise PicdexError(
                f"{table.file.name} names pictures that are not beside it, and the collection has them from {folder}: "
                "name their folder with --images, which is then remembered"
            )
        elif held := tuple(name for each in alike if each.chosen for name in each.private):
            # It may be another table altogether, so it takes over only what publishes less.
            table, survey = read_as(KnownTable(private=held))
    options = structs.replace(table.options, has_picture_column=has_picture_column)
    return Table(table.file, options, table.pictures), survey


def remember(tables: Sequence[KnownTable], read: Iterable[KnownTable]) -> tuple[KnownTable, ...]:
    """What a collection knows after a run that has `read` these; of one table there may be several layouts."""
    layouts = defaultdict(list)
    for each in read:
        layouts[each.addresses[0]].append(each)
    older = (structs.replace(each, addresses=tuple(a for a in each.addresses if a not in layouts)) for each in tables)
    groups: dict[bytes, list[KnownTable]] = defaultdict(list)
    for each in (*map(_joined, layouts.values()), *older):
        if each.addresses:
            groups[json.encode(structs.replace(each, addresses=()), order="sorted")].append(each)
    known = [
        structs.replace(group[0], addresses=tuple(a for each in group for a in each.addresses)[:MOST_ADDRESSES])
        for group in groups.values()
    ]
    plain = [
        each for each in known if not (each.chosen or each.private or each.images or each.encoding or each.date_order)
    ]
    forgotten = set(map(id, plain[MOST_PLAIN_TABLES:]))
    return tuple(each for each in known if id(each) not in forgotten)


def _joined(layouts: Sequence[KnownTable]) -> KnownTable:
    published = {column for each in layouts for column in each.fields.values()}
    return structs.replace(
        layouts[0],
        columns=tuple(sorted({name for each in layouts for name in each.columns}))[:MOST_COLUMNS],
        fields={name: column for each in reversed(layouts) for name, column in each.fields.items()},
        credits=tuple(sorted({name for each in layouts for name in each.credits})),
        private=tuple(sorted({name for each in layouts for name in each.private} - published)),
    )


def _inherited(parent: KnownTable, columns: list[str]) -> KnownTable:
    """The options that bear on these columns. Each keeps its field: alone, `description` would be the caption."""
    chosen = {name: choice for name, choice in parent.chosen.items() if choice and chosen_paths(choice, columns)}
    usual = find_layout(columns, chosen, parent.private).names
    for name in _SHOWN:
        column = parent.fields.get(name, "")
        if column in columns and column not in parent.private and name not in usual:
            chosen[name] = column
    layout = find_layout(columns, chosen, parent.private)
    names_pictures = "image_url" in layout.names or "file" in layout.names or len(columns) >= len(parent.columns)
    return structs.replace(parent, addresses=(), chosen=chosen, images=parent.images if names_pictures else "")


def _of_format_1(memory: Memory) -> KnownTable:
    """Format 1 noted the headings alone."""
    return KnownTable(fields=dict(memory.headings))


def _lost_folder(addresses: Sequence[str], memory: Memory) -> str:
    """Where images of no known table have these missing files. Without ids, their rows would be added a second time."""
    names = {path.stem.casefold() for path in map(local_path, addresses) if path}
    for document in islice(memory.documents(), _SEARCHED_IMAGES) if names else ():
        source = document.source
        if (
            source.digest
            and not source.table
            and (path := local_path(source.image_url))
            and path.stem.casefold() in names
        ):
            return str(path.parent)
    return ""


def _held_in(stored: Sequence[Document], columns: list[str], memory: Memory) -> list[str]:
    """The columns that images of no known table keep private. HTML is kept beside its published words."""
    extras = [document.source.extra for document in stored if not memory.at(document.source.table)]
    candidates = (name for name in columns if not {*_SHOWN, "tags"}.isdisjoint(find_layout([name], {}).names))
    return [name for name in candidates if any(name in extra and "<" not in str(extra[name]) for extra in extras)]


def _has_our_keywords(survey: Survey, memory: Memory) -> bool:
    """Knows an export from which columns were deleted: most of its lists are picdex's, in picdex's order."""
    lists = {image_id: terms for image_id, terms in survey.keywords.items() if len(terms) > 1}
    stored = memory.stored(list(lists), ()) if lists else []
    ours = sum(
        lists[each.id] == tuple(term for term, _ in each.derived.keywords) and lists[each.id] != each.texts[0].tags
        for each in stored
    )
    return 2 * ours > len(stored)


def _for_export(columns: list[str], memory: Memory, stored: Sequence[Document]) -> KnownTable:
    """A field is under its own name or its heading, and what was private stays so."""
    private = {name for each in memory.tables for name in each.private}
    private.update(name for document in stored for name in document.source.extra)
    chosen = {
        name: heading for name, heading in memory.headings.items() if heading in columns and heading not in private
    }
    chosen |= {name: name for name in FIELDS if name in columns}
    held = {name for each in memory.tables for name in each.private if name not in each.credits}
    credits = {name for each in memory.tables for name in each.credits if name in columns} - held
    return KnownTable(
        chosen=chosen, private=tuple(sorted(private.intersection(columns))), credits=tuple(sorted(credits))
    )
