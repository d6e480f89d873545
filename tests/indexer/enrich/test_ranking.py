"""The printed query, on a real server."""

import json

import pytest

from annotator.errors import PicdexError
from annotator.settings import MULTILINGUAL_ENCODER
from search_api.query import Query
from tests.made_up import collection

CAPTIONS = {
    "horse": "a horse in a field",
    "mice": "two mice and a cheese",
    "anime": "an anime drawing",
    "lake": "a lake at dawn",
    "cafe": "a café in town",
    "chair": "a wooden chair",
}


def create(photos, **definition):
    photos.create(**definition).put({id: {"description": text} for id, text in CAPTIONS.items()})
    return photos


def test_it_finds_what_picdex_finds(photos):
    create(photos).enrich("--write")
    body, own = photos.enrich("--show-query").stdout, collection(photos.store)
    for words in ("animal", "animals", "furniture", "dogs", "mouse", "cafe", "anime", "coffee shops", "shop"):
        reply = own.search(Query(q=words, page_size=200))
        expected, ranked = [image.id for image in reply.results], photos.ranked(words, body)
        assert set(ranked) == set(expected), words
        assert set(ranked[: reply.exact_count]) == set(expected[: reply.exact_count]), words
        assert expected or words == "shop"
    assert "horse" in photos.ranked("the animals", body) and "horse" not in photos.ranked("purple animal", body)
    assert photos.ranked('"} \\ {{q}} (horse', body) == ["horse"]


def test_a_document_that_is_not_enriched_yet_ranks_about_where_bm25_puts_it(photos):
    photos.create(240).enrich("--write")
    photos.put({"first": {"description": "dog dog"}, "last": {"description": "a dog " + "and so on " * 20}})
    plain = [
        hit["_id"] for hit in photos.search({"query": {"match": {"description": "dog"}}, "size": 99})["hits"]["hits"]
    ]
    assert (plain[0], plain[-1]) == ("first", "last")
    ranked = [id for id in photos.ranked("dog") if id in plain]
    assert (ranked[0], ranked[-1]) == ("first", "last")


def test_another_language_is_stemmed_by_the_server(photos):
    texts = ["Ein Hund läuft über die Wiese", "Die Dorfkirche und ein Baum", "Ein Kind spielt mit dem Ball"]
    photos.create(0).put({f"d{number}": {"description": texts[number % 3]} for number in range(12)})
    photos.enrich("--write", "--language", "de")
    assert set(photos.ranked("die Bäume")) >= set(photos.ranked("Kirchen")) == {"d1", "d4", "d7", "d10"}


def test_words_of_another_language_find_what_they_do_in_picdex(photos):
    subjects = ["Ein Hund läuft", "Zwei Hunde spielen", "Die Pferde grasen", "Ein Stiefel liegt", "Ein Boot liegt"]
    places = ["auf der Wiese", "am Strand", "vor dem Haus", "im Park"]
    texts = [f"{subject} {place}." for subject in subjects for place in places]
    photos.create(0).put({f"d{number}": {"description": text} for number, text in enumerate(texts)})
    photos.enrich("--write", "--encoder", MULTILINGUAL_ENCODER)
    body, own = photos.enrich("--show-query").stdout, collection(photos.store)
    for words in ("Tier", "Tiere", "Hunde", "Boot", "dogs", "animal"):
        assert set(photos.ranked(words, body)) == {image.id for image in own.search(words).results} != set(), words


def test_the_query_names_only_public_fields_that_can_be_searched(photos):
    text = {"type": "text"}
    properties = {
        "title": {"type": "keyword", "fields": {"words": text}},
        "alt": text | {"index": False},
        "tags": {"properties": {"name": text, "added_by": text}},
        "about": {"properties": {"long": text, "notes": text}},
    }
    source = {
        "title": "a dog",
        "alt": "a",
        "tags": [{"name": "pet", "added_by": "b"}],
        "about": {"long": "c", "notes": "d"},
    }
    photos.create(0, mappings={"properties": properties}).put(
        {"a": source | {"artist": "e", "medium": "f", "owner": "g"}}
    )
    photos.enrich("--column", "caption=about.long", "--public", "medium")
    own = json.loads(photos.enrich("--show-query").stdout)["query"]["bool"]["should"][0]
    assert own["multi_match"]["fields"] == ["about.long", "artist", "medium", "tags.name", "title.words"]


def test_showing_the_query_changes_nothing_and_needs_no_store(photos):
    before = create(photos).definition()
    assert photos.ranked("horse") == ["horse"]
    assert photos.definition() == before and not photos.store.exists()
    with pytest.raises(PicdexError, match="one at a time"):
        photos.enrich("--show-query", "--write")


def test_a_template_replaces_no_script_of_the_users(photos):
    script = f"/_scripts/{photos.name}"
    photos.create(6).server.request("PUT", script, {"script": {"lang": "painless", "source": "1"}})
    try:
        with pytest.raises(PicdexError, match="a script of its own"):
            photos.enrich("--save-template", photos.name)
        with pytest.raises(PicdexError, match="takes a name"):
            photos.enrich("--save-template", "../x")
        assert photos.server.request("GET", script)["script"]["source"] == "1"
    finally:
        photos.server.request("DELETE", script)


def test_a_field_that_was_mapped_dynamically_is_named_and_the_shown_mapping_cures_it(photos):
    old, bare, new = (f"{photos.name}-{end}" for end in ("old", "bare", "new"))
    photos.create(0, old).put({id: {"description": text} for id, text in CAPTIONS.items()}, old)
    photos.alias(old)
    photos.enrich("--write")
    photos.server.request("PUT", f"/{new}", {"mappings": json.loads(photos.enrich("--show-mapping").stdout)})
    for index in (bare, new):
        photos.server.request("POST", "/_reindex?refresh=true", {"source": {"index": old}, "dest": {"index": index}})
    photos.server.request("DELETE", f"/{old}")
    photos.alias(bare)
    assert "by dynamic mapping" in photos.enrich("--write").stderr
    with pytest.raises(PicdexError, match="--show-mapping"):
        photos.enrich("--show-query")
    photos.server.request("DELETE", f"/{bare}")
    photos.alias(new)
    assert photos.ranked("mouse") == ["mice"]
