from io import BytesIO

import pillow_heif
import pytest
from PIL import Image

from indexer.sources.pictures import decoding
from tests.indexer.sources.pictures.test_pictures import XMP, exif_with
from tests.indexer.sources.reading import read, save
from tests.made_up import picdex


@pytest.fixture(scope="module")
def heic():
    image, output = Image.new("RGB", (128, 64), "blue"), BytesIO()
    image.paste("red", (0, 0, 64, 64))
    pillow_heif.from_pillow(image).save(output, exif=exif_with(Orientation=6).tobytes(), xmp=XMP)
    return output.getvalue()


def test_a_phones_picture_is_upright_and_has_its_words(tmp_path, heic):
    save(tmp_path / "IMG_1.HEIC", heic)
    save(tmp_path / "IMG_2.HEIC", heic[: heic.index(b"mdat") + 20])
    result = read(tmp_path)
    (record,), (reject,) = result.records, result.rejects
    thumbnail = Image.open(BytesIO(record.picture.thumbnail))
    assert (record.picture.width, record.picture.height) == thumbnail.size == (64, 128)
    assert thumbnail.getpixel((50, 5))[0] > 200
    assert (record.picture.file_type, record.texts.caption) == ("heic", "A café")
    assert "damaged" in reject.reason


def test_without_the_extra_it_is_indexed_and_the_run_names_the_cure(tmp_path, heic, monkeypatch):
    monkeypatch.setattr(decoding, "reads_heic", lambda: False)
    save(tmp_path / "a.heic", heic)
    done = picdex("extract", "a.heic", "--scratch", "scratch", cwd=tmp_path)
    assert "a.heic" in done.stdout
    assert "`heic` extra" in done.stderr
