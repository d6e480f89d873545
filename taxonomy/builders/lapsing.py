"""Notes which of a view's names and terms the collection once had, and has lost. It imports nothing heavy."""

from collections.abc import Callable
from itertools import chain

from annotator.query.lexicon import Lexicon
from taxonomy.recipe import Mined, fold
from taxonomy.tree.name_parts import is_stock_name, name_parts
from taxonomy.view import View


def has_words(lexicon: Lexicon, text: str) -> bool:
    return all(map(lexicon.images_with, lexicon.concepts(text)))


def _texts(view: View) -> set[str]:
    """The parts of its classes' names, and the terms that a person gave."""
    own_terms = () if isinstance(view.recipe, Mined) else (each.terms for each in view.classes.values())
    return set(chain(*own_terms, *(name_parts(each.name) for each in view.classes.values())))


def note_lapsed(view: View, attested: set[str], is_known: Callable[[str], bool]) -> None:
    """Names outlive refits, and the new model cannot tell a withdrawn word from one that no image ever had."""
    texts = _texts(view)
    known = {fold(text) for text in texts if is_known(text)}
    view.lapsed = sorted(attested.intersection(map(fold, texts)) - known)
    view.attested = sorted(known.union(view.lapsed))


def attest(view: View, is_known: Callable[[str], bool]) -> bool:
    """Before a refit, notes which names and terms the outgoing model knows. Returns whether any was new."""
    attested = set(view.attested)
    gained = {fold(text) for text in _texts(view) if fold(text) not in attested and is_known(text)}
    view.attested = sorted(attested | gained)
    return bool(gained)


def purge(view: View, is_known: Callable[[str], bool]) -> bool:
    """Takes withdrawn terms out of an earlier state of a mined view. False if such a word names one of its classes."""
    for found in view.classes.values():
        found.terms = list(filter(is_known, found.terms))
    mined = (part for found in view.classes.values() if not found.edited for part in name_parts(found.name))
    return all(is_stock_name(part) or is_known(part) for part in mined)
