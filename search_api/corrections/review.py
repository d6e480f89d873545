"""The filings that a person should look at first."""

from itertools import islice

from msgspec import Struct

from search_api.query import MAX_DEPTH, UNFILED, BadQuery
from search_api.replies import Image
from search_api.schema.corrections import least_sure
from search_api.schema.document import Document
from search_api.schema.entries import doubt_key
from search_api.search.snapshot import Snapshot, find_class
from search_api.stores.match import AllOf, Term
from taxonomy.view import View

SAMPLED = 1000  # of a saved query's images, since no entry holds their scores


class Doubt(Struct):
    """An image, and the class in which picdex is least sure of it. `class_id` is empty if it is in none."""

    image: Image
    class_id: str = ""
    score: float = 0.0


class Review(Struct):
    count: int  # of all that wait
    doubts: list[Doubt]


def review(snapshot: Snapshot, view_name: str, unfiled: bool, offset: int, limit: int) -> Review:
    """The images whose filing no person has confirmed, the least sure first; or else the `unfiled` ones."""
    if not 0 <= offset <= MAX_DEPTH - limit:
        raise BadQuery("skip", f"give a number from 0 to {MAX_DEPTH - limit:,}")
    view, reader = snapshot.view(view_name), snapshot.reader
    in_none = snapshot.in_class(view, find_class(view, UNFILED))
    if view.revision and not unfiled:
        sample = snapshot.filer(view)(list(islice(reader.scan(match=AllOf((), (in_none,))), SAMPLED)))
        doubted = [(least[1], at) for at, each in enumerate(sample) if (least := least_sure(each, view))]
        count, documents = len(doubted), [sample[at] for _, at in sorted(doubted)[offset : offset + limit]]
    else:
        if not unfiled:
            snapshot.require_facets("list its least sure filings")
        match = in_none if unfiled else Term(doubt_key(view.name), 1.0)
        count, documents = reader.count(match)[0], [hit.document for hit in reader.search(match, limit, offset)]
    images = snapshot.images(documents, view)
    return Review(count, [_doubt(image, document, view) for image, document in zip(images, documents, strict=True)])


def _doubt(image: Image, document: Document, view: View) -> Doubt:
    least = least_sure(document, view)
    return Doubt(image, view.get(least[0]).id, least[1]) if least else Doubt(image)
