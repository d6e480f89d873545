"""Small collections with the real annotator, whose related words and classes the tests choose."""

import secrets

from msgspec import msgpack, structs

from annotator.keywords.annotate import annotate
from annotator.model.fit import fit_word_model
from annotator.query.levels import implied_key
from annotator.query.lexicon import Relatives
from annotator.settings import NO_ENCODER, Settings
from annotator.texts import Texts
from search_api.collection import Collection
from search_api.query import Query
from search_api.schema.document import Derived, Document, Source
from search_api.schema.entries import make_entry
from search_api.schema.manifest import StoredView
from search_api.stores.address import open_store
from search_api.stores.base import model_blob_name
from taxonomy.recipe import Mined
from taxonomy.view import Class, Filing, View
from tests.search_api.stores.samples import manifest, write

# A word, and those that imply it where no other of these words stands.
LINKS = {"dog": ["puppy", "leash", "collie"], "cat": ["kitten", "sofa"]}
CLASSES = [
    ("animals", "Animals", None),
    ("dogs", "Dogs", "animals"),
    ("cats", "Cats", "animals"),
    ("wild", "Jaguar", "animals"),
    ("cars", "Cars", None),
    ("make", "Jaguar", "cars"),
    ("empty", "Empty", None),
]


def image(id, caption="", classes=(), suggested=(), page_url="", **fields):
    filing = Filing(list(dict(classes).items()), [(term, 0.5) for term in suggested])
    return Document(
        id, Source(texts=[Texts(caption=caption, page_url=page_url)], **fields), Derived(filings={"default": filing})
    )


def make_view():
    view = View("default", Mined())
    for id, name, parent in CLASSES:
        view.attach(Class(id, name, terms=[name.lower()]), parent)
    return view


def make_lexicon(lexicon):
    lexicon = structs.replace(lexicon, term_keys=list(lexicon.term_keys), terms=list(lexicon.terms), links={})
    lexicon.frequency = list(lexicon.frequency)

    def row(term):
        if term not in lexicon.term_keys:
            lexicon.term_keys.append(term)
            lexicon.terms.append(term)
            lexicon.frequency.append(1)
        return lexicon.term_keys.index(term)

    for term, related in LINKS.items():
        row(term)
        lexicon.links[term] = msgpack.encode(Relatives([(row(word), 0, False) for word in related], []))
    row("maria")
    return lexicon


def with_implied(levels):
    own = {key: level for key, level in levels.items() if not key.startswith(implied_key(""))}
    implied = [term for term, related in LINKS.items() if own.keys() & related and not own.keys() & LINKS]
    return own | dict.fromkeys(map(implied_key, implied), 8)


def fill(address, documents, view=None, blobs=None, **manifest_fields):
    """Swaps a new generation in and clears the old one away at once, as indexing does."""
    store, view, token = open_store(address), view or make_view(), secrets.token_hex(4)
    model = fit_word_model(documents[:500], Settings(encoder=NO_ENCODER), None)
    annotated, lexicon = annotate(model, documents), make_lexicon(model.lexicon)
    entries = [
        make_entry(
            structs.replace(document, derived=Derived(keywords, document.derived.filings)),
            words,
            with_implied(levels),
            {"default": view},
            lexicon,
            manifest_fields.get("public", ()),
        )
        for document, keywords, words, levels in zip(
            documents, annotated.keywords, annotated.words, annotated.levels, strict=True
        )
    ]
    with store.lock():
        old_generations, old_blobs = store.generations(), list(store.blob_names("model-"))
        write(store, entries, token)
        models = {model_blob_name(data): data for data in (lexicon.to_bytes(), view.to_bytes())}
        store.put_blobs(models | (blobs or {}))
        lexicon_name, view_name = models
        parts = {"lexicon": lexicon_name, "views": {"default": StoredView(view_name, "")}}
        store.publish(manifest(revision=token, generation=token, has_facets=True, **parts, **manifest_fields))
        for generation in old_generations:
            store.drop(generation)
        store.delete_blobs(set(old_blobs) - models.keys())
    return Collection(store)


def found(collection, q="", **fields):
    return [result.id for result in collection.search(Query(q=q, **{"page_size": 100, **fields})).results]


def walk(collection, query):
    """Every page, by cursor."""
    reply = collection.search(query)
    yield reply
    while reply.next_cursor:
        reply = collection.search(structs.replace(query, cursor=reply.next_cursor))
        yield reply
