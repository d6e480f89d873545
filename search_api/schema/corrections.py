"""What a person's corrections do to an image's classes, and the labels by which searches honour them."""

from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter

from xxhash import xxh3_64_hexdigest

from annotator.query.lexicon import Concept, Lexicon
from annotator.text.tokens import BREAK
from search_api.schema.document import Corrections, Document
from taxonomy.recipe import fold
from taxonomy.view import Filing, View

PREFIX = "#by/"  # of the counted ones. The manifest lists those in use, so a collection without any pays nothing
CORRECTED = f"{PREFIX}any"
HAS_REMOVED = f"{PREFIX}removed"
SURE = 1.0  # the score of what a person decided


def filed_label(view: str, id: str, into: bool) -> str:
    """Of the images that a person put into this class, or took out of it."""
    return f"{PREFIX}{xxh3_64_hexdigest(view.encode())}/{'in' if into else 'out'}/{id}"


def corrected_classes(labels: Iterable[str], view: str, into: bool) -> list[str]:
    """The class ids in those of the labels that `filed_label` made."""
    start = filed_label(view, "", into)
    return [label.removeprefix(start) for label in labels if label.startswith(start)]


def word_key(concepts: Sequence[Concept], lexicon: Lexicon) -> str:
    """The same for a keyword and for a query's words, in any inflection and whether spaced or joined."""
    return "".join(key for concept in concepts for key in lexicon.cached_keys(concept.text) if key != BREAK)


def removed_label(key: str) -> str:
    """Of the images from which a person removed the word with this `word_key`."""
    return "!" + xxh3_64_hexdigest(key.encode())


def correction_labels(corrections: Corrections, lexicon: Lexicon) -> list[str]:
    labels = [CORRECTED, *[HAS_REMOVED] * bool(corrections.removed_keywords)]
    labels += [removed_label(word_key(lexicon.concepts(word), lexicon)) for word in corrections.removed_keywords]
    for into, by_view in ((True, corrections.filed_in), (False, corrections.filed_out)):
        labels += [filed_label(view, id, into) for view, ids in by_view.items() for id in ids]
    return list(dict.fromkeys(labels))


def filed_in(document: Document, view: View) -> list[str]:
    """The classes into which a person put the image, as far as the view still shows them."""
    ids = document.corrections.filed_in.get(view.name, ()) if document.corrections else ()
    return list(dict.fromkeys(view.get(id).id for id in ids if view.is_shown(id)))


def is_barred(document: Document, view: View, id: str) -> bool:
    """Whether a person took the image out of this class, or out of one above it."""
    barred = document.corrections.filed_out.get(view.name) if document.corrections else None
    return bool(barred) and is_within(view, id, {view.merged.get(each, each) for each in barred or ()})


def is_within(view: View, id: str, others: Collection[str]) -> bool:
    """Whether a class is one of the others, or lies below one."""
    return view.merged.get(id, id) in view.classes and any(step.id in others for step in view.path(id))


def corrected_filing(filing: Filing, document: Document, view: View) -> Filing:
    """The person's classes first, then picdex's own without those that are barred or that lie above the person's."""
    if not document.corrections:
        return filing
    chosen = filed_in(document, view)
    taken = {step.id for id in chosen for step in view.path(id)}
    own = [(id, score) for id, score in filing.classes if id not in taken and not is_barred(document, view, id)]
    reasons = {id: filing.reasons[id] for id, _ in own if id in filing.reasons}
    removed = set(map(fold, document.corrections.removed_keywords))
    suggested = [(term, score) for term, score in filing.suggested if fold(term) not in removed]
    return Filing([*((id, SURE) for id in chosen), *own], suggested, reasons)


def least_sure(document: Document, view: View) -> tuple[str, float] | None:
    """Of the image's classes that no person chose, the one with the lowest score, and that score."""
    filing, chosen = document.derived.filings.get(view.name), filed_in(document, view)
    own = (each for each in (filing.classes if filing else ()) if each[0] not in chosen)
    return min(own, key=itemgetter(1), default=None)
