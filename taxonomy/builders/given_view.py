"""A view over a person's own tree of classes."""

import numpy as np

from annotator.arrays import Flags
from annotator.model.encoder import Encoder
from annotator.model.vectors import unit_rows
from taxonomy.access import visitor_title
from taxonomy.arrays import Floats, entry_rows, kept, quantised
from taxonomy.classify.filer import Filer
from taxonomy.classify.selection import Selector, fit_selector
from taxonomy.classify.self_training import Classifier, fit_classifier
from taxonomy.features.queries import Queries, parse_queries
from taxonomy.features.space import Sample
from taxonomy.given import Seed, folded, lay_out, seeds_of
from taxonomy.recipe import Tree, fold
from taxonomy.rules.rule import RuleMaker
from taxonomy.tree.outline import is_pictorial
from taxonomy.view import View


def fill_given_tree(view: View, recipe: Tree, sample: Sample, encoder: Encoder | None) -> Filer:
    """Lays out the tree if `view` is empty, and fits a filer to the tree as it was given, whatever was edited since."""
    if not view.classes:
        lay_out(view, recipe)
    seeds = seeds_of(recipe)
    parameters, p = sample.parameters, sample.parameters.training
    rules = RuleMaker(sample.model.lexicon, parameters.rules).rules(seeds)
    things = {rule.seed for rule in rules} - {rule.seed for rule in rules if not rule.names_a_thing}
    parents = {folded(seed.path[:depth]) for seed in seeds for depth in range(1, len(seed.path))}
    fallbacks = [at for at, seed in enumerate(seeds) if seed.is_name and folded(seed.path) in parents]
    if sample.model.is_multilingual:
        things = _things_in_any_language(things, set(range(len(seeds))).difference(fallbacks), sample)
    is_small = sample.size < max(p.spanning_images, p.spanning_images_per_class * len(view.classes))
    is_visitors = bool(visitor_title(view.name))  # a classifier would have to be run over every image
    view.by_words = parameters.sure_only and (is_small or is_visitors or len(things.union(fallbacks)) == len(seeds))
    if view.by_words:
        return Filer.untrained()
    queries = parse_queries(sample, [seed.text for seed in seeds], encoder)
    fitted = fit_classifier(queries, fallbacks, lambda prototypes: _in_context(prototypes, seeds, p.parent_weight))
    owners = [seeds[at].owner for at in fitted.query_of]
    if parameters.sure_only:
        trusted = _is_learnt(fitted, queries) & ~np.isin(fitted.query_of, list(things))
        view.by_words = fitted.anchors.narrowness > p.spanning_narrowness or not trusted.any()
        if view.by_words:
            return Filer.untrained()
        return Filer(fitted.space, fitted.anchors, owners, Selector.plain([], []), trusted=trusted.tolist())
    first = np.array(sorted({fold(seed.text): at for at, seed in reversed(list(enumerate(seeds)))}.values()))
    selector = fit_selector(queries.subset(first), first, fitted.labels, len(fitted.query_of))
    return Filer(fitted.space, fitted.anchors, owners, selector)


def _things_in_any_language(things: set[int], leaves: set[int], sample: Sample) -> set[int]:
    """Counterparts show only some names to be of things, so the tree as a whole says what its classes are."""
    if len(things & leaves) >= sample.parameters.training.min_things_share * len(leaves):
        return things | leaves
    # Articles on cars name makes and models, which no counterpart shows to be cars.
    return things if is_pictorial(sample) else set()


def _is_learnt(fitted: Classifier, queries: Queries) -> Flags:
    """Whether each anchor stands for its query: an adopted theme does, and one that wins images which name it."""
    p, count = queries.sample.parameters, len(fitted.query_of)
    naming = kept(queries.results, queries.results.data > p.filing.literal_share)
    is_won = fitted.labels[naming.indices] == entry_rows(naming)
    named = np.bincount(entry_rows(naming)[is_won], minlength=count)
    won = np.bincount(fitted.labels[fitted.labels >= 0], minlength=count)
    is_adopted = np.arange(count) >= len(queries.texts)
    return np.asarray(is_adopted | (named >= np.maximum(p.training.min_named, p.training.min_named_share * won)))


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
