"""Gives each image its block: the lines around it that belong to no other image.

The block grows outwards from the image, one ancestor at a time, and stops in the first that
holds another image. There the text between two images goes to one of them, as the layout shows.
"""

from itertools import takewhile

from msgspec import Struct
from selectolax.lexbor import LexborNode

from indexer.sources.pages import hints
from indexer.sources.pages.boxes import Box
from indexer.sources.pages.images import Image
from indexer.sources.pages.lines import HEADINGS, Line, LineReader
from indexer.sources.pages.outline import Outline
from indexer.sources.pages.settings import PAGE

BLOCK_CHARACTERS = 600

_GLANCE = 40  # enough to see whether there is text
_MOST_SIBLINGS = 24


class Ring(Struct):
    """The lines that one ancestor adds to a block, in reading order."""

    box: Box
    before: list[Line]
    after: list[Line]


class _Run(Struct):
    """A node's siblings on one side, nearest first. Their text is read only if it is wanted."""

    parent: Box
    siblings: list[LexborNode]
    forwards: bool
    meets_image: bool

    def lines(self, budget: int = BLOCK_CHARACTERS) -> list[Line]:
        if not self.siblings:
            return []
        nodes = self.siblings if self.forwards else _nearest_in_order(self.siblings)
        return _read(nodes, bool(self.parent.context & hints.FIGURE), budget)


class Blocks:
    def __init__(self, outline: Outline) -> None:
        self._boxes = outline.boxes.by_id
        self._rings: dict[int, list[Ring]] = {}
        self._text_leads: dict[Box, bool] = {}
        self._trailing_headings: dict[Box, str] = {}
        self._rows: dict[int, dict[int, LexborNode]] = {}

    def around(self, image: Image) -> list[Ring]:
        """Those rings that have text, from the image outwards."""
        if image.order not in self._rings:
            self._rings[image.order] = self._grow(image.box)
        return self._rings[image.order]

    def _grow(self, unit: Box) -> list[Ring]:
        rings: list[Ring] = []
        if unit.tag != "img" and unit.images == 1 and (inside := _lines_inside(unit.node)):
            rings.append(Ring(unit, [], inside))
        length, has_caption, heading = 0, False, ""
        while (parent := unit.parent) is not None and unit.tag != "body" and unit.images == 1:
            if parent.images > 1 and (length or has_caption) and not parent.on_spine:
                break
            if not _is_alone(unit.node):
                ring = self._ring(unit, parent, has_caption)
                heading = heading or next((line.block for line in ring.before[::-1] if line.block in HEADINGS), "")
                if heading:
                    ring.after = _within_section(ring.after, heading)
                if lines := ring.before + ring.after:
                    rings.append(ring)
                    length += sum(len(line.text) for line in lines if line.role == "text")
                    has_caption = has_caption or any(line.role == "caption" for line in lines)
            if length >= PAGE.enough_text or (parent.on_spine and rings):
                break
            unit = parent
        return rings

    def _ring(self, unit: Box, parent: Box, has_caption: bool) -> Ring:
        if has_caption and parent.prose:  # the prose around a captioned image adds little, so one side will do
            if parent.images > 1 and self._does_text_lead(parent):
                return self._shared_ring(unit, parent)
            return Ring(parent, [], self._run(unit.node, parent, forwards=True).lines(BLOCK_CHARACTERS // 3))
        return self._shared_ring(unit, parent) if parent.images > 1 else self._own_ring(unit, parent)

    def _own_ring(self, unit: Box, parent: Box) -> Ring:
        after = self._run(unit.node, parent, forwards=True, stop_at_heading=parent.on_spine)
        return Ring(parent, self._run(unit.node, parent, forwards=False).lines(), after.lines())

    def _shared_ring(self, unit: Box, parent: Box) -> Ring:
        if parent.tag == "tr" and (below := self._cell_text(unit, parent)):
            return Ring(parent, [], below)
        trailing_headings = self.trailing_heading(parent)
        after = self._run(unit.node, parent, forwards=True, stop_at_heading=not trailing_headings)
        if trailing_headings:
            return Ring(parent, [], after.lines())
        before = self._run(unit.node, parent, forwards=False)
        if not before.meets_image and not after.meets_image:
            return Ring(parent, before.lines(), after.lines())
        if self._does_text_lead(parent):
            return Ring(parent, before.lines(), [] if after.meets_image else after.lines())
        return Ring(parent, [] if before.meets_image else before.lines(), after.lines())

    def _run(self, start: LexborNode, parent: Box, forwards: bool, stop_at_heading: bool = True) -> _Run:
        """A heading belongs to what follows it, so it ends a run."""
        siblings: list[LexborNode] = []
        meets_image = False
        node = start.next if forwards else start.prev
        while node is not None:
            tag = node.tag
            if tag == "hr" or (forwards and stop_at_heading and tag in HEADINGS):
                break
            if tag != "-text" and (box := self._boxes.get(node.mem_id)) is not None and box.images:
                meets_image = True
                break
            if len(siblings) < _MOST_SIBLINGS and (siblings or not node.is_empty_text_node):
                siblings.append(node)
            if stop_at_heading and tag in HEADINGS:
                break
            node = node.next if forwards else node.prev
        return _Run(parent, siblings, forwards, meets_image)

    def _does_text_lead(self, parent: Box) -> bool:
        """Whether text stands before the images here: the first has some before it, and the last none after."""
        if parent not in self._text_leads:
            holders = self._holders(parent)
            first, last = holders[0], holders[-1]
            self._text_leads[parent] = not self._run(last, parent, forwards=True).lines(_GLANCE) and (
                first.tag == "blockquote"  # what follows a quoted picture is the reply
                or any(line.role != "heading" for line in self._run(first, parent, forwards=False).lines())
            )
        return self._text_leads[parent]

    def trailing_heading(self, parent: Box) -> str:
        """The tag of the headings that stand under the images here, as captions do; empty if there are none."""
        if parent not in self._trailing_headings:
            holders = self._holders(parent) if parent.images > 1 else []
            tag = _next_element_tag(holders[0]) if len(holders) > 1 else ""
            trails = (
                tag in HEADINGS
                and tag == _next_element_tag(holders[-1])
                and not any(node.tag == tag for node in self._run(holders[0], parent, forwards=False).siblings)
            )
            self._trailing_headings[parent] = tag if trails else ""
        return self._trailing_headings[parent]

    def _holders(self, parent: Box) -> list[LexborNode]:
        """The children that hold images, in the page's order."""
        return [node for node in parent.node.iter() if (box := self._boxes.get(node.mem_id)) and box.images]

    def _cell_text(self, cell: Box, row: Box) -> list[Line]:
        """In a table whose rows of pictures and rows of text alternate, the lines of this column."""
        if row.node.mem_id not in self._rows:
            self._rows[row.node.mem_id] = self._cells_of_text(row)
        partner = self._rows[row.node.mem_id].get(cell.node.mem_id)
        return _read([partner]) if partner else []

    def _cells_of_text(self, row: Box) -> dict[int, LexborNode]:
        upwards = row.parent is not None and self._does_text_lead(row.parent)
        other = row.node.prev if upwards else row.node.next
        while other is not None and other.tag != "tr":
            other = other.prev if upwards else other.next
        if other is None or ((box := self._boxes.get(other.mem_id)) and box.images):
            return {}
        cells, partners = _cells_by_column(row.node), _cells_by_column(other)
        if len(partners) < 2:
            return {}
        return {cell.mem_id: partners[column] for column, cell in cells.items() if column in partners}


def _within_section(lines: list[Line], heading: str) -> list[Line]:
    """The lines before the next heading that ranks as high as the tag `heading`."""
    return list(takewhile(lambda line: line.block not in HEADINGS or line.block > heading, lines))


def _is_alone(node: LexborNode) -> bool:
    before, after = node.prev, node.next
    return (before is None or (before.is_empty_text_node and before.prev is None)) and (
        after is None or (after.is_empty_text_node and after.next is None)
    )


def _cells_by_column(row: LexborNode) -> dict[int, LexborNode]:
    cells, column = {}, 0
    for cell in row.iter():
        if cell.tag in ("td", "th"):
            cells[column] = cell
            span = cell.attrs.get("colspan") or ""
            column += max(1, int(span[:4])) if span.isdecimal() else 1
    return cells


def _next_element_tag(start: LexborNode) -> str:
    node = start.next
    while node is not None and (node.is_empty_text_node or node.is_comment_node):
        node = node.next
    return (node and node.tag) or ""


def _lines_inside(node: LexborNode) -> list[Line]:
    return _read(list(node.iter(include_text=True))[:_MOST_SIBLINGS])


def _read(nodes: list[LexborNode], in_figure: bool = False, budget: int = BLOCK_CHARACTERS) -> list[Line]:
    reader = LineReader(budget, in_figure)
    for node in nodes:
        if reader.budget <= 0:
            break
        reader.read(node)
    return reader.lines()


def _nearest_in_order(earlier: list[LexborNode]) -> list[LexborNode]:
    """As many of the nodes before an image as half a block has room for, and at least one with text."""
    length = 0
    for count, node in enumerate(earlier):
        more = len(node.text(strip=True)) if node.tag not in ("script", "style") else 0
        if length and length + more >= BLOCK_CHARACTERS // 2:
            return earlier[:count][::-1]
        length += more
    return earlier[::-1]
