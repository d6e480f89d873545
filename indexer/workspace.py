"""Where runs keep their scratch files, and when those are removed."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from platformdirs import user_cache_path

from annotator.errors import PicdexError
from indexer.pipeline.identity import short_hash
from indexer.pipeline.scratch import Scratch
from search_api.stores.base import StoreUnavailable

ABANDONED_AFTER_SECONDS = 7 * 24 * 3600


@contextmanager
def scratch_folder(root: str, store: str | None) -> Iterator[Scratch]:
    """A store's runs share one folder under `root`, which outlives a run only if that run could be resumed."""
    name = f"picdex-{short_hash(store) if store else secrets.token_hex(10)}"
    folder = Scratch(root or os.environ.get("PICDEX_SCRATCH") or _default_root()) / name
    kept = folder.names()
    try:
        yield folder
        kept = set()
    except BaseException as error:
        was_refused = isinstance(error, PicdexError) and not isinstance(error, StoreUnavailable)
        if store and not was_refused:
            kept = folder.names()
        raise
    finally:
        for unwanted in (folder / name for name in folder.names() - kept) if kept else [folder]:
            unwanted.remove()


def _default_root() -> str:
    root = user_cache_path("picdex") / "scratch"
    with suppress(OSError):  # the first write reports an unusable folder
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in root.glob("picdex-*"):
            touched = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            if time.time() - touched > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(folder)
    return str(root)
