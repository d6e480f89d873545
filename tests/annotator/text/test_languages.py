"""Any form of a word finds the others, in a small collection that is not in English."""

import pytest

from annotator.errors import PicdexError
from annotator.settings import LANGUAGES, Settings
from annotator.texts import Texts
from tests.annotator.collection import Collection

# A text, and other forms of its words.
TEXTS = {
    "cs": ("Staré kostely jsou na kopci u řeky", "kostel řeka"),
    "da": ("Der er heste og gamle både ved havnen", "hest havn"),
    "de": ("Die Bäume und die Kühe auf den Wiesen an der Straße", "Baum Kuh Wiese Strasse Baeume kuehe"),
    "el": ("Οι βάρκες και τα σπίτια στο λιμάνι", "βάρκα σπίτι"),
    "es": ("Las flores y los leones en los jardines", "flor león jardin"),
    "fi": ("Hevoset ja koirat ovat järvellä", "hevonen koira järvi"),
    "fr": ("Les chevaux et les bateaux dans les jardins", "cheval bateau jardin"),
    "hu": ("A lovak és a kutyák egy kertben vannak", "ló kutya kert"),
    "it": ("Gli alberi e le chiese della città", "albero chiesa citta"),
    "nl": ("De huizen en de schepen van het dorp", "huis schip dorpen"),
    "pl": ("Konie oraz psy są nad rzeką", "koń pies rzeka"),
    "pt": ("Os cães e as flores em uma praia", "cão flor praias"),
    "ro": ("Florile și bisericile sunt pe dealuri", "floare biserică deal"),
    "ru": ("Собаки и лошади на улицах", "собака лошадь улица"),
    "sv": ("Hästarna och båtarna är vid sjön", "häst båt sjö"),
    "tr": ("Köpekler ve kediler bir bahçede", "köpek kedi bahçe"),
    "uk": ("Собаки та коні біля річки", "собака кінь річка"),
    "ar": ("الحَديقة والجبال في القرية", "حديقة جبال قرية بالقرية"),
    "he": ("הַכֶּלֶב והחתולים של העיר", "כלב חתול עיר"),
}


@pytest.mark.parametrize("language", TEXTS)
def test_any_form_and_every_keyword_finds_its_text(language):
    text, forms = TEXTS[language]
    collection = Collection([text, "Zxq"], encoder="none", language=language if language in LANGUAGES else "")
    assert len(collection.keywords(0)) >= 2
    assert [word for word in (*forms.split(), *collection.keywords(0)) if collection.find(word) != {0}] == []


def test_german_keywords_are_nouns_as_german_writes_them():
    captions = [
        "Die Braut steht auf der Wiese mit seinem Hund",
        "Die Blumen wachsen in den Gärten",
        "Das Gift ist im Boot",
    ]
    collection = Collection(captions, encoder="none")
    assert [set(collection.keywords(n)) for n in range(3)] == [
        {"Braut", "Wiese", "Hund"},
        {"Blume", "Garten"},
        {"Gift", "Boot"},
    ]
    assert collection.find("footwear", exact=False) == set()


def test_a_compound_is_a_related_match_for_its_head_alone():
    collection = Collection(
        ["Ein Schäferhund auf dem Hof", "Die Hundeleine an der Tür", "Ein Jahrhundert mit dem Zug"], encoder="none"
    )
    assert (collection.find("Hunde"), collection.find("Hunde", exact=False)) == (set(), {0})
    assert collection.find("Leine", exact=False) == {1}


def test_bare_tags_show_their_language():
    tags = [("häuser", "vögel", "wiese"), ("kirchen", "bäume", "schlüssel")]
    collection = Collection([Texts(tags=own) for own in tags], encoder="none")
    assert set(collection.keywords(0)) == {"Haus", "Vogel", "Wiese"}
    assert collection.find("Kirche Baum") == {1}


def test_names_and_made_up_tags_are_no_language():
    tags = [("xyzzy", "nikkor", "abigfave", "dogs"), ("flickrsbest", "blorp", "aplusphoto")]
    assert Collection([Texts(tags=own) for own in tags], encoder="none").model.lexicon.spelling.languages == ("en",)


@pytest.mark.parametrize("main", ["de", "en"])
def test_both_languages_of_a_mixed_collection_are_read(main):
    collection = Collection(["Die Vögel auf den Rosen", "The geese and the roses"], encoder="none", language=main)
    assert [collection.find(word) for word in ("Vogel", "goose", "Rose")] == [{0}, {1}, {0, 1}]


def test_an_unknown_language_is_refused():
    with pytest.raises(PicdexError, match="one of cs, da"):
        Settings(language="klingon")
