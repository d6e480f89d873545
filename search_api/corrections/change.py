"""One correction as it is asked for, and what it makes of an image's earlier ones."""

import re
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct, structs

from annotator.errors import PicdexError
from annotator.query.lexicon import Lexicon
from search_api.query import BadQuery
from search_api.schema.corrections import is_within
from search_api.schema.document import Corrections
from taxonomy.edits import class_id_of
from taxonomy.view import DEFAULT_VIEW, View

MAX_WORD_CHARACTERS = 100
MAX_PARTS = 100  # words and classes in one change

_BETWEEN_WORDS = re.compile(r"[;,|\r\n；，、]")
_JOINERS = re.compile("[\u200c\u200d]")


class Change(Struct, frozen=True, kw_only=True):
    """A class is its id or its path as `A > B`. With `undo`, takes back the parts named, or if none is, everything."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    file_in: tuple[str, ...] = ()
    not_in: tuple[str, ...] = ()
    view: str = DEFAULT_VIEW
    undo: bool = False

    @property
    def size(self) -> int:
        return len(self.add) + len(self.remove) + len(self.file_in) + len(self.not_in)


def words_in(text: str) -> list[str]:
    """The keywords of a list as a person types it."""
    return list(filter(None, (" ".join(word.split()) for word in _BETWEEN_WORDS.split(text))))


def checked(change: Change, view: View, lexicon: Lexicon) -> Change:
    """The change with single words and class ids. Raises BadQuery if it cannot be made."""
    change = structs.replace(
        change,
        add=_words("add", change.add, lexicon),
        remove=_words("remove", change.remove, lexicon),
        file_in=_classes("file_in", change.file_in, view),
        not_in=_classes("not_in", change.not_in, view),
    )
    if not (change.size or change.undo):
        raise BadQuery("add", "name a word to add or remove, or a class")
    if change.size > MAX_PARTS:
        raise BadQuery("add", f"give at most {MAX_PARTS} words and classes at a time")
    if change.undo:
        return change
    removed = set(map(lexicon.key_of, change.remove))
    if both := next((word for word in change.add if lexicon.key_of(word) in removed), None):
        raise BadQuery("remove", f"{both!r} cannot be both added and removed")
    for id in change.file_in:
        if not view.is_shown(id):
            raise BadQuery("file_in", f"the class {view.get(id).name!r} is hidden: show it first")
        if id in change.not_in:
            raise BadQuery("not_in", f"an image cannot be both in {view.get(id).name!r} and out of it")
    return change


def _words(parameter: str, given: Sequence[str], lexicon: Lexicon) -> tuple[str, ...]:
    words: dict[str, str] = {}
    for word in (word for text in given for word in words_in(text) or [text]):
        if len(word) > MAX_WORD_CHARACTERS:
            raise BadQuery(parameter, f"a keyword has at most {MAX_WORD_CHARACTERS} characters")
        if not (_JOINERS.sub("", word).isprintable() and lexicon.key_of(word)):
            raise BadQuery(parameter, f"{word!r} is no keyword: use letters or digits")
        words.setdefault(lexicon.key_of(word), word)
    return tuple(words.values())


def _classes(parameter: str, given: Sequence[str], view: View) -> tuple[str, ...]:
    try:
        ids = tuple(dict.fromkeys(class_id_of(view, each.strip()) for each in given))
    except PicdexError as error:
        raise BadQuery(parameter, str(error)) from error
    if "" in ids:
        raise BadQuery(parameter, "name a class")
    return ids


def applied(change: Change, before: Corrections | None, view: View, lexicon: Lexicon) -> Corrections | None:
    """An image's corrections after a `checked` change, of which the later always stands. None if there are none."""
    if change.undo and not change.size:
        return None
    old = before or Corrections()
    into, out_of = old.filed_in.get(view.name, []), old.filed_out.get(view.name, [])

    def class_of(id: str) -> str:
        return view.merged.get(id, id)

    if change.undo:
        added = _other_than(old.added_keywords, change.add, lexicon.key_of)
        removed = _other_than(old.removed_keywords, change.remove, lexicon.key_of)
        into, out_of = _other_than(into, change.file_in, class_of), _other_than(out_of, change.not_in, class_of)
    else:
        words, classes = change.add + change.remove, change.file_in + change.not_in
        added = [*_other_than(old.added_keywords, words, lexicon.key_of), *change.add]
        removed = [*_other_than(old.removed_keywords, words, lexicon.key_of), *change.remove]
        into = [id for id in _other_than(into, classes, class_of) if not is_within(view, id, change.not_in)]
        into, out_of = [*into, *change.file_in], [*_other_than(out_of, classes, class_of), *change.not_in]
    after = Corrections(added, removed, _with(old.filed_in, view, into), _with(old.filed_out, view, out_of))
    return None if after == Corrections() else structs.replace(after, at=old.at)


def _other_than(items: Iterable[str], named: Iterable[str], key_of: Callable[[str], str]) -> list[str]:
    keys = set(map(key_of, named))
    return [item for item in items if key_of(item) not in keys]


def _with(by_view: dict[str, list[str]], view: View, ids: list[str]) -> dict[str, list[str]]:
    return {name: own for name, own in (by_view | {view.name: ids}).items() if own}
