import pytest
from PIL import Image

from tests.made_up import EXAMPLES
from tests.search_api.web.serving import build

DRAWINGS = ["penguin", "penguins", "owl", "fox", "lion", "comet", "apple", "pear", "bus", "tractor", "lighthouse"]
TITLES = {"fox": "A fox with a long tail", "comet": "A comet with a long tail"}


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """The sample site's drawings, nearly all without text, and two smaller copies of the bus."""
    folder = tmp_path_factory.mktemp("drawings")
    pictures = {name: Image.open(EXAMPLES / "gallery" / "images" / f"{name}.webp").convert("RGB") for name in DRAWINGS}
    bus = pictures.pop("bus")
    pictures |= {f"bus{times}": bus.reduce(times) for times in (1, 2, 3)}
    records = [
        {"id": "unseen", "title": "A fox with a long tail"},
        {"id": "kite", "title": "A paper kite on a string, with ribbons, bows and a tail"},
    ]
    for number, (name, picture) in enumerate(pictures.items()):
        picture.save(folder / f"{number}.jpg", quality=80)
        records.append({"id": name, "image_url": f"{number}.jpg", "title": TITLES.get(name, "")})
    return build(folder, records, encoder="none", pixels=True)
