"""A model's files, by its name on Hugging Face or from a folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128

from annotator.errors import PicdexError

CONFIG_FILE = "config.json"
TOKENIZER_FILE = "tokenizer.json"
WEIGHTS_FILE = "model.safetensors"


class ModelFiles(NamedTuple):
    paths: tuple[Path, ...]
    revision: str  # the commit on the hub, or the hash of a folder's files


def find_model(name: str, wanted: Sequence[Sequence[str]], revision: str = "", default: str = "main") -> ModelFiles:
    """For each list of file names, the first that the model has. Call it within `loading`.

    A name on the hub may end in @REVISION. `revision` outranks that, and that outranks `default`.
    A folder gives what it holds now, whatever the revision.
    """
    if Path(name).is_dir():
        paths = tuple(_in_folder(Path(name), files) for files in wanted)
        return ModelFiles(paths, _digest(tuple((path, path.stat().st_mtime_ns) for path in paths)))
    name, _, named = name.partition("@")
    last = _download(name, wanted[-1], revision or named or default)
    commit = last.parent.name  # the hub's cache keeps each commit's files in a folder of that name
    return ModelFiles((*(_download(name, files, commit) for files in wanted[:-1]), last), commit)


def is_downloaded(name: str, file: str, revision: str = "", default: str = "main") -> bool:
    """Whether `find_model` would need no network for this file."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir() or Path(name).is_absolute():
        return True
    name, _, named = name.partition("@")
    return isinstance(try_to_load_from_cache(name, file, revision=revision or named or default), str)


@contextmanager
def loading(what: str, cures: str) -> Iterator[None]:
    """Turns any failure to fetch or open a model into one line."""
    try:
        yield
    except Exception as error:  # the hub, onnxruntime and tokenizers share no narrower class
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise PicdexError(f"Cannot load {what} ({cause}): check the name and the network, {cures}.") from error


def _in_folder(folder: Path, files: Sequence[str]) -> Path:
    path = next((folder / file for file in files if (folder / file).is_file()), None)
    if path is None:
        raise FileNotFoundError(f"it has no {files[-1]}")
    return path


@lru_cache(maxsize=8)
def _digest(versions: tuple[tuple[Path, int], ...]) -> str:
    digest = xxh3_128()
    for path, _ in versions:
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def _download(name: str, files: Sequence[str], revision: str) -> Path:
    """The first of these files that the hub has. A cached copy needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    for file in files:
        if isinstance(cached := try_to_load_from_cache(name, file, revision=revision), str):
            return Path(cached)
    for file in files:
        try:
            return Path(hf_hub_download(name, file, revision=revision))
        except LocalEntryNotFoundError:
            raise
        except EntryNotFoundError:
            continue
    raise FileNotFoundError(f"it has no {files[-1]}")
