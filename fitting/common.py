"""What the scripts that fit the annotator's weights share."""

import json
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from annotator.model.encoder import load_encoder
from annotator.model.fit import fit_word_model
from annotator.model.linear import WEIGHTS_FILE, Weights, fitted_weights
from annotator.model.word_model import WordModel
from annotator.settings import Settings
from annotator.texts import Texts
from benchmarks.common import load_records


class Image(Struct):
    id: str
    texts: list[Texts]


def fitted_model(folder: Path, with_tags: bool = True) -> tuple[WordModel, list[Image]]:
    """A data set's word model under default settings, and its images."""
    images = []
    for row in load_records(folder):
        prose = {field: row.get(field, "") for field in ("title", "caption", "text")}
        images.append(Image(row["id"], [Texts(tags=tuple(row.get("tags", ()) if with_tags else ()), **prose)]))
    images.sort(key=lambda image: xxh3_64_intdigest(image.id.encode()))
    return fit_word_model(images, Settings(), load_encoder(Settings().encoder)), images


def write_weights(weights: Weights) -> Weights:
    """Replaces these models' weights in the package, and returns them as written."""
    rounded = {model: {name: round(value, 3) for name, value in own.items()} for model, own in weights.items()}
    WEIGHTS_FILE.write_text(json.dumps(fitted_weights() | rounded, indent=2) + "\n")
    return rounded
