"""The ranking query for one index: made from its fields, tried beside BM25, and stored as a search template."""

import re
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

from msgspec import Struct

from annotator.errors import PicdexError
from indexer.enrich.field.mapping import GRADES, search_path
from indexer.enrich.field.query import plain_query, search_body, template_source
from indexer.enrich.indices import MISDECLARED
from indexer.enrich.preparing import Prepared, prepare
from indexer.enrich.syncing import EnrichOptions
from indexer.enrich.target import Target
from indexer.record import Record
from search_api.collection import Collection
from search_api.query import Query
from search_api.replies import ClassTree
from search_api.schema.document import Document, Source
from search_api.search.presenting import label_of
from search_api.stores.base import Store
from search_api.stores.elastic.connection import Connection, Refused
from taxonomy.tree.name_parts import name_parts

SUBJECTS_TRIED = 3
RESULTS_SHOWN = 5
_CANDIDATES = 20


class Result(Struct):
    id: str
    text: str
    related_by: list[str] = []


class Results(Struct):
    count: int
    first: list[Result]


class Comparison(Struct):
    query: str
    before: Results  # BM25 over the user's own fields
    after: Results  # picdex's own search, whose ranking the field carries


def ranking_query(target: Target, store: Store, options: EnrichOptions) -> dict[str, Any]:
    """The search body for this index, with `{{q}}` for the user's words. Nothing is changed, in the store either."""
    prepared = prepare(target, store, options)
    for index in prepared.indices:
        if index.is_misdeclared:
            raise PicdexError(f"the index {index.name} {MISDECLARED}")
    return search_body(_own_fields(prepared))


def save_template(connection: Connection, name: str, body: dict[str, Any]) -> None:
    """Stores the body as a search template. It replaces only a template that ranks by the field too."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", name, re.ASCII):
        raise PicdexError("--save-template takes a name of up to 100 letters, digits, dots, hyphens and underscores")
    try:
        if search_path(GRADES[0]) not in connection.request("GET", f"/_scripts/{name}")["script"]["source"]:
            raise PicdexError(f"the server has a script of its own called {name}: give --save-template another name")
    except Refused as error:
        if error.status != 404:
            raise
    connection.request("PUT", f"/_scripts/{name}", {"script": {"lang": "mustache", "source": template_source(body)}})


def compare(target: Target, store: Store, options: EnrichOptions, queries: Sequence[str] = ()) -> list[Comparison]:
    """The first results without and with picdex: of these queries, or else of the collection's commonest subjects."""
    prepared, collection = prepare(target, store, options), Collection(store)
    found = (
        Comparison(words, _before(prepared, words), _after(collection, words))
        for words in queries or _subjects(collection)
    )
    return list(found if queries else islice((each for each in found if each.after.count), SUBJECTS_TRIED))


def _own_fields(prepared: Prepared) -> list[str]:
    mapped = [path for index in prepared.indices for path in index.fields]
    columns = prepared.reader.searched_columns(prepared.sample, mapped, prepared.public)
    return sorted({field for index in prepared.indices for column in columns for field in index.searchable(column)})


def _subjects(collection: Collection) -> list[str]:
    """The names of the largest classes that have none below them, and then the commonest words."""
    classes = sorted(_leaves(collection.tree()), key=lambda each: -each.count)
    words = collection.answer(
        lambda now: [now.lexicon.terms[row] for row in islice(now.lexicon.listed.values(), _CANDIDATES)]
    )
    names = chain((name_parts(each.name)[0].lower() for each in classes), words)
    return list(dict.fromkeys(names))[:_CANDIDATES]


def _leaves(tree: ClassTree) -> list[ClassTree]:
    return [leaf for child in tree.children for leaf in _leaves(child) or [child]]


def _before(prepared: Prepared, words: str) -> Results:
    target, reader, fields = prepared.target, prepared.reader, _own_fields(prepared)
    if not fields:
        return Results(0, [])
    query = {"bool": {"must": plain_query(fields, words), "filter": [target.query] if target.query else []}}
    body = {"query": query, "size": RESULTS_SHOWN, "_source": reader.source_filter, "track_total_hits": True}
    hits = target.connection.search(target.connection.name, body)["hits"]
    first = []
    for hit in hits["hits"]:
        record = reader.read(hit, hit["_id"])[0]
        texts = [record.texts] if isinstance(record, Record) else []
        first.append(
            Result(
                reader.key_of(hit),
                label_of(Document("", Source(texts=texts))) or ", ".join(tag for each in texts for tag in each.tags),
            )
        )
    return Results(hits["total"]["value"], first)


def _after(collection: Collection, words: str) -> Results:
    reply = collection.search(Query(q=words, page_size=RESULTS_SHOWN))
    return Results(reply.result_count, [Result(image.id, image.label, image.related_by) for image in reply.results])
