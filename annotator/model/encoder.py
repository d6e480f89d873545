"""The sentence encoder, which knows what words mean even in a collection of ten images."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from annotator.errors import PicdexError
from annotator.settings import NO_ENCODER

MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER_FILE = "tokenizer.json"
MOST_TOKENS = 48
BATCH_TOKENS = 512
MOST_THREADS = 8
_CURES = "give --encoder a folder with model.onnx and tokenizer.json, or use --encoder none"


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit row for each text."""


class OnnxEncoder:
    """A mean-pooled transformer. The same texts give the same vectors, in any order and on any number of cores."""

    def __init__(self, model: Path, tokenizer: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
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


@cache
def load_encoder(name: str) -> Encoder | None:
    """By its name on Hugging Face, or from a folder. None for "none"."""
    if name == NO_ENCODER:
        return None
    try:
        return OnnxEncoder(_find(name, MODEL_FILES), _find(name, [TOKENIZER_FILE]))
    except Exception as error:  # the hub, onnxruntime and tokenizers share no narrower class
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise PicdexError(
            f"Cannot load the encoder {name} ({cause}): check the name and the network, {_CURES}."
        ) from error


def _find(name: str, files: Sequence[str]) -> Path:
    """The first of these files that the folder or the hub has. A cached copy needs no network."""
    missing = FileNotFoundError(f"it has no {files[-1]}")
    if Path(name).is_dir():
        for file in files:
            if (Path(name) / file).is_file():
                return Path(name) / file
        raise missing

    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    for file in files:
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            return Path(cached)
    for file in files:
        try:
            return Path(hf_hub_download(name, file))
        except LocalEntryNotFoundError:
            raise
        except EntryNotFoundError:
            continue
    raise missing
