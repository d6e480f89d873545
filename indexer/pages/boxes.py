"""The part of a page's tree that leads to its images and its prose."""

from selectolax.lexbor import LexborNode

from indexer.pages import hints


class Box:
    """An element, with what has been counted inside it."""

    __slots__ = (
        "children",
        "context",
        "depth",
        "hints",
        "images",
        "link",
        "node",
        "on_spine",
        "parent",
        "prose",
        "region",
        "tag",
        "trust",
    )

    def __init__(self, node: LexborNode, parent: "Box | None") -> None:
        self.node = node
        self.parent = parent
        self.tag = tag = node.tag or ""
        self.children: list[Box] = []
        self.hints = own = element_hints(node, tag)
        self.images = 0
        self.prose = 0.0  # bytes of running text, each weighted by the trust in its place
        self.on_spine = False  # holds the main text or the headline
        self.context = 0  # the hints of this box and of those above it, up to the spine
        self.region = 0
        self.depth: int = parent.depth + 1 if parent else 0
        self.trust: float = 1.0
        self.link: Box | None = self if tag == "a" else None
        if parent is not None:
            parent.children.append(self)
            self.trust = parent.trust / 5 if own & hints.NOT_PROSE or tag == "a" else parent.trust
            self.link = self.link or parent.link


def element_hints(node: LexborNode, tag: str) -> int:
    attributes = node.attributes
    found = hints.BY_TAG.get(tag, 0)
    if attributes:
        if names := attributes.get("class"):
            found |= hints.of_classes(names)
        if names := attributes.get("id") or attributes.get("data-testid") or attributes.get("itemprop"):
            found |= hints.of_classes(names)
    return found


class Boxes:
    """Makes each element's box once. A parent always comes before its children in `by_id`."""

    def __init__(self, root: LexborNode) -> None:
        self.root = Box(root, None)
        self.by_id = {root.mem_id: self.root}

    def of(self, node: LexborNode | None) -> Box:
        known = self.by_id
        missing = []
        while node is not None and (box := known.get(node.mem_id)) is None:
            missing.append(node)
            node = node.parent
        if node is None or box is None:
            return self.root
        while missing:
            node = missing.pop()
            known[node.mem_id] = box = Box(node, box)
        return box

    def add_up(self) -> None:
        for box in reversed(self.by_id.values()):
            if (parent := box.parent) is not None:
                parent.images += box.images
                parent.prose += box.prose

    def release(self) -> None:
        """Breaks the cycles, so that the page's tree is freed now and its memory used for the next."""
        for box in self.by_id.values():
            box.parent = box.link = None
            box.children.clear()
