"""The part of a page's tree that leads to its images and its prose."""

import sys
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from indexer.sources.pages import hints

OUTSIDE, STORY, TEXT = 0, 1, 2  # a box's region; the story is the least box with both headline and main text
_LONGEST_NAMES = 300  # they are kept in a cache


class Box:
    """An element, with what has been counted inside it."""

    __slots__ = ("context", "depth", "hints", "images", "link", "node", "on_spine", "parent", "prose", "region", "tag")

    def __init__(self, node: LexborNode, parent: "Box | None") -> None:
        self.node = node
        self.parent = parent
        self.tag = tag = node.tag or ""
        self.images = 0
        self.prose = 0.0  # bytes of running text, less of what stands in sidebars, teasers and comments
        self.on_spine = False  # holds the main text or the headline
        if parent is None:
            self.hints = self.context = self.region = self.depth = 0
            self.link: LexborNode | None = None
        else:
            self.hints = 0 if tag == "body" else element_hints(node, tag)
            self.context = parent.context | self.hints  # its hints and those above it, up to the spine
            self.region = parent.region
            self.depth = parent.depth + 1
            self.link = node if tag == "a" else parent.link

    def upwards(self, most: int = sys.maxsize) -> Iterator["Box"]:
        """This box and its ancestors."""
        box: Box | None = self
        while box is not None and self.depth - box.depth < most:
            yield box
            box = box.parent


def element_hints(node: LexborNode, tag: str) -> int:
    attributes = node.attributes
    if not attributes:
        return hints.BY_TAG.get(tag, 0)
    other_name = attributes.get("id") or attributes.get("data-testid") or attributes.get("itemprop") or ""
    return hints.of_element(tag, (attributes.get("class") or "")[:_LONGEST_NAMES], other_name[:_LONGEST_NAMES])


class Boxes:
    """Makes each element's box once. A parent always comes before its children in `by_id`."""

    def __init__(self, root: LexborNode) -> None:
        self.root = Box(root, None)
        self.by_id = {root.mem_id: self.root}

    def of(self, node: LexborNode | None, stop_at: int = 0) -> Box:
        """The node's box, or that of the first ancestor whose context has one of the hints `stop_at`."""
        return self.below(*self.nearest(node), stop_at)

    def nearest(self, node: LexborNode | None) -> tuple[Box, list[LexborNode]]:
        """The nearest box that is made already, and the way up to it."""
        known = self.by_id
        way: list[LexborNode] = []
        while node is not None:
            if (identity := node.mem_id) in known:
                return known[identity], way
            way.append(node)
            node = node.parent
        return self.root, []

    def below(self, box: Box, way: list[LexborNode], stop_at: int) -> Box:
        known = self.by_id
        for node in reversed(way):
            if box.context & stop_at:
                break
            known[node.mem_id] = box = Box(node, box)
        return box
