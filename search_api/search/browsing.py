"""The directory: classes with their counts and covers."""

from collections.abc import Mapping, Sequence

from search_api import replies
from search_api.query import UNFILED, NotFound
from search_api.replies import Category, ClassCard, ClassCount, ClassTree, Image
from search_api.schema.entries import PICTURED, class_label
from search_api.search.likeness.variety import sort_out
from search_api.search.snapshot import Snapshot, find_class, label_of_class
from search_api.stores.match import AllOf, Label
from taxonomy.view import Class, View

_TOP_NAME = "All images"
_CANDIDATES_PER_COVER = 6


def class_counts(view: View, parent: str | None, counts: Mapping[str, int]) -> list[ClassCount]:
    """The classes under `parent` that hold an image, largest first."""
    found = [
        ClassCount(child.id, child.name, counts[child.id]) for child in view.children(parent) if child.id in counts
    ]
    return sorted(found, key=lambda child: (-child.count, child.name))


class ClassSizes:
    """The size of every class of a view."""

    def __init__(self, snapshot: Snapshot, view: View) -> None:
        self._view = view
        self.total, self._by_label = snapshot.class_sizes(view)
        self.unfiled = self._by_label.get(class_label(view.name, None, UNFILED), 0)

    def of(self, found: Class) -> int:
        return self._by_label.get(label_of_class(self._view, found), 0)

    def children(self, parent: str | None) -> list[ClassCount]:
        counts = {child.id: count for child in self._view.children(parent) if (count := self.of(child))}
        return class_counts(self._view, parent, counts)


def tree(snapshot: Snapshot, view_name: str) -> ClassTree:
    view = snapshot.view(view_name)
    counts = ClassSizes(snapshot, view)

    def branches(parent: str | None) -> list[ClassTree]:
        return [
            ClassTree(c.id, c.name, counts.of(c), snapshot.terms(view, c), branches(c.id))
            for c in view.children(parent)
        ]

    return ClassTree("", view_name, counts.total, [], branches(None))


def summaries(snapshot: Snapshot, names: Sequence[str] | None = None) -> list[replies.ViewSummary]:
    found = []
    for name in snapshot.view_names() if names is None else names:
        try:
            view, access = snapshot.view(name), snapshot.access(name)
        except NotFound:  # deleted just now
            continue
        total, counts = snapshot.child_counts(view, None)
        unfiled = counts.get(UNFILED, 0)
        found.append(
            replies.ViewSummary(
                name, sum(1 for _ in view.walk()), total - unfiled, unfiled, access.private, access.link, access.key
            )
        )
    return found


def category(snapshot: Snapshot, view_name: str, id: str, covers: int) -> Category:
    view = snapshot.view(view_name)
    counts = ClassSizes(snapshot, view)
    found = find_class(view, id) if id else None
    shown: set[str] = set()
    cards = []
    for child in [] if id == UNFILED else counts.children(id or None):
        images = _covers(snapshot, view, view.get(child.id), covers, shown)
        shown.update(image.id for image in images)
        cards.append(ClassCard(child.id, child.name, child.count, images, counts.children(child.id)))
    if found is None:
        return Category(view_name, "", _TOP_NAME, counts.total, [], [], cards, counts.unfiled)
    path = [found] if id == UNFILED else view.path(id)
    breadcrumb = [ClassCount(step.id, step.name, counts.of(step)) for step in path]
    return Category(
        view_name, found.id, found.name, counts.of(found), snapshot.terms(view, found), breadcrumb, cards, 0
    )


def _covers(snapshot: Snapshot, view: View, found: Class, limit: int, shown: set[str]) -> list[Image]:
    """Its surest pictures, varied, and new to the page if it has enough. Blanks only if it has nothing else."""
    if limit < 1:
        return []
    fit = snapshot.in_class(view, found, 1.0)
    most = limit * _CANDIDATES_PER_COVER
    hits = snapshot.cached_search(AllOf((fit, Label(PICTURED))), most) or snapshot.cached_search(fit, most)
    fresh = [hit.document for hit in hits if hit.document.id not in shown]
    for documents in (fresh, [hit.document for hit in hits]):
        chosen, rest = sort_out(snapshot.filer(view)(documents), view.name, snapshot.looks, limit)
        if len(chosen) == limit:
            break
    return snapshot.images([documents[place] for place in chosen or rest[:limit]], view)
