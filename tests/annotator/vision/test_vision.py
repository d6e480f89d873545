"""The picture model, the list of things, and the table of embeddings."""

from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from annotator.api import Annotator
from annotator.errors import PicdexError
from annotator.settings import Settings
from annotator.text import wordnet
from annotator.text.wordlists import SEXES
from annotator.vision import table
from annotator.vision.descriptions import without_identity
from annotator.vision.pixel_model import load_pixel_model
from annotator.vision.things import general_things, shipped_vectors
from tests.made_up import EXAMPLES


@pytest.fixture(scope="module")
def model():
    return load_pixel_model(Settings())


@pytest.fixture(scope="module")
def words():
    return Annotator.fit([], Settings(encoder="none")).model


def test_each_drawing_is_nearest_to_its_own_name(model):
    names = ["penguin", "pizza", "tractor", "lighthouse"]
    pictures = [model.encode_picture((EXAMPLES / "gallery" / "images" / f"{name}.webp").read_bytes()) for name in names]
    assert (np.array(pictures) @ model.encode_texts(names).T).argmax(axis=1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("colour", ["black", "white"])
def test_a_drawing_on_nothing_is_seen_whatever_its_colour(model, colour):
    picture, saved = Image.new("RGBA", (200, 200)), BytesIO()
    ImageDraw.Draw(picture).polygon([(100, 20), (180, 180), (20, 180)], colour)
    picture.save(saved, "WEBP")
    triangle, blank = model.encode_texts(["a triangle", "a blank page"]) @ model.encode_picture(saved.getvalue())
    assert triangle > blank


def test_the_shipped_vectors_are_those_of_the_list(model):
    things, vectors = general_things(), shipped_vectors()
    assert len(things) == len(vectors)
    probed = list(range(len(things) - 1, 0, -60))
    assert (model.encode_texts([things[at].prompt for at in probed]) * vectors[probed]).sum(axis=1).min() > 0.99


def test_no_two_things_share_a_key_and_none_tells_who_a_person_is(words):
    keys = [words.lexicon.key_of(name) for thing in general_things() for name in thing.names]
    assert len(keys) == len(set(keys))
    assert SEXES.isdisjoint(keys)
    assert not [key for key in keys if (facts := wordnet.facts_of(key)) and facts.identity]


@pytest.mark.parametrize(
    ("query", "prompt"),
    [
        ("a black dog jumping into water", "a black dog jumping into water"),
        ("a woman riding a horse", "a person riding a horse"),
        ("muslim man on a bicycle", "person on a bicycle"),
        ("the Eiffel Tower at night", "the eiffel tower at night"),
        ("a black man in a white car", "a person in a white car"),
        ("Hund Schnee", "dog snow"),
        ("red", "red"),
        ("black woman", ""),
        ("black people", ""),
        ("an asian girl", ""),
        ("Albert Einstein", ""),
        ("Zelensky", ""),
    ],
)
def test_a_description_says_nothing_of_who_a_person_is(words, query, prompt):
    assert without_identity(words, query) == prompt


def test_another_revision_in_a_folder_is_refused(model, tmp_path):
    for name in ("model.safetensors", "tokenizer.json"):
        (tmp_path / name).write_text("")
    (tmp_path / "config.json").write_text('{"model_type": "siglip"}')
    with pytest.raises(PicdexError, match="has changed since"):
        load_pixel_model(Settings(pixel_model=str(tmp_path), pixel_revision=model.revision))


@given(st.integers(0, 1000), st.lists(st.integers(0, 40), min_size=1, max_size=4), st.integers(1, 50))
def test_the_furthest_rows_are_those_of_a_plain_sort_however_the_table_is_divided(seed, sizes, most):
    chance = np.random.default_rng(seed)
    numbers = chance.integers(-127, 128, (sum(sizes), table.DIMENSIONS), np.int8)
    direction = np.append(chance.integers(-127, 128, table.DIMENSIONS - 1), 127).astype(np.float32)
    rows = np.hstack([np.arange(len(numbers), dtype="<u8")[:, None].view(np.int8), numbers])
    tables = [part.tobytes() for part in np.split(rows, np.cumsum(sizes)[:-1])]
    products = numbers @ direction
    best = [row for row in np.argsort(-products, kind="stable").tolist() if products[row] >= 0][:most]
    assert table.furthest([*tables, tables[0]], direction, 0, most)[0].tolist() == best
    if best:
        rest = [table.without_keys(each, best[:1]) for each in tables]
        assert table.furthest(rest, direction, 0, most)[0].tolist()[: len(best) - 1] == best[1:]
