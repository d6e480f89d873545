"""Lists and outlines as people type and paste them: numbered, bulleted, indented, or in a sentence."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_BULLET = r"(?:[-*+–—·]\s+|[•◦▪▫■□‣⁃●○・✓✔➢➤]\s*|-(?=[^\W\d]))(?:\[[ xX]\]\s+)?"
_NUMBER = r"\(?(?P<number>\d{1,4}(?:\.\d{1,3})*)(?:[.)]\s+|[.)](?=[^\W\d])|[、．）]\s*|(?<=\.\d)\s+|\s+[-–]\s+)"
_LETTER = r"\(?(?P<letter>[a-zA-Z]|[ivx]{2,4}|[IVX]{2,4})[.)]\s+"
_MARKER = re.compile(f"{_BULLET}|{_NUMBER}|{_LETTER}")
_DRAWN_BRANCH = re.compile(r"^[\s│|]*[├└][─\s]*")
_LETTER_RANK, _BULLET_RANK = 100, 101  # below any depth of numbers

_INLINE_NUMBER = re.compile(r"\s(?=\(?(\d{1,3})[.)]\s)")
_QUOTED = r'"(?:[^"]|"")+"'
_SEPARATOR = re.compile(r"[;；，、،؛|\t•]|,(?!\d{3}\b)|(?<!\d),|\s(?=#\w)")
_ASIDE = re.compile(r"\(([^()]*,[^()]*)\)|:\s(?=.*,)")
_FILLER = re.compile(r"^(?:and|or|&)\s+|\s*\betc\.?$|\s*(?:\.\.\.|…)$")

_STEP = re.compile(r"\s*(?:-?>+|&gt;|[›»→＞\t])\s*")
_SLASH = re.compile(r"[/\\]")


class Item(NamedTuple):
    """A line without its marker. One whose `(indent, rank)` is greater stands under the line before it."""

    text: str
    indent: int
    rank: int  # 0 with no marker, then numbers by their depth, letters and bullets


def items_of(lines: Iterable[str]) -> list[Item]:
    """A lone `1.` or `E.` is part of its text, as in "1. FC Köln" and "E. coli": markers count from the start."""
    lines = [_DRAWN_BRANCH.sub(lambda drawn: " " * len(drawn[0]), line) for line in lines if line.strip()]
    found = [_MARKER.match(line.strip()) for line in lines]
    numbers = [marker["number"] for marker in found if marker and marker["number"]]
    letters = {marker["letter"].lower() for marker in found if marker and marker["letter"]}
    whole = set(numbers)
    numbered = [number for number in numbers if number.partition(".")[0] in whole]  # "3.5 inch" has no 3 above it
    counted = set(numbered if len(numbered) > 1 or len(lines) == 1 else ())
    is_lettered = letters >= {"a", "b"} or letters >= {"i", "ii"}
    items = []
    for line, marker in zip(lines, found, strict=True):
        if not marker:
            rank = 0
        elif marker["number"]:
            rank = len(marker["number"].split(".")) if marker["number"] in counted else 0
        else:
            rank = is_lettered * _LETTER_RANK if marker["letter"] else _BULLET_RANK
        indent = len(line.expandtabs()) - len(line.expandtabs().lstrip())
        items.append(Item(line.strip()[marker.end() if marker and rank else 0 :], indent, rank))
    return items


def read_interests(text: str) -> list[str]:
    """Each interest in pasted text, in its order. One in double quotes is taken as it is."""
    lines = [piece for line in text.splitlines() for piece in _numbered_pieces(line)]
    items = items_of(lines)
    # "My interests:" only introduces the list.
    texts = [item.text for item in items if not item.text.endswith((":", "："))]
    return [term for each in texts for term in _terms_in(each) if term]


def write_interests(terms: Iterable[str]) -> str:
    """The text that `read_interests` reads as just these terms."""
    return "\n".join(
        term if read_interests(term) == [term] and not _MARKER.match(term) else '"' + term.replace('"', '""') + '"'
        for term in terms
    )


def unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, text) else text


def _numbered_pieces(line: str) -> list[str]:
    """Splits "1. dogs 2. cats", if the numbers count up from 1."""
    numbers = [int(number) for number in _INLINE_NUMBER.findall(f" {line}")]
    counts_up = len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1)) and '"' not in line
    return _INLINE_NUMBER.split(line)[::2] if counts_up else [line]


def _terms_in(text: str) -> list[str]:
    terms = []
    for at, piece in enumerate(re.split(rf"(?:^|(?<=[,;\s]))({_QUOTED})(?=\s*(?:[,;]|$))", text)):
        if at % 2:
            terms.append(unquoted(piece))
        else:
            parts = _SEPARATOR.split(_ASIDE.sub(lambda aside: f";{aside[1] or ''};", piece))
            terms += [_bare(part) for part in parts]
    return terms


def _bare(part: str) -> str:
    term = _FILLER.sub("", " ".join(part.split())).strip("*").removeprefix("#").removesuffix("。")
    term = term.removesuffix(".") if term.count(".") == 1 else term
    return term.strip() if any(map(str.isalnum, term)) or not term.isascii() else ""


def steps_of(text: str) -> list[str]:
    """The names in `Sports > Tennis`."""
    return [" ".join(step.split()) for step in _STEP.split(text) if step.strip()]


def outline_paths(lines: Iterable[str]) -> list[list[str]]:
    """Each line's path. It goes on from the line that it is indented under, and may have several steps itself."""
    items = [item._replace(text=unquoted(item.text)) for item in items_of(lines)]
    split = _slash_steps if _has_slash_paths(items) else steps_of
    paths: list[list[str]] = []
    above: list[tuple[tuple[int, int], list[str]]] = []
    roots: set[str] = set()
    indented: dict[str, list[list[str]]] = {}
    for item in items:
        if not (steps := split(item.text if _STEP.search(item.text) else item.text.rstrip(":："))):
            continue
        # One space before a whole path is a slip.
        level = (0 if len(steps) > 1 and item.indent == 1 else item.indent, item.rank)
        above = [outer for outer in above if outer[0] < level]
        first = steps[0].casefold()
        if above:
            path = _joined(above[-1][1], steps)
            indented.setdefault(path[-1].casefold(), []).append(path)
        elif len(steps) > 1 and first not in roots and len(indented.get(first, ())) == 1:
            path = _joined(indented[first][0], steps)
        else:
            path = steps
            roots.add(first)
        above.append((level, path))
        paths.append(path)
    return paths


def _joined(parent: list[str], steps: list[str]) -> list[str]:
    """`Birds > Penguins` under `Birds` does not name it twice."""
    ending, start = ([name.casefold() for name in names] for names in (parent, steps))
    repeated = next((count for count in range(len(steps) - 1, 0, -1) if ending[-count:] == start[:count]), 0)
    return parent + steps[repeated:]


def _slash_steps(text: str) -> list[str]:
    return steps_of(_SLASH.sub(">", text))


def _has_slash_paths(items: Sequence[Item]) -> bool:
    """Only where nothing else shows levels, and paths are the rule or share a start. Otherwise `AC/DC` is a name."""
    if any(_STEP.search(item.text) for item in items) or len({item[1:] for item in items}) > 1:
        return False
    paths = [_slash_steps(item.text.casefold()) for item in items]
    starts = [path[0] for path in paths if path]
    deep = [path[0] for path in paths if len(path) > 1]
    return 2 * len(deep) > len(paths) or (bool(deep) and len(set(starts)) < len(starts) and starts.count(deep[0]) > 1)
