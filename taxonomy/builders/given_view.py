"""A view over a person's own tree of classes."""

import numpy as np

from annotator.model.encoder import Encoder
from annotator.model.vectors import unit_rows
from taxonomy.arrays import Floats, Ints, snapped
from taxonomy.classify.anchors import Anchors
from taxonomy.classify.filer import Filer
from taxonomy.classify.selection import fit_selector
from taxonomy.classify.self_training import label_sample, train_anchors
from taxonomy.classify.topics import find_themes
from taxonomy.features.ngrams import GramSpace, fit_grams
from taxonomy.features.queries import Queries
from taxonomy.features.space import Sample, Space
from taxonomy.recipe import GivenClass, Tree, fold
from taxonomy.view import Class, View, class_id

_PARENT = 0.35  # how much a parent's name says about what its child means


def fill_given_tree(view: View, recipe: Tree, sample: Sample, encoder: Encoder | None) -> Filer:
    """A class is known by its terms, or if it has none by its name."""
    if not view.classes:
        _lay_out(view, recipe)
    classes = list(view.walk(hidden=True))
    held = [(found, text) for found in classes for text in found.terms or [found.name]]
    queries = Queries(sample, [text for _, text in held], encoder)
    fallbacks = np.flatnonzero([bool(found.children and not found.terms) for found, _ in held])

    space: Space | GramSpace
    if sample.model.settings.method == "paper":
        space, features = fit_grams(queries)
        anchors = Anchors.plain(_in_context(features, held), sample.words)
        anchors.fallbacks = fallbacks
        query_of: Ints = np.arange(len(held))
        labels = label_sample(sample, space, anchors)
    else:
        themes = find_themes(sample)
        space = themes.space
        start = _in_context(queries.centres(space, themes.vectors), held)
        anchors, query_of, labels = train_anchors(queries, start, themes, fallbacks)
    first = np.array(sorted({fold(text): at for at, (_, text) in reversed(list(enumerate(held)))}.values()))
    selector = fit_selector(queries.subset(first), first, labels, len(query_of))
    return Filer(space, anchors, [held[at][0].id for at in query_of], selector)


def _in_context(centres: Floats, held: list[tuple[Class, str]]) -> Floats:
    """`Cars > Jaguar` is not `Animals > Jaguar`."""
    contexts: dict[str | None, Floats] = {None: np.zeros(centres.shape[1], np.float32)}
    placed = centres.copy()
    for at, (found, _) in enumerate(held):
        placed[at] += _PARENT * contexts[found.parent]
        contexts.setdefault(found.id, unit_rows(placed[at : at + 1])[0])
    return snapped(placed)


def _lay_out(view: View, recipe: Tree) -> None:
    given = {tuple(map(fold, entry.path)): entry for entry in recipe.classes}
    taken = {entry.id for entry in recipe.classes}
    ids: dict[tuple[str, ...], str] = {}
    for folded, entry in given.items():
        for depth in range(1, len(folded) + 1):
            path = folded[:depth]
            if path not in ids:
                own = given.get(path, GivenClass(entry.path[:depth]))
                ids[path] = own.id or class_id("\n".join(path), taken)
                taken.add(ids[path])
                view.attach(
                    Class(ids[path], own.path[-1], terms=list(own.terms), hidden=own.hidden), ids.get(path[:-1])
                )
