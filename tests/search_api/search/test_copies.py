"""What counts as a near copy."""

from io import BytesIO

import pytest
from PIL import Image, ImageDraw, ImageOps

from indexer.sources.pictures.decoding import read_picture
from search_api.schema.document import Document, Source
from search_api.search.likeness.looks import Looks, look_of
from tests.made_up import EXAMPLES

FOX = Image.open(EXAMPLES / "gallery" / "images" / "fox.webp").convert("RGB")


def thumbnail(picture, quality=90):
    data = BytesIO()
    picture.save(data, "JPEG", quality=quality)
    return read_picture(data.getvalue()).thumbnail


def clock(hand):
    picture = Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(picture).ellipse((5, 5, 195, 195), outline="navy", width=20)
    ImageDraw.Draw(picture).line([(100, 100), hand], "navy", 6)
    return picture


def test_another_size_or_quality_is_a_copy():
    assert look_of(thumbnail(FOX.reduce(3), quality=40)).is_copy_of(look_of(thumbnail(FOX)))


@pytest.mark.parametrize(
    "pair",
    [
        (clock((100, 50)), clock((150, 100))),
        (FOX, ImageOps.mirror(FOX)),
        (FOX, FOX.convert("L")),
        (Image.new("RGB", (50, 50), "white"),) * 2,
    ],
)
def test_another_detail_or_colour_is_no_copy_and_nor_is_a_blank(pair):
    one, other = (look_of(thumbnail(picture)) for picture in pair)
    assert not one.is_copy_of(other)


def test_only_suspects_thumbnails_are_read_and_each_copy_names_the_first():
    blobs, read = {"fox": thumbnail(FOX), "small": thumbnail(FOX.reduce(2)), "clock": thumbnail(clock((9, 9)))}, set()

    def get_blobs(names):
        read.update(names)
        return {name: blobs[name] for name in names if name in blobs}

    up, down = bytes([1] * 100), bytes([255] * 100)
    pictures = [("far", down), ("fox", up), ("clock", up), ("small", up), ("small", b""), ("", b""), ("", b"")]
    documents = [
        Document(str(at), Source(thumbnail=name, digest=name, embedding=own)) for at, (name, own) in enumerate(pictures)
    ]
    assert Looks(get_blobs).originals(documents) == {3: 1, 4: 1}
    assert read == set(blobs)
