"""The choices that a collection keeps, and that its word model is fitted under."""

from typing import Literal

from msgspec import Struct

from annotator.errors import PicdexError

Method = Literal["default", "paper"]
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_ENCODER_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_ENCODER_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
NO_ENCODER = "none"
DEFAULT_PIXEL_MODEL = "google/siglip-base-patch16-224"
DEFAULT_PIXEL_MEGABYTES = 815
DEFAULT_PIXEL_REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
LANGUAGES = tuple("cs da de el en es fi fr hu it nl pl pt ro ru sv tr uk".split())  # noqa: SIM905


class Settings(Struct, frozen=True):
    method: Method = "default"
    encoder: str = DEFAULT_ENCODER
    trust_tags: bool = False
    banned: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    synonyms: tuple[tuple[str, ...], ...] = ()
    encoder_revision: str = ""  # set by fitting: the commit on the hub, or the hash of a folder's files
    language: str = ""  # the main one, as an ISO 639-1 code; by default it is detected
    pixels: bool = False  # whether pictures are looked at
    pixel_model: str = DEFAULT_PIXEL_MODEL
    pixel_revision: str = ""  # like the encoder's; empty until the pictures have been seen
    # "language": fitting chose the multilingual one. "user": the default was asked for, and stays in any language.
    encoder_chosen_by: Literal["", "language", "user"] = ""

    def __post_init__(self) -> None:
        if self.language and self.language not in LANGUAGES:
            raise PicdexError(f"The language is one of {', '.join(LANGUAGES)}. Other scripts need none.")
