"""The sentence encoder, which knows what words mean even in a collection of ten images."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Protocol

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from annotator.errors import PicdexError
from annotator.model.multilingual.pivot import Pivot, load_pivot
from annotator.networks.files import CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE, find_model, loading
from annotator.networks.running import open_session, prepared
from annotator.parameters import Calibration
from annotator.settings import (
    DEFAULT_ENCODER,
    DEFAULT_ENCODER_REVISION,
    MULTILINGUAL_ENCODER,
    MULTILINGUAL_ENCODER_REVISION,
    NO_ENCODER,
    Settings,
)

MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
MOST_TOKENS = 48
BATCH_TOKENS = 512
MOST_THREADS = 8
PROBED_TERMS = 64
SAME_MODEL_COSINE = 0.97  # a quantised model's vectors vary a little with their batch
SAME_SENTENCE_COSINE = 0.7
_PINNED = {DEFAULT_ENCODER: DEFAULT_ENCODER_REVISION, MULTILINGUAL_ENCODER: MULTILINGUAL_ENCODER_REVISION}
# Two sentences in three scripts. A multilingual model pairs them by meaning, and any other by script.
_PROBES = (
    *("A woman is reading a book", "Женщина читает книгу", "一个女人在看书"),
    *("The ship sails on the sea", "Корабль плывёт по морю", "船在海上航行"),
)
_CURES = "give --encoder a folder with tokenizer.json and model.onnx or model.safetensors, or use --encoder none"


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit row for each text."""


class OnnxEncoder:
    """A mean-pooled transformer. The same texts give the same vectors, in any order and on any number of cores."""

    def __init__(self, model: Path, tokenizer: Path, revision: str) -> None:
        from tokenizers import Tokenizer

        self.revision = revision
        self._session = open_session(model)
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = self._encode(texts)
        return self.pivot.calibrated(vectors) if self.pivot else vectors

    @cached_property
    def pivot(self) -> Pivot | None:
        """None unless the model is multilingual."""
        first, second = np.split(self._encode(_PROBES), 2)
        alike = np.concatenate([first[1:] @ first[0], second[1:] @ second[0]]).min()
        if alike < max(SAME_SENTENCE_COSINE, (first @ second.T).max()):
            return None
        return load_pivot(self._encode, self.revision, Calibration())

    def _encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # A quantised model's output depends on its batch, so sorting fixes the batches. Equal lengths need no padding.
        distinct = sorted(set(texts)) or [""]
        by_length: dict[int, list[tuple[str, list[int]]]] = {}
        for text, encoding in zip(distinct, self._tokenizer.encode_batch_fast(distinct), strict=True):
            by_length.setdefault(len(encoding), []).append((text, encoding.ids))
        batches = [
            group[start : start + BATCH_TOKENS // length]
            for length, group in by_length.items()
            for start in range(0, len(group), BATCH_TOKENS // length)
        ]
        with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1), initializer=_give_way) as pool:
            vectors = np.concatenate(list(pool.map(self._run, batches)))
        rows = {text: row for row, (text, _) in enumerate(item for batch in batches for item in batch)}
        return vectors[[rows[text] for text in texts]]

    def _run(self, batch: list[tuple[str, list[int]]]) -> NDArray[np.float32]:
        ids = np.array([ids for _, ids in batch], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {given.name: feed[given.name] for given in self._session.get_inputs()})[0]
        pooled: NDArray[np.float32] = states.mean(axis=1)
        pooled /= np.linalg.norm(pooled, axis=1, keepdims=True)
        return pooled


def _give_way() -> None:
    """Fitting waits longest for the thread that counts words meanwhile. Only on Linux is niceness a thread's own."""
    if sys.platform == "linux":
        os.nice(5)


def load_encoder(name: str, revision: str = "") -> Encoder | None:
    """By its name on Hugging Face, which may end in @REVISION, or from a folder. None for "none".

    `revision` is the one that a collection was fitted with. A folder gives what it holds now, whatever that was.
    """
    if name == NO_ENCODER:
        return None
    # The multilingual model's own ONNX file is four times as large as the graph that is built from its weights.
    wanted = [WEIGHTS_FILE] if name.partition("@")[0] == MULTILINGUAL_ENCODER else [*MODEL_FILES, WEIGHTS_FILE]
    with loading(f"the encoder {name}", _CURES):
        (model, tokenizer), revision = find_model(name, [wanted, [TOKENIZER_FILE]], revision, _PINNED.get(name, "main"))
        if model.name == WEIGHTS_FILE:
            (config,), _ = find_model(name, [[CONFIG_FILE]], revision)
            model = prepared(f"bert-{revision}", partial(_build_bert, model, config))
        return _opened(model, tokenizer, revision)


def _build_bert(weights: Path, config: Path) -> bytes:
    from annotator.networks.bert import build_bert  # onnx is slow to import, and needed once for a machine

    return build_bert(weights, config)


def pivot_of(encoder: Encoder | None) -> Pivot | None:
    """The English words of a multilingual encoder. A program's own encoder is taken for an English one."""
    return encoder.pivot if isinstance(encoder, OnnxEncoder) else None


def load_fitted_encoder(settings: Settings, terms: Sequence[str], vectors: NDArray[np.float32]) -> Encoder | None:
    """The encoder that gave a word model's `terms` their `vectors`. Raises PicdexError if it has become another."""
    encoder = load_encoder(settings.encoder, settings.encoder_revision)
    if encoder is None or same_encoder(settings, with_revision(settings, encoder)):
        return encoder
    # Format 1 stored no revision, so only the vectors can tell.
    if not settings.encoder_revision and _gives(encoder, terms[:PROBED_TERMS], vectors[:PROBED_TERMS]):
        return encoder
    raise PicdexError(
        f"The encoder {settings.encoder} has changed since the collection was fitted: run `picdex rebuild` first."
    )


def with_revision(settings: Settings, encoder: Encoder | None) -> Settings:
    """The settings with this encoder's revision. A program's own encoder need not have one."""
    return structs.replace(settings, encoder_revision=getattr(encoder, "revision", ""))


def same_encoder(one: Settings, other: Settings) -> bool:
    """Whether vectors made under the two are sure to be of one model."""
    return (one.encoder, one.encoder_revision) == (other.encoder, other.encoder_revision) and bool(one.encoder_revision)


def _gives(encoder: Encoder, terms: Sequence[str], vectors: NDArray[np.float32]) -> bool:
    fresh = encoder.encode(terms)
    if fresh.shape != vectors.shape:
        return False
    return bool((fresh * vectors).sum() >= SAME_MODEL_COSINE * np.linalg.norm(vectors, axis=1).sum())


_opened = cache(OnnxEncoder)
