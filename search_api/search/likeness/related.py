"""The images that are like another, by words and looks, or like a picture from outside the collection."""

from collections.abc import Iterable, Mapping
from math import sqrt

from msgspec import Struct, structs

from search_api.query import NotFound
from search_api.replies import Image
from search_api.schema.document import Document
from search_api.schema.entries import SEEN, embedding_key, embedding_label
from search_api.search.by_picture import scored_labels
from search_api.search.compiling import literal_match
from search_api.search.snapshot import Snapshot
from search_api.stores.match import AllOf, AnyOf, Label, Match
from taxonomy.view import View


class RelatedSettings(Struct, frozen=True):
    """Likeness is that of two pictures, up to 1. Overlap is the cosine of two images' sets of words."""

    keywords: int = 8  # how many of an image's best keywords count
    weight_fall: float = 0.5  # by how much their weights in a search fall, from the first towards the last
    same_class_boost: float = 0.5
    candidates: int = 60  # the most alike, or as many as are asked for
    overlap_weight: float = 0.5  # a score is the likeness plus this much of the overlap
    least_score: float = 0.4
    least_likeness: float = 0.15  # whatever words they share: a fox and a comet both have tails
    likeness_alone: float = 0.5  # of two images with no word in common
    overlap_alone: float = 0.4  # with an image whose picture was not seen
    likeness_to_upload: float = 0.31
    share_of_best: float = 0.6  # what scores less, beside the best one, is left out
    highest_best: float = 0.9  # so that a copy does not put all others in the shade


RELATED = RelatedSettings()


def related_images(snapshot: Snapshot, id: str, view_name: str, limit: int) -> list[Image]:
    """Images that look like this one and share its words. If its picture was not seen, words and class alone count."""
    view, document = snapshot.view(view_name), snapshot.document(id)
    if document.embedding and snapshot.manifest.embedding_tables:
        found = _by_looks(snapshot, document, limit + 1)
        if len(found) < limit:
            hits = snapshot.reader.search(AllOf((_by_words(snapshot, document, view),), (Label(SEEN),)), limit)
            found += [hit.document for hit in hits if _overlap(document, hit.document) >= RELATED.overlap_alone]
    else:
        hits = snapshot.reader.search(_by_words(snapshot, document, view), limit + 1)
        found = [hit.document for hit in hits if hit.document.id != document.id]
    return snapshot.results(found[:limit], view)


def images_like(snapshot: Snapshot, thumbnail: bytes, view_name: str, limit: int) -> list[Image]:
    """Images that look like a WebP thumbnail, the most alike first."""
    view = snapshot.view(view_name)
    if not snapshot.manifest.embedding_tables:
        raise NotFound("No picture of this collection was looked at, so it cannot be searched by one.")
    likenesses = snapshot.pictures.like(snapshot.pictures.embed(thumbnail), RELATED.likeness_to_upload)
    return snapshot.results(_best(_pictured(snapshot, likenesses, limit)), view)


def _by_looks(snapshot: Snapshot, document: Document, wanted: int) -> list[Document]:
    likenesses, scored = snapshot.pictures.like(document.embedding, RELATED.least_likeness), []
    for likeness, other in _pictured(snapshot, likenesses, max(wanted, RELATED.candidates)):
        overlap = _overlap(document, other)
        score = likeness + RELATED.overlap_weight * overlap
        if other.id != document.id and score >= (RELATED.least_score if overlap else RELATED.likeness_alone):
            scored.append((score, other))
    return _best(scored)


def _pictured(snapshot: Snapshot, likenesses: Mapping[int, float], limit: int) -> list[tuple[float, Document]]:
    """The images of the most alike pictures, each with its likeness. A picture may have several, or none any more."""
    labels = list(map(embedding_label, likenesses))
    hits = snapshot.reader.search(AnyOf(scored_labels(labels, list(likenesses.values()))), limit) if labels else []
    return [(likenesses[embedding_key(hit.document.embedding)], hit.document) for hit in hits]


def _best(scored: Iterable[tuple[float, Document]]) -> list[Document]:
    ranked = sorted(scored, key=lambda pair: -pair[0])
    return [each for score, each in ranked if score >= RELATED.share_of_best * min(ranked[0][0], RELATED.highest_best)]


def _overlap(one: Document, other: Document) -> float:
    own, others = (
        {term for term, _ in (*each.derived.keywords[: RELATED.keywords], *each.derived.seen)} for each in (one, other)
    )
    return len(own & others) / sqrt(len(own) * len(others) or 1)


def _by_words(snapshot: Snapshot, document: Document, view: View) -> Match:
    """The images that share one of its best keywords, or its class."""
    keywords = document.derived.keywords[: RELATED.keywords]
    shared: list[Match] = []
    for place, (term, _) in enumerate(keywords):
        weight = 1 - RELATED.weight_fall * place / len(keywords)
        concepts = [
            structs.replace(concept, boost=concept.boost * weight) for concept in snapshot.lexicon.concepts(term)
        ]
        if concepts:
            shared.append(AllOf(tuple(map(literal_match, concepts))))
    filing = snapshot.filer(view)([document])[0].derived.filings.get(view.name)
    if filing and filing.classes and view.is_shown(filing.classes[0][0]):
        shared.append(snapshot.in_class(view, view.get(filing.classes[0][0]), RELATED.same_class_boost))
    return AnyOf(tuple(shared))
