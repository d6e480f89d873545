"""With the multilingual encoder, words of other languages have the meanings that English ones have."""

from functools import cache

import pytest

from annotator.api import Annotator
from annotator.model.encoder import load_encoder, pivot_of
from annotator.model.expansion import expand
from annotator.model.multilingual.choice import choose_encoder
from annotator.model.word_model import WordModel
from annotator.settings import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Settings
from annotator.text.words import VISIBLE
from annotator.texts import Texts
from taxonomy.io.files import read_tree
from tests.annotator.collection import Collection, images_of
from tests.taxonomy.gallery import Gallery

# A dog, a horse, a guitar, a Muslim and an idea; then the word for "animal", which none of them has.
CAPTIONS = {
    "de": "Ein Hund läuft auf dem Gras|Ein Pferd steht auf der Wiese|Ein Mann spielt Gitarre|"
    "Ein Muslim betet|Eine gute Idee|Tier",
    "es": "Un perro corre en la hierba|Un caballo en el campo|Un hombre toca la guitarra|"
    "Un musulmán reza|Una buena idea|animales",
    "ru": "Собака бежит по траве|Лошадь стоит на поле|Мужчина играет на гитаре|"
    "Мусульманин молится|Это хорошая идея|животное",
    "zh": "一只狗在草地上跑|一匹马站在田野里|一个男人在弹吉他|一个穆斯林在祈祷|一个好主意|动物",
}
ENGLISH = ["A dog runs on the grass", "A horse in a field", "A man plays the guitar", "A Muslim prays"]


@cache
def collection_in(language):
    return Collection(CAPTIONS[language].split("|")[:-1])


def chosen(items, **settings):
    return choose_encoder(images_of(items), Settings(**settings)).encoder


def test_the_graph_pairs_translations_whatever_their_batch():
    encoder, texts = load_encoder(MULTILINGUAL_ENCODER), ["Two dogs in the snow", "Zwei Hunde im Schnee", "Ein Auto"]
    vectors = encoder.encode(texts)
    assert vectors[0] @ vectors[1] > 0.9 and vectors[0] @ vectors[2] < 0.3
    assert (encoder.encode(texts[2:])[0] == vectors[2]).all()
    assert pivot_of(encoder) and not pivot_of(load_encoder(DEFAULT_ENCODER))


def test_the_encoder_follows_the_language_unless_one_is_named():
    german = CAPTIONS["de"].split("|")
    indonesian = [f"Seekor {animal} sedang berlari di lapangan" for animal in ("anjing", "kuda", "kucing", "sapi")]
    junk = [Texts(tags=("xyzzy", "nikkor", "abigfave", "dogs")), Texts(tags=("flickrsbest", "blorp", "aplusphoto"))]
    assert {chosen(items) for items in (german, indonesian, CAPTIONS["zh"].split("|"))} == {MULTILINGUAL_ENCODER}
    assert {chosen(items) for items in (ENGLISH, ENGLISH * 3 + german[:1], junk, [])} == {DEFAULT_ENCODER}
    assert chosen(german, encoder="none") == "none"
    assert chosen(german, encoder_chosen_by="user") == DEFAULT_ENCODER
    assert chosen(ENGLISH, encoder=MULTILINGUAL_ENCODER) == MULTILINGUAL_ENCODER
    assert chosen(ENGLISH, encoder=MULTILINGUAL_ENCODER, encoder_chosen_by="language") == DEFAULT_ENCODER
    assert Annotator.fit(german).model.settings.encoder == MULTILINGUAL_ENCODER


@pytest.mark.parametrize("language", CAPTIONS)
def test_english_words_are_related_matches(language):
    collection = collection_in(language)
    assert [collection.find(word, exact=False) for word in ("dogs", "guitar", "cat")] == [{0}, {2}, set()]
    assert collection.find("dog") == set()


@pytest.mark.parametrize("language", CAPTIONS)
def test_a_broader_word_that_is_lacking_finds_its_kinds(language):
    collection = collection_in(language)
    for word in ("animal", CAPTIONS[language].split("|")[-1]):
        assert {0} <= collection.find(word, exact=False) <= {0, 1}


@pytest.mark.parametrize("language", CAPTIONS)
def test_a_thing_is_visible_and_a_faith_is_guarded(language):
    model = WordModel.from_bytes(collection_in(language).model.to_bytes())
    lexicon, visible = model.lexicon, model.vocabulary.traits[:, VISIBLE]
    (faith,) = lexicon.identities
    idea = lexicon.rows[lexicon.key_of(collection_in(language).keywords(4)[0])]
    assert visible[lexicon.rows[lexicon.key_by_counterpart["dog"]]] > 0.8 > 0.4 > visible[idea]
    assert lexicon.concepts(model.terms[lexicon.rows[faith]])[0].is_identity
    assert faith not in expand(model, lexicon.concepts("christian"))
    assert collection_in(language).find("person", exact=False) <= {2}


def test_a_look_alike_a_modifier_or_a_name_is_no_counterpart():
    captions = ["Ein Kissen auf dem Sofa", "Eine Kaffeetasse auf dem Tisch", "Ein Mann mit Hut", "Gift in der Flasche"]
    collection = Collection(captions)
    assert [collection.find(word, exact=False) for word in ("kiss", "coffee", "present")] == [set()] * 3
    assert collection.find("poison", exact=False) == {3}
    assert Collection(["El señor Toro en la calle", "La casa de Toro"]).find("bull", exact=False) == set()


def test_other_languages_find_english_captions_where_the_table_is_sure():
    collection = Collection(ENGLISH)
    assert collection.model.settings.encoder == DEFAULT_ENCODER
    assert [collection.find(word, exact=False) for word in ("Hunde", "caballo", "吉他", "Tiere")] == [
        {0},
        {1},
        {2},
        {0, 1},
    ]
    assert [collection.find(word, exact=False) for word in ("Katze", "Jude", "Moslem")] == [set()] * 3
    assert collection.find("Hund") == set()
    assert "dog" in expand(collection.model, collection.model.lexicon.concepts("собака"))


@pytest.mark.parametrize("encoder", [DEFAULT_ENCODER, "none"])
def test_each_language_of_a_mixed_collection_finds_the_other(encoder):
    captions = ["Der Hund auf der Wiese", "Die Katze und die Maus", "Das Pferd im Schnee", "A dog in the park"]
    collection = Collection(captions, encoder=encoder)
    assert [collection.find(word, exact=False) for word in ("Hund", "dog", "horse")] == [{0, 3}, {0, 3}, {2}]


def test_an_english_word_that_is_a_stop_word_here_is_read_by_its_company():
    captions = ["Une voiture rouge dans la rue", "Une robe rouge sur la chaise", "Un bateau noir sur le lac"]
    collection = Collection(captions)
    assert [collection.find(query, exact=False) for query in ("car", "red car", "boat")] == [{0}, {0}, {2}]
    assert collection.find("robe car rouge") == {1}


def test_a_noun_before_its_adjective_is_no_modifier():
    collection = Collection(["Un chien noir dort sur le sol", "Une table ronde dans la cuisine"])
    assert collection.find("animaux", exact=False) == {0}


def test_a_tree_of_things_files_nothing_by_likeness():
    subjects = ("Ein Hund", "Ein Pferd", "Ein Teller", "Ein Auto", "Ein Koch")
    places = [f"{word} {number}" for word in ("im Park", "in der Küche", "am Haus") for number in range(25)]
    gallery = Gallery([f"{one} {place}" for one in subjects for place in places], encoder=MULTILINGUAL_ENCODER)
    assert gallery.view(read_tree(b"Hunde\nPferde\nZwetschgendatschi")).view.by_words
