"""What a view is made from. A view keeps its recipe, so that it can be refitted as the collection grows."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct

from annotator.errors import PicdexError

MAX_TERMS = 20_000
MAX_CLASSES = 20_000
MAX_GIVEN_DEPTH = 12
MAX_NAME_LENGTH = 300


class Mined(Struct, frozen=True, tag="mined"):
    """The terms come from the collection itself."""


class Terms(Struct, frozen=True, tag="terms"):
    """A person's queries, verbatim, each with how often it was asked."""

    counts: dict[str, int]
    private: bool | None = None  # None: a new view is public, and one that replaces another keeps its access


class GivenClass(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Only `path` is needed: the rest comes from an exported view."""

    path: tuple[str, ...]
    id: str = ""
    terms: tuple[str, ...] = ()
    hidden: bool = False
    filled_by: tuple[tuple[str, ...], ...] = ()  # the paths under which it, and those merged into it, were first given


class Tree(Struct, frozen=True, tag="tree"):
    """A person's own classes. Parents need no entry of their own."""

    classes: tuple[GivenClass, ...]
    private: bool | None = None  # as in `Terms`


Recipe = Mined | Terms | Tree
AnyRecipe = TypeVar("AnyRecipe", bound=Recipe)


def terms_recipe(queries: Iterable[str] | Mapping[str, int]) -> Terms:
    """Queries that differ only in letter case or spacing are one term, spelled as it was most often."""
    spellings: dict[str, Counter[str]] = {}
    for query, count in Counter(queries).items():
        if query.strip():
            spellings.setdefault(fold(query), Counter())[query.strip()] += count
    counts = {min(seen, key=lambda query: (-seen[query], query)): seen.total() for seen in spellings.values()}
    return Terms(dict(sorted(counts.items())))


def tree_recipe(paths: Iterable[Sequence[str]]) -> Tree:
    return checked(Tree(tuple(GivenClass(path) for path in dict.fromkeys(map(tuple, paths)))))


def size_of(recipe: Recipe) -> int:
    """How many terms it has, or how many classes with their parents."""
    if isinstance(recipe, Tree):
        return _class_count(recipe.classes)
    return len(recipe.counts) if isinstance(recipe, Terms) else 0


def _class_count(classes: Sequence[GivenClass]) -> int:
    return len({given.path[:depth] for given in classes for depth in range(1, len(given.path) + 1)})


def fold(name: str) -> str:
    """The form in which two names or terms count as the same."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def checked(recipe: AnyRecipe) -> AnyRecipe:
    """Returns the recipe, or refuses one that is empty or past the limits. Building a view checks its recipe."""
    if isinstance(recipe, Terms):
        if not recipe.counts:
            raise PicdexError("There are no terms: give one query a line.")
        _check_terms(list(recipe.counts))
    elif isinstance(recipe, Tree):
        _check_classes(recipe.classes)
        _check_terms([term for given in recipe.classes for term in given.terms])
    return recipe


def check_name(name: str) -> None:
    if not name.strip():
        raise PicdexError("A class or term has an empty name: give it one.")
    if len(name) > MAX_NAME_LENGTH:
        raise PicdexError(f"{name[:40]!r}... is longer than {MAX_NAME_LENGTH} characters: shorten it.")


def _check_terms(terms: Sequence[str]) -> None:
    if len(terms) > MAX_TERMS:
        raise PicdexError(
            f"A view holds at most {MAX_TERMS:,} different terms, and this has {len(terms):,}: "
            "keep the most frequent, or make several views."
        )
    for term in terms:
        check_name(term)


def _check_classes(classes: Sequence[GivenClass]) -> None:
    if not classes:
        raise PicdexError("There are no classes: give one a line, as in 'Sports > Tennis'.")
    for path in (path for given in classes for path in (given.path, *given.filled_by)):
        if not 1 <= len(path) <= MAX_GIVEN_DEPTH:
            shown = " > ".join(path)[:80]
            raise PicdexError(f"The class {shown!r} has {len(path)} levels: give from 1 to {MAX_GIVEN_DEPTH}.")
        for name in path:
            check_name(name)
    total = max(_class_count(classes), sum(len(given.filled_by) for given in classes))
    if total > MAX_CLASSES:
        raise PicdexError(
            f"A view holds at most {MAX_CLASSES:,} classes, and this has {total:,}: "
            "leave out the deepest levels, or make several views."
        )
