"""Lays out a cut: clusters of words in two columns, kept and dropped, with the strongest edges between them."""

from collections.abc import Iterable
from unicodedata import east_asian_width

from msgspec import Struct

from annotator.explanation import Candidate, Edge, Explanation

WIDTH = 420
BOX_WIDTH = 148
LINE_HEIGHT = 18

_ANCHOR = 0
_TOP, _GAP, _PADDING = 30, 10, 7
_MAX_LINES, _MAX_BOXES, _EDGES_A_BOX, _MAX_COLUMNS = 5, 7, 2, 19


class Line(Struct):
    text: str
    is_note: bool = False
    is_struck: bool = False  # dropped, although its cluster was kept


class Box(Struct):
    is_kept: bool
    x: int
    y: int
    height: int
    lines: list[Line]


class Curve(Struct):
    path: str
    width: float
    binds: bool


class Drawing(Struct):
    height: int
    boxes: list[Box]
    curves: list[Curve]
    has_anchor: bool
    width: int = WIDTH
    box_width: int = BOX_WIDTH
    line_height: int = LINE_HEIGHT


def draw_cut(explanation: Explanation) -> Drawing:
    clusters: dict[int, list[Candidate]] = {}
    if any(_ANCHOR in (edge.source, edge.target) for edge in explanation.edges):
        clusters[_ANCHOR] = []
    uncut: dict[bool, list[Candidate]] = {True: [], False: []}
    for candidate in explanation.candidates:
        if candidate.cluster is None:
            uncut[candidate.side == "kept"].append(candidate)
        else:
            clusters.setdefault(candidate.cluster, []).append(candidate)

    boxes: list[Box] = []
    box_of: dict[int, Box] = {}
    for is_kept in (True, False):
        column: list[Box] = []
        on_this_side = [number for number, words in clusters.items() if _has_kept(words) == is_kept]
        for number in on_this_side[:_MAX_BOXES]:
            box_of[number] = _stack(
                column, is_kept, clusters[number], "not in the picture" if number == _ANCHOR else ""
            )
        if others := [word for number in on_this_side[_MAX_BOXES:] for word in clusters[number]]:
            _stack(column, is_kept, others, "other groups")
        if uncut[is_kept]:
            _stack(column, is_kept, uncut[is_kept], "always kept" if is_kept else "never keywords")
        boxes += column

    edges = [edge for edge in explanation.edges if edge.weight and edge.source in box_of and edge.target in box_of]
    edges = _strongest(edges, box_of)
    curves = [
        Curve(
            _path(box_of[edge.source], box_of[edge.target]),
            round(0.5 + 2.5 * abs(edge.weight / edges[0].weight), 1),
            edge.weight < 0,
        )
        for edge in edges
    ]
    height = max((box.y + box.height for box in boxes), default=_TOP) + _GAP
    return Drawing(height, boxes, curves, has_anchor=_ANCHOR in clusters)


def _strongest(edges: list[Edge], clusters: Iterable[int]) -> list[Edge]:
    """Each cluster's own, so that every box shows why it stands where it does. The strongest of all comes first."""
    edges = sorted(edges, key=lambda edge: -abs(edge.weight))
    chosen: set[Edge] = set()
    for cluster in clusters:
        chosen.update([edge for edge in edges if cluster in (edge.source, edge.target)][:_EDGES_A_BOX])
    return [edge for edge in edges if edge in chosen]


def _has_kept(words: list[Candidate]) -> bool:
    return any(word.side == "kept" for word in words)


def _stack(column: list[Box], is_kept: bool, words: list[Candidate], note: str) -> Box:
    lines = [Line(note, is_note=True)] if note else []
    shown = words if len(words) <= _MAX_LINES else words[: _MAX_LINES - 1]
    lines += [Line(_shortened(word.term), is_struck=is_kept and word.side != "kept") for word in shown]
    if len(shown) < len(words):
        lines.append(Line(f"and {len(words) - len(shown)} more", is_note=True))
    x = 1 if is_kept else WIDTH - BOX_WIDTH - 1
    y = column[-1].y + column[-1].height + _GAP if column else _TOP
    column.append(Box(is_kept, x, y, len(lines) * LINE_HEIGHT + 2 * _PADDING, lines))
    return column[-1]


def _shortened(term: str) -> str:
    columns = 0
    for end, character in enumerate(term):
        columns += 2 if east_asian_width(character) in "WF" else 1
        if columns > _MAX_COLUMNS:
            return term[: end - 1] + "…"
    return term


def _path(one: Box, other: Box) -> str:
    """Across the middle, or in a bow that stays on its own side."""
    (x1, y1), (x2, y2) = ((box.x + BOX_WIDTH * box.is_kept, box.y + box.height // 2) for box in (one, other))
    bow = min(18 + abs(y2 - y1) // 5, 64)
    bend = WIDTH // 2 if x1 != x2 else x1 + (bow if one.is_kept else -bow)
    return f"M{x1} {y1}C{bend} {y1} {bend} {y2} {x2} {y2}"
