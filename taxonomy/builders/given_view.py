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
from taxonomy.given import Seed, folded, lay_out, seeds_of
from taxonomy.recipe import Tree, fold
from taxonomy.view import View


def fill_given_tree(view: View, recipe: Tree, sample: Sample, encoder: Encoder | None) -> Filer:
    """Lays out the tree if `view` is empty, and fits a filer to the tree as it was given, whatever was edited since."""
    if not view.classes:
        lay_out(view, recipe)
    seeds = seeds_of(recipe)
    queries = parse_queries(sample, [seed.text for seed in seeds], encoder)
    parents = {folded(seed.path[:depth]) for seed in seeds for depth in range(1, len(seed.path))}
    fallbacks = [at for at, seed in enumerate(seeds) if seed.is_name and folded(seed.path) in parents]
    weight = sample.parameters.training.parent_weight
    fitted = fit_classifier(queries, fallbacks, lambda prototypes: _in_context(prototypes, seeds, weight))
    first = np.array(sorted({fold(seed.text): at for at, seed in reversed(list(enumerate(seeds)))}.values()))
    selector = fit_selector(queries.subset(first), first, fitted.labels, len(fitted.query_of))
    return Filer(fitted.space, fitted.anchors, [seeds[at].owner for at in fitted.query_of], selector)


def _in_context(prototypes: Floats, seeds: list[Seed], parent_weight: float) -> Floats:
    """Draws each prototype towards its parent's: `Cars > Jaguar` is not `Animals > Jaguar`."""
    contexts: dict[tuple[str, ...], Floats] = {}
    placed = prototypes.copy()
    for at, seed in sorted(enumerate(seeds), key=lambda pair: len(pair[1].path)):
        path = folded(seed.path)
        if path[:-1] in contexts:
            placed[at] += parent_weight * contexts[path[:-1]]
        contexts.setdefault(path, unit_rows(placed[at : at + 1])[0])
    return quantised(placed)
