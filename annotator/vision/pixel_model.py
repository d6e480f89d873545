"""The model that turns pictures and descriptions into vectors of one space."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct, json

from annotator.arrays import Floats
from annotator.errors import PicdexError
from annotator.model.vectors import unit_rows
from annotator.networks.files import CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE, find_model, is_downloaded, loading
from annotator.networks.running import open_session, prepared
from annotator.settings import DEFAULT_PIXEL_MODEL, DEFAULT_PIXEL_REVISION, Settings
from annotator.vision.towers import Tower, text_graph, vision_graph

PROMPTS = ("{}", "a photo of {}")  # a description's vector is the mean over these
GRAPH_VERSION = 1  # raise it when towers.py builds another graph
_PALE = 235  # of 255. A drawing whose every stroke is this pale would vanish on white
_CURES = (
    "give --pixel-model a folder with SigLIP's config.json, model.safetensors and tokenizer.json, or use --no-pixels"
)


class _Config(Struct):
    model_type: str
    text_config: Tower = Tower()
    vision_config: Tower = Tower()


class PixelModel:
    """Safe to share between threads. Each tower is opened at its first use."""

    def __init__(self, name: str, weights: Path, tokenizer: Path, config: Path, revision: str) -> None:
        self.name, self.revision = name, revision
        self._weights, self._tokenizer_file = weights, tokenizer
        self._config = json.decode(config.read_bytes(), type=_Config)
        if self._config.model_type != "siglip":
            raise ValueError(f"it is of the type {self._config.model_type}, and not siglip")

    def prepare(self) -> None:
        """Builds both graphs if this machine lacks them. Raises PicdexError."""
        self._graph(vision_graph, self._config.vision_config)
        self._graph(text_graph, self._config.text_config)

    def encode_picture(self, thumbnail: bytes) -> Floats:
        """A unit vector. Raises OSError if the bytes are no whole WebP."""
        pixels = _pixels(thumbnail, self._config.vision_config.image_size)
        return np.asarray(unit_rows(self._vision.run(None, {"pixels": pixels})[0][0])[0])

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        """A unit row for each."""
        sums = np.zeros((len(texts), self._config.text_config.hidden_size), np.float32)
        for row, text in enumerate(texts):
            for prompt in PROMPTS:
                ids = np.array([self._tokenizer.encode(prompt.format(text)).ids], np.int64)
                sums[row] += unit_rows(self._text.run(None, {"ids": ids})[0][0])[0]
        return unit_rows(sums)

    @cached_property
    def _vision(self) -> Any:
        return open_session(self._graph(vision_graph, self._config.vision_config))

    @cached_property
    def _text(self) -> Any:
        return open_session(self._graph(text_graph, self._config.text_config))

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer, length = (
            Tokenizer.from_file(str(self._tokenizer_file)),
            self._config.text_config.max_position_embeddings,
        )
        tokenizer.enable_truncation(length)
        tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id("</s>"))
        return tokenizer

    def _graph(self, build: Callable[[Path, Tower], bytes], tower: Tower) -> Path:
        with loading(f"the picture model {self.name}", _CURES):
            return prepared(f"{self.revision}-{build.__name__}-{GRAPH_VERSION}", lambda: build(self._weights, tower))


def load_pixel_model(settings: Settings) -> PixelModel:
    """Downloads it if need be. Raises PicdexError if it cannot be had, or is not the revision that the settings pin."""
    name = settings.pixel_model
    with loading(f"the picture model {name}", _CURES):
        files = find_model(name, [[WEIGHTS_FILE], [TOKENIZER_FILE], [CONFIG_FILE]], *_revisions(settings))
        model = _opened(name, *files.paths, files.revision)
    if settings.pixel_revision not in ("", model.revision):
        raise PicdexError(
            f"The picture model {name} has changed since the pictures were seen: "
            f"run `picdex rebuild --pixel-model {name}` to see them anew."
        )
    return model


def is_at_hand(settings: Settings) -> bool:
    """Whether loading it downloads nothing large."""
    with loading(f"the picture model {settings.pixel_model}", _CURES):
        return is_downloaded(settings.pixel_model, WEIGHTS_FILE, *_revisions(settings))


def _revisions(settings: Settings) -> tuple[str, str]:
    return settings.pixel_revision, DEFAULT_PIXEL_REVISION if settings.pixel_model == DEFAULT_PIXEL_MODEL else "main"


_opened = lru_cache(maxsize=1)(PixelModel)


def _pixels(thumbnail: bytes, side: int) -> np.ndarray:
    """Squeezed to a square, as in the model's training, on a background that shows what is drawn."""
    from PIL import Image

    with Image.open(BytesIO(thumbnail), formats=["WEBP"]) as picture:
        flat = picture.convert("RGB")
        if picture.has_transparency_data:
            drawn = picture.convert("RGBA")
            flat = Image.alpha_composite(Image.new("RGBA", drawn.size, "white"), drawn).convert("RGB")
            if np.asarray(flat).min() >= _PALE:
                flat = Image.alpha_composite(Image.new("RGBA", drawn.size, "black"), drawn).convert("RGB")
    return np.asarray(flat.resize((side, side), Image.Resampling.BICUBIC))
