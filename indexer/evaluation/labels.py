"""Reads a labelled sample from any kind of table, and tells when a keyword names a label."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from tempfile import TemporaryDirectory

from annotator.errors import PicdexError
from annotator.query.lexicon import Lexicon
from annotator.text import wordnet
from indexer.evaluation.measures import Names
from indexer.record import LeftOut, Record, Reject
from indexer.sources.base.files import WHOLE, SourceFile
from indexer.sources.base.kinds import TABLE_KINDS
from indexer.sources.base.read_options import ReadOptions, parse_columns
from indexer.sources.listing import list_source
from indexer.sources.tables.columns import IMAGE_FIELDS
from indexer.sources.tables.reader import Table
from taxonomy.io.delimited import column_key

MAX_ROWS = 200_000
SHOWS_NOTHING = "-"
# Best first, so that `labels` wins over the `keywords` and `tags` of an export that it was added to.
_USUAL_NAMES = {
    "labels": (("labels", "label"), ("keywords", "keyword", "tags", "tag", "subjects")),
    "class": (("class", "category"),),
}


@dataclass(frozen=True)
class Row:
    id: str  # if empty, the address stands for the image
    image_url: str
    labels: tuple[str, ...] | None  # None if nobody has said what it shows
    true_class: str


@dataclass
class Sample:
    rows: list[Row] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)


def read_sample(source: str, choices: Iterable[str] = ()) -> Sample:
    """`choices` are `--column FIELD=NAME` options. A row that cannot be read is an error, since it would bias."""
    chosen = parse_columns(choices, ("id", "image_url", *_USUAL_NAMES))
    with TemporaryDirectory() as spool:
        files = list_source(source, spool)
        if len(files) != 1 or files[0].kind not in TABLE_KINDS:
            raise PicdexError(f"{source} is not one table: give the labels as CSV, JSON Lines, Excel or Parquet.")
        sample = Sample()
        for item in Table(files[0], ReadOptions(_columns(files[0], chosen))).read(WHOLE):
            if isinstance(item, Reject):
                raise PicdexError(f"{item.place}: {item.reason}")
            if isinstance(item, LeftOut):
                sample.left_out[item.what] += item.count
            elif isinstance(item, Record):
                _add(sample, item)
    if not sample.rows:
        raise PicdexError(f"{source} has no row with a label or a class.")
    return sample


def _add(sample: Sample, record: Record) -> None:
    tags, true_class = record.texts.tags, record.texts.title
    if not tags and not true_class:
        sample.left_out["rows with no label or class"] += 1
        return
    if len(sample.rows) == MAX_ROWS:
        raise PicdexError(f"{record.place.file} has more than {MAX_ROWS:,} labelled rows: take a sample of them.")
    labels = tuple(tag for tag in tags if tag != SHOWS_NOTHING) if tags else None
    levels = (" ".join(level.split()) for level in true_class.casefold().split(">"))
    sample.rows.append(Row(record.id, record.image_url, labels, " > ".join(levels)))


def _columns(file: SourceFile, chosen: dict[str, str]) -> dict[str, str]:
    """The table reader's options: it reads labels as a record's tags and the class as its title."""
    identity = {name: column for name, column in chosen.items() if name not in _USUAL_NAMES}
    # Naming every candidate column lets the reader find a header that has a title above it.
    hints = [*chosen.values(), *(name for ranks in _USUAL_NAMES.values() for rank in ranks for name in rank)]
    survey = Table(file, ReadOptions(identity | {"text": ",".join(hints)})).survey()
    if survey.damage:
        raise PicdexError(f"{survey.damage.place}: {survey.damage.reason}")
    if not survey.rows:
        raise PicdexError(f"{file.name} has no rows under a header such as id,labels,class.")
    names, listed = list(survey.columns), f"its columns are {survey.listed()}"
    for name, column in chosen.items():
        if column and not _among(names, [column]):
            raise PicdexError(f"--column {name}={column}: {file.name} has no such column; {listed}.")
    if "id" not in survey.fields and IMAGE_FIELDS.isdisjoint(survey.fields):
        raise PicdexError(f"{file.name} has no column of ids or image addresses: {listed}; use --column id=NAME.")
    labels, classes = (chosen[name] if name in chosen else _usual(names, name, file) for name in _USUAL_NAMES)
    if not labels and not classes:
        raise PicdexError(f"{file.name} has no labels or classes: {listed}; use --column labels=NAME or class=NAME.")
    # With ids there is no need to open the pictures.
    unused = {"date": ""} | ({"image_url": ""} if "id" in survey.fields else {})
    return identity | unused | {"tags": labels, "title": classes}


def _usual(names: Sequence[str], wanted: str, file: SourceFile) -> str:
    found = next(filter(None, (_among(names, rank) for rank in _USUAL_NAMES[wanted])), [])
    if len(set(map(_unnumbered, found))) > 1:
        raise PicdexError(f"{file.name} has both {found[0]} and {found[-1]}: choose with --column {wanted}=NAME.")
    return ",".join(found)


def _among(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    keys = set(map(column_key, wanted))
    return [name for name in names if column_key(name) in keys or _unnumbered(name) in keys]


def _unnumbered(name: str) -> str:
    return column_key(name).rstrip("0123456789")


def names_by(lexicon: Lexicon) -> Names:
    """The same term in any case or inflection, or a phrase for a kind of it: "red fox", but not "sea lion"."""

    @lru_cache(100_000)
    def named(keyword: str) -> frozenset[str]:
        whole, words = lexicon.key_of(keyword), keyword.split()
        compound, keys = wordnet.facts_of(whole), {whole}
        for start in range(1, len(words)):
            ending = lexicon.key_of(" ".join(words[start:]))
            head = wordnet.facts_of(ending)
            if not compound or not head or wordnet.is_kind_of(compound, head):
                keys.add(ending)
        return frozenset(keys)

    key_of = lru_cache(100_000)(lexicon.key_of)
    return lambda keyword, label: key_of(label) in named(keyword)
