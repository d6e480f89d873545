"""Builds a view from its recipe, or refits it to a new word model."""

from functools import cache, partial

from threadpoolctl import threadpool_limits

from annotator.model.encoder import Encoder
from annotator.model.word_model import WordModel
from taxonomy.builders.given_view import fill_given_tree
from taxonomy.builders.lapsing import has_words, note_lapsed, purge
from taxonomy.builders.mined_view import grow_from_topics
from taxonomy.builders.term_view import grow_from_terms, mined_queries
from taxonomy.classify.filer import Filer
from taxonomy.features.space import Sample
from taxonomy.history import note_fit
from taxonomy.parameters import METHODS, Parameters
from taxonomy.recipe import Mined, Recipe, Terms, Tree, checked, fold
from taxonomy.tree.name_parts import is_stock_name, name_parts
from taxonomy.view import View, check_view_name


def build_view(
    name: str,
    recipe: Recipe,
    model: WordModel,
    encoder: Encoder | None,
    previous: tuple[View, Filer | None] | None = None,
    parameters: Parameters | None = None,
) -> tuple[View, Filer]:
    """The view's tree and the classifier that files images in it. `parameters` default to the model's method's.

    With `previous`, which may be from an older word model, surviving classes keep their ids, names and edits.
    """
    return build_on(Sample(model, parameters or METHODS[model.settings.method]), name, recipe, encoder, previous)


def build_on(
    sample: Sample, name: str, recipe: Recipe, encoder: Encoder | None, previous: tuple[View, Filer | None] | None
) -> tuple[View, Filer]:
    """Like `build_view`, and quicker for each further view of one sample."""
    model, parameters = sample.model, sample.parameters
    check_view_name(name)
    view, old_filer = View(name, checked(recipe)), None
    if previous and _continues(previous, recipe, parameters):
        view, old_filer = previous[0].copy(), previous[1]
        view.name, view.recipe = name, recipe
    view.access = previous[0].access if previous else None
    attested = _attested(view)
    # One BLAS thread rounds alike on any number of cores.
    with threadpool_limits(1):
        if isinstance(recipe, Tree):
            filer = fill_given_tree(view, recipe, sample, encoder)
        elif isinstance(recipe, Terms):
            filer = grow_from_terms(view, recipe.counts, sample, encoder)
        elif not parameters.mine_topics:
            filer = grow_from_terms(view, mined_queries(sample, view), sample, encoder)
        else:
            filer = grow_from_topics(view, sample, encoder, old_filer)
    is_known = cache(partial(has_words, model.lexicon))
    note_lapsed(view, attested, is_known)
    note_fit(view, partial(purge, is_known=is_known))
    return view, filer


def _attested(view: View) -> set[str]:
    """The names and terms whose words the collection once had. It gave a mined class its name."""
    mined = [found for found in view.classes.values() if isinstance(view.recipe, Mined) and not found.edited]
    return {
        *view.attested,
        *(fold(part) for each in mined for part in name_parts(each.name) if not is_stock_name(part)),
    }


def _continues(previous: tuple[View, Filer | None], recipe: Recipe, parameters: Parameters) -> bool:
    view, filer = previous
    if isinstance(recipe, Tree):
        return view.recipe == recipe
    if isinstance(recipe, Terms) or not parameters.mine_topics:
        return type(view.recipe) is type(recipe)
    return filer is not None and filer.profiles is not None
