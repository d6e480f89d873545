"""Covers and first screens show no blanks and no near copies."""

import random

import pytest
from PIL import Image

from search_api.collection import Collection
from search_api.query import Query
from search_api.search.likeness.variety import VARIETY
from search_api.stores.address import open_store
from tests import made_up

VARIED, COPIES, BLANKS = 8, 12, 6


def noise(seed):
    return Image.frombytes("RGB", (6, 6), random.Random(seed).randbytes(108)).resize((60, 60))


@pytest.fixture(scope="module")
def dogs(tmp_path_factory):
    folder, pictures = tmp_path_factory.mktemp("variety"), {}
    for number in range(COPIES):
        pictures[f"copy{number}"] = noise("copy")
        pictures[f"copy{number}"].putpixel((number, number), (0, 0, 0))
    pictures |= {f"blank{number}": Image.new("RGBA", (60 + number, 60), (0, 0, 0, 0)) for number in range(BLANKS)}
    pictures |= {f"varied{number}": noise(number) for number in range(VARIED)}
    for name, picture in pictures.items():
        picture.save(folder / f"{name}.png")
    # The copies and the blanks fit best.
    rows = [
        {"id": name, "image_url": f"{name}.png", "caption": "dog" + " in a kennel" * ("varied" in name)}
        for name in pictures
    ]
    rows += [{"id": f"bare{number}", "caption": "dog"} for number in range(VARIETY.window - len(pictures))]
    rows += [
        {"id": f"far{number}", "caption": "a dog with a leash, a collar and a bone by a kennel"} for number in range(25)
    ]
    rows += [{"id": f"boat{number}", "caption": "boat"} for number in range(40)]
    made_up.index(folder / "store", made_up.jsonl(folder / "rows.jsonl", rows))
    collection = Collection(open_store(str(folder / "store")))
    return collection, next(found for found in collection.view("default").walk() if found.name.startswith("Dog"))


def kinds(images):
    return [image.id.rstrip("0123456789") for image in images]


def test_the_first_screen_starts_with_one_of_each_picture(dogs):
    collection, found = dogs
    first = collection.search(Query(category=found.id, page_size=VARIED + 1), varied=True).results
    assert sorted(kinds(first)) == ["copy"] + ["varied"] * VARIED


def test_covers_are_neither_blank_nor_alike(dogs):
    collection, found = dogs
    card = next(card for card in collection.category(id=found.parent or "").children if card.id == found.id)
    assert len(card.covers) == 4 and set(kinds(card.covers)) <= {"copy", "varied"}
    assert kinds(card.covers).count("copy") <= 1


@pytest.mark.parametrize("size", [7, 40, VARIETY.window, 200])
def test_pages_and_cursors_still_reach_every_image_once(dogs, size):
    collection, found = dogs
    reply = collection.search(Query(category=found.id, page_size=size), varied=True)
    pages = (Query(category=found.id, page_size=size, page=page + 1) for page in range(reply.page_count))
    numbered = [image.id for query in pages for image in collection.search(query, varied=True).results]
    followed = [image.id for image in reply.results]
    while reply.next_cursor:
        reply = collection.search(Query(category=found.id, page_size=size, cursor=reply.next_cursor), varied=True)
        followed += [image.id for image in reply.results]
    assert followed == numbered and len(set(followed)) == len(followed) == reply.result_count > VARIETY.window


def test_a_near_copy_follows_its_original_on_the_first_screen(tmp_path):
    for number in range(VARIED):
        noise(number).save(tmp_path / f"{number}.png")
    rows = [{"id": f"{kind}{n}", "image_url": f"{n}.png", "caption": "dog"} for kind in "ab" for n in range(VARIED)]
    rows += [{"id": f"boat{number}", "caption": "boat"} for number in range(40)]
    made_up.index(tmp_path / "store", made_up.jsonl(tmp_path / "rows.jsonl", rows))
    collection = made_up.collection(tmp_path / "store")
    found = next(found for found in collection.view("default").walk() if found.name.startswith("Dog"))
    first = collection.search(Query(category=found.id, page_size=4), varied=True).results
    assert [image.copy_of for image in first] == ["", first[0].id, "", first[2].id]
