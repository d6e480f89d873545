"""A document's value of the field, made from the entry that picdex's own stores hold for it."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct, json
from xxhash import xxh3_64_hexdigest

from annotator.query.levels import implied_key
from annotator.query.lexicon import Lexicon
from indexer.enrich.field.mapping import GRADES, LEVELS, PHRASES, SEARCH, STAMP
from indexer.enrich.field.words import Forms, Speller
from search_api.replies import Image
from search_api.schema.entries import COUNTED, Entry
from taxonomy.view import View

VERSION = 2  # of the way in which values are made
SEPARATOR = " > "

Value = dict[str, Any]

_IMPLIED = implied_key("")


class Grading(Struct, frozen=True):
    """The levels at which a word enters the next grade. Every word that a text has outranks those that it implies."""

    implied: tuple[int, ...] = (10,)
    literal: tuple[int, ...] = (7, 10, 12)

    def grade(self, level: int, is_implied: bool) -> int:
        if is_implied:
            return bisect_right(self.implied, level)
        return len(self.implied) + 1 + bisect_right(self.literal, level)


GRADING = Grading()


class ValueMaker:
    """For one lexicon."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._speller = Speller(lexicon)

    def value(self, entry: Entry, image: Image, view: View) -> Value:
        """`image` is the entry's document as the view shows it.

        Every part is always there: a partial update replaces a list, but merges an object with its stale keys.
        """
        value = {
            "keywords": [keyword.term for keyword in image.keywords],
            "suggested": [keyword.term for keyword in image.suggested],
            **_classes(image, view),
            SEARCH: self._graded(entry, image),
        }
        return value | {STAMP: xxh3_64_hexdigest(json.encode(value))}

    def _graded(self, entry: Entry, image: Image) -> dict[str, Any]:
        texts = [line for each in entry.document.texts for line in each.lines()]
        new_words = self._speller.new_words([*texts, image.credit, *(keyword.term for keyword in image.keywords)])
        grades: dict[str, int] = {}
        phrases: set[str] = set()
        for forms, grade in self._forms(entry, new_words):
            phrases.update(forms.phrases)
            for word in forms.words:
                grades[word] = max(grade, grades.get(word, 0))
        words: list[list[str]] = [[] for _ in GRADES]
        for word in sorted(grades):
            words[grades[word]].append(word)
        return {**dict(zip(GRADES, map(" ".join, words), strict=True)), PHRASES: sorted(phrases)}

    def _forms(self, entry: Entry, new_words: Mapping[str, list[str]]) -> Iterator[tuple[Forms, int]]:
        for key, level in entry.levels.items():
            if not key.startswith(COUNTED):  # a class
                own = key.removeprefix(_IMPLIED)
                grade = GRADING.grade(level, is_implied=own != key)
                yield self._speller.forms(own), grade
                if own in new_words:
                    yield Forms(tuple(new_words[own]), ()), grade
                yield self._speller.stand_ins(key), GRADING.grade(level, is_implied=True)


def _classes(image: Image, view: View) -> Value:
    """Each class comes with its ancestors, so one term filters a branch."""
    names, ids = _with_ancestors(image.categories), _with_ancestors(image.category_ids)
    own = dict.fromkeys(path[-1] for path in ids)
    # A front end splits a path at the separator, so no name may hold one.
    splittable = [[name.replace(SEPARATOR, " › ") for name in path] for path in names]
    return {
        "categories": list(map(SEPARATOR.join, names)),
        "class_ids": [*own, *sorted(old for old, new in view.merged.items() if new in own)],
        "class_names": [f"{id} {view.get(id).name}" for id in own],
        "names": _by_level(splittable),
        "ids": _by_level(ids),
    }


def _with_ancestors(paths: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    return list(dict.fromkeys(tuple(path[: depth + 1]) for path in paths for depth in range(len(path))))


def _by_level(paths: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    return {
        level: [SEPARATOR.join(path) for path in paths if len(path) == depth + 1] for depth, level in enumerate(LEVELS)
    }


def is_foreign(value: object) -> bool:
    """Whether a document has something of its own under the field's name."""
    return value not in (None, {}) and not (isinstance(value, dict) and STAMP in value)


def digest(value: object) -> str:
    """A hash of picdex's value, or empty. It survives a synthetic source's sorting and unwrapping of lists."""
    if not isinstance(value, dict) or STAMP not in value:
        return ""
    parts = [(name, value.get(name)) for name in ("keywords", "suggested", "categories", "class_ids", "class_names")]
    for name, keys in (("names", LEVELS), ("ids", LEVELS), (SEARCH, (*GRADES, PHRASES))):
        if isinstance(inner := value.get(name), dict):
            parts += [(name + key, inner.get(key)) for key in keys]
    members = [
        (name, sorted(set(map(str, part))) if isinstance(part, list) else [part]) for name, part in parts if part
    ]
    return xxh3_64_hexdigest(json.encode([value[STAMP], members]))
