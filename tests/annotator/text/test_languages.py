import unicodedata

import pytest

from tests.annotator.collection import Collection


def test_accents_and_case_make_one_keyword():
    spellings = ["café", unicodedata.normalize("NFD", "café"), "CAFÉ"]
    collection = Collection([*spellings, " ".join(spellings)])
    assert [collection.keywords(n) for n in range(4)] == [["café"]] * 4
    assert collection.find("cafe") == {0, 1, 2, 3}


def test_lemmas_are_not_stems():
    words = ["news", "new", "anime", "animal", "universe", "university", "park", "parking"]
    collection = Collection([*words, "Animals"])
    for number, word in enumerate(words):
        assert collection.find(word) == ({number, 8} if word == "animal" else {number})
        assert collection.keywords(number) == [word]


@pytest.mark.parametrize(
    ("written", "query"),
    [("geese", "goose"), ("leaves", "leaf"), ("women", "woman"), ("running", "runs"), ("selfie", "selfies"),
     ("the dog's bowl", "dog"), ("U.S.A.", "usa"), ("C++ code", "c++"), ("ｆｕｌｌ", "full"), ("Straße", "strasse"),
     ("हिन्दी किताब", "किताब"), ("T-shirts", "tshirt")],
)  # fmt: skip
def test_forms_of_one_word(written, query):
    assert Collection([written, "a barn, c"], encoder="none").find(query) == {0}


def test_chinese_japanese_and_korean_mixed_with_english():
    collection = Collection(
        [
            "富士山の夕焼け",
            "一只猫在沙发上",
            "고양이가 소파에서 자고 있다",
            "A cat",
            "東京タワーとさくら",
            "iPhone手机壳",
        ]
    )
    for query, number in [("富士山", 0), ("富士", 0), ("夕焼け", 0), ("猫", 1), ("沙发", 1), ("고양이", 2), ("소파", 2),
                          ("cat", 3), ("東京", 4), ("タワー", 4), ("さくら", 4), ("iphone 手机", 5)]:  # fmt: skip
        assert collection.find(query) == {number}, query
    assert set(collection.keywords(0)) == {"富士山", "夕焼け"}
    assert set(collection.keywords(1)) == {"猫", "沙发"}
    assert {"고양이", "소파"} <= set(collection.keywords(2))


def test_european_languages_mixed_with_english():
    captions = [
        "Die Frau hat zwei Hunde und einen Hut",
        "Les chevaux sont dans le pré",
        "Кошки на диване",
        "A hat and a car",
    ]
    collection = Collection(captions, encoder="none")
    assert [collection.find(query) for query in ("Hund", "cheval", "кошка")] == [{0}, {1}, {2}]
    assert "hund" in collection.keywords(0)
    assert not {"die", "hat", "und"} & set(collection.keywords(0))
    assert set(collection.keywords(3)) == {"hat", "car"}
