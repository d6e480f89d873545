"""Keeps the graphs that were built from a model's weights, and opens them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path


def prepared(name: str, build: Callable[[], bytes], suffix: str = ".onnx") -> Path:
    """The file of the graph with this name, which is built once for a machine. Another graph needs another name."""
    path = user_cache_path("picdex") / "networks" / f"{name}{suffix}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                partial = path.with_suffix(".partial")
                partial.write_bytes(build())
                partial.replace(path)
    return path


def open_session(graph: Path) -> Any:
    """It runs on the calling thread alone, and several threads may call it at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
