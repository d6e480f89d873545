"""What the benchmarks of views share: a data set with its word model, in memory."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from annotator.keywords.annotate import Annotated, annotate
from annotator.model.encoder import load_encoder
from annotator.model.fit import SAMPLE_SIZE, fit_word_model
from annotator.model.word_model import WordModel
from annotator.settings import DEFAULT_ENCODER, Settings
from annotator.texts import Texts
from benchmarks.common import load_records
from search_api.schema.document import Document, Source
from taxonomy.builders.build import build_view
from taxonomy.classify.filer import Filer
from taxonomy.recipe import Recipe
from taxonomy.view import Filing, View


def load_images(data_set: Path) -> list[Document]:
    """In a fixed order that is as good as random."""
    records = sorted(load_records(data_set), key=lambda record: hashlib.sha1(record["id"].encode()).digest())
    return [Document(record["id"], Source(texts=[_texts(record)])) for record in records]


def _texts(record: dict[str, Any]) -> Texts:
    fields = {name: record.get(name, "") for name in ("title", "caption", "text")}
    return Texts(tags=tuple(record.get("tags", ())), **fields)


class Fitted:
    def __init__(self, images: Sequence[Document], previous: WordModel | None = None) -> None:
        self.encoder = load_encoder(DEFAULT_ENCODER)
        self.model = fit_word_model(images[:SAMPLE_SIZE], Settings(), self.encoder, previous)

    def build(self, recipe: Recipe, previous: tuple[View, Filer] | None = None) -> tuple[View, Filer]:
        return build_view("bench", recipe, self.model, self.encoder, previous)

    def annotate(self, images: Sequence[Document]) -> Annotated:
        return annotate(self.model, images)

    def file(self, built: tuple[View, Filer], images: Sequence[Document]) -> list[Filing]:
        return built[1].file(built[0], self.model, self.annotate(images))
