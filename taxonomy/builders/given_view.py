"""A view over a person's own tree of classes."""

import numpy as np

from annotator.model.encoder import Encoder
from annotator.model.vectors import unit_rows
from taxonomy.arrays import Floats, quantised
from taxonomy.classify.filer import Filer
from taxonomy.classify.selection import fit_selector
from taxonomy.classify.self_training import fit_classifier
from taxonomy.features.queries import parse_queries
from taxonomy.features.space import Sample
from taxonomy.recipe import GivenClass, Tree, fold
from taxonomy.view import Class, View, class_id


def fill_given_tree(view: View, recipe: Tree, sample: Sample, encoder: Encoder | None) -> Filer:
    """Lays out the tree in an empty `view`, and fits a filer to each class's terms, or if it has none to its name."""
    if not view.classes:
        _lay_out(view, recipe)
    classes = list(view.walk(hidden=True))
    held = [(found, text) for found in classes for text in found.terms or [found.name]]
    queries = parse_queries(sample, [text for _, text in held], encoder)
    fallbacks = [at for at, (found, _) in enumerate(held) if found.children and not found.terms]
    weight = sample.parameters.training.parent_weight
    fitted = fit_classifier(queries, fallbacks, lambda prototypes: _in_context(prototypes, held, weight))
    first = np.array(sorted({fold(text): at for at, (_, text) in reversed(list(enumerate(held)))}.values()))
    selector = fit_selector(queries.subset(first), first, fitted.labels, len(fitted.query_of))
    return Filer(fitted.space, fitted.anchors, [held[at][0].id for at in fitted.query_of], selector)


def _in_context(prototypes: Floats, held: list[tuple[Class, str]], parent_weight: float) -> Floats:
    """Draws each prototype towards its parent's: `Cars > Jaguar` is not `Animals > Jaguar`."""
    contexts: dict[str | None, Floats] = {None: np.zeros(prototypes.shape[1], np.float32)}
    placed = prototypes.copy()
    for at, (found, _) in enumerate(held):
        placed[at] += parent_weight * contexts[found.parent]
        contexts.setdefault(found.id, unit_rows(placed[at : at + 1])[0])
    return quantised(placed)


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
