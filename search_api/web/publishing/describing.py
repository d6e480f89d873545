"""An image's texts as its page shows them: each whole, and once."""

from msgspec import Struct

from search_api.replies import Image
from search_api.schema.facets import CREDIT, LICENSE
from search_api.schema.file_types import file_name_of
from taxonomy.recipe import fold

_NAME_CHARACTERS = 120


class Description(Struct):
    heading: str
    paragraphs: list[str]
    code: str  # a title that describes nothing, such as IMG_0009, where another text leads


def name_of(image: Image) -> str:
    """What a page calls an image. One with no words at all goes by its file's name."""
    return image.label or file_name_of(image.image_url)[:_NAME_CHARACTERS] or "Untitled"


def describe(image: Image) -> Description:
    """A label may be the start of a longer text, which then leads in full."""
    texts = list(filter(None, (image.title, image.caption, image.alt, image.text)))
    start = image.label.removesuffix("…")
    whole = image.label if image.label in texts else next((each for each in texts if each.startswith(start)), "")
    heading = (whole if start != image.label else "") or name_of(image)
    said, paragraphs = [fold(heading)], []
    for text in filter(None, (image.caption, image.text or image.alt)):
        if not any(fold(text) in each for each in said):
            said.append(fold(text))
            paragraphs.append(text)
    return Description(heading, paragraphs, "" if fold(image.title) in said else image.title)


def field_title(field: str) -> str:
    """A column's name as a heading."""
    words = {CREDIT: "creator or credit", LICENSE: "licence"}.get(field, field).replace("_", " ").strip() or field
    return words[:1].upper() + words[1:]
