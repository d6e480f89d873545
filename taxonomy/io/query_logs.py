"""Term lists and query logs, as people and analytics tools save them."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from annotator.errors import PicdexError
from taxonomy.io.delimited import HEADER_WITHIN_ROWS, Table, column_key, decode, split_table
from taxonomy.io.lists import items_of
from taxonomy.recipe import Terms, fold, terms_recipe

MAX_FILE_BYTES = 200 << 20
EVERYBODY = ""
_TABLE_SHARE = 0.8  # a list with separators in more of its lines is refused as a table

# Each in order of preference.
_QUERY_COLUMNS = (
    *("query", "queries", "searchquery", "searchqueries", "topqueries", "querytext", "searchterm", "searchterms"),
    *("searchphrase", "searchkeyword", "term", "terms", "keyword", "keywords", "search", "q"),
)
_COUNT_COLUMNS = (
    *("count", "querycount", "searchcount", "searches", "totalsearches", "totaluniquesearches", "frequency", "freq"),
    *("times", "eventcount", "n", "total", "hits", "impressions", "clicks"),
)
_USER_COLUMNS = ("user", "userid", "username", "anonid", "uid", "visitor", "visitorid", "account", "team", "person")
_COUNT = re.compile(r"(\d{1,3}(?:[,.'’\s]\d{3})+|\d{1,15})(?:[.,]0{1,2})?")
_EXPONENT = re.compile(r"\d(?:[.,]\d+)?[eE]\+?\d\d?")
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]")
_TOTAL = re.compile(
    r"\W*(?:(?:grand|sub|overall|report)[ -]?)?"
    r"(?:totals?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|total g[eé]n[eé]ral|totale|totaal|totalt|razem|celkem"
    r"|итого|всего|合計|総計|合计|总计|합계)(?:\s*[:(].*|\W*)",
    re.IGNORECASE,
)
_HEADER_CURE = "put a header above it that names the columns `query` and, if there are such, `count` and `user`"

Asked = tuple[str, str, int]  # user, query, and count or 0 if there is none


def read_terms(data: bytes, note: Callable[[str], None] = lambda message: None) -> dict[str, Terms]:
    """The terms of each user, and everybody's under EVERYBODY. Those of a log are marked private.

    `note` is told of rows that were left out.
    """
    asked: defaultdict[str, Counter[str]] = defaultdict(Counter, {EVERYBODY: Counter()})
    users: dict[str, str] = {}  # `Ann` and `ann` are one, as first spelled
    queries, has_header = _queries(lines_of(data))
    for user, query, count in _without_totals(queries, note) if has_header else queries:
        asked[EVERYBODY][query] += count or 1
        if user:
            asked[users.setdefault(fold(user), user)][query] += count or 1
    if not asked[EVERYBODY]:
        raise PicdexError("The file has no queries: give one a line, or a CSV log with a `query` column.")
    recipes = {user: terms_recipe(counts) for user, counts in sorted(asked.items())}
    # Nobody repeats a line in a list of interests, but a log without a header does.
    is_log = has_header or max(recipes[EVERYBODY].counts.values(), default=0) > 1
    return {user: Terms(each.counts, private=True) for user, each in recipes.items()} if is_log else recipes


def lines_of(data: bytes) -> list[str]:
    if len(data) > MAX_FILE_BYTES:
        raise PicdexError(f"The file is larger than {MAX_FILE_BYTES >> 20} MB: give a part of it, or its totals.")
    text = decode(data).removeprefix("\ufeff").rstrip("\x1a")
    if "\0" in text or data.startswith((b"PK\x03\x04", b"\x1f\x8b", b"%PDF")):
        raise PicdexError("This is not a text file: unpack it, or save it as plain text or CSV.")
    return list(io.StringIO(_CONTROL.sub("", text).replace("\xa0", " "), newline=None))


def _queries(lines: list[str]) -> tuple[Iterable[Asked], bool]:
    """What was asked, and whether it stands under a header."""
    table = split_table(lines, _header_score)
    if table.score and len(table.header) > 1 and _is_table(lines, table):
        return _logged(table), True
    if table.score and len(table.header) == 1 and _starts_a_list(lines, table.skipped):
        return (("", _unquoted(line.strip()), 0) for line in lines[table.skipped + 1 :] if line.strip()), True
    return _listed([line.strip() for line in lines if line.strip()]), False


def _without_totals(rows: Iterable[Asked], note: Callable[[str], None]) -> Iterator[Asked]:
    """Someone may search for "total", so the word alone does not make a row a sum."""
    labelled: list[Asked] = []
    sums: Counter[str] = Counter()
    largest: Counter[str] = Counter()
    row = None
    for row in rows:
        user, query, count = row
        if _TOTAL.fullmatch(query):
            labelled.append(row)
            continue
        for group in {fold(user), EVERYBODY}:
            sums[group] += count
            largest[group] = max(largest[group], count)
        yield row
    totals = 0
    for each in labelled:
        user, _, count = each
        is_sum = count > largest[fold(user)] > 0 or count == sums[fold(user)] > 1
        if is_sum or (each is row and not user and not count):
            totals += 1
        else:
            yield each
    if totals:
        note(f"Left out {totals:,} {'row that is a total' if totals == 1 else 'rows that are totals'}")


def _header_score(cells: list[str]) -> int:
    known = [_column(cells, names) is not None for names in (_QUERY_COLUMNS, _COUNT_COLUMNS, _USER_COLUMNS)]
    return sum(known) if known[0] else 0


def _column(header: list[str], names: tuple[str, ...]) -> int | None:
    keys = [column_key(cell) for cell in header]
    return next((keys.index(name) for name in names if name in keys), None)


def _is_table(lines: list[str], table: Table) -> bool:
    """Tells a header from a query such as `search, rescue` in a plain list."""
    below = [line for line in islice(lines, table.skipped + 1, table.skipped + HEADER_WITHIN_ROWS) if line.strip()]
    return table.score > 1 or 2 * sum(table.delimiter in line for line in below) > len(below)


def _starts_a_list(lines: list[str], line: int) -> bool:
    """A lone `keyword` is a header at the top or below a title and a gap. Anywhere else it is a query."""
    above = [text for text in lines[:line] if text.strip()]
    return not above or (len(above) <= 2 and not lines[line - 1].strip())


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _logged(table: Table) -> Iterator[Asked]:
    columns = [_column(table.header, names) for names in (_USER_COLUMNS, _QUERY_COLUMNS, _COUNT_COLUMNS)]
    for line, cells in table.rows:
        if cells is None:
            raise PicdexError(f'Line {line} has a quote that never closes: close it, or write it as "".')
        if any(cell.strip() for cell in cells[len(table.header) :]):
            raise PicdexError(f"Line {line} has more cells than the header: put a query with a comma in quotes.")
        user, query, count = (cells[at].strip() if at is not None and at < len(cells) else "" for at in columns)
        if query and cells != table.header:
            yield user, query, _count(count, line) if count else 0


def _count(cell: str, line: int) -> int:
    if _EXPONENT.fullmatch(cell):
        return int(min(max(float(cell.replace(",", ".")), 1), 1e15))
    found = _COUNT.fullmatch(cell)
    if not found:
        raise PicdexError(f"Line {line} has the count {cell[:40]!r}: write a whole number.")
    return max(1, int(re.sub(r"\D", "", found[1])[:15]))


def _listed(queries: list[str]) -> Iterator[Asked]:
    if len(queries) > 1 and all(item.rank for item in items_of(queries[:HEADER_WITHIN_ROWS])):
        queries = [item.text for item in items_of(queries)]
    for separator in "\t,;|":
        # People put a space after a comma, as in `boat, punt`; programs do not.
        between_cells = re.compile(re.escape(separator) + (r"" if separator == "\t" else r"(?:\S| \d+$)"))
        if len(queries) > 1 and sum(bool(between_cells.search(query)) for query in queries) > _TABLE_SHARE * len(
            queries
        ):
            raise PicdexError(f"This looks like a table with no query column ({queries[0][:60]!r}): {_HEADER_CURE}.")
    return (("", query, 1) for query in queries)
