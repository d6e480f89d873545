"""Checks an outline's classes against the images, and dissolves into their parents those that fail."""

from collections import defaultdict
from collections.abc import Container

import numpy as np

from annotator.text.wordnet import Kind
from taxonomy.arrays import from_entries, kept, presence
from taxonomy.tree.mentions import sure_mentions
from taxonomy.tree.outline import Node, Outline

_WELL_KNOWN = (Kind.ANIMAL, Kind.PLANT, Kind.FOOD)  # everyone knows what falls under their kinds, as under "Birds"


def thin_out(outline: Outline, edited: Container[str]) -> None:
    """Classes go that are too small, too deep, too many, or only a step to one. The labels that are `edited` stay."""
    _measure(outline)
    thinning = _Thinning(outline, edited)
    for heading in thinning.children[None]:
        thinning.thin(heading)
        if not thinning.is_large(heading):
            del outline.nodes[heading.label]
    for node in reversed(outline.ordered()):
        if len(node.path()) > outline.sample.parameters.levels.max_depth:
            thinning.dissolve(node)


def _measure(outline: Outline) -> None:
    """A node's size is the images that surely have a word for it or for one below it, or else those of its topics."""
    sample, numbers = outline.sample, {node: at for at, node in enumerate(outline.nodes.values())}
    pairs = [(numbers[step], word) for node in numbers for step in node.path() for word in node.words]
    rows, words = np.array(pairs, np.int64).reshape(-1, 2).T
    wording = from_entries(np.ones(len(rows)), rows, words, (len(numbers), sample.words))
    mentions = sure_mentions(sample, np.unique(words))
    for node in numbers:
        for step in node.path() if node.topics else ():
            step.size += float(outline.topics.sizes[node.topics].sum()) * (not step.is_thing)
    p = sample.parameters.outline
    strong = presence(wording @ kept(mentions, mentions.data >= p.strong_likeness)).sum(axis=1)
    counts = np.minimum(presence(wording @ mentions).sum(axis=1), strong * p.mentions_per_strong)
    counts *= strong >= min(outline.least_size, sample.parameters.topics.min_size)
    for node, count in zip(numbers, counts.tolist(), strict=True):
        node.size = max(node.size, count * sample.size / mentions.shape[1])


class _Thinning:
    def __init__(self, outline: Outline, edited: Container[str]) -> None:
        self._outline, self._edited, self._p = outline, edited, outline.sample.parameters.outline
        self.children: dict[Node | None, list[Node]] = defaultdict(list)
        for node in outline.nodes.values():
            self.children[node.parent].append(node)

    def is_large(self, node: Node) -> bool:
        if self.children[node]:
            return True
        share = 0 if node.label in self._edited else self._p.kept_size if node.label in self._outline.standing else 1
        return node.size >= max(1, self._outline.least_size * share)

    def thin(self, parent: Node) -> None:
        level = self.children[parent]
        for node in list(level):
            self.thin(node)
            if not self.is_large(node):
                self.dissolve(node)
        for node in sorted(level, key=lambda node: len(self.children[node])):
            if node.label not in self._outline.standing and self._is_needless(node, len(level)):
                self.dissolve(node)
        while len(level) > self._p.max_children:
            self.dissolve(min(level, key=self._claim))

    def dissolve(self, node: Node) -> None:
        """Its parent takes its words, topics and children."""
        assert node.parent
        node.parent.kinds += node.words + node.kinds
        node.parent.topics += node.topics
        self.children[node.parent].remove(node)
        for child in self.children.pop(node, ()):
            child.parent = node.parent
            self.children[node.parent].append(child)
        del self._outline.nodes[node.label]

    def _is_needless(self, node: Node, siblings: int) -> bool:
        below = self.children[node]
        if node.topics:
            return False
        if len(below) == 1 and below[0].size > self._p.step_share * node.size:
            return True
        # A part that the collection does not speak of, such as "Enclosure", is there only to shorten a long level.
        is_well_known = node.subject >= 0 and node.facts is not None and node.facts.kind in _WELL_KNOWN
        is_wanted = is_well_known or node.meaning is not None or self._outline.is_spoken_of(node.words)
        return not is_wanted and (len(below) < 2 or siblings + len(below) <= self._p.max_children)

    def _claim(self, node: Node) -> tuple[bool, bool, bool, float]:
        """To a place on a level that is too long."""
        is_major = bool(self.children[node] or node.topics)
        return node.label in self._edited, is_major, node.label in self._outline.standing, node.size
