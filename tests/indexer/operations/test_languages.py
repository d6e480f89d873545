"""A collection that is not in English, through the command line."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from annotator.model.encoder import load_encoder
from annotator.settings import DEFAULT_ENCODER, LANGUAGES, MULTILINGUAL_ENCODER
from annotator.text.tokens import fold
from annotator.text.wordnet import table_lines
from annotator.texts import Texts
from taxonomy.features.headings import headings
from taxonomy.features.subjects import load_subjects
from taxonomy.parameters import Parameters
from tests.annotator.collection import Collection
from tests.annotator.text.test_languages import TEXTS
from tests.made_up import jsonl, picdex

UNSPACED = {"zh": "一只猫在沙发上睡觉", "ja": "富士山の夕焼けと犬が走る", "ko": "강아지가 공원에서 놀고 있다"}
OTHERS = {"hi": "बगीचे में दो कुत्ते खेल रहे हैं", "th": "แมวนอนบนโซฟา", "vi": "Những con chó chạy trên bãi biển"}
THEMES = {
    "Hund": ("Ein Hund läuft", "Zwei Hunde spielen", "Ein brauner Hund springt"),
    "Pferd": ("Ein Pferd steht", "Die Pferde grasen", "Ein weißes Pferd trabt"),
    "Fahrrad": ("Ein Fahrrad lehnt", "Zwei Fahrräder stehen", "Ein rotes Fahrrad liegt"),
}


@pytest.mark.parametrize("language", [*TEXTS, *UNSPACED, *OTHERS])
def test_every_keyword_finds_its_image_in_any_language(language):
    choose, sentence = random.Random(language), (UNSPACED | OTHERS).get(language) or TEXTS[language][0]
    rows = (line.split("\t") for line in table_lines("translations"))
    common = [word for word, readings in rows if f"{language}:" in readings]
    words = choose.sample(common, min(60, len(common))) + [*sentence.split(), *map(fold, sentence.split()), "dogs"] * 3
    gaps = [" ", " ", " ", ", ", "-", ". ", *[""] * 6 * (language in UNSPACED)]

    def text(length):
        cases = (choose.choice([str, str, str.capitalize, str.upper]) for _ in range(length))
        return "".join(case(choose.choice(words)) + choose.choice(gaps) for case in cases)

    items = [Texts(title=text(3), caption=f"{sentence} {text(5)}", tags=(text(2), text(1))) for _ in range(40)]
    collection = Collection(items, encoder="none", language=language if language in LANGUAGES else "")
    keywords = {(number, term) for number in range(len(items)) for term in collection.keywords(number)}
    found = {term: collection.find(term) for term in {term for _, term in keywords}}
    assert len(found) > 5
    assert {term for number, term in keywords if number not in found[term]} == set()


def test_every_language_has_every_heading():
    subjects = load_subjects(load_encoder(DEFAULT_ENCODER), Parameters())
    broad = {name for name, is_broad in zip(subjects.names, subjects.is_broad, strict=True) if is_broad}
    assert set(headings()) == {*LANGUAGES, "ar", "he", *UNSPACED}
    assert all(set(own) == broad and len(set(own.values())) == len(broad) for own in headings().values())


def test_a_german_collection_has_german_classes_and_answers_english():
    places = ("auf der Wiese", "am Strand", "vor dem Haus", "im Park")
    rows = [
        {"id": f"{theme}-{start}-{place}", "caption": f"{start} {place}"}
        for theme, starts in THEMES.items()
        for start in starts
        for place in places
    ]
    done = picdex("index", jsonl(Path("rows.jsonl"), rows), "--encoder", MULTILINGUAL_ENCODER)
    assert "not mostly English" not in done.stderr
    lines = [json.loads(line) for line in picdex("export").stdout.splitlines()]
    paths = {
        theme: {tuple(line["categories"][0]) for line in lines if line["id"].startswith(theme)} for theme in THEMES
    }
    assert ("Tiere", "Hund") in paths["Hund"] and {path[-1] for path in paths["Fahrrad"]} == {"Fahrrad"}

    reply = json.loads(picdex("search", "horses", "--json").stdout)
    assert (reply["result_count"], reply["exact_count"], reply["results"][0]["related_by"]) == (12, 0, ["Pferd"])
    Path("tree.txt").write_text("Tiere\nBicycles\nPinguine\n", encoding="utf-8")
    picdex("view", "create", "mine", "--tree", "tree.txt")
    lines = [json.loads(line) for line in picdex("export", "--view", "mine").stdout.splitlines()]
    filed = {(line["id"].partition("-")[0], path[0]) for line in lines for path in line["categories"]}
    assert filed == {("Hund", "Tiere"), ("Pferd", "Tiere"), ("Fahrrad", "Bicycles")}

    script = (
        "import sys; from search_api.collection import Collection; from search_api.stores.address import open_store;"
        "c = Collection(open_store('picdex-store'));"
        "print(c.search('Hunde').result_count, c.search('dog').result_count,"
        "'onnxruntime' in sys.modules, 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["12", "12", "False", "False"]


def test_the_chosen_encoder_is_said_and_gives_way_to_a_named_one(monkeypatch):
    monkeypatch.delenv("PICDEX_ENCODER", raising=False)
    source = jsonl(Path("rows.jsonl"), [{"id": 1, "caption": "Die Vögel auf dem Dach"}])

    def encoder():
        return json.loads(picdex("status", "--json").stdout)["encoder"]

    assert f"not mostly English, so the encoder is {MULTILINGUAL_ENCODER}" in picdex("index", source).stderr
    assert encoder() == MULTILINGUAL_ENCODER
    assert "fitting" not in picdex("index", source).stderr
    picdex("rebuild", "--encoder", DEFAULT_ENCODER)
    picdex("rebuild")
    assert encoder() == DEFAULT_ENCODER
