"""What a view was before each of its last edits, so that they can be undone."""

import zlib
from collections.abc import Callable

from msgspec import structs

from annotator.errors import PicdexError
from taxonomy.recipe import Mined
from taxonomy.view import Step, View

MAX_STEPS = 30
MAX_HISTORY_BYTES = 1 << 19  # a view is read whole, so a large one keeps fewer steps


def begin_edit(view: View, label: str) -> View:
    """A copy of the view to change, which remembers the present state. `label` says what is about to be done."""
    edited = view.copy()
    edited.history = [*edited.history, Step(label, _pack(view))][-MAX_STEPS:]
    while len(edited.history) > 1 and sum(len(step.before) for step in edited.history) > MAX_HISTORY_BYTES:
        del edited.history[0]
    return edited


def undo(view: View) -> View:
    """The view as it was before its last edit. Its name and who may see it stay as they are now."""
    if not view.history:
        raise PicdexError("There is no edit to undo.")
    *earlier, last = view.history
    before = _unpack(last)
    return structs.replace(
        before,
        attested=sorted({*before.attested, *view.attested}),
        name=view.name,
        access=view.access,
        history=earlier,
        needs_fit=last.refitted,
    )


def note_fit(view: View, purge: Callable[[View], bool]) -> None:
    """Earlier states no longer match the filer. Those of a mined view are purged, and end where `purge` fails."""
    kept: list[Step] = []
    for step in view.history:
        if not isinstance(view.recipe, Mined):
            kept.append(Step(step.label, step.before, True))
        elif purge(before := _unpack(step)):
            kept.append(Step(step.label, _pack(before), True))
        else:
            kept = []
    view.history, view.needs_fit = kept, False


def _pack(view: View) -> bytes:
    return zlib.compress(structs.replace(view, history=[], access=None).to_bytes(), 1)


def _unpack(step: Step) -> View:
    return View.from_bytes(zlib.decompress(step.before))
